from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import geomob
from geomob.calibration.days.scores import HOURS, DayProfile, WeightedValues, by_band_and_mode
from geomob.models.daily.week import Pace, week_of

pytestmark = pytest.mark.rough

OBSERVED = DayProfile(
    at_home=pd.Series(1 - np.arange(24) / 48, HOURS),
    departures=pd.Series(1 / 24, HOURS),
    trip_counts=pd.Series({0: 0.2, 2: 0.5, 8: 0.2, 11: 0.1}),
    chains=pd.Series({"home": 0.2, "home-work-home": 0.8}),
    trip_km=pd.Series({0.1: 0.25, 200.0: 0.75}),
    trip_minutes=pd.Series({10.0: 0.4, 30.0: 0.6}),
    stay_minutes=pd.Series({20.0: 0.3, 480.0: 0.7}),
    flows=pd.Series({0: 0.5, 1: 0.3, 2: 0.2}),
    modes=pd.Series({"car": 0.75, "walk": 0.25}),
    modes_by_length=by_band_and_mode(pd.Series({0: 0.25, 7: 0.25, 27: 0.5})),
)
MODELLED = DayProfile(*(shares.iloc[1:] / 2 for shares in OBSERVED))


def answers_of(shares):
    """The answers of 240 people, one each."""
    if shares.index.nlevels == 2:
        shares = shares.set_axis(by_band_and_mode(pd.Series(range(30)))[shares.index])
    values = shares.index.to_numpy().repeat((240 * shares).round().astype(int))
    return WeightedValues(np.arange(len(values)), values, np.ones(len(values)))


def comparison(observed=OBSERVED):
    answers = {name: answers_of(own) for name, own in observed._asdict().items()}
    table = pd.DataFrame({"floor": {"flows_cpc": 0.8}, "<mine>": {"flows_cpc": 0.71234}})
    return geomob.SurveyComparison(
        table, {"observed": observed, "<mine>": MODELLED}, answers=answers
    )


def drawn(measure):
    return geomob.figures.compared(comparison(), measure=measure)


@pytest.mark.parametrize("measure", ["at_home", "departures"])
def test_hourly_shares_are_drawn_as_they_are(measure):
    for line, days in zip(drawn(measure).lines, (OBSERVED, MODELLED), strict=True):
        assert dict(line.get_xydata()) == pytest.approx(getattr(days, measure).to_dict())


@pytest.mark.parametrize("measure", ["trip_km", "trip_minutes", "stay_minutes"])
def test_lengths_and_durations_are_drawn_as_shares_at_or_below(measure):
    for line, days in zip(drawn(measure).lines, (OBSERVED, MODELLED), strict=True):
        shares = getattr(days, measure)
        expected = [shares[shares.index <= x].sum() for x in line.get_xdata()]
        assert list(line.get_ydata()) == pytest.approx(expected)


def test_the_busiest_days_share_the_last_bar():
    observed, modelled = (bars.datavalues for bars in drawn("trip_counts").containers)
    assert observed == pytest.approx([0.2, 0, 0.5, 0, 0, 0, 0, 0, 0.3])
    assert modelled == pytest.approx([0, 0, 0.25, 0, 0, 0, 0, 0, 0.15])


def test_chains_follow_the_surveys_order():
    ax = drawn("chains")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["home-work-home", "home"]
    assert [bars.datavalues.tolist() for bars in ax.containers] == [[0.8, 0.2], [0.4, 0]]


def test_flows_are_drawn_observed_against_modelled():
    assert drawn("flows").lines[0].get_xydata().tolist() == [[0.3, 0.15], [0.2, 0.1]]


def test_what_under_five_people_answer_is_not_drawn():
    four = 4 / 240
    rare = comparison(
        OBSERVED._replace(
            departures=pd.Series({8: 1 - four, 27: four}),
            chains=pd.Series({"home": 1 - four, "away-school": four}),
            flows=pd.Series({1: 1 - four, 2: four}),
            stay_minutes=pd.Series({20.0: four}),
        )
    )
    ax = {name: geomob.figures.compared(rare, measure=name) for name in DayProfile._fields}
    assert dict(ax["departures"].lines[0].get_xydata())[27] == 0
    assert [label.get_text() for label in ax["chains"].get_yticklabels()] == ["home"]
    assert ax["flows"].lines[0].get_xydata().tolist() == [[1, 0.15]]
    assert not ax["stay_minutes"].lines


def test_modes_are_drawn_by_length():
    assert drawn("modes").containers[0].datavalues.tolist() == [0.25, 0, 0.75, 0, 0]
    heights = drawn("modes_by_length").containers[0].datavalues.reshape(5, 7)
    assert heights[0, 0] == heights[2, 1] == 0.25 and heights[2, 5] == 0.5 and heights.sum() == 1


def test_the_mode_of_under_five_people_is_in_no_figure_or_row():
    four = 4 / 240
    rare = comparison(
        OBSERVED._replace(
            modes=pd.Series({"car": 1 - four, "bike": four}),
            modes_by_length=by_band_and_mode(pd.Series({2: 1 - four, 1: four})),
        )
    )
    for measure in ("modes", "modes_by_length"):
        heights = geomob.figures.compared(rare, measure=measure).containers[0].datavalues
        assert heights[heights > 0].tolist() == [1]
    table = pd.DataFrame({"observed": rare.profiles["observed"].summary()})
    page = geomob.write_report("rare.html", replace(rare, table=table)).path.read_text()
    assert "<td>1.000</td>" in page and "0.017" not in page and "0.983" not in page


def test_a_modes_bars_do_not_leave_the_trips_of_a_few_as_their_rest():
    two = 2 / 240
    by_length = by_band_and_mode(pd.Series({0: 0.25 - two, 25: two, 2: 0.75}))
    rare = comparison(OBSERVED._replace(modes_by_length=by_length))
    heights = geomob.figures.compared(rare, measure="modes_by_length").containers[0].datavalues
    assert heights[heights > 0].tolist() == [0.25, 0.75]


def test_the_page_draws_what_the_survey_has():
    page = geomob.write_report("all.html", comparison()).path.read_text()
    assert page.count("<img") == 10 and "<td>0.712</td>" in page and "<mine>" not in page
    bare = OBSERVED._replace(flows=OBSERVED.flows.iloc[:0], trip_km=OBSERVED.trip_km.iloc[:0])
    assert geomob.write_report("bare.html", comparison(bare)).path.read_text().count("<img") == 8


def test_a_week_is_described_without_its_rates():
    week = replace(week_of(None), plan_shares=np.full((3, 2), [0.4, 0.25]), pace=Pace(6, 0.5, 0.4))
    text = geomob.describe_model(geomob.DailyEPR(week=week.to_dict(), trip_km=3.5))
    assert "On a weekday, 40% go to work and 25% to school." in text
    assert "1 km takes about 6 minutes, and one of 10 km 19." in text
    assert "trip_km             3.5" in text and "None" not in text and len(text) < 600
