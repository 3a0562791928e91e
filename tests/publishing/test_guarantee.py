import math
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import at_sea, districts, flow_counts

import geomob
from geomob.measures.sums import add_sums
from geomob.publishing.noise import Budget
from geomob.publishing.statistics import STATISTICS, Bins, picks, reduced
from geomob.records.table import check_visits
from geomob.territory.territory import Territory

pytestmark = pytest.mark.rough

ZONES = districts(**{f"z{x}": (10 * x, 0, 10 * x + 10, 10) for x in range(6)})
BINS = Bins.of(Territory(ZONES))
START = pd.Timestamp("2024-03-04", tz="UTC")


def person(user, kms, hours=1.0, **columns):
    """Somebody who is at some km along the zones, which span 0 to 60, after each of some waits."""
    lon, lat = at_sea(*((km, 5.123) for km in kms)).T
    times = START + pd.to_timedelta(np.cumsum(np.resize(hours, len(kms))), unit="h")
    visits = {"user": user, "time": times, "location": np.array(kms, float), "lon": lon, "lat": lat}
    return pd.DataFrame(visits | columns)


def crowd(people=40, seed=0):
    rng = np.random.default_rng(seed)
    return pd.concat(
        person(f"p{n:04}", rng.uniform(-5, 65, rng.integers(1, 20)), rng.exponential(9, 5))
        for n in range(people)
    )


def counts_of(visits):
    found = reduced(check_visits(visits), BINS)
    return {name: found.get(name, add_sums([])) for name in STATISTICS}


CROWD = crowd()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    user=st.sampled_from(["a", "p0020x", "z"]),
    kms=st.lists(st.floats(-3000, 3000) | st.floats(0, 60), min_size=1, max_size=12),
    repeats=st.sampled_from([1, 3, 2000]),
    hours=st.lists(st.sampled_from([0, 1e-4, 1, 30]), min_size=1, max_size=3),
    represents=st.sampled_from([0.0, 1e9]),
)
def test_anybody_moves_each_statistic_by_at_most_its_bound(user, kms, repeats, hours, represents):
    others = CROWD.assign(represents=1.0)
    one = person(user, kms * repeats, hours, represents=represents)
    without, with_one = counts_of(others), counts_of(pd.concat([others, one]))
    for name, statistic in STATISTICS.items():
        moved = with_one[name].less(without[name]).amounts
        assert np.abs(moved).sum() <= statistic.bound and (moved % 1 == 0).all(), name


def test_the_bounds_are_reached_by_somebody_with_ten_thousand_trips():
    found = counts_of(person("busy", [5, 55] * 5000))
    assert {name: own.amounts.sum() for name, own in found.items()} == {
        name: own.bound for name, own in STATISTICS.items()
    }


def test_the_picks_favour_neither_way_of_a_commute():
    commuters = pd.concat(person(n, [5, 55] * 5 + [5], 8 + n / 999) for n in range(300))
    assert counts_of(commuters)["flows"].amounts.tolist() == pytest.approx([750, 750], 0.08)


def test_picks_by_hand():
    counts = np.array([2, 0, 8])
    assert picks(counts, 4, repeats=False).tolist() == [0, 1, 3, 4, 7, 8]
    assert picks(counts, 4, repeats=True).tolist() == [0, 0, 1, 1, 3, 4, 7, 8]


@pytest.mark.parametrize("epsilon", [0.001, 0.3, 1, 7])
def test_the_parts_of_epsilon_add_up_to_the_whole(epsilon):
    budget = Budget(epsilon)
    spent = math.fsum(budget.spend(name, np.zeros(2)).epsilon for name in STATISTICS)
    assert epsilon * (1 - 1e-9) < spent <= epsilon
    with pytest.raises(KeyError):
        budget.spend("flows", np.zeros(2))


def test_noise_is_whole_and_of_its_stated_size_and_no_seed_repeats_it():
    def noise():
        np.random.seed(0)  # noqa: NPY002
        return Budget(1).spend("flows", np.zeros(5000))

    one, other = noise(), noise()
    assert one.scale == pytest.approx(5 / (STATISTICS["flows"].per_cent / 100))
    assert (one.counts % 1 == 0).all() and (one.counts != other.counts).mean() > 0.9
    assert one.counts.std() == pytest.approx(one.noise, 0.12)  # over seven standard errors


def test_a_release_has_the_same_form_whoever_is_in_it():
    def form(visits):
        release = geomob.publish(visits, ZONES)
        tables = release.zones, release.flows, release.budget, release.histograms
        return (
            [(own.dtypes.to_dict(), own.attrs) for own in tables],
            release.histograms[["statistic", "up_to", "noise"]].to_dict(),
            release.budget.to_dict(),
            [name for name, own in release.model.parameters().items() if own is not None],
            list(release.model.intervals),
        )

    assert form(CROWD) == form(person("alone", [5])) == form(person("outside", [900]))


