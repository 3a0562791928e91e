import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import geomob
from geomob.simulation import simulation

MODELS = [
    geomob.DensityEPR(),
    geomob.DensityEPR(explore="unvisited"),
    geomob.SpatialEPR(),
    geomob.EPR(),
    geomob.MixedEPR(),
]


@pytest.mark.parametrize("model", MODELS)
def test_workers_batches_and_other_agents_never_change_an_agent(model, tuscany, monkeypatch):
    options = {"hours": 100, "seed": 5}
    whole = geomob.simulate(tuscany, model, agents=60, workers=1, **options)
    monkeypatch.setattr(simulation, "VISITS_PER_BATCH", 500)
    batches = list(geomob.simulate_batches(tuscany, model, agents=60, workers=3, **options))
    assert len(batches) > 5
    assert_frame_equal(pd.concat(batches, ignore_index=True), whole)
    assert_frame_equal(
        geomob.simulate(tuscany, model, agents=9, **options), whole[whole["user"] < 9]
    )
    assert not np.shares_memory(batches[0]["lon"], batches[1]["lon"])


def test_a_drawn_seed_is_recorded_and_repeats_the_run(tuscany):
    first, second = (geomob.simulate(tuscany, MODELS[0], agents=5) for _ in range(2))
    assert not first.equals(second)
    assert_frame_equal(
        geomob.simulate(tuscany, MODELS[0], agents=5, seed=first.attrs["seed"]), first
    )


def test_the_order_of_zones_changes_nothing_and_the_input_is_untouched(tuscany):
    shuffled = tuscany.sample(frac=1, random_state=0)
    before = shuffled.copy()
    runs = [geomob.simulate(zones, MODELS[0], agents=5, seed=1) for zones in (tuscany, shuffled)]
    assert_frame_equal(*runs)
    assert_frame_equal(shuffled, before)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"agents": 0}, "agents"),
        ({"agents": 10**9}, "simulate_batches"),
        ({"hours": -1}, "hours"),
        ({"hours": float("nan")}, "hours"),
        ({"hours": 1, "steps": 1}, "not both"),
        ({"steps": [1, 2], "agents": 3}, "2 values for 3"),
        ({"seed": -1}, "seed"),
        ({"start_time": "3/4/2012"}, "start_time"),
    ],
)
def test_impossible_runs_are_refused(tuscany, options, cause):
    with pytest.raises(geomob.InputError, match=cause):
        geomob.simulate(tuscany, MODELS[0], **options)


@pytest.mark.parametrize(
    "bad", [{"rho": 1.1}, {"tau_hours": 0}, {"explore": "new"}, {"exponent": "2"}]
)
def test_impossible_parameters_are_refused(bad):
    with pytest.raises(geomob.InputError, match=next(iter(bad))):
        geomob.DensityEPR(**bad)


@pytest.mark.parametrize("model", [*MODELS, geomob.DailyEPR(trip_km=2.5, regularity=0.5)])
def test_a_saved_model_loads_equal(model):
    model.save("model.json")
    assert geomob.load_model("model.json") == model
