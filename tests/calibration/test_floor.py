import numpy as np
import pytest

import geomob


def uneven_steps(people, seed):
    return (10 + np.random.default_rng(seed).lognormal(3, 1, people)).astype(int)


@pytest.mark.parametrize(
    ("model", "agents"),
    [(geomob.DensityEPR(), None), (geomob.MixedEPR(), None), (geomob.DensityEPR(), 1000)],
)
def test_a_true_model_scores_the_floor_on_average(tuscany, model, agents):
    towns, tables = tuscany.set_geometry(tuscany.centroid), []
    for seed in range(10):
        people = geomob.simulate(towns, model, steps=uneven_steps(120, seed), seed=100 + seed)
        rival = model
        if agents:
            steps = uneven_steps(agents, 50 + seed)
            rival = geomob.simulate(towns, model, steps=steps, seed=200 + seed)
        tables.append(geomob.compare(people, {"true": rival}, towns, seed=seed).table)
    mean = (sum(tables) / len(tables)).dropna(subset="floor")
    assert mean.loc["mean_ks", "floor"] == pytest.approx(mean.loc["mean_ks", "true"], rel=0.12)
    assert list(mean["floor"]) == pytest.approx(list(mean["true"]), rel=0.5)


def test_rows_that_halves_cannot_foretell_have_no_floor(visits):
    floor = geomob.compare(visits, visits).table["floor"]
    assert floor[["ks_visits_per_location", "ks_homes_per_location", "flows_cpc"]].isna().all()
