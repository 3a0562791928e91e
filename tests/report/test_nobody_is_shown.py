"""No mark or number in a report comes from under five people.

One to four odd people join a random crowd, twice, with very different values. If anything could be
read of them, the two reports would differ in some artist, axis limit or text.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text
from support import KM_PER_DEGREE, on_equator, places

import geomob
from geomob import figures
from geomob.report.analysis_report import analysis_page
from geomob.report.comparison_report import comparison_page
from geomob.report.survey_report import survey_page

pytestmark = pytest.mark.rough

SEEDS = range(4)
RETURNER, EXPLORER = [0, 0, 100, 100, 1], [0, 0, 1, 1, 100]


def marks(draw):
    """The numbers and the words that are drawn."""
    figure, found = Figure(), []
    draw(figure.subplots())
    # The children of an axis are its ticks, which follow from its limits unless they are fixed.
    insets = [own for ax in figure.axes for own in ax.child_axes if isinstance(own, Axes)]
    for ax in figure.axes + insets:
        found += [*ax.get_xlim(), *ax.get_ylim(), *ax.get_legend_handles_labels()[1]]
        for artist in ax.get_children():
            if isinstance(artist, Line2D):
                found += [*artist.get_xydata().ravel()]
            elif isinstance(artist, Collection):
                sizes = artist.get_sizes() if hasattr(artist, "get_sizes") else None
                arrays = [artist.get_offsets(), artist.get_array(), sizes]
                arrays += [path.vertices for path in artist.get_paths()]
                found += [x for a in arrays if a is not None for x in np.ma.getdata(a).ravel()]
            elif isinstance(artist, Patch):
                found += [*artist.get_patch_transform().transform(artist.get_path().vertices).flat]
            elif isinstance(artist, Text):
                found.append(artist.get_text())
    words = [each for each in found if isinstance(each, str)]
    return [float(each) for each in found if not isinstance(each, str)], words


def assert_same_marks(a, b, within=1e-6):
    np.testing.assert_allclose(a[0], b[0], rtol=within, atol=1e-12)
    assert a[1] == b[1]


def text_of(page):
    return "".join(part for part in page._parts if isinstance(part, str))


def assert_alike(*pages, within=1e-6):
    for a, b in zip(*(page._parts for page in pages), strict=True):
        if isinstance(a, str):
            assert a == b
        else:
            assert a.caption == b.caption
            assert_same_marks(marks(a.draw), marks(b.draw), within)


def visits_of(user, hours, east, north):
    return pd.DataFrame(
        {
            "user": user,
            "time": pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(hours, unit="h"),
            "lon": 10 + np.asarray(east) / KM_PER_DEGREE,
            "lat": np.asarray(north) / KM_PER_DEGREE,
        }
    )


def crowd(rng, people):
    """People who each favour a few of a town's 60 places."""
    town, found = np.random.default_rng(0).uniform(0, 20, (60, 2)), []
    for user in range(people):
        at = rng.permutation(60)[rng.zipf(1.6, rng.integers(8, 40)).clip(max=60) - 1]
        found.append((np.full(len(at), user), rng.uniform(1, 20, len(at)).cumsum(), at))
    user, hours, at = map(np.concatenate, zip(*found, strict=True))
    return visits_of(user, hours, *town[at].T).assign(location=at)


