import pytest
from pandas.testing import assert_frame_equal

import geomob


@pytest.fixture(scope="module")
def observed(tuscany):
    return geomob.generate_flows(tuscany, geomob.Gravity(decay="exponential", scale_km=12))


def test_gravity_is_fitted_generated_and_scored(tuscany, observed):
    result = geomob.model_flows(tuscany, observed=observed)
    assert result.model.scale_km == pytest.approx(12, rel=1e-3)
    assert result.common_part == pytest.approx(1, abs=1e-3)
    assert "decay=exponential" in str(result)
    assert "is 1.000." in str(result)


def test_a_parameter_that_is_given_is_not_fitted(tuscany, observed):
    result = geomob.model_flows(tuscany, observed=observed, scale_km=40, min_flow=2)
    model = geomob.Gravity(decay="exponential", scale_km=40)
    expected = geomob.generate_flows(tuscany, model, observed=observed, min_flow=2)
    assert result.model == model
    assert_frame_equal(result.flows, expected)
    assert result.common_part == geomob.common_part(observed, expected)
    assert "flows under 2 as 0" in str(result)


def test_without_observed_flows_everybody_makes_one_trip(tuscany):
    result = geomob.model_flows(tuscany, "radiation")
    assert result.flows["flow"].sum() == pytest.approx(tuscany["relevance"].sum())
    assert result.common_part is None


def test_radiation_refuses_the_options_of_gravity(tuscany):
    with pytest.raises(geomob.InputError, match="`decay` does not apply to radiation"):
        geomob.model_flows(tuscany, "radiation", decay="power")
