import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
from support import places, polygons

import geomob

ZONES = polygons(
    shapely.box(10, 43, 11, 44), shapely.box(11, 43, 12, 44), id=["A", "B"], population=[10, 70]
)


@pytest.mark.parametrize("where", ['"populaton" > 50', "'population' > 50", 'id <> "Z"'])
def test_where_refuses_what_is_not_a_column(where):
    ZONES.to_file("z.gpkg")
    with pytest.raises(geomob.InputError, match=r"`where`.*'population'"):
        geomob.read_tessellation("z.gpkg", where=where)


def test_where_takes_quoted_names_and_quotes_within_text():
    ZONES.assign(**{"full name": ['the "A"', "B's"]}).to_file("z.gpkg")
    for where, id in [('"Full name" = \'the "A"\'', "A"), ("[full name] = 'B''s'", "B")]:
        assert list(geomob.read_tessellation("z.gpkg", where=where).index) == [id]


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("part", ["shp", "shx", "dbf"])
def test_a_shapefile_that_is_cut_short_is_refused(part, zipped):
    Path("in").mkdir()
    ZONES.to_file("in/z.shp")
    cut = Path(f"in/z.{part}")
    cut.write_bytes(cut.read_bytes()[:-8])
    with pytest.raises(geomob.InputError, match=f"z.{part} is cut short"):
        geomob.read_tessellation(shutil.make_archive("z", "zip", "in") if zipped else "in/z.shp")


def test_a_shapefile_with_another_ones_table_is_refused():
    ZONES.to_file("z.shp")
    ZONES[:1].to_file("other.shp")
    shutil.copy("other.dbf", "z.dbf")
    with pytest.raises(geomob.InputError, match=r"2 shapes.*1 rows"):
        geomob.read_tessellation("z.shp")


def test_rows_marked_as_deleted_are_counted(caplog):
    ZONES.to_file("z.shp")
    Path("z.dbf").write_bytes(Path("z.dbf").read_bytes().replace(b"\r A", b"\r*A"))
    assert list(geomob.read_tessellation("z.shp").index) == ["B"]
    assert "Left out 1 feature" in caplog.text


@pytest.mark.parametrize(
    ("west", "east", "inside", "outside"),
    [(-25, 170, 12.5, -87.6), (-170, 100, 0.5, 150), (170, -175, 179, 12.5), (120, 310, -87.6, 12)],
)
def test_only_an_edge_with_both_ends_near_180_crosses_it(west, east, inside, outside):
    polygons(shapely.box(west, 35, east, 75)).to_file("z.geojson")
    zones = geomob.find_zones(places([inside, outside], 42), geomob.read_tessellation("z.geojson"))
    assert list(zones.notna()) == [True, False]


@pytest.mark.parametrize("stem", ["wow!/z", "a;b/z", "in/z!", "in/a;b", "a.zip!/z;1!"])
def test_marks_of_web_addresses_are_plain_letters_in_a_path(stem):
    Path(stem).parent.mkdir()
    ZONES.to_file("z.shp")
    with zipfile.ZipFile(f"{stem}.zip", "w") as archive:
        for part in Path().glob("z.*"):
            archive.write(part)
            shutil.copy(part, stem + part.suffix)
    zones = geomob.read_tessellation(f"{stem}.shp")
    for suffix in (".gpkg", ".geojson", ".parquet"):
        geomob.write_tessellation(stem + suffix, zones)
    for suffix in (".gpkg", ".geojson", ".parquet", ".zip"):
        assert geomob.read_tessellation(stem + suffix)["population"].to_dict() == {"A": 10, "B": 70}


@pytest.mark.parametrize("name", ["z.gpkg", "z.geojson"])
@pytest.mark.parametrize("share", [0.01, 0.2, 0.5, 0.8, 0.9, 0.99])
def test_a_full_disk_is_named_and_leaves_no_file(name, share):
    resource = pytest.importorskip("resource")
    zones = places(np.linspace(1, 2, 3000), 1)
    geomob.write_tessellation(name, zones)
    size = Path(name).stat().st_size
    Path(name).unlink()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * size), limits[1]))
    try:
        with pytest.raises(OSError, match=r"may be full|too large"):
            geomob.write_tessellation(name, zones)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.name for path in Path().iterdir()] == ["sample_data"]


@pytest.mark.parametrize("crs", [32632, "+proj=laea +lat_0=43 +lon_0=11"])
def test_geojson_is_written_in_degrees(crs):
    geomob.write_tessellation("z.geojson", ZONES.to_crs(crs))
    assert "crs" not in json.loads(Path("z.geojson").read_bytes())
    zones = geomob.read_tessellation("z.geojson")
    assert zones.crs == 4326
    assert zones.total_bounds == pytest.approx([10, 43, 12, 44], abs=0.002)


@pytest.mark.parametrize(
    ("name", "option"),
    [("z.gpkg", "lon"), ("z.parquet", "lat"), ("z.parquet", "layer"), ("z.parquet", "encoding"),
     ("z.csv", "layer"), ("z.csv", "lon")],
)  # fmt: skip
def test_an_option_that_does_not_apply_is_refused(name, option):
    {"z.gpkg": ZONES.to_file, "z.parquet": ZONES.to_parquet, "z.csv": ZONES.to_csv}[name](name)
    with pytest.raises(geomob.InputError, match=f"Leave out .*`{option}`"):
        geomob.read_tessellation(name, **{option: "ascii"})


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("crs", [None, 32632])
def test_a_table_of_wkt_opens_as_zones(separator, crs):
    zones = ZONES.to_crs(crs or 4326)
    table = pd.DataFrame({"WKT": zones.geometry.to_wkt(), "id": ["007", "7"], "pop": [10, 70]})
    table.to_csv("z.csv", sep=separator, index=False)
    found = geomob.read_tessellation("z.csv", relevance=2, crs=crs)
    assert found["relevance"].to_dict() == {"007": 10, "7": 70}
    assert found.crs == zones.crs
    assert found.total_bounds == pytest.approx(zones.total_bounds)


@pytest.mark.parametrize(
    "form",
    [
        'WKT\n"{}"\n"{}"\n',
        'WKT,\n"{}"\n"{}"\n',
        'shape,\n"{}",\n"{}",\n',
        "WKT\n{}\n\n{}",
        "{}\n{}",
    ],
)
@pytest.mark.parametrize("shapes", [ZONES.geometry, ZONES.representative_point()])
def test_a_table_whose_only_column_is_wkt_opens_as_zones(form, shapes):
    Path("z.csv").write_text(form.format(*shapes.to_wkt(rounding_precision=-1)))
    found = geomob.read_tessellation("z.csv")
    assert list(found) == ["geometry"] and list(found.geometry) == list(shapes)


def test_wkt_that_is_blank_is_counted_and_wkt_that_is_cut_is_named(caplog):
    text = f'WKT,id,pop\n"{ZONES.geometry[0]}",A,1\n,B,2\nTotal,,3\n'
    Path("z.csv").write_text(text)
    assert list(geomob.read_tessellation("z.csv").index) == ["A"]
    assert "Left out 2 features" in caplog.text
    Path("z.csv").write_text(text + '"POLYGON ((10 43, 11",C,3\n')
    with pytest.raises(geomob.InputError, match="line 5"):
        geomob.read_tessellation("z.csv")