def with_odd_people(seed, oddness):
    """A crowd, and a few who live far off, range widely and stay long, the more so the odder."""
    rng = np.random.default_rng(seed)
    parts = [crowd(rng, people := int(rng.integers(25, 140)))]
    for odd in range(seed % 4 + 1):
        # They share their places, and their two top ones are far apart, or near.
        at = np.array([0, 0, 0, 1, 1, 2, 3] if seed % 2 else [0, 0, 0, 2, 2, 1, 3])
        east, north = oddness * np.array([[600, 1500, 750, 700], [0, 20, 10, 250]])[:, at]
        hours = np.arange(len(at)) * 168 * 60 * oddness
        parts.append(visits_of(people + odd, hours, east, north).assign(location=100 + at))
    visits = pd.concat(parts, ignore_index=True)
    if seed >= 2:
        weights = np.append(rng.choice([0, 10, 20, 30], people), [25] * 4)
        visits["represents"] = weights[visits["user"]].astype(float)
    return visits


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_of_a_few_odd_people_shows_in_an_analysis(seed):
    pair = [geomob.analyze(with_odd_people(seed, oddness)) for oddness in (1, 3)]
    assert pair[1].people["rg_km"].max() > 2.5 * pair[0].people["rg_km"].max()
    # The odd people's ratios are the same both times, but for the curve of the Earth.
    assert_alike(*map(analysis_page, pair), within=0.01)


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_of_a_few_odd_people_shows_in_a_comparison(seed):
    other = crowd(np.random.default_rng(100 + seed), 30)
    pair = [geomob.compare(with_odd_people(seed, odd), other, timezone="UTC") for odd in (1, 3)]
    assert_alike(*map(comparison_page, pair))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "figure", ["places_over_time", "return_times", "visits_by_hour_of_week", "visitation_law"]
)
def test_a_crowd_is_no_cover_for_those_who_do_far_more(figure, seed):
    def drawn(visits_each):
        rng = np.random.default_rng(seed)
        parts, at = [crowd(rng, 60)], np.arange(visits_each)
        for odd in range(seed + 1):
            # Within one hour, they come back to each of very many places.
            busy = visits_of(60 + odd, 9 + at / len(at), 5 + at // 2 / len(at), 3.0 * (at > 1))
            parts.append(busy.assign(location=100 + at // 2))
        visits = pd.concat(parts, ignore_index=True)
        return marks(lambda ax: getattr(figures, figure)(visits, ax))

    assert_same_marks(drawn(1000), drawn(3000))


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_of_a_few_odd_people_shows_in_a_survey(survey, seed):
    rng = np.random.default_rng(seed)
    some = survey.of(rng.choice(survey.people.index, 150, replace=False))
    odd = some.trips["person"].isin(some.trips["person"].unique()[: seed + 1])
    model = geomob.compare(some, "daily", agents=50)

    def page(km):
        trips = some.trips.assign(km=some.trips["km"].clip(upper=20).mask(odd, km))
        found = geomob.compare(replace(some, trips=trips), "daily", agents=50)
        # A score is one number for everybody, and moves a little with each.
        return survey_page(replace(found, table=model.table))

    assert_alike(page(60), page(150))


@pytest.mark.parametrize("few", [1, 4])
def test_a_class_of_under_five_is_neither_drawn_nor_left_as_the_rest_of_a_share(few):
    tracks = [np.multiply(RETURNER, 1 + n / 20) for n in range(20)] + [EXPLORER] * few
    analysis = geomob.analyze(on_equator(*tracks))
    for part in analysis_page(analysis)._parts:
        words = [part] if isinstance(part, str) else marks(part.draw)[1]
        assert not [word for word in words if word.startswith("explorers")]
    assert figures.plane(analysis).get_legend_handles_labels()[1] == ["returners", "bisector"]
    assert np.isnan(figures.shares_by_k(analysis).lines[0].get_ydata()[0])
    assert np.ma.getmaskarray(figures.home_map(analysis).collections[-1].get_array()).all()


def test_people_are_counted_and_not_their_weights():
    # Two stand for thousands, and ten for nobody.
    visits = on_equator(*[RETURNER] * 12)
    analysis = geomob.analyze(visits.assign(represents=np.where(visits["user"] < 2, 5000.0, 0)))
    assert "<img" not in geomob.write_report("r.html", analysis).path.read_text(encoding="utf-8")


@pytest.mark.parametrize("people", [1, 4])
def test_under_five_people_get_a_report_that_says_why_it_is_bare(people):
    visits = on_equator(*[[0, 77, 77, 0, 3]] * people, *[[5]] * 9)
    for result in (geomob.analyze(visits), geomob.compare(visits, visits)):
        geomob.write_report("r.html", result, overwrite=True)
        text = Path("r.html").read_text(encoding="utf-8").split("</style>")[1]
        assert "Under five of these people move" in text
        assert "<img" not in text
        # Only the options are left.
        assert set(re.findall(r"\b\d[\d.,]*\d|\b\d\b", text)) == {"2", "0", geomob.__version__}


@pytest.mark.parametrize("people", [1, 4])
def test_every_public_figure_of_under_five_people_is_empty(people):
    visits = on_equator(*[RETURNER, EXPLORER, RETURNER, EXPLORER][:people])
    analysis, comparison = geomob.analyze(visits), geomob.compare(visits, visits)
    for name in set(figures.__all__) - {"traffic_counts"}:  # Its marks are roads, and not people.
        figure = getattr(figures, name)
        is_of_analysis = "analysis" in figure.__annotations__
        ax = figure(analysis if is_of_analysis else comparison, Figure().subplots())
        data = [line for line in ax.lines if line.get_transform() is ax.transData]
        assert not [*data, *ax.collections, *ax.patches] and ax.texts, name


def test_a_score_that_few_people_make_is_blank():
    def cells(travellers):
        visits = on_equator(
            *[[0, 5, 0]] * 20, *[[0, 900, 0]] * travellers, *[EXPLORER] * travellers
        )
        html = text_of(comparison_page(geomob.compare(visits, visits)))
        rows = "Share of moves over 100 km", "Share of returners"
        return [re.search(rf"{row}</th>\s*<td>(.*?)</td>", html)[1][:4] for row in rows]

    assert cells(2) == ["", ""]
    assert cells(5)[1] == "0.83" and cells(5)[0].startswith("0.")


def test_a_fitted_lower_bound_is_not_given_as_the_jump_that_set_it():
    visits = geomob.simulate(
        places([10, 11], 45), geomob.EPR(min_jump_km=23.4), agents=20, steps=50, seed=1
    )
    model = geomob.fit(visits, model="epr")
    assert model.min_jump_km == pytest.approx(23.5, abs=0.2)
    assert "min_jump_km = about 20" in text_of(
        comparison_page(geomob.compare(visits, model, runs=1))
    )


def test_the_account_of_the_filters_counts_no_small_group():
    visits = on_equator(*[RETURNER * 20] * 20, [0, 9] * 18 + [3])
    prepared = geomob.prepare(visits, min_visits=50)
    assert "Left out 37 rows" in " ".join(prepared.attrs["notes"])
    html = text_of(analysis_page(geomob.analyze(prepared)))
    account = html.split("read and filtered")[1]
    assert "under five people with under 50 visits" in account and "37" not in account
