import numpy as np
import pandas as pd
import pytest
from support import assert_frequencies, gravity_row, paths, places

import geomob
from geomob.models.collective import mover as collective

ZONES = places([10, 10.1, 10.3, 10.6], 43)
RESTLESS = {"rho": 1, "gamma": 0}


def test_relevance_is_the_prior_and_the_visits_so_far():
    starts = np.repeat([0, 1, 3], [40_000, 3000, 9000])
    model = geomob.CollectiveEPR(prior=1000, refresh_hours=1e6, **RESTLESS)
    path = paths(geomob.simulate(ZONES, model, starts=starts, steps=1, seed=1))
    assert_frequencies(path[:40_000, 1], gravity_row(ZONES.assign(relevance=[1, 4, 1, 10]), 0))


def test_an_agents_own_visits_do_not_count():
    model = geomob.CollectiveEPR(refresh_hours=20, **RESTLESS)
    path = geomob.simulate(ZONES, model, agents=1, steps=3000, seed=1)["location"].to_numpy()
    assert_frequencies(path[1:][path[:-1] == 1], gravity_row(ZONES, 1))


def test_workers_never_change_the_result(tuscany, monkeypatch):
    options = {"agents": 200, "hours": 50, "seed": 1}
    alone = geomob.simulate(tuscany, geomob.CollectiveEPR(), workers=1, **options)
    monkeypatch.setattr(collective, "_AGENTS_PER_TASK", 7)
    pd.testing.assert_frame_equal(
        geomob.simulate(tuscany, geomob.CollectiveEPR(), workers=3, **options), alone
    )
    assert alone["time"].equals(geomob.simulate(tuscany, geomob.EPR(), **options)["time"])


def test_visits_concentrate_and_settle_as_the_interval_shrinks(tuscany):
    def inequality(hours):
        visits = geomob.simulate(
            tuscany,
            geomob.CollectiveEPR(refresh_hours=hours, prior=20),
            agents=3000,
            hours=200,
            seed=1,
        )
        counts = visits["location"].value_counts()
        return counts.std() / counts.mean()

    never, coarse, fine = map(inequality, (1000, 0.5, 0.2))
    assert coarse == pytest.approx(fine, rel=0.05)
    assert fine > 1.5 * never
