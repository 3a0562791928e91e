import zipfile
from pathlib import Path

import pytest
import shapely
from support import polygons

import geomob

NAMES = ["Forlì", "Côte d'Ivoire"]
ZONES = polygons(
    shapely.box(5e5, 48e5, 51e4, 481e4), shapely.box(51e4, 48e5, 52e4, 481e4),
    crs=32632, name=NAMES, code=["01", "002"], pop=[1200, 7],
)  # fmt: skip


def read_text(text, encoding="utf-8", **options):
    Path("p.csv").write_bytes(text.encode(encoding))
    return geomob.read_tessellation("p.csv", **{"relevance": "pop"} | options)


@pytest.mark.parametrize("name", ["z.shp", "z.gpkg", "z.geojson", "z.parquet"])
def test_each_format_keeps_ids_accents_and_crs(name):
    (ZONES.to_parquet if name.endswith("parquet") else ZONES.to_file)(name)
    zones = geomob.read_tessellation(name, id="CODE", relevance="pop")
    assert zones["relevance"].to_dict() == {"01": 1200, "002": 7}
    assert (list(zones["name"]), zones.crs) == (NAMES, ZONES.crs)
    assert list(geomob.read_tessellation(name, where="name = 'Forlì'")["code"]) == ["01"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_shapefile_in_a_zips_subfolder_with_no_cpg(encoding):
    ZONES.to_file("z.shp", encoding=encoding)
    with zipfile.ZipFile("z.zip", "w") as archive:
        archive.writestr("__MACOSX/in/._z.shp", "")
        for suffix in ("shp", "shx", "dbf", "prj"):
            archive.write(f"z.{suffix}", f"in/z.{suffix}")
    assert list(geomob.read_tessellation("z.zip")["name"]) == NAMES


@pytest.mark.parametrize(("part", "cause"), [("prj", "`crs`"), ("shx", ".shx")])
def test_a_missing_part_is_named(part, cause):
    ZONES.to_file("z.shp")
    Path(f"z.{part}").unlink()
    with pytest.raises(geomob.InputError, match=cause):
        geomob.read_tessellation("z.shp")


def test_several_layers_are_listed():
    ZONES.to_file("z.gpkg", layer="all")
    ZONES[:1].to_file("z.gpkg", layer="one")
    with pytest.raises(geomob.InputError, match="'all', 'one'"):
        geomob.read_tessellation("z.gpkg")
    assert len(geomob.read_tessellation("z.gpkg", layer="one")) == 1


def test_a_bow_tie_is_repaired_whole_and_counted(caplog):
    polygons(shapely.Polygon([(0, 0), (2, 2), (2, 0), (0, 2)]), crs=32632).to_file("z.gpkg")
    assert geomob.read_tessellation("z.gpkg").area.sum() == 2
    assert "1 invalid polygon" in caplog.text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("id,name,lon,lat,pop\n007,Forlì,12.04,44.22,117000\n7,Cantù,9.1,45.7,950\n", "utf-8"),
        (
            "Towns\r\n\r\nID;name;Longitude;LAT;Pop\r\n007;Forlì;12,04;44,22;117.000\r\n;;;;\r\n7;Cantù;9,1;45,7;950",
            "cp1252",
        ),
        (
            "id\tname\tx\ty\tpop\n007\tForlì\t12.04\t44.22\t117 000\n\n7\tCantù\t9.1\t45.7\t950\n",
            "utf-16",
        ),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text, encoding):
    zones = read_text(text, encoding)
    assert zones["relevance"].to_dict() == {"007": 117_000, "7": 950}
    assert (list(zones["name"]), list(zones.geometry.x)) == (["Forlì", "Cantù"], [12.04, 9.1])


def test_the_people_of_features_with_no_place_are_counted(caplog):
    assert read_text("lon,lat,pop\n1,2,10\n,,700\n0,0,500\n2,2,1\n")["relevance"].sum() == 11
    assert "1,200 of 'pop' is left out" in caplog.text


def test_identical_places_merge(caplog):
    zones = read_text("id,lon,lat,pop\n5,1,2,10\n3,1,2,20\n4,2,2,1\n")
    assert zones["relevance"].to_dict() == {3: 30, 4: 1}
    assert "Merged 1 place" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lon,lat,pop\n1,2,5\n2,2,-9999", "1 of 2 zones have a negative 'pop'.*-9999"),
        ("lon,lat,pop\n1,2,5\n2,2,", "1 of 2 zones have no 'pop'"),
        ("lon,lat,pop\n1,2,0\n2,2,0", "All 2 zones"),
        ("lon,lat,pop\n500000,4800000,1", "`crs`"),
        ("lon,lat,pop\n35.6,139.7,1", "swapped"),
        ("lon;lat;pop\n1.5;2.5;117.000\n2.5;2.5;950", "decimal or a thousand"),
        ("lon,lat,pop\n1,2,5\n2,2,5\n3,2,5,9\n", "Line 4"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(text, cause):
    with pytest.raises(geomob.InputError, match=cause):
        read_text(text)
