import pytest
from support import on_equator

import geomob


def test_shares_transitions_and_the_balance_k():
    # The last is a returner on two locations, whose third pulls r_g(3) back under half.
    turncoat = [0] * 9 + [20] * 8 + [10] * 7 + [100]
    visits = on_equator(
        [0, 0, 1, 1, 99], [0, 0, 1, 1, 2, 2, 99], [0, 0, 1, 1, 2, 2, 99], [5], turncoat
    )
    table = geomob.shares_by_k(visits, max_k=4)
    assert table.to_numpy().tolist() == [[1, 3, 0.25, 0], [1, 3, 0.25, 0.25], [4, 0, 1, 0]]
    assert geomob.balance_k(visits) == 4


@pytest.mark.parametrize("method", ["svm", "em"])
def test_classifiers_split_the_rays_and_not_near_from_far(method):
    people = [[0, 0, 0, s, s, s, far * s] for s in (1, 3, 30) for far in (0.5, 0.6, 40, 50)]
    found = geomob.profile(on_equator(*people), method=method)
    assert list(found["kind"]) == ["returner", "returner", "explorer", "explorer"] * 3
    assert method == "svm" or list(found["p_returner"].round(3)) == [1, 1, 0, 0] * 3


def test_the_three_classifiers_agree_on_d_epr(italy):
    visits = geomob.simulate(italy, geomob.DensityEPR(), agents=1000, steps=1000, seed=1)
    bisector, svm, em = (
        geomob.profile(visits, method=name)["kind"] for name in ("bisector", "svm", "em")
    )
    assert ((bisector == svm) & (bisector == em)).mean() >= 0.9


@pytest.mark.parametrize(
    ("model", "share", "balance"),
    [
        (geomob.EPR(min_jump_km=1e-4), 0.03, 56),
        (geomob.SpatialEPR(), 0.13, 10),
        (geomob.DensityEPR(), 0.13, 8),
    ],
)
def test_each_model_has_the_returners_of_an_independent_implementation(
    italy, model, share, balance
):
    outline = (
        geomob.read_tessellation("sample_data/italy_regions.shp") if model.name == "s-epr" else None
    )
    visits = geomob.simulate(italy, model, agents=2000, steps=1000, boundary=outline, seed=1)
    assert geomob.shares_by_k(visits)["returner_share"][2] == pytest.approx(share, abs=0.03)
    assert geomob.balance_k(visits) == pytest.approx(balance, rel=0.2)


@pytest.mark.parametrize(
    ("explore", "quantiles"), [("any", [4, 93, 231]), ("unvisited", [55, 132, 297])]
)
def test_d_epr_has_the_radii_of_an_independent_implementation(italy, explore, quantiles):
    visits = geomob.simulate(
        italy, geomob.DensityEPR(explore=explore), agents=2000, steps=1000, seed=1
    )
    assert list(geomob.profile(visits)["rg_km"].quantile([0.05, 0.5, 0.95])) == pytest.approx(
        quantiles, rel=0.1, abs=3
    )
