import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geomob

pytestmark = pytest.mark.rough

STEPS = np.arange(5) * 0.02
GATEWAYS = pd.DataFrame({"lon": [0, 0.08], "lat": 0.04, "vehicles": 6000.0, "through": 0.0})
MODEL = geomob.DailyEPR(trips_per_day=3.4, trip_km=2.5)


@pytest.fixture(scope="module")
def town():
    """Sixteen square zones, with a main road across them and five that cross it."""
    boxes = [shapely.box(x, y, x + 0.02, y + 0.02) for x in STEPS[:-1] for y in STEPS[:-1]]
    zones = gpd.GeoDataFrame({"relevance": [500] * 16}, geometry=boxes, crs=4326)
    spine = [[(x, 0.04), (x + 0.02, 0.04)] for x in STEPS[:-1]]
    ribs = [[(x, y), (x, y + 0.02)] for x in STEPS for y in STEPS[:-1]]
    lines = shapely.linestrings(np.round(spine + ribs, 2))
    roads = gpd.GeoDataFrame({"highway": ["primary"] * len(lines)}, geometry=lines, crs=4326)
    return zones, roads


@pytest.fixture(scope="module")
def counts(town):
    """The traffic that the town would have, were one gateway half as busy again."""
    zones, roads = town
    region = geomob.Region(zones, roads=roads, gateways=GATEWAYS.assign(vehicles=[9000.0, 6000]))
    visits = geomob.simulate(region, MODEL, agents=4000, hours=48, seed=0)
    middles = shapely.centroid(roads.geometry.to_numpy())
    sites = pd.DataFrame({"lon": shapely.get_x(middles), "lat": shapely.get_y(middles), "count": 1})
    modelled = geomob.compare_traffic(geomob.road_traffic(visits, region), sites).sites["modelled"]
    return sites.assign(count=modelled)


def test_the_level_that_is_wrong_moves_and_the_others_stay(town, counts):
    given = geomob.Region(town[0], roads=town[1], gateways=GATEWAYS)
    region, model = tuned = geomob.tune_to_counts(given, MODEL, counts, agents=4000)
    wrong, right = region.gateways["vehicles"]
    assert 7500 < wrong < 9000  # So few sites do not outweigh the level given altogether.
    assert right == pytest.approx(6000, rel=0.1)
    assert (model.trips_per_day, model.trip_km) == pytest.approx((3.4, 2.5), rel=0.1)
    assert tuned.held_out.rmse_percent < tuned.before.rmse_percent
    assert given.gateways["vehicles"].tolist() == [6000, 6000]


def test_no_site_is_scored_by_a_run_that_saw_it(town, counts):
    region = geomob.Region(town[0], roads=town[1], gateways=GATEWAYS)
    changed = counts.assign(count=counts["count"].mask(counts.index == 2, 20_000))
    one, other = (
        geomob.tune_to_counts(region, MODEL, own, agents=500).held_out.sites["modelled"]
        for own in (counts, changed)
    )
    assert one[2] == other[2]
    assert (one != other).any()


def test_what_cannot_be_tuned_is_refused(town, counts):
    region = geomob.Region(town[0], roads=town[1])
    for arguments, message in [
        ((region, "d-epr", counts), "Only the daily model"),
        ((town[0], "daily", counts), "needs a region with `roads`"),
        ((region, "daily", counts[:9]), "at least 10 sites"),
    ]:
        with pytest.raises(geomob.InputError, match=message):
            geomob.tune_to_counts(*arguments)


def test_the_command_tunes_first(town, counts, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    town[0].to_file("zones.gpkg")
    town[1].to_file("roads.gpkg")
    counts.rename(columns={"count": "seen"}).to_csv("counts.csv", index=False)
    line = "simulate zones.gpkg --model daily --roads roads.gpkg --agents 50 -o visits.parquet"
    assert "--traffic-counts-count" in command(f"{line} --traffic-counts counts.csv").text
    assert "belongs to a file" in command(f"{line} --traffic-counts-count seen").text
    done = command(f"{line} --traffic-counts counts.csv --traffic-counts-count seen")
    assert done.code == 0, done.text
    assert "At 24 sites, %RMSE is" in done.text
