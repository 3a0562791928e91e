import gzip
import struct
import warnings
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyogrio
import pytest
from pandas.testing import assert_frame_equal

import geomob
from geomob.io.text import delimited

CLEAN = (
    "user,time,lon,lat\nZoë,2012-04-13 18:00:00,11.25,43.77\n"
    "Zoë,2012-04-03 08:30:00,10.4,43.72\nAl,2012-04-04 09:00:00,10.4,43.72\n"
)
HEADER = "user,time,lon,lat\n"


def read(text, name="r.csv", saved_as="utf-8", **options):
    data = text.encode(saved_as)
    Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return geomob.read_visits(name, **options)


def times(*cells, **options):
    rows = "".join(f'{i},"{cell}",1,1\n' for i, cell in enumerate(cells))
    return [str(time)[:-6] for time in read(HEADER + rows, **options)["time"]]


def test_a_clean_file_comes_sorted_with_one_location_for_each_point():
    visits = read(CLEAN)
    assert list(visits["user"]) == ["Al", "Zoë", "Zoë"]
    assert list(visits["lon"]) == [10.4, 10.4, 11.25]
    assert list(pd.factorize(visits["location"])[0]) == [0, 0, 1]
    assert visits["time"][1] == pd.Timestamp("2012-04-03T08:30Z")
    assert "no time zone as UTC" in str(visits.attrs["notes"])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, {"name": "r.csv.gz"}),
        (CLEAN.replace(",", "\t"), {"name": "r.tsv", "saved_as": "utf-16"}),
        (
            "Calls\r\n\r\n"
            + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n;;;\r\n"),
            {"saved_as": "cp1252"},
        ),
        (
            CLEAN.replace(HEADER, "USER_ID,TimeStamp,Longitude,Latitude\n"),
            {"saved_as": "utf-8-sig"},
        ),
        (CLEAN.removeprefix(HEADER), {"user": 0, "time": 1, "lon": 2, "lat": 3}),
        (CLEAN.replace("time", "date,time").replace(" ", ","), {}),
        (
            CLEAN.replace("time", "date,time").replace(" ", ",").replace(":", "").replace("-", ""),
            {},
        ),
        (
            CLEAN.replace("lon,lat", "tower")
            .replace(":00,", ':00,"(')
            .replace("7\n", '7)"\n')
            .replace("2\n", '2)"\n'),
            {"order": "lonlat"},
        ),
    ],
)
def test_text_reads_the_same_however_it_was_saved(text, options):
    assert_frame_equal(read(text, **options), read(CLEAN))


def test_other_formats_read_the_same():
    expected = read(CLEAN)
    table = pd.read_csv("r.csv", parse_dates=["time"])
    table.to_excel("r.xlsx", startrow=2, index=False)
    table.to_parquet("r.parquet")
    points = gpd.GeoDataFrame(
        table[["user", "time"]], geometry=gpd.points_from_xy(table["lon"], table["lat"]), crs=4326
    )
    points.to_crs(32632).to_file("r.gpkg")
    for source in ("r.xlsx", "r.parquet", "r.gpkg", table):
        assert_frame_equal(geomob.read_visits(source), expected)


@pytest.mark.parametrize("name", ["v.parquet", "v.csv", "v.gpkg"])
@pytest.mark.parametrize("model", [geomob.DensityEPR(), geomob.EPR()])
def test_geomobs_own_outputs_read_back(tuscany, name, model):
    visits = geomob.simulate(tuscany, model, agents=12, steps=50, seed=1)
    geomob.export(name, visits, tuscany)
    assert_frame_equal(geomob.read_visits(name), visits, rtol=1e-12)


def test_a_map_with_only_some_tracks_is_refused(visits, tuscany):
    geomob.export("v.gpkg", visits, tuscany, tracks=1)
    with pytest.raises(geomob.InputError, match="only 1 of its 100"):
        geomob.read_visits("v.gpkg")


def test_ids_look_up_a_second_table_and_every_row_is_accounted_for():
    Path("towers.txt").write_text("01\t43.7\t10.4\n1\t43.8\t11.2\n")
    rows = (
        "caller,epoch,tower\na,1333447208,01\na,1333447209,1\na,1333447210,9\n,1333447211,1\na,,1\n"
    )
    visits = read(rows, locations="towers.txt", lat=1, lon=2)
    assert visits[["location", "lon"]].to_numpy().tolist() == [["01", 10.4], ["1", 11.2]]
    account = " ".join(visits.attrs["notes"])
    for words in (
        "Read 5 rows",
        "1 row with no user",
        "1 row with no usable time",
        "1 row whose 'tower'",
    ):
        assert words in account