def test_no_file_holds_an_id_a_coordinate_or_a_date_of_the_records(command):
    visits = CROWD.assign(user="secret_" + CROWD["user"], location="venue_" + CROWD["user"])
    visits.drop(columns="location").to_csv("hush.csv", index=False)
    geomob.write_tessellation("zones.gpkg", ZONES)
    done = command("publish hush.csv --zones zones.gpkg -o open")
    assert done.code == 0 and "too few people" in done.text and "--epsilon" in done.text
    files = list(Path("open").iterdir())
    content = b"".join(file.read_bytes() for file in files)
    assert len(files) == 4
    for text in ("secret_", "hush", "2024-03", "Do not share"):
        assert text.encode() not in content
    for value in (*visits["lon"], visits["lat"].iloc[0]):
        assert np.float64(value).tobytes() not in content
    model = geomob.load_model("open/release_model.json")
    zones = geomob.read_tessellation("open/release.gpkg")
    assert len(geomob.simulate(zones, model, agents=3, steps=4)) == 15


def test_zones_that_could_give_people_away_are_refused():
    with pytest.raises(geomob.InputError, match="points, which are usually the records' own"):
        geomob.publish(CROWD, ZONES.set_geometry(ZONES.representative_point()))
    real = ZONES.copy()
    real.attrs["is_real"] = True
    with pytest.raises(geomob.InputError, match="made from the records' own"):
        geomob.publish(CROWD, real)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o open", "public --zones"),
        ("--zones z.gpkg", "Give an --output"),
        ("--zones z.gpkg -o open --epsilon 0", "epsilon"),
        ("--zones z.gpkg -o open --filters calls", "break the guarantee"),
        ("--zones z.gpkg -o open.csv", "must end in"),
        ("--zones z.gpkg -o z.gpkg --overwrite", "is an input"),
        ("--zones z.gpkg -o open --seed 1", "No such option"),
    ],
)
def test_the_command_refuses_before_it_reads(command, flags, message):
    geomob.write_tessellation("z.gpkg", ZONES)
    done = command(f"publish missing.csv {flags}")
    assert done.code and message in done.text and not Path("open").exists()


def test_a_gps_log_is_declared_and_never_guessed(command, monkeypatch):
    kms = np.repeat([8.0, 12, 8], 40) + np.arange(120) * 1e-4
    log = person("a", kms, 1 / 60).drop(columns="location")
    with pytest.raises(geomob.InputError, match="look like a GPS log"):
        geomob.publish(log, ZONES)
    with pytest.raises(geomob.InputError, match="could sway that guess"):
        geomob.publish(geomob.prepare(log), ZONES)
    log.to_csv("log.csv", index=False)
    with monkeypatch.context() as patch:
        patch.setattr("geomob.io.records.visits.ROWS_IN_MEMORY", 10)
        with geomob.read_visit_batches("log.csv") as on_disk:
            assert [batch.attrs["log_guessed"] for batch in on_disk] == [True]
    geomob.write_tessellation("z.gpkg", ZONES)
    line = "publish log.csv --zones z.gpkg -o open --epsilon 1e6"
    assert "Set --stops to both" in command(line).text and not Path("open").exists()
    assert command(f"{line} --stops both").code == 0
    assert pd.read_csv("open/release_flows.csv")["flow"].tolist() == [1, 1]


def test_bare_points_count_as_those_with_ids_do():
    one, other = (
        geomob.publish(own, ZONES, epsilon=1e6) for own in (CROWD, CROWD.drop(columns="location"))
    )
    pd.testing.assert_frame_equal(one.flows, other.flows)


def test_nobodys_cell_moves_another_persons(command):
    others = [person(f"p{n}", [10.002, 35]) for n in range(9)]
    calls = pd.concat([person("a", [9.998]), *others]).rename(columns={"location": "cell"})
    calls.to_csv("calls.csv", index=False)
    geomob.write_tessellation("z.gpkg", ZONES)
    assert command("publish calls.csv --zones z.gpkg -o open --epsilon 1e6").code == 0
    assert flow_counts(pd.read_csv("open/release_flows.csv")) == {"z1z3": 9}
    with pytest.raises(geomob.InputError, match="cells_apart"):
        geomob.publish(geomob.prepare(geomob.read_visits("calls.csv")), ZONES)
    apart = geomob.read_visits("calls.csv", cells_apart=True)
    assert flow_counts(geomob.publish(apart, ZONES, epsilon=1e6).flows) == {"z1z3": 9}


def test_rented_bikes_are_not_people(command):
    ends = dict(
        zip(
            ("start_lon", "start_lat", "end_lon", "end_lat"),
            at_sea((5, 5), (25, 5)).ravel(),
            strict=True,
        )
    )
    times = {"started_at": "2024-03-04 08:00", "ended_at": "2024-03-04 09:00"}
    pd.DataFrame({"bike_id": [1, 2]} | ends | times).to_csv("bikes.csv", index=False)
    geomob.write_tessellation("z.gpkg", ZONES)
    assert "vehicles" in command("publish bikes.csv --zones z.gpkg -o open").text
    assert not Path("open").exists()


def test_the_map_has_the_noise_and_the_warning_and_keeps_the_zones_columns():
    release = geomob.publish(CROWD, ZONES.assign(noise="loud"))
    geomob.write_release("x.gpkg", release)
    flows, zones, run = (gpd.read_file("x.gpkg", layer=own) for own in ("flows", "zones", "run"))
    assert sorted(flows["noise"]) == sorted(release.flows["noise"])
    assert set(zones["noise_input"]) == {"loud"} and "too few people" in run.to_csv()
