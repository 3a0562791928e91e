"""Every model starts from an outline, and uses or refuses what it is told of the people."""

import pandas as pd
import pytest
import shapely
from pandas.testing import assert_frame_equal
from support import districts, geotiff, km, outline, places, polygons

import geomob

pytestmark = pytest.mark.rough

BOUNDS, TOWN = (133.5, -24, 134.3, -23.4), (133.88, -23.70)  # Alice Springs, in its desert
BARE = outline(*BOUNDS)
HALVES = polygons(shapely.box(133.5, -24, 133.9, -23.4), shapely.box(133.9, -24, 134.3, -23.4))
COUNTED = HALVES.assign(relevance=[3000.0, 1000])
HAMLETS = places([133.6, 134.2], [-23.9, -23.5], [300, 100])
OF_PLACES, OF_POINTS = ["d-epr", "collective", "mixed"], ["epr", "s-epr"]
MODELS = [*OF_PLACES, *OF_POINTS, "daily"]


def run(zones, model, **options):
    return geomob.simulate(zones, model, **{"agents": 300, "hours": 6, "seed": 1} | options)


def starting_near(visits, spot=TOWN):
    starts = visits.drop_duplicates("user")
    return (km(starts["lon"], starts["lat"], *spot) < 15).mean()


@pytest.mark.parametrize("model", MODELS)
def test_every_model_runs_alike_in_python_and_the_command(model, command):
    visits = run(BARE, model)
    assert visits["user"].nunique() == 300 and "GeoNames" in str(visits.attrs)
    assert model == "collective" or starting_near(visits) > 0.7
    BARE.to_file("land.shp")
    line = f"simulate land.shp --model {model} --agents 300 --hours 6 --seed 1"
    done = command(f"{line} -o map.gpkg -o visits.parquet")
    assert done.code == 0, done.text
    assert "GeoNames" in done.text
    assert pd.read_parquet("visits.parquet")["lon"].tolist() == pytest.approx(list(visits["lon"]))


def test_an_estimate_is_said_to_be_one_at_every_run(caplog):
    region = geomob.Region(BARE)
    for _ in range(2):
        caplog.clear()
        people = run(region, "daily").groupby("user")["represents"].first().sum()
        assert f"population of {people:,.0f} is an estimate" in caplog.text
    assert 20_000 < people < 50_000


@pytest.mark.parametrize("model", ["d-epr", "mixed", "daily"])
def test_a_likely_column_is_asked_about(model, command):
    zones = HALVES.assign(POP_2020=[5, 6], height=[1, 2])
    with pytest.raises(geomob.InputError, match="'POP_2020' may count their people"):
        run(zones, model)
    assert_frame_equal(run(zones, model, population="estimate"), run(HALVES, model))
    zones.to_file("zones.gpkg")
    line = f"simulate zones.gpkg --model {model} --agents 5 --hours 1 -o v.parquet"
    asked = command(line)
    assert asked.code and "--relevance" in asked.text and "--population estimate" in asked.text
    assert command(f"{line} --population estimate").code == 0


@pytest.mark.parametrize("model", ["d-epr", "daily"])
def test_where_nobody_is_known_a_population_is_asked_for(model, command):
    outline(-30, 0, -29.8, 0.2).to_file("sea.gpkg")
    done = command(f"simulate sea.gpkg --model {model} -o v.parquet")
    assert done.code and "knows of nobody" in done.text and "--population" in done.text


@pytest.mark.parametrize("model", OF_POINTS)
def test_jumps_start_evenly_if_asked_or_if_nobody_is_known(model):
    assert starting_near(run(BARE, model, spread="even")) < 0.2
    at_sea = run(outline(-30, 0, -29.8, 0.2), model)
    assert at_sea["user"].nunique() == 300 and "GeoNames" not in str(at_sea.attrs)


@pytest.mark.parametrize("model", OF_POINTS)
def test_a_start_depends_on_no_other_agent(model, monkeypatch):
    whole = run(BARE, model)
    monkeypatch.setattr("geomob.simulation.simulation._STARTS_AT_ONCE", 7)
    monkeypatch.setattr("geomob.simulation.simulation.VISITS_PER_BATCH", 50)
    assert_frame_equal(run(BARE, model, agents=40, workers=2), whole[whole["user"] < 40])


def test_starts_keep_to_a_boundary():
    starts = run(BARE, "epr", boundary=shapely.box(133.88, -24, 135, -23)).drop_duplicates("user")
    assert starts["lon"].min() >= 133.88 and starting_near(starts) > 0.6


def test_an_estimate_counts_only_the_people_inside_a_boundary():
    desert = shapely.box(133.5, -24, 134.3, -23.85)
    inside, everybody = (
        run(BARE, "daily", boundary=own)["represents"][0] for own in (desert, None)
    )
    assert 0 < inside < 0.2 * everybody


def test_starts_in_an_outline_are_points_as_its_cells_have_new_ids():
    assert starting_near(run(HALVES, "d-epr", starts=shapely.Point(TOWN))) == 1
    with pytest.raises(geomob.InputError, match="not location ids"):
        run(HALVES, "d-epr", starts=1)


def test_collective_keeps_zones_that_have_no_count():
    assert set(run(HALVES, "collective")["location"]) == {0, 1}


