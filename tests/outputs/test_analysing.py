import geopandas as gpd
import pandas as pd
import pytest
from support import run_geomob

import geomob

pytestmark = pytest.mark.rough


@pytest.mark.parametrize("method", ["bisector", "em"])
def test_one_pass_writes_the_map_of_analyze_and_export(visits, tuscany, method):
    once = (batch for _, batch in visits.groupby(visits["user"] // 37))
    options = {"k": 3, "method": method, "weight": "dwell"}
    analysis, written = geomob.analyze_to_files(once, tuscany, output="a.gpkg", tracks=5, **options)
    people = geomob.analyze(visits, tuscany, **options).people
    expected = geomob.export("b.gpkg", visits, tuscany, people=people, tracks=5, **options)
    pd.testing.assert_frame_equal(analysis.people, people)
    assert (written[0].content, written[0].notes) == (expected.content, expected.notes)
    for layer in ("people", "zones", "flows", "visits", "trips", "run"):
        maps = (gpd.read_file(name, layer=layer) for name in ("a.gpkg", "b.gpkg"))
        pd.testing.assert_frame_equal(*maps)


def test_a_table_and_a_report_are_written_together(visits):
    analysis, written = geomob.analyze_to_files(visits, output="p.csv", report="r.html")
    assert [file.path.name for file in written] == ["p.csv", "r.html"]
    assert list(pd.read_csv("p.csv")["visits"]) == list(analysis.people["visits"])


def test_a_table_has_no_lines_to_limit(visits):
    with pytest.raises(geomob.InputError, match="`flow_lines` applies only to a map"):
        geomob.analyze_to_files(visits, output="p.csv", flow_lines=100)


def test_the_command_writes_the_same_people_without_the_measures_of_a_report(visits):
    visits.to_parquet("visits.parquet")
    done = run_geomob("analyze", "visits.parquet", "-o", "brief.csv", "--k", "3")
    analysis, _ = geomob.analyze_to_files(geomob.read_visits("visits.parquet"), output="a.csv", k=3)
    pd.testing.assert_frame_equal(pd.read_csv("brief.csv"), pd.read_csv("a.csv"))
    assert "\n".join(geomob.headlines(analysis)) in done.stdout
