import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
import pytest
from support import districts

import geomob
from geomob.engine import starts
from geomob.engine.randomness import uniforms
from geomob.what_ifs.words import measure_of

pytestmark = pytest.mark.rough

LOCKDOWN = geomob.Scenario(
    [geomob.Change(kind="stay_home", zones=["Prato"], start="2025-01-07", share=0.5)]
)
TABLES = ("totals", "zones", "flows", "over_time")


@pytest.fixture(scope="module")
def towns(tuscany):
    return tuscany.set_index("name").loc[["Prato", "Pistoia", "Firenze", "Agliana"]]


def test_an_empty_scenario_gives_all_zeros(towns):
    result = geomob.what_if(towns, "daily", geomob.Scenario(), agents=200, seed=1)
    for name in TABLES:
        differences = getattr(result, name).filter(regex="(difference|low|high|agents|clear)$")
        assert differences.size
        assert not differences.to_numpy(float).any()
    assert result.zones["people_baseline"].sum() == pytest.approx(towns["relevance"].sum())


def test_it_agrees_with_two_simulations_in_any_batches(towns, monkeypatch):
    settings = {"agents": 600, "hours": 72, "seed": 1}
    whole = geomob.what_if(towns, "daily", LOCKDOWN, **settings)
    for future, scenario in (("baseline", None), ("scenario", LOCKDOWN)):
        visits = geomob.simulate(towns, "daily", scenario=scenario, **settings)
        left = (visits["time"] + visits["duration"]).groupby(visits["user"]).shift()
        trips = visits[left >= pd.Timestamp("2025-01-07", tz="Europe/Rome")]
        arrivals = trips.groupby("zone", observed=True)["represents"].sum() / 2
        found = whole.zones[f"arriving_trips_per_day_{future}"]
        assert found.to_dict() == pytest.approx(arrivals.to_dict())

    monkeypatch.setattr("geomob.simulation.simulation.VISITS_PER_BATCH", 1000)
    cut = geomob.what_if(towns, "daily", LOCKDOWN, workers=2, **settings)
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(cut, name), getattr(whole, name))


def test_intervals_cover_a_large_run_about_as_often_as_they_claim(towns, monkeypatch):
    places = geomob.Region(towns.set_geometry(towns.centroid))

    def run(agents, seed):
        return geomob.what_if(places, "daily", LOCKDOWN, agents=agents, hours=48, seed=seed)

    def column(result, ending):
        tables = result.totals[[ending]], result.zones.filter(regex=f"_{ending}$")
        return pd.Series([value for table in tables for value in table.to_numpy().ravel()])

    truth = column(run(100_000, 0), "difference")

    def coverage():
        results = [run(1000, seed) for seed in range(1, 41)]
        covered = [truth.between(column(own, "low"), column(own, "high")) for own in results]
        return pd.concat(covered, axis=1)[truth != 0].to_numpy().mean()

    # Intervals assume agents drawn at random. Dealing them to zones only takes noise away.
    when_dealt = coverage()
    monkeypatch.setattr(starts, "dealt", lambda key, agents, _: uniforms(key, agents, 1)[0])
    when_drawn = coverage()
    assert 0.92 < when_drawn < 0.98 and when_drawn < when_dealt < 0.995


def test_it_needs_a_scenario_and_the_daily_model(towns):
    with pytest.raises(geomob.InputError, match="Give a `scenario`"):
        geomob.what_if(towns, "daily", None)
    with pytest.raises(geomob.InputError, match="daily"):
        geomob.what_if(towns, "d-epr", LOCKDOWN)


def test_names_stay_text_in_the_report(towns):
    name = "<script>$x^$"
    scenario = geomob.Scenario([geomob.Change(kind="stay_home", zones=[name])], name)
    result = geomob.what_if(
        towns.rename({"Prato": name}), "daily", scenario, agents=1000, hours=48, seed=1
    )
    page = geomob.write_report("report.html", result).path.read_text(encoding="utf-8")
    assert "<script>" not in page
    assert "<th>&lt;script&gt;$x^$</th>" in page
    assert "Trips a day: down by" in page


