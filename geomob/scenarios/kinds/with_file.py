"""What the kinds share that may name a GIS file."""

import geopandas as gpd
import numpy as np
import shapely

from geomob.errors import InputError, counted, log
from geomob.files import AnyPath, existing_file
from geomob.geo.projection import WGS84, reproject
from geomob.io.gis.layers import as_features, read_rows
from geomob.io.tessellations import read_tessellation
from geomob.scenarios.keys import as_crs, as_text, key
from geomob.scenarios.kinds.kind import Kind
from geomob.territory.territory import Territory, check_degrees


class WithFile(Kind):
    layer: str | None = key(as_text)
    crs: str | None = key(as_crs)

    @property
    def file(self) -> AnyPath | None:
        """The file that one of its own keys names."""
        raise NotImplementedError

    def faults(self) -> dict[str, object]:
        message = "`layer` and `crs` say how to read a file, and it names none."
        return {**super().faults(), message: not self.file and (self.layer or self.crs)}

    def polygons(self) -> Territory | None:
        """Read any file as an area."""
        if not self.file:
            return None
        return Territory(read_tessellation(self.file, layer=self.layer, crs=self.crs))

    def features(self, what: str) -> gpd.GeoDataFrame:
        """Read the file's shapes, in degrees and in their order."""
        file = existing_file(self.file or "")
        table = read_rows(file, self.layer, None, what)
        # These are the names in a timetable's stops.txt.
        axes = {own: table.first(f"stop_{own}") for own in ("lon", "lat") if table.form}
        features = as_features(table, file, {"crs": self.crs, **axes})
        shapes = features.geometry.to_numpy()
        if lost := (is_lost := shapely.is_missing(shapes) | shapely.is_empty(shapes)).sum():
            log.warning(f"Left out {counted(lost, 'row')} of {file.name} with no position.")
        if features.crs.is_geographic:
            check_degrees(*shapely.get_coordinates(shapes).T)
        shapes = reproject(shapes[~is_lost], features.crs, WGS84)
        if not np.isfinite(shapely.get_coordinates(shapes)).all():
            raise InputError(f"{file.name} does not fit '{features.crs.name}'. Give its `crs`.")
        return features[~is_lost].set_geometry(gpd.array.from_shapely(shapes, WGS84))
