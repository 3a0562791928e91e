from pathlib import Path

import pandas as pd
import pytest
import shapely
from support import polygons

import geomob

BARE = polygons(*(shapely.box(10 + i, 0, 11 + i, 1) for i in range(3)))
ZONES = BARE.set_axis(pd.Index(["01", "02", "03"], name="id"))


def joined(text, zones=ZONES, **options):
    Path("p.csv").write_text(text)
    return list(geomob.add_relevance(zones, "p.csv", **options)["relevance"])


@pytest.mark.parametrize(
    "text",
    [
        "id,population\n03,3000\n01,1000\n02,2000\n",
        "name;code;POP2021\nc;3;3 000\na;1;1 000\nb;2;2 000\n",
        'id,population\n03,"3,000"\n01,"1,000"\n02,"2,000"\nTotal,"6,000"\n,6000\n',
    ],
)
def test_a_table_joins_on_the_ids(text):
    assert joined(text) == [1000, 2000, 3000]


def test_a_frame_joins_by_a_column_or_its_index():
    table = pd.DataFrame({"code": [3.0, 1.0, 2.0, None], "pop": [30, 10, 20, 60]})
    for source in (table, table.set_index("code")):
        assert list(geomob.add_relevance(ZONES, source)["relevance"]) == [10, 20, 30]


def test_what_is_left_on_either_side_is_counted(caplog):
    assert joined("id,pop\n01,10\n03,30\n09,90\nTotal,130\n") == [10, 0, 30]
    assert "2 of 4 rows whose 'id' matches no zone: '09', 'Total'" in caplog.text
    assert "1 of 3 zones have no row in the table: '02'" in caplog.text


def test_repeated_codes_are_refused_until_rows_are_picked():
    text = "id,year,pop\n" + "".join(f"{i},{y},{i * y}\n" for i in (1, 2, 3) for y in (2011, 2021))
    with pytest.raises(geomob.InputError, match=r"more than one row for 3 zones.*`where`"):
        joined(text)
    assert joined(text, where="year = 2021") == [2021, 4042, 6063]


def test_codes_never_match_row_numbers():
    text = "region,pop\n1,10\n2,20\n3,30\n"
    assert joined(text, BARE.assign(istat=[3, 1, 2])) == [30, 10, 20]
    with pytest.raises(geomob.InputError, match="`id`"):
        joined("region,pop\n0,10\n1,20\n2,30\n", BARE)


def test_a_shared_name_comes_before_the_ids():
    assert joined("istat,pop\n1,10\n2,20\n3,30\n", ZONES.assign(ISTAT=[3, 1, 2])) == [30, 10, 20]


def test_columns_that_disagree_or_fit_by_chance_need_a_choice():
    text = "rank,region,pop\n1,3,30\n2,2,20\n3,1,10\n"
    with pytest.raises(geomob.InputError, match=r"different zones.*`code`"):
        joined(text)
    assert joined(text, code="region") == [10, 20, 30]
    with pytest.raises(geomob.InputError, match="only 1 of the 3 zones"):
        joined("region,pop\n3,30\n4,40\n")


def test_both_commands_join(command):
    ZONES.to_file("z.geojson")
    Path("p.csv").write_text("code,people\n3,3000\n1,1000\n2,2000\n")
    census = "z.geojson --population p.csv --column people --population-code code"
    assert command(f"simulate {census} --agents 2 --steps 2 -o run.gpkg").code == 0
    assert list(geomob.read_tessellation("run.gpkg")["relevance"]) == [1000, 2000, 3000]
    assert command(f"tessellate {census} --size-km 10 -o cells.gpkg").code == 0
    cells = geomob.read_tessellation("cells.gpkg")
    assert list(geomob.add_relevance(ZONES, cells)["relevance"]) == pytest.approx(
        [1000, 2000, 3000], rel=0.05
    )


@pytest.mark.parametrize("zones", ["z.gpkg", "z.csv"])
def test_coordinate_flags_go_to_the_file_that_needs_them(zones, command):
    (ZONES.to_csv if zones == "z.csv" else ZONES.to_file)(zones)
    Path("p.csv").write_text("e,n,pop\n10.5,0.5,7\n12.5,0.5,9\n")
    run = f"simulate {zones} --lon e --lat n --agents 2 --steps 2 -o run.gpkg"
    assert "Leave out --lon" in command(run).text
    assert command(f"{run} --population p.csv").code == 0
    assert list(geomob.read_tessellation("run.gpkg")["relevance"]) == [7, 0, 9]


@pytest.mark.parametrize(
    "flags",
    ["--id id", "--lon x", "--points-crs EPSG:4326", "--population-crs EPSG:4326",
     "--population p.csv --population-crs EPSG:4326"],
)  # fmt: skip
def test_tessellate_refuses_flags_that_it_would_not_use(flags, command):
    ZONES.to_file("z.gpkg")
    Path("p.csv").write_text("id,pop\n1,10\n2,20\n3,30\n")
    done = command(f"tessellate z.gpkg -o cells.gpkg {flags}")
    assert done.code == 1
    assert flags.split()[-2] in done.text


def test_jobs_may_stand_beside_the_population(command):
    geomob.write_tessellation("zones.gpkg", ZONES)
    Path("p.csv").write_text("id;POP;JOBS\n01;3000;0\n02;2000;0\n03;1000;2500\n")
    line = (
        "simulate zones.gpkg --population p.csv --jobs jobs --model daily --agents 100 --hours 24"
    )
    assert command(f"{line} --seed 1 -o v.parquet").code == 0
    assert set(pd.read_parquet("v.parquet").query("activity == 'work'")["zone"]) == {"03"}
