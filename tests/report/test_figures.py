from pathlib import Path

import numpy as np
import pytest
from support import on_equator

import geomob
from geomob import figures

pytestmark = pytest.mark.rough


def test_the_cluster_plane_shows_the_cluster_classes_and_their_shares():
    # All are plain explorers. Two towns explain the first two, and the last has only one.
    commuter = [0, 0, 0, 1, 1, 1, 100]
    rover, local = [0] * 4 + [10] * 3 + [200], [0] * 6 + [0.1] * 6 + [3]
    analysis = geomob.analyze(on_equator(*[commuter, commuter, rover, local] * 5))
    for y, expected in {
        "rgk_km": ["explorers, 100%"],
        "cluster5_rgk_km": ["returners, 67%", "explorers, 33%"],
    }.items():
        assert figures.plane(analysis, y=y).get_legend_handles_labels()[1] == [
            *expected,
            "bisector",
        ]


@pytest.mark.parametrize("method", ["svm", "em"])
def test_one_method_serves_the_whole_analysis(italy, method):
    visits = geomob.simulate(italy, geomob.EPR(), agents=300, steps=300, seed=1)
    analysis = geomob.analyze(visits, italy, method=method)
    shares = geomob.shares_by_k(visits, method=method, max_k=40)
    balance = shares.index[shares["returner_share"] >= 0.5][0]
    assert analysis.balance_k == geomob.balance_k(visits, method=method) == balance
    assert balance != geomob.balance_k(visits)
    heights = [bar.get_height() for bar in figures.transitions(analysis).patches]
    turned = (300 * shares["transition_share"].loc[3:10]).round()
    assert heights == pytest.approx(list(turned.where(turned >= 5, 0) / 3) * int(turned.max() >= 5))
    checks = geomob.confounders(visits, italy, method=method)
    assert checks.activity.loc["returner", "people"] == shares.loc[2, "returners"]
    assert checks.by_population.equals(analysis.confounders.by_population)
    totals = geomob.location_totals(visits, italy, method=method)
    np.testing.assert_array_equal(totals["returner_share"], analysis.zones["returner_share"])


@pytest.mark.usefixtures("blank_pictures")
def test_town_size_is_left_out_without_a_population(visits, tuscany):
    bare = tuscany.drop(columns="relevance")
    by_area = bare.assign(area_km2=tuscany.area / 1e6, relevance=tuscany.area / 1e6)
    for zones in (None, bare, by_area, geomob.visited_places(visits)):
        assert geomob.confounders(visits, zones).by_population.empty
    for zones, is_shown in ((None, False), (tuscany, True)):
        geomob.write_report("r.html", geomob.analyze(visits, zones), overwrite=True)
        assert ("home zone" in Path("r.html").read_text(encoding="utf-8")) == is_shown
