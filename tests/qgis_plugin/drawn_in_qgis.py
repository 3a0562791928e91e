"""Draw roads, sites and stops as a planner would, and print what the plugin did as JSON."""

import json
from unittest.mock import patch

from qgis import core
from use_in_qgis import FOLDER, in_qgis, run

STOPS = [f"POINT({x} 43.7)" for x in (10.5, 10.1, 10.4, 10.2, 10.6, 10.3)]
FIELDS = [
    f"POLYGON(({x} 43,{x + w} 43,{x + w} 43.1,{x} 43.1,{x} 43))" for x, w in ((10, 0.1), (11, 0.3))
]


def drawn(name, kind, shapes, crs="EPSG:3857", saved=0):
    """Draw shapes, given in degrees, on a scratch layer. Only the first few are saved."""
    layer = core.QgsVectorLayer(f"{kind}?crs={crs}", name, "memory")
    project = core.QgsProject.instance()
    project.addMapLayer(layer)
    degrees = core.QgsCoordinateReferenceSystem("EPSG:4326")
    layer.startEditing()
    for number, text in enumerate(shapes, 1):
        shape, feature = core.QgsGeometry.fromWkt(text), core.QgsFeature()
        shape.transform(core.QgsCoordinateTransform(degrees, layer.crs(), project))
        feature.setGeometry(shape)
        assert layer.addFeature(feature)
        if number == saved:
            assert layer.commitChanges(False)
    return layer


def written(name, **boxes):
    """Keep the scenario, as if the command had run."""
    boxes = {"INPUT": "sample_data/tuscany.shp", "KEPT_SCENARIO": f"{name}.toml"} | boxes
    with patch("geomob_processing.command.run_geomob", return_value=True):
        return run("whatif", "unwritten.gpkg", **boxes).get("error")


def scenarios():
    stops = drawn("stops", "Point", STOPS, saved=3)
    road = drawn('The "new"\\ road', "CompoundCurve", ["CIRCULARSTRING(10 43,10.1 43.1,10.2 43)"])
    fields = drawn("fields", "Polygon", FIELDS, "EPSG:32632")
    line = {"NEW_STOPS_MINUTES": 7.5, "NEW_STOPS_KMH": 20}
    errors = {
        "all": written(
            "all", NEW_ROADS=road, NEW_ROADS_KMH=80, NEW_ROADS_LANES=4, NEW_SITE=fields,
            NEW_SITE_PEOPLE=8000, NEW_SITE_JOBS=1000, NEW_SITE_FROM='Pisa, "Elba, east",007',
            NEW_STOPS=stops, **line,
        ),
        "path": written("path", NEW_ROADS=road, NEW_ROADS_PATH=True, NEW_ROADS_KMH=None),
        "again": written("path", NEW_ROADS=road),
        "onto its own": written("path", NEW_STOPS=stops, SCENARIO="path.toml", OVERWRITE=True),
        "no folder": written("nowhere/failed", NEW_ROADS=road),
        "nothing": written("failed", KEPT_SCENARIO=None, NEW_ROADS_PATH=False),
        "nothing to keep": written("failed", SCENARIO="path.toml"),
        "no layer": written("failed", NEW_STOPS=stops, NEW_ROADS_KMH=50),
        "no people": written("failed", NEW_SITE=fields),
        "empty": written("failed", NEW_ROADS=drawn("blank", "LineString", [])),
    }  # fmt: skip
    stops.selectByIds([own.id() for own in stops.getFeatures() if own.id() != 2])
    some = core.QgsProcessingFeatureSourceDefinition(stops.id(), True)
    errors["some"] = written("some", NEW_STOPS=some, NEW_SITE=some, NEW_SITE_PEOPLE=102, **line)
    stored = core.QgsVectorLayer("one stop.gpkg", "stored", "ogr")
    stored.startEditing()
    for shape in map(core.QgsGeometry.fromWkt, STOPS[1:]):
        assert stored.addFeature(core.QgsVectorLayerUtils.createFeature(stored, shape))
    errors["stored"] = written("stored", NEW_STOPS=stored, **line)
    road.setCrs(core.QgsCoordinateReferenceSystem())
    errors["no crs"] = written("failed", NEW_ROADS=road)
    return errors


def studies():
    given = {"INPUT": "towns.gpkg", "AGENTS": 500, "HOURS": 24, "SEED": 1, "ROADS": "roads.gpkg"}
    site = drawn("factory", "Point", ["POINT(10.4 43.7)"])
    factory = {"NEW_SITE": site, "NEW_SITE_JOBS": 5000}
    at_sea = drawn("at sea", "Point", ["POINT(9 43)"])
    kept = str(FOLDER / "kept.toml")
    bypass = drawn("bypass", "LineString", ["LINESTRING(10.4003 43.7,10.48 43.75,10.5 43.8403)"])
    estate = drawn("estate", "Polygon", ["POLYGON((10.5 43.83,10.51 43.83,10.5 43.84,10.5 43.83))"])
    stops = drawn("stops", "Point", ["POINT(10.4 43.7)", "POINT(10.44 43.76)", "POINT(10.5 43.84)"])
    road = {"NEW_ROADS": bypass, "NEW_ROADS_KMH": 90}
    line = {"NEW_STOPS": stops, "NEW_STOPS_MINUTES": 5, "NEW_STOPS_KMH": 60}
    near = {"INPUT": "towns.gpkg", "ROADS": "roads.gpkg"}
    return {
        "drawn": run(
            "whatif", "drawn.gpkg", SCENARIO="plans/flood.toml", KEPT_SCENARIO=kept,
            **factory, **given
        ),
        "kept": run("whatif", "kept.gpkg", SCENARIO=kept, **given),
        "built": run(
            "whatif", "built.gpkg", NEW_SITE=estate, NEW_SITE_PEOPLE=8000, NEW_SITE_JOBS=2000,
            NEW_SITE_FROM="Pisa", TRANSIT=["feed.zip"], **road, **line, **given,
        ),
        "access": run("access", "access.gpkg", TO="population", WITHIN_MINUTES=35, **road, **near),
        "nearest": run("access", "nearest.gpkg", TO_POINTS=site, MODE="bike", **near),
        "refused": run(
            "whatif", "failed.gpkg", NEW_SITE=at_sea, NEW_SITE_JOBS=5, KEPT_SCENARIO="failed.toml",
            **given,
        ),
    }  # fmt: skip


if __name__ == "__main__":
    in_qgis(lambda: print(json.dumps({"errors": scenarios(), **studies()})))
