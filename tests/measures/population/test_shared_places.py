import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import geomob
from geomob.geo.sphere import haversine_km


def visits_to(rows):
    """Visits an hour apart, from rows of user, location, lon and lat."""
    visits = pd.DataFrame(rows, columns=["user", "location", "lon", "lat"])
    hours = pd.to_timedelta(visits.groupby("user").cumcount(), unit="h")
    return visits.assign(time=pd.Timestamp("2025-01-06", tz="UTC") + hours)


def town(seed, people=40, lon=10, lat=45):
    """People with homes of their own, who go to 60 shops, of which a few are popular."""
    rng = np.random.default_rng(seed)
    points = rng.normal([lon, lat], 0.03, (60 + people, 2))
    points[:, 0] = (points[:, 0] + 180) % 360 - 180
    popularity = 1 / np.arange(1, 61) ** 1.5
    shops = rng.choice(60, (people, 30), p=popularity / popularity.sum())
    places = np.where(rng.random(shops.shape) < 0.4, 60 + np.arange(people)[:, None], shops)
    return visits_to([(user, at, *points[at]) for user in range(people) for at in places[user]])


def rare(visits):
    return visits[visits.groupby("location")["user"].transform("nunique") < 5]


def test_synthetic_records_hold_no_point_or_id_that_under_five_people_visited():
    visits = town(0)
    model = geomob.fit(visits, model="d-epr")
    synthetic = geomob.simulate(geomob.visited_places(visits), model, agents=200, steps=50, seed=1)
    for column in ("location", "lon", "lat"):
        assert not synthetic[column].isin(rare(visits)[column]).any()
    assert synthetic["location"].lt(0).any()


@pytest.mark.parametrize(("lon", "lat"), [(10, 45), (0, 0), (180, -17), (-70, 80)])
def test_common_places_stay_and_rare_ones_keep_their_weight_nearby(lon, lat):
    visits = town(1, lon=lon, lat=lat)
    places, hidden = geomob.visited_places(visits), rare(visits)
    common = visits.drop(hidden.index).groupby("location")
    is_kept = places.geometry.x.isin(common["lon"].first())
    kept, cells = places[is_kept], places[~is_kept]
    assert len(kept) == len(common)
    assert 0.9 < kept["relevance"].sum() / common.size().sum() <= 1
    assert 0.6 < cells["relevance"].sum() / len(hidden) <= 1
    assert len(cells) > 3
    assert haversine_km(lon, lat, cells.geometry.x.array, cells.geometry.y.array).max() < 20
    assert list(places) == ["relevance", "pooled_visits", "geometry"]


@pytest.mark.parametrize("seed", range(10))
def test_every_point_stands_for_five_people_however_they_are_scattered(seed):
    rng = np.random.default_rng(seed)
    homes = rng.normal(0, 1, (40, 2)) * 10 ** rng.uniform(-3, 1, (40, 1))
    visits = visits_to([(user, user, *homes[user]) for user in range(40)])
    relevance = geomob.visited_places(visits)["relevance"]
    assert relevance.min() >= 5
    assert relevance.sum() == 40


def test_a_lone_farm_gets_no_cell_however_many_places_it_has():
    farm = [(99, 1000 + field, 12 + field / 1e4, 47) for field in range(10)]
    visits = pd.concat([town(2), visits_to(farm)])
    places = geomob.visited_places(visits)
    assert places.geometry.y.max() < 45.2


@pytest.mark.parametrize(("place", "lon"), [(0, 10.0), (1, 11.5)])
def test_one_person_adds_little_to_a_point_whether_at_it_or_far_away(place, lon):
    crowd = [(user, 0, 10.0, 45.0) for user in range(8)] * 2
    visits = visits_to(crowd + [(99, place, lon, 45.0)] * 3000)
    assert geomob.visited_places(visits)["relevance"].tolist() == [16 + 3 * 2]


def test_a_shared_id_does_not_give_away_one_persons_point():
    visits = visits_to([(user, "home", 10 + user / 100, 45 + user / 100) for user in range(6)])
    places = geomob.visited_places(visits)
    assert places["relevance"].to_dict() == {-1: 6}
    assert not places.geometry.x.isin(visits["lon"]).any()


def test_ids_and_their_order_come_from_the_published_points_alone():
    visits = town(3)
    places = geomob.visited_places(visits)
    assert places.index.tolist() == [-1 - row for row in range(len(places))]
    assert places.geometry.y.is_monotonic_increasing
    renamed = visits.assign(location=(-visits["location"]).astype(str).astype("category"))
    assert_frame_equal(geomob.visited_places(renamed), places)


def test_batches_that_come_once_give_the_same_places():
    visits = town(4)
    batches = (batch for _, batch in visits.groupby(visits["user"] % 13))
    assert_frame_equal(geomob.visited_places(batches), geomob.visited_places(visits))


def test_too_few_people_cannot_hide_each_other():
    visits = town(5, people=4)
    with pytest.raises(geomob.InputError, match=r"by 4 people.* `min_people` to 1"):
        geomob.visited_places(visits)
    places = geomob.visited_places(visits, min_people=1)
    assert places["relevance"].to_dict() == visits["location"].value_counts().to_dict()


def test_pooled_visits_are_not_taken_for_a_census():
    visits = town(6)
    geomob.write_tessellation("places.gpkg", geomob.visited_places(visits))
    assert geomob.confounders(visits, geomob.read_tessellation("places.gpkg")).by_population.empty


def test_the_commands_make_synthetic_records_with_no_rare_place(command):
    visits = town(7)
    visits.to_csv("real.csv", index=False)
    assert command("fit real.csv --model d-epr -o m.json --places places.gpkg").code == 0
    done = command("simulate places.gpkg --model m.json --agents 50 --hours 200 -o made.csv")
    assert "Do not share" not in done.text
    made = pd.read_csv("made.csv")
    assert not made["location"].isin(rare(visits)["location"]).any()
    assert not made["lon"].round(6).isin(rare(visits)["lon"].round(6)).any()
    assert (
        "--places applies only" in command("fit real.csv --places p.gpkg --zones places.gpkg").text
    )


def test_neither_records_nor_their_map_are_the_places_of_a_run(command):
    visits = town(8)
    visits.to_csv("real.csv", index=False)
    geomob.export("real.gpkg", visits)
    for places in ("real.csv --population real.csv", "real.gpkg --layer zones"):
        done = command(f"simulate {places} -o made.csv")
        assert done.code == 1 and "geomob fit --places" in done.text
    geomob.write_tessellation("asked.gpkg", geomob.visited_places(visits, min_people=1))
    assert "Do not share" in command("simulate asked.gpkg --agents 5 -o made.gpkg").text


def test_the_places_of_a_result_are_not_the_places_of_a_run():
    visits = town(9)
    for zones in geomob.analyze(visits).zones, geomob.compare(visits, "d-epr", runs=1).residuals:
        with pytest.raises(geomob.InputError, match="maps real people's places"):
            geomob.simulate(zones, "d-epr")