def test_trips_are_visits_to_their_destinations_after_the_first_origin():
    rows = "timestamp\torigin\tdestination\tvehicle\n"
    rows += "2011/05/12 08:31:20\t(132.5, -2.5)\t(132.7, -2.5)\tF\n"
    rows += "2011/05/12 18:00:00\t(132.7, -2.5)\t(132.5, -2.5)\tF\n"
    visits = read(rows)
    assert list(visits["lon"]) == [132.5, 132.7, 132.5]
    assert visits["time"][1] == pd.Timestamp("2011-05-12T08:31:20Z")


def test_gpx_and_geolife_take_the_person_from_the_path():
    Path("logs/007/Trajectory").mkdir(parents=True)
    head = "Geolife trajectory\nWGS 84\nAltitude is in Feet\nReserved 3\n"
    head += "0,2,255,My Track,0,0,2,8421376\n0\n"
    Path("logs/007/Trajectory/1.plt").write_text(
        head + "39.9,116.3,0,492,39765.16,2008-11-13,03:57:31\n"
    )
    point = '<trkpt lat="39.9" lon="116.3"><time>2008-11-13T11:57:31+08:00</time></trkpt>'
    point += '<trkpt lat="1" lon="1"/>'
    gpx = read(
        f'<?xml version="1.0"?><gpx version="1.1"><trk><trkseg>{point}</trkseg></trk></gpx>',
        "007.gpx",
    )
    assert gpx[["user", "lon"]].to_numpy().tolist() == [["007", 116.3]]
    assert_frame_equal(geomob.read_visits("logs"), gpx)


def test_ids_and_dates_are_settled_by_the_whole_file(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 2**16)
    visits = read(
        HEADER
        + "7,3/4/2012 10:00,1,1\n" * 60_000
        + "007,13/4/2012 10:00,1,1\nNA,3/4/2012 10:00,1,1\n"
    )
    assert list(visits["user"].unique()) == ["007", "7", "NA"]
    assert set(visits["time"].dt.month) == {4}


def test_blank_and_null_island_fixes_are_left_out_and_counted():
    visits = read(CLEAN + "Al,2012-04-05,,\nAl,2012-04-06,0,0\n")
    assert len(visits) == 3
    assert "Left out 2 rows with no coordinates" in str(visits.attrs["notes"])


@pytest.mark.parametrize(
    "cell",
    [
        "2012-04-13T20:05:00+02:00", "2012/4/13 18:05", "13.04.2012 18:05:00", "4/13/12 6:05 PM",
        "Fri Apr 13 18:05:00 +0000 2012", "13 April 2012, 18:05 UTC", "April 13, 2012 6:05 pm",
        "1334340300", "1334340300000", "1334340300.0", "20120413180500", "20120413T180500Z",
    ],
)  # fmt: skip
def test_spellings_of_one_time(cell):
    assert times(cell) == ["2012-04-13 18:05:00"]


def test_offsets_and_summer_time_end_in_utc():
    cells = "2024-03-31 01:30", "2024-03-31 03:30", "2024-03-31T03:30-05:00"
    assert times(*cells, timezone="Europe/Rome") == [
        f"2024-03-31 0{hour}:30:00" for hour in (0, 1, 8)
    ]
    assert times("3/4/2012", "2024-03-01", time_format="dayfirst") == [
        "2012-04-03 00:00:00",
        "2024-03-01 00:00:00",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "a,3/4/2012,1,1\na,5/4/2012,1,1\n", "time_format"),
        (HEADER + "a,13/4/2012,1,1\na,4/13/2012,1,1\n", "line 3"),
        (HEADER + "a,3600,1,1\n", "time_format"),
        (HEADER + "a,2012-02-30,1,1\n", "line 2"),
        (HEADER + "a,2012-04-03,35.6,139.7\n", "swapped"),
        (HEADER + "a,2012-04-03,500000,4800000\n", "crs"),
        (CLEAN + "Al,2012-04-05,1\n", "Line 5"),
        ("user,uid,time,lon,lat\na,b,2012-04-03,1,1\n", "'user', 'uid'"),
        ('user,time,tower\na,2012-04-03,"(11.2, 43.7)"\n', "order"),
        (
            "user,time,place,lon,lat\na,2012-04-03,Pisa,10.3,43.7\na,2012-04-04,Pisa,10.5,43.7\n",
            "kilometres apart",
        ),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_with_the_cause(text, cause):
    with pytest.raises(geomob.InputError, match=cause):
        read(text)


