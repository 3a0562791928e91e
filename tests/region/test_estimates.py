"""An estimate is called one wherever it goes, and no count is passed over for it in silence."""

from pathlib import Path

import pytest
from support import outline

import geomob
from geomob.io.counts import likely_counts

pytestmark = pytest.mark.rough

BARE = outline(133.5, -24, 134.3, -23.4)  # Alice Springs, in its desert
RUN = "--agents 50 --hours 2 --seed 1"


@pytest.mark.parametrize("is_counted", [False, True])
def test_a_what_ifs_report_tells_of_an_estimate(is_counted):
    Path("home.toml").write_text('[[change]]\nkind = "stay_home"\n')
    land = BARE.assign(relevance=900.0) if is_counted else BARE
    result = geomob.what_if(land, "daily", "home.toml", agents=50, hours=24, seed=1)
    geomob.write_report("report.html", result)
    text = Path("report.html").read_text(encoding="utf-8")
    assert ("is an estimate, from the towns" in text) == result.is_estimated == (not is_counted)


@pytest.mark.parametrize("file", ["cells.gpkg", "cells.parquet", "cells.geojson"])
def test_saved_cells_are_still_an_estimate(file, command):
    geomob.write_tessellation(file, geomob.tessellate(BARE, size_km=10))
    text = command(f"simulate {file} --model daily {RUN} -o map.gpkg").text
    assert "residents: an estimate, from the towns" in " ".join(text.split())


def test_cells_are_an_estimate_only_while_they_keep_it(caplog):
    def is_said(zones):
        caplog.clear()
        geomob.simulate(zones, "daily", agents=5, hours=1, seed=1)
        return "is an estimate" in caplog.text

    cells, census = geomob.tessellate(BARE, size_km=10), BARE.assign(relevance=900.0)
    assert is_said(cells.nlargest(5, "relevance"))
    assert is_said(geomob.tessellate(cells, size_km=20))
    assert not is_said(geomob.tessellate(census, size_km=10))
    assert not is_said(geomob.add_relevance(cells, census))
    assert not is_said(cells.assign(relevance=7.0))


@pytest.mark.parametrize(
    "name",
    [
        "people", "Persons", "TOT_P", "Tot_P_P", "total_persons", "num_people", "people_2020",
        "POBTOT", "EWZ", "Bevölkerung", "aantal_inwoners", "P21_POP", "B01003_001E", "T_TL",
        "pessoas", "население", "人口", "जनसंख्या", "Πληθυσμός",
    ],
)  # fmt: skip
def test_usual_names_of_a_count_are_asked_about(name):
    with pytest.raises(geomob.InputError, match=f"'{name}' may count their people"):
        geomob.simulate(BARE.assign(**{name: 900}), "daily")


def test_other_columns_are_not_taken_for_counts():
    table = BARE.assign(people="Arrernte", person_id=1, perimeter=2, habitat=3, total=4, new=5)
    assert likely_counts(table) == []


@pytest.mark.parametrize("spread", [None, "even"])
def test_tessellate_names_a_count_that_it_does_not_use(spread, caplog):
    land = BARE.assign(population=900)
    geomob.tessellate(land.assign(relevance=900), size_km=20, spread=spread)
    assert "may count" not in caplog.text
    geomob.tessellate(land, size_km=20, spread=spread)
    assert "'population' may count its people" in caplog.text


def test_tessellate_asks_about_no_column_if_it_has_a_population(command):
    BARE.assign(population=900).to_file("land.gpkg")
    done = command("tessellate land.gpkg --size-km 20 --population land.gpkg -o cells.gpkg")
    assert done.code == 0 and "may count" not in done.text
