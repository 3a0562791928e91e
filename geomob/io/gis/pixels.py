"""Turn a raster's values into counts, taking neither their unit nor a placeholder on trust."""

import re
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from pyproj import CRS, Proj

from geomob.compiled import Flags, Floats
from geomob.errors import InputError, counted, listing, log
from geomob.geo.projection import to_degrees
from geomob.geo.sphere import EARTH_RADIUS_KM
from geomob.io.counts import is_placeholder
from geomob.io.options import CountReading

if TYPE_CHECKING:
    from rasterio.io import DatasetReader

Window: TypeAlias = tuple[tuple[int, int], tuple[int, int]]

_PER_KM2 = {"km2": 1, "ha": 100}
# WorldPop writes pd for people per km², and pph for people per hectare.
_DENSITY = re.compile(r"(?i)densi|dens(?![a-z])|(?<![a-z])(pd|pph)(?![a-z])|(per.?|/)(sq|km|h[ae])")
_NO_PIXEL_HOLDS = 1e9
_FLOAT_DIGITS = 1e-6
_SCALE_STEP = 16


def nodata_of(options: CountReading) -> float:
    """Return the value that the user says stands for no data, or NaN."""
    try:
        return float(str(options["nodata"]).lower().replace("none", "nan"))
    except ValueError:
        raise InputError(f"`nodata` must be a number or none, not {options['nodata']!r}.") from None


class Pixels:
    """One band, read a window at a time. ``conclude`` judges all that was read."""

    def __init__(
        self, raster: "DatasetReader", band: int, crs: CRS, name: str, options: CountReading
    ) -> None:
        self._raster, self._band, self._crs = raster, band, crs
        self._name, self._options = name, options
        self._most = 0.0
        self._placeholders: set[float] = set()
        self._blanked = 0
        tags = raster.tags() | raster.tags(band)
        stated = (text for tag, text in tags.items() if re.search("(?i)unit|long_name", tag))
        labels = (name, raster.descriptions[band - 1], raster.units[band - 1], *stated)
        label = next(filter(_DENSITY.search, filter(None, labels)), None)
        if label and options["per"] is None:
            raise InputError(
                f"The raster is called '{label}', so it may hold densities. Say what its values "
                "are: `per` km2, `per` ha or `per` pixel."
            )

    def counts(self, window: Window, own: Flags) -> Floats:
        """Return the counts, NaN where there is no data. ``own`` pixels are read only this once."""
        raster, band = self._raster, self._band
        values = raster.read(band, window=window, masked=True).astype(np.float64).filled(np.nan)
        if not np.isnan(marker := nodata_of(self._options)):
            # A whole number is exact, but a float's marker is typed with fewer digits than it has.
            slack = _FLOAT_DIGITS if raster.dtypes[band - 1].startswith("float") else 0
            values[np.isclose(values, marker, rtol=slack, atol=0)] = np.nan
        scale, offset = raster.scales[band - 1], raster.offsets[band - 1]
        impossible = (values * scale + offset < 0) | (values > _NO_PIXEL_HOLDS)
        if impossible.any():
            self._blank(np.unique(values[impossible]), int((impossible & own).sum()))
            values[impossible] = np.nan
        self._most = np.fmax(self._most, np.fmax.reduce(values, axis=None))
        values = values * scale + offset
        if (per := self._options["per"]) in _PER_KM2:
            values *= _PER_KM2[str(per)] * self._areas_km2(window)
        return values

    def _blank(self, values: Floats, pixels: int) -> None:
        """Note placeholders such as 3.4e38, which measure nothing, and ask about the rest."""
        for value in values[~is_placeholder(values) | (np.abs(values) <= _NO_PIXEL_HOLDS)]:
            raise InputError(
                f"{self._name} holds {value:.10g}, which cannot be a count. If it marks missing "
                f"data, give `nodata` {value:.10g}."
            )
        self._placeholders.update(values)
        self._blanked += pixels

    def _areas_km2(self, window: Window) -> Floats:
        grid, unit = self._raster.transform, self._crs.axis_info[0].unit_conversion_factor
        rows, columns = (np.arange(*own) for own in window)
        if self._crs.is_geographic:
            top, bottom = (np.sin(unit * (grid.f + grid.e * (rows + side))) for side in (0, 1))
            return (EARTH_RADIUS_KM**2 * unit * abs(grid.a) * (top - bottom))[:, None]
        # A map's scale changes slowly, so it is taken once for each small block of pixels.
        middles = (own[::_SCALE_STEP] + min(_SCALE_STEP, len(own)) / 2 for own in (columns, rows))
        across, down = np.meshgrid(*middles)
        lon, lat = to_degrees(grid.c + grid.a * across, grid.f + grid.e * down, self._crs)
        scale = np.asarray(Proj(self._crs).get_factors(lon, lat).areal_scale)
        block = np.ix_((rows - rows[0]) // _SCALE_STEP, (columns - columns[0]) // _SCALE_STEP)
        return abs(grid.a * grid.e) * unit**2 / 1e6 / scale[block]

    def conclude(self, people: float, km2: float) -> None:
        """Refuse what cannot be right, given the zones' people and area, and say what was taken."""
        most, options = self._most, self._options
        is_full_byte = most == 255 and self._raster.dtypes[self._band - 1] == "uint8"
        if options["nodata"] is None and (is_placeholder(most) or is_full_byte):
            raise InputError(
                f"The largest value in {self._name} is {most:.10g}, which usually marks missing "
                f"data. If it does, give `nodata` {most:.10g}. If it is real, give `nodata` none."
            )
        # A few times the fullest square kilometre, city, delta and subcontinent.
        if options["per"] is None and people > 1e6 * max(km2, 1) ** 0.55:
            raise InputError(
                f"{self._name} puts {people:,.0f} people on {km2:,.0f} km², more than live on that "
                f"much land anywhere. If its largest value marks missing data, give `nodata` "
                f"{most:.10g}. If it holds densities, give `per` km2, and if not, `per` pixel."
            )
        if self._blanked:
            values = listing(f"{value:.10g}" for value in sorted(self._placeholders))
            log.warning(
                f"Took {values} as no data, in {counted(self._blanked, 'pixel')} of {self._name}."
            )
        log.info(
            f"Read {self._name} as counts per {options['per'] or 'pixel'}, which gives the zones "
            f"{people / km2:,.1f} per km²."
        )