def test_a_loggers_hemispheres_are_signs():
    visits = read("user,time,latitude,N/S,longitude,E/W\n1,2023-01-13 08:00,33.4,S,70.6,W\n")
    assert visits[["lon", "lat"]].to_numpy().tolist() == [[-70.6, -33.4]]


@pytest.mark.parametrize("has_shapes", [False, True])
def test_the_second_table_may_be_a_frame(has_shapes):
    calls = pd.DataFrame({"user": 1, "time": ["2024-05-01", "2024-05-02"], "tower": [8, 7]})
    towers = pd.DataFrame({"lon": [10.0, 11.0], "lat": 43.0}, pd.Index([7, 8], name="tower"))
    if has_shapes:
        towers = gpd.GeoDataFrame(geometry=gpd.points_from_xy(*towers.T.values), crs=4326)
        towers["tower"] = [7, 8]
    assert geomob.read_visits(calls, locations=towers)["lon"].tolist() == [11, 10]


def test_one_column_of_hemispheres_is_enough_and_must_be_understood():
    text = "user,time,lat,lon,lon_dir\n1,2023-01-13,33.4,70.6,West\n"
    assert read(text)[["lon", "lat"]].to_numpy().tolist() == [[-70.6, 33.4]]
    with pytest.raises(geomob.InputError, match="'O' on line 3, which is neither east nor west"):
        read(text + "1,2023-01-14,33.4,70.6,O\n")


def pairs(*cells):
    return "user,time,point\n" + "".join(f'1,2024-05-01,"({cell})"\n' for cell in cells)


@pytest.mark.parametrize("wild", [["91, 181"] * 30, ["99.9, 0.1"] * 30, ["143.7, 11.2"]])
def test_a_placeholder_or_a_wild_fix_does_not_settle_the_order_of_pairs(wild):
    with pytest.raises(geomob.InputError, match="Give their `order`"):
        read(pairs(*(f"43.{i}, 11.2" for i in range(9)), *wild))


def test_pairs_on_both_sides_of_90_degrees_settle_their_order():
    visits = read(pairs(*(f"40.5, {-70 - i / 4}" for i in range(120))))
    assert set(visits["lat"]) == {40.5}


def test_metres_may_have_thousands_separators():
    visits = read(HEADER + 'a,2024-05-01,"530,123","180,456"\n', crs=27700)
    assert visits[["lon", "lat"]].to_numpy()[0] == pytest.approx([-0.126, 51.508], abs=0.002)


def test_activities_that_are_not_known_are_counted():
    rows = (f"a,2024-05-01,1,1,{word}\n" for word in ("Home", "office", "other", ""))
    visits = read("user,time,lon,lat,activity\n" + "".join(rows))
    assert visits["activity"][:3].tolist() == ["home", "other", "other"]
    assert "Took as other the activity of 1 row" in str(visits.attrs["notes"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["r.shp", "r.gpkg"])
def test_points_with_measures_are_read_without_a_warning(name):
    point_m = struct.pack("<BI3d", 1, 2001, 10.4, 43.7, 5.0)
    table = pa.table({"user": ["a"], "time": ["2024-05-01 08:00"], "geometry": [point_m]})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        pyogrio.write_arrow(
            table, name, geometry_name="geometry", geometry_type="PointM", crs="EPSG:4326"
        )
    assert geomob.read_visits(name)[["lon", "lat"]].to_numpy().tolist() == [[10.4, 43.7]]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"lon": "70.6W", "lat": "33.4° N"}, {}),
        ({"lonE7": -706_000_000, "latE7": 334_000_000}, {"lon": "lonE7", "lat": "latE7"}),
    ],
)
def test_degrees_may_have_a_hemisphere_or_a_scale(columns, options):
    records = pd.DataFrame([{"user": 1, "time": "2024-03-29 10:00"} | columns])
    assert geomob.read_visits(records, **options).loc[0, ["lon", "lat"]].tolist() == [-70.6, 33.4]
