from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from support import on_equator

import geomob
from geomob.report.charts import laws as law_figures

pytestmark = pytest.mark.rough


def drawn(figure, source, **options):
    return figure(source, Figure().subplots(), **options)


@pytest.mark.parametrize(
    ("figure", "x", "y"),
    [
        (law_figures.places_over_time, [1, 2], [2, 2]),
        (law_figures.rank_frequency, [1, 2], [0.75, 0.25]),
        (law_figures.return_times, [24], [1]),
        (law_figures.visitation_law, [8**0.5], [1 / (12 * np.pi)]),
    ],
)
def test_a_law_is_drawn_alike_from_visits_and_from_a_comparison(figure, x, y):
    visits = on_equator(*[[0, 3, 0, 0]] * 5, hours=[4, 5, 28, 52] * 5)
    for source in (visits, geomob.compare(visits, visits)):
        points = drawn(figure, source).lines[0].get_xydata()
        assert pytest.approx(np.array([x, y])) == points[~np.isnan(points[:, 1])].T


def test_hours_and_motifs_follow_the_clock_asked_for():
    visits = on_equator(*[[0, 3, 0, 0]] * 5, hours=[4, 5, 28, 52] * 5)
    week = drawn(law_figures.visits_by_hour_of_week, visits, timezone="Asia/Tokyo").lines[0]
    assert list(np.flatnonzero(week.get_ydata())) == [13, 14, 37, 61]
    ax = drawn(law_figures.daily_motifs, visits, timezone="UTC")
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([2 / 3, 1 / 3, 0])
    assert [len(sketch.texts) for sketch in ax.child_axes] == [0, 2]
    with pytest.raises(geomob.InputError, match="`timezone`"):
        law_figures.daily_motifs(geomob.compare(visits, visits), timezone="UTC")


@pytest.mark.usefixtures("blank_pictures")
def test_the_report_says_how_to_repeat_it(visits):
    prepared = geomob.prepare(visits[visits.index >= 150], min_visits=80)
    result = geomob.compare(prepared, geomob.DensityEPR(rho=0.45), runs=2, seed=17)
    geomob.write_report("r.html", result)
    page = Path("r.html").read_text(encoding="utf-8")
    stated = "99 people", "under 80 visits", "rho = 0.45", "2 runs", "seed is 17", "Daily motifs"
    assert [words for words in (*stated, geomob.__version__) if words not in page] == []


def test_a_handful_of_people_get_a_report_with_a_warning():
    visits = on_equator(*[[0, 3]] * 5)
    geomob.write_report("r.html", geomob.compare(visits, visits))
    assert "cannot tell models apart" in Path("r.html").read_text(encoding="utf-8")


def test_a_report_of_visits_that_were_simulated_on_roads_credits_them():
    visits = on_equator([0, 3])
    on_roads = visits.copy()
    on_roads.attrs = {"credit": "© <OpenStreetMap>"}
    for result, is_owed in (
        (geomob.analyze(on_roads), True),
        (geomob.compare(visits, on_roads), True),
        (geomob.compare(on_roads, visits), True),
        (geomob.compare(visits, visits), False),
    ):
        page = geomob.write_report("r.html", result, overwrite=True).path.read_text("utf-8")
        assert ("Credit: © &lt;OpenStreetMap&gt;." in page) == is_owed


def test_digits_follow_the_width_of_the_interval():
    table = pd.DataFrame({"floor": 0.04321, "a": [0.12345, 0.12345, 0.12345, 38.26]})
    reach = pd.DataFrame({"floor": np.nan, "a": [0.004, 0.04, np.nan, 6]})
    result = geomob.Comparison(table, None, {}, table - reach, table + reach)
    assert result.in_words().to_numpy().tolist() == [
        ["0.043", "0.123 (0.119 to 0.127)"],
        ["0.04", "0.12 (0.08 to 0.16)"],
        ["<0.1", "0.1"],
        ["<1", "38 (32 to 44)"],
    ]


def test_a_surveys_report_says_how_to_repeat_it(survey):
    geomob.write_report("r.html", geomob.compare(survey, "daily", agents=200, seed=17))
    page = Path("r.html").read_text(encoding="utf-8")
    stated = f"{len(survey.trips):,} trips", "200 agents", "seed is 17", "the daily model, with"
    assert [words for words in stated if words not in page] == []
