"""Each figure plots the right numbers. The people live on the equator, so distances are plain."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import KM_PER_DEGREE, on_equator, places

import geomob
from geomob import figures

# With k = 2, the commuter's s_k is 50 / 48.8, and the rover's 0.5 / 39.8.
COMMUTER, ROVER = [0, 0, 100, 100, 1], [0, 0, 1, 1, 100]
COMMUTER_RG, ROVER_RG = np.std(COMMUTER), np.std(ROVER)


@pytest.fixture(scope="module")
def visits():
    return on_equator(*[COMMUTER] * 5, *[ROVER] * 15)


@pytest.fixture(scope="module")
def analysis(visits):
    return geomob.analyze(visits)


def lines(ax):
    """The x and y of each line, by its label."""
    return {line.get_label().strip(): line.get_xydata().T for line in ax.get_lines()}


def heights(bars):
    return [bar.get_height() for bar in bars]


def whiskers(collection):
    """The two ends of each upright line."""
    return np.array(collection.get_segments())[:, :, 1]


def error_bars(container):
    """The x, y and half length of each error bar."""
    x, y = container.lines[0].get_xydata().T
    return x, y, np.array([np.ptp(bar[:, 1]) / 2 for bar in container.lines[2][0].get_segments()])


def test_plane_has_a_circle_for_each_class_at_its_radii(analysis):
    ax = figures.plane(analysis)
    returners, explorers = ax.collections
    assert returners.get_offsets().data == approx(np.array([[COMMUTER_RG, 50]]), rel=0.02)
    assert explorers.get_offsets().data == approx(np.array([[ROVER_RG, 0.5]]), rel=0.02)
    assert explorers.get_sizes() == approx(3 * returners.get_sizes())
    assert ax.get_title() == "Each circle is 5 to 15 people"


def test_ratio_distribution_has_a_bar_at_each_s_k(analysis):
    bars = figures.ratio_distribution(analysis).patches
    assert heights(bars) == [5, 15]
    assert [bar.get_x() for bar in bars] == approx([1, 0])


def test_another_k_draws_what_an_analysis_at_that_k_does(tuscany):
    visits = geomob.simulate(tuscany, "d-epr", agents=50, steps=100, seed=1)
    at_2, at_6 = (geomob.analyze(visits, k=k) for k in (2, 6))
    found, expected = figures.plane(at_2, k=6), figures.plane(at_6)
    assert found.get_legend_handles_labels()[1] == expected.get_legend_handles_labels()[1]
    assert found.get_ylim() == approx(expected.get_ylim())
    found, expected = figures.ratio_distribution(at_2, k=6), figures.ratio_distribution(at_6)
    assert heights(found.patches) == heights(expected.patches)
    with pytest.raises(geomob.InputError, match="another `k`"):
        figures.plane(at_2, y="sse_km2", k=6)


def test_a_few_people_get_cumulative_curves():
    analysis = geomob.analyze(on_equator(*[[0, 9], [0, 9], [0, 9], [0, 9] * 4, ROVER] * 5))
    ax = figures.distribution(analysis, column="visits")
    assert ax.get_ylabel() == "Share at or above"
    assert lines(ax)["returners"].tolist() == [[2, 8], [1, 1 / 4]]
    assert lines(ax)["explorers"].tolist() == [[5], [1]]


def test_many_people_get_a_density():
    # The radii are even between 1 and 101 km.
    analysis = geomob.analyze(on_equator(*([0, 2 * km] for km in np.linspace(1, 101, 1000))))
    ax = figures.distribution(analysis)
    assert ax.get_ylabel() == "Probability density"
    assert lines(ax)["returners"][1][1:-1] == approx(0.01, rel=0.2)


def test_location_distribution_shows_visits_and_homes():
    # Each of ten people has a home with 3 visits, and one other place with 1.
    analysis = geomob.analyze(on_equator(*(np.add([0, 0, 0, 1], 10 * n) for n in range(10))))
    drawn = lines(figures.location_distribution(analysis))
    assert drawn["Visits"].tolist() == [[1, 3], [1, 0.5]]
    assert drawn["Homes, $n_{L1}$"].tolist() == [[1], [1]]


def test_the_many_locations_of_one_person_make_no_crowd():
    others = (np.add([0, 0, 0, 1], 10 * n) for n in range(10))
    analysis = geomob.analyze(on_equator(*others, np.tile(500 + np.arange(8), 40)))
    assert lines(figures.location_distribution(analysis))["Visits"][0].max() == 3


def test_shares_by_k_rise_once_the_rovers_far_place_counts(analysis):
    k, percent = lines(figures.shares_by_k(analysis))["bisector"]
    assert (list(k), list(percent)) == (list(range(2, 11)), [25] + [100] * 8)


def test_transitions_show_who_turns_explorer_at_each_k():
    # The top two span 20 km, and the third lies between them. s_k falls from 0.55 to 0.46 at k = 3.
    turner = [0] * 10 + [20] * 10 + [10] * 9 + [100]
    analysis = geomob.analyze(on_equator(*[turner, COMMUTER, COMMUTER, ROVER] * 5))
    bars = figures.transitions(analysis).patches
    assert [bar.get_center()[0] for bar in bars] == approx(range(3, 11))
    assert heights(bars) == [25] + [0] * 7
    (circle,) = figures.transition_plane(analysis).collections[0].get_offsets().data
    assert circle == approx([np.std(turner), 10], rel=0.02)


def test_weight_by_rank_shows_shares_of_visits_and_of_time():
    analysis = geomob.analyze(on_equator(*[[0, 5, 0, 0]] * 5, hours=[0, 3, 5, 10] * 5))
    by_visits, by_dwell = figures.weight_by_rank(analysis).containers
    assert heights(by_visits)[:2] == approx([75, 25])
    assert heights(by_dwell)[:2] == approx([80, 20])


def test_weight_by_rank_has_whiskers_of_one_deviation():
    # Rank 1 has 2 and 4 visits, and rank 2 has one each, so the means add up to 4.
    ax = figures.weight_by_rank(geomob.analyze(on_equator(*[[0, 0, 5], [0, 0, 0, 0, 5]] * 3)))
    assert whiskers(ax.collections[0]) == approx(np.array([[50, 100], [25, 25]]))


def test_share_by_population_leaves_out_bands_under_five_people():
    town, village = [COMMUTER] * 5 + [ROVER] * 15, [np.add(ROVER, 500)] * 4
    zones = places(10 + np.array([0, 500]) / KM_PER_DEGREE, 0, [40_000, 200])
    ax = figures.share_by_population(geomob.analyze(on_equator(*town, *village), zones))
    _, percent, error = error_bars(ax.containers[0])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["30,000"]
    assert [*percent, *error] == approx([25, 100 * (0.25 * 0.75 / 20) ** 0.5])


def test_centre_shift_is_the_gap_between_centres_over_the_k_radius():
    drawn = lines(figures.centre_shift(geomob.analyze(on_equator(*[COMMUTER, ROVER] * 15))))
    assert drawn["returners"].ravel() == approx([77, (50 - 40.2) / 50], rel=0.01)
    assert drawn["explorers"].ravel() == approx([26.7, (20.4 - 0.5) / 0.5], rel=0.01)


def test_centre_shift_has_whiskers_between_the_quartiles(analysis):
    people = pd.DataFrame({"rg_km": 1, "kind": "explorer", "shift_ratio": np.arange(1, 41)})
    ax = figures.centre_shift(replace(analysis, people=people))
    assert whiskers(ax.collections[0]).tolist() == [[10, 30]]


def test_spread_distribution_spans_the_quantiles_of_each_slot():
    analysis = geomob.analyze(on_equator(*([0, 2 * km] for km in range(1, 151))))
    outer, inner = figures.spread_distribution(analysis, column="rg_km").collections
    assert [*whiskers(outer)[-1], *whiskers(inner)[-1]] == approx([8, 143, 38, 113], rel=1e-4)
    assert whiskers(outer)[0].tolist() == [0, 0]


def test_edge_weights_and_the_observed_share_of_explorers():
    # The rovers join 0, 1 and 100, and the commuter 0, 100 and 101: degrees of 2, 2, 3 and 1.
    analysis = geomob.analyze(on_equator(*[ROVER, ROVER, ROVER, [0, 100, 0, 100, 101]] * 5))
    drawn = lines(figures.edge_weights(analysis))["edges"]
    assert drawn == approx(np.array([[2**1.5, 2**2.5], [5, 15]]))
    x, y, _ = error_bars(figures.invasion(analysis).containers[-1])
    assert [*x, *y] == approx([75, analysis.observed_invasion["r_star"]])


def test_invasion_factors_are_drawn_against_their_first_values():
    table = pd.DataFrame({"residents": [4, 3], "degree_term": [2, 5]}, index=[0.1, 0.5])
    residents, degrees, _ = lines(figures.invasion_factors(table)).values()
    assert [residents.tolist(), degrees[1].tolist()] == [[[10, 50], [0, -25]], [0, 150]]
    assert not figures.invasion_factors(table.assign(sample_size=4)).lines


@pytest.mark.parametrize("column", ["locations", "area_km2", "rg_km"])
def test_spread_is_each_class_mean_over_time(visits, analysis, column):
    drawn, table = lines(figures.spread(analysis, column=column)), geomob.spread_over_time(visits)
    for label, user in (("returners", 0), ("explorers", 19)):
        own = table.loc[user, column]
        assert drawn[label] == approx(np.array([own.index, own]), rel=1e-5, abs=1e-6)


def test_invasion_draws_both_thresholds_with_their_deviations():
    columns = {"r_star": [2, 5], "r_star_sd": [0.5, 1], "r_weighted": [3, 9], "r_weighted_sd": 2}
    plain, weighted = figures.invasion(pd.DataFrame(columns, index=[0, 0.5])).containers
    assert np.array(error_bars(plain)) == approx(np.array([[-0.6, 49.4], [2, 5], [0.5, 1]]))
    assert np.array(error_bars(weighted)) == approx(np.array([[0.6, 50.6], [3, 9], [2, 2]]))


def test_home_map_colours_each_town_by_its_returners():
    west, east = [COMMUTER] * 5 + [ROVER] * 15, [np.add(COMMUTER, 500)] * 5
    ax = figures.home_map(geomob.analyze(on_equator(*west, *east)))
    homes = ax.collections[-1]
    assert list(homes.get_array()) == [25, 100]
    assert homes.get_offsets()[1, 0] - homes.get_offsets()[0, 0] == approx(500, abs=10)
    assert homes.get_sizes()[0] > homes.get_sizes()[1]
    assert ax.get_title().endswith("The largest circle is 20 people.")


def test_compared_draws_every_population():
    simulated = on_equator(*[[0, 9], [0, 0]] * 5)
    comparison = geomob.compare(on_equator(*[[0, 9, 0, 0]] * 5), {"sim": simulated})
    shares = lines(figures.compared(comparison, measure="home_share"))
    assert shares["observed"] == approx(np.array([[0.75], [1]]))
    assert shares["sim"] == approx(np.array([[0.5, 1], [0.5, 1]]))
    counts = lines(figures.compared(comparison, measure="locations"))
    assert counts["observed"] == approx(np.array([[2], [1]]))
    assert counts["sim"] == approx(np.array([[1, 2], [1, 0.5]]))
    jumps = lines(figures.compared(comparison, measure="jump_km"))
    assert jumps["observed"] == approx(np.array([[10**0.95], [1]]))
