"""Share polygons' counts among zones, by where the built-in picture has people."""

import numpy as np
import pandas as pd

from geomob.compiled import Array, Floats, Ints
from geomob.errors import counted, log
from geomob.geo.index import tiles_holding
from geomob.settlement.layers import trust_in
from geomob.settlement.picture import picture_of
from geomob.territory.relevance import SLIVER, area_shares
from geomob.territory.territory import Territory, as_boundary


def shared_out(
    zones: Array, sources: Territory, amounts: Floats, spread: str | None
) -> tuple[Floats, bool]:
    """Return what each zone gets, and whether the picture had a part. Zones are in degrees."""
    source, zone, share = area_shares(zones, sources.shapes)
    is_split = np.ones(len(sources), np.bool_)
    is_split[source[share >= 1 - SLIVER]] = False
    trust = np.zeros(len(sources))
    if spread != "even" and (is_split & (amounts > 0))[source].any():
        by_picture, trust = _by_picture(zones, sources, amounts, (source, zone, share))
        trust *= is_split
        share = share + trust[source] * (by_picture - share)
    if is_pictured := bool(trust.any()):
        log.info("Within each polygon, its count is shared out by the towns of GeoNames.")
    evenly = (is_split & (trust < 0.5))[source]
    _report_even(source[evenly], zone[evenly])
    return np.bincount(zone, amounts[source] * share, len(zones)).astype(np.float64), is_pictured


def _by_picture(
    zones: Array, sources: Territory, amounts: Floats, pairs: tuple[Ints, Ints, Floats]
) -> tuple[Floats, Floats]:
    """Return each pair's share of its source's people, and the trust in each source's shares."""
    (source, zone, share), count = pairs, len(sources)
    # A polygon with nobody in it, such as a frame, may lie on the others, and must not take theirs.
    rows = np.flatnonzero(amounts > 0)
    peopled = sources if len(rows) == count else as_boundary(sources.frame.iloc[rows])
    dots = picture_of(peopled, len(zones))
    dots = dots._replace(zone=rows[dots.zone])
    in_zone = tiles_holding(zones, dots.lon, dots.lat)
    pair = pd.Index(source * (len(zones) + 1) + zone).get_indexer(
        dots.zone * (len(zones) + 1) + in_zone
    )
    people = np.bincount(pair + 1, dots.people, len(source) + 1)[1:]
    is_covered = np.bincount(source, share, count) > 1 - 1e-9
    whole = np.where(is_covered, np.bincount(source, people, count), dots.by_zone(count))
    # With few dots for each zone, some zones would get nobody by chance.
    noise = np.bincount(source, minlength=count) / np.bincount(dots.zone, minlength=count).clip(1)
    trust = trust_in(dots, amounts) * (1 - noise.clip(max=1) ** 2) * (whole > 0)
    return people / whole.clip(1e-300)[source], trust


def _report_even(source: Ints, zone: Ints) -> None:
    polygons, zones = len(np.unique(source)), len(np.unique(zone))
    if zones > polygons:
        log.warning(
            f"The count of {'each of ' * (polygons > 1)}{counted(polygons, 'polygon')} is spread "
            f"evenly over its area, among {zones:,} zones. Towns show only with a finer "
            "`population`."
        )
