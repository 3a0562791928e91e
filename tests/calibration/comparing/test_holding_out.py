from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import geomob
from geomob.calibration import matching
from geomob.calibration.comparing.holding_out import split_people
from geomob.territory.territory import Territory


def parts(visits, share=0.5):
    held = visits["user"].isin(split_people(visits, None, share, 0).unseen.users)
    return visits[~held], visits[held]


def test_it_is_the_split_that_one_would_make_by_hand(visits):
    seen, unseen = parts(visits, 0.3)
    zones = geomob.visited_places(seen, min_people=1)
    rivals = {"fitted": geomob.fit(seen, zones, model="d-epr"), "given": geomob.DensityEPR()}
    batches = (batch for _, batch in visits.groupby(visits["user"] // 37))
    result = geomob.compare(batches, rivals | {"fitted": "d-epr"}, hold_out=0.3, runs=1)
    assert result.models == rivals
    assert_frame_equal(result.table, geomob.compare(unseen, rivals, zones, runs=1).table)
    assert (result.settings["people"], result.settings["seen_people"]) == (30, 70)


def test_no_relevance_comes_from_the_held_out_people(visits, tuscany):
    seen, _ = parts(visits)

    def relevance(zones):
        result = geomob.compare(visits, geomob.DensityEPR(), zones, hold_out=True, runs=1)
        return result.residuals["relevance"]

    expected = geomob.visited_places(seen, min_people=1)["relevance"].to_dict()
    for zones in (
        None,
        geomob.visited_places(visits, min_people=1),
        tuscany.drop(columns="relevance"),
    ):
        assert relevance(zones).loc[lambda own: own > 0].to_dict() == expected
    assert list(relevance(tuscany)) == list(tuscany["relevance"])


def test_nor_does_it_when_people_stand_for_others(visits):
    visits = visits.assign(represents=1 + visits["user"] / 7)
    places = split_people(
        visits, Territory(geomob.visited_places(visits, min_people=1)), 0.5, 0
    ).territory.frame
    assert_frame_equal(
        places, geomob.visited_places(parts(visits)[0], min_people=1), check_like=True
    )


def test_s_epr_is_fitted_inside_its_boundary(tuscany):
    people = geomob.simulate(tuscany, geomob.SpatialEPR(alpha=0.9), agents=60, steps=80, seed=1)
    result = geomob.compare(people, "s-epr", boundary=tuscany, hold_out=True, runs=1)
    assert result.models["s-epr"].alpha == pytest.approx(0.9, abs=0.2)


def test_the_command_fits_the_mixed_model_by_default(command, monkeypatch):
    monkeypatch.setattr(matching, "_ROUNDS", 1)
    monkeypatch.setattr(matching, "_VISITS_PER_TRIAL", 10_000)
    done = command("compare sample_data/simulated_calls.csv.gz --hold-out --runs 1 --report r.html")
    assert done.code == 0
    assert "were used to fit mixed." in Path("r.html").read_text(encoding="utf-8")