@pytest.mark.parametrize("model", ["d-epr", "mixed"])
def test_a_counted_outline_is_cut_into_cells_too(model, caplog):
    assert starting_near(run(BARE.assign(relevance=500.0), model)) > 0.7
    for zones in (BARE, BARE.assign(relevance=500.0)):
        visits = run(zones, model, population=HAMLETS)
        assert starting_near(visits, (133.6, -23.9)) == pytest.approx(0.75, abs=0.08)
    assert "estimate" not in caplog.text
    assert run(districts(A=(0, 0, 9, 9)), model)["location"].nunique() > 100


def test_the_command_cuts_an_outline_by_its_raster(command):
    BARE.to_file("land.gpkg")
    file = geotiff([[100, 0, 0, 0]], BOUNDS)
    done = command(f"simulate land.gpkg --population {file} --agents 50 --hours 9 -o v.parquet")
    assert done.code == 0, done.text
    assert pd.read_parquet("v.parquet")["lon"].max() < 133.72


@pytest.mark.parametrize("model", ["d-epr", "mixed", *OF_POINTS])
def test_a_population_counts_zones_that_have_no_relevance(model):
    counted = geomob.add_relevance(HALVES, HAMLETS)
    assert_frame_equal(run(HALVES, model, population=HAMLETS), run(counted, model))


@pytest.mark.parametrize("spread", ["settled", "even"])
def test_spread_shares_out_a_population_of_polygons(spread):
    census = BARE.assign(relevance=1000.0)
    expected = run(geomob.add_relevance(HALVES, census, spread=spread), "d-epr")
    assert_frame_equal(run(HALVES, "d-epr", population=census, spread=spread), expected)
    region = geomob.Region(HALVES, population=census)
    assert_frame_equal(run(region, "d-epr", spread=spread), expected)


@pytest.mark.parametrize(
    ("zones", "models", "options"),
    [
        (COUNTED, [*OF_PLACES, *OF_POINTS], {"population": HAMLETS}),
        (HALVES, ["collective"], {"population": HAMLETS}),
        (COUNTED, ["daily"], {"population": HAMLETS, "spread": "even"}),
        (BARE, OF_POINTS, {"population": "estimate", "spread": "even"}),
        (COUNTED, OF_PLACES, {"spread": "even"}),
        (BARE, OF_PLACES, {"spread": "even"}),
        (COUNTED, OF_POINTS, {"spread": "settled"}),
        (HAMLETS, ["epr"], {"spread": "even"}),
    ],
)
def test_what_would_change_nothing_is_refused_or_in_a_region_named(zones, models, options, caplog):
    name = next(iter(options))
    for model in models:
        with pytest.raises(geomob.InputError, match=f"`{name}` would change nothing"):
            run(zones, model, **options)
    run(geomob.Region(zones, **options), models[0])
    assert f"The region's `{name}` changes nothing" in caplog.text


@pytest.mark.parametrize("model", [*OF_PLACES, *OF_POINTS])
def test_only_the_daily_model_has_schools(model):
    with pytest.raises(geomob.InputError, match="`schools` does not apply"):
        run(COUNTED, model, schools=HAMLETS)


@pytest.mark.parametrize(
    ("zones", "options", "words"),
    [
        (COUNTED, {"population": "estimate"}, "need be estimated"),
        (HAMLETS[["geometry"]], {"population": "estimate"}, "not for points"),
        (COUNTED, {"population": places([10], [45], 100)}, "None of the `population`"),
        (BARE, {"spread": "even"}, "no relevance, and with `spread` even"),
        (COUNTED, {"spread": "evenly"}, "`spread`"),
    ],
)
def test_refusals(zones, options, words):
    with pytest.raises(geomob.InputError, match=words):
        run(zones, "daily", **options)


def test_an_estimate_may_be_spread_evenly():
    visits = run(BARE, "daily", population="estimate", spread="even")
    assert starting_near(visits) < 0.2 and visits["represents"].iloc[0] * 300 > 20_000


def test_the_command_refuses_a_spread_that_spreads_nothing(command):
    HALVES.to_file("zones.gpkg")
    BARE.assign(population=1000).to_file("census.gpkg")
    line = "simulate zones.gpkg --agents 5 --hours 1 --spread even -o v.parquet --population"
    assert "--spread would change nothing" in command(f"{line} {geotiff([[5, 9]], BOUNDS)}").text
    assert command(f"{line} census.gpkg").code == 0


def test_the_cells_of_a_counted_outline_share_it_evenly_if_asked(command):
    land = BARE.assign(relevance=500.0)
    # The circle around the town is 13% of the land.
    assert starting_near(run(land, "d-epr", spread="even")) == pytest.approx(0.13, abs=0.06)
    assert_frame_equal(run(land, "d-epr", spread="settled"), run(land, "d-epr"))
    land.to_file("land.gpkg")
    done = command("simulate land.gpkg --agents 5 --hours 1 --spread even -o map.gpkg")
    assert done.code == 0, done.text


def test_a_file_with_no_flags_is_not_told_to_give_one(command):
    COUNTED.to_file("zones.gpkg")
    pd.DataFrame({"x": [429571.2, 458248.4], "y": [3987691.4, 3970220.4]}).to_csv("schools.csv")
    done = command("simulate zones.gpkg --model daily --schools schools.csv -o v.parquet")
    assert done.code and "with a CRS" in done.text and "cannot be degrees" in done.text
    assert "Give their" not in done.text