def test_the_command_writes_a_map_or_a_table(command, towns):
    geomob.write_tessellation("towns.gpkg", towns)
    Path("s.toml").write_text('[[change]]\nkind = "stay_home"\nzones = ["Prato"]\n')
    line = "what-if towns.gpkg s.toml --id name --agents 1000 --hours 24 --seed 1"
    line += " --worker-share 0.5 -o"
    assert "Trips a day: down by" in command(f"{line} map.gpkg").text
    assert command(f"{line} zones.csv").code == 0

    zones = pyogrio.read_dataframe("map.gpkg", layer="zones").set_index("zone")
    table = pd.read_csv("zones.csv", index_col="zone")
    pd.testing.assert_frame_equal(zones[table.columns], table, check_dtype=False)
    assert list(table["resident_trips_per_day_clear"]) == [True, False, False, False]
    assert table.loc["Prato", "resident_trips_per_day_scenario"] == pytest.approx(0, abs=1e-6)
    run = pyogrio.read_dataframe("map.gpkg", layer="run").iloc[0]
    assert json.loads(run["scenario"])["change"][0]["zones"] == ["Prato"]
    assert json.loads(run["parameters"])["worker_share"] == 0.5
    with closing(sqlite3.connect("map.gpkg")) as database:
        styles = dict(database.execute("SELECT f_table_name, styleQML FROM layer_styles"))
    assert "trips_per_day_clear" in styles["flows"]
    assert "no clear change" in styles["zones"]

    refused = command("what-if missing.gpkg s.toml -o map.gpkg")
    assert "--overwrite" in refused.text


def test_a_change_of_some_hours_is_told_in_totals(tuscany):
    evening = geomob.Change(kind="stay_home", start="2025-01-06T18:00", end="2025-01-07")
    result = geomob.what_if(
        tuscany, "daily", geomob.Scenario([evening]), agents=1000, hours=30, seed=1
    )
    trips = float(f"{result.totals.at['trips_per_day', 'baseline'] / 4:.3g}")
    (line,) = (own for own in geomob.headlines(result) if own.startswith("Trips in that time:"))
    assert line.endswith(f"from {trips:,.0f}.")


@pytest.mark.parametrize(("agents", "share"), [(40, 1), (300, 1), (300, 0.02)])
def test_nothing_impossible_is_estimated_or_said(tuscany, agents, share):
    zones = tuscany.set_index("name").assign(relevance=lambda own: own["relevance"] + 77)
    scenario = geomob.Scenario([geomob.Change(kind="stay_home", share=share)])
    result = geomob.what_if(zones, "daily", scenario, agents=agents, every="6h", seed=1)
    everybody = zones["relevance"].sum()
    most = dict.fromkeys(("people", "people_midday", "people_changed"), everybody)
    most |= {"residents_changed": zones["relevance"], "home_share": 1}
    measures = [(name, result.totals.loc[[name]]) for name in result.totals.index]
    for table in (result.zones, result.flows, result.over_time):
        names = table.filter(regex="_low$").columns.str.removesuffix("_low")
        measures += [(name, measure_of(table, name)) for name in names]
    for name, rows in measures:
        assert rows["difference"].between(rows["low"], rows["high"]).all()
        assert (rows["baseline"] + rows["low"] >= 0).all() and (rows["scenario"] >= 0).all()
        for greatest in (rows["baseline"] + rows["high"], rows["scenario"]):
            assert (greatest <= most.get(name, np.inf) * (1 + 1e-12)).all()
    said = re.findall(r"-?\d[\d,]*", geomob.headlines(result)[0])
    assert all(0 <= int(number.replace(",", "")) <= everybody for number in said)


def test_a_count_is_not_rounded_up_past_the_people_there_are():
    zones = districts([1236.0, 0], A=(0, 0, 2, 2), B=(2, 0, 4, 2))  # One alone would become cells.
    result = geomob.what_if(
        zones, "daily", geomob.Scenario([geomob.Change(kind="stay_home")]), agents=20, seed=1
    )
    page = geomob.write_report("report.html", result).path.read_text(encoding="utf-8")
    assert "to 1,236)" in page and "to +1,236" in page and "1,240 people" not in page
    (line,) = (own for own in geomob.headlines(result) if own.startswith("Time at home"))
    rise, *_, before = map(float, re.findall(r"\d[\d.]*\d", line))
    assert rise + before == pytest.approx(100)
