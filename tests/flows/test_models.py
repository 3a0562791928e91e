import numpy as np
import pytest
from support import KM_PER_DEGREE, places

import geomob

LINE = places(np.array([0, 10, 30]) / KM_PER_DEGREE + 1, 0, [100, 200, 400])


def from_first(model, zones=LINE):
    flows = geomob.generate_flows(zones, model)
    return list(flows.loc[flows["origin"] == 0, "flow"])


def test_hand_worked_gravity():
    assert from_first(geomob.Gravity()) == pytest.approx([100 * 9 / 11, 100 * 2 / 11])
    near, far = 200 * np.exp(-1), 400 * np.exp(-3)
    assert from_first(geomob.Gravity(decay="exponential", scale_km=10))[0] == pytest.approx(
        100 * near / (near + far)
    )
    pulls = np.array([2 / 10, 4 / 30, 8 / 20])
    assert from_first(geomob.Gravity(constraint="none", exponent=1)) == pytest.approx(
        350 * pulls[:2] / pulls.sum()
    )


def test_hand_worked_radiation_with_ties_and_empty_origins():
    assert from_first(geomob.Radiation()) == pytest.approx(
        [100 * (2 / 3) / (6 / 7), 100 * (4 / 21) / (6 / 7)]
    )
    assert from_first(geomob.Radiation(), places([2, 1, 3], 0, [100, 10, 30])) == pytest.approx(
        [25, 75]
    )
    empty = LINE.assign(relevance=[0, 5, 5], out=1)
    assert geomob.generate_flows(empty, geomob.Radiation(), outflows="out")["flow"][
        0
    ] == pytest.approx(1)


def test_doubly_constrained_gravity_keeps_both_margins(tuscany):
    jobs = tuscany["relevance"] ** 0.5
    flows = geomob.generate_flows(tuscany, geomob.Gravity(constraint="doubly"), inflows=jobs)
    np.testing.assert_allclose(flows.groupby("origin")["flow"].sum(), tuscany["relevance"])
    np.testing.assert_allclose(
        flows.groupby("destination")["flow"].sum(), jobs * 3_651_152 / jobs.sum(), rtol=1e-6
    )


@pytest.mark.parametrize("decay", [{"exponent": 1.6}, {"decay": "exponential", "scale_km": 14}])
@pytest.mark.parametrize(
    "rest",
    [
        {"constraint": "none", "origin_exponent": 0.8, "destination_exponent": 1.2},
        {"constraint": "singly", "destination_exponent": 0.7},
        {"constraint": "doubly"},
    ],
)
def test_fitting_recovers_the_parameters_of_sampled_flows(tuscany, decay, rest):
    truth = geomob.Gravity(**decay, **rest)
    flows = geomob.generate_flows(tuscany, truth, sample=True, seed=1)
    assert flows["flow"].sum() == 3_651_152
    fitted = geomob.fit_gravity(flows, tuscany, constraint=truth.constraint)
    assert fitted.decay == truth.decay
    for name in ("steepness", "origin_exponent", "destination_exponent"):
        assert getattr(fitted, name) == pytest.approx(getattr(truth, name), rel=0.005)


def test_a_dense_result_is_refused_with_the_alternatives(italy):
    with pytest.raises(geomob.TooLargeError, match=r"sample.*min_flow"):
        geomob.generate_flows(italy, geomob.Radiation())


@pytest.mark.parametrize("model", [geomob.Gravity(), geomob.Radiation()])
def test_inflows_that_a_model_would_not_keep_are_refused(model):
    with pytest.raises(geomob.InputError, match="doubly keeps `inflows`"):
        geomob.generate_flows(LINE, model, inflows="relevance")
