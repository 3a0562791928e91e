"""Results in plain words, as the commands print them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from geomob.digits import in_km, in_percent
from geomob.errors import counted
from geomob.measures.people.activity import ENOUGH_VISITS, Split, is_well_recorded, unlike_halves
from geomob.measures.people.balance import MOST_BALANCE_K
from geomob.measures.people.dichotomy import (
    FEWEST_TO_TEST,
    SIGNIFICANCE,
    Dichotomy,
    returners_by_definition,
)
from geomob.measures.population.analysis import Summary
from geomob.measures.resampling import effective_people
from geomob.measures.weighting import median_of, represented, returner_share, share_of
from geomob.privacy import FEWEST_PEOPLE
from geomob.report.crowds import can_split, capped, crowd_weight, quantiles, total_in_words
from geomob.report.risk_words import risk_headlines

_FEW_PEOPLE = 100
_NEGLIGIBLE_SHARE = 0.05
_WELL_RECORDED = f"with {ENOUGH_VISITS} visits or more"


def analysis_headlines(analysis: Summary) -> list[str]:
    """Return a sentence or two for each main finding."""
    return _Headlines(analysis, is_shared=False).lines() + risk_headlines(analysis)


def shareable_headlines(analysis: Summary) -> list[str]:
    """Return the headlines without any number that comes from under five people."""
    return _Headlines(analysis, is_shared=True).lines()


@dataclass
class _Headlines:
    analysis: Summary
    is_shared: bool

    def __post_init__(self) -> None:
        analysis = self.analysis
        self.movers = analysis.people.dropna(subset="kind")
        self.thin = self.movers[~is_well_recorded(self.movers)]
        self.has_thin = share_of(self.movers, ~is_well_recorded(self.movers)) > _NEGLIGIBLE_SHARE
        # Leaving out a few would tell how many they are, and their classes.
        self.has_thin &= not (self.is_shared and len(self.thin) < FEWEST_PEOPLE)
        # The people whose split is stated.
        self.lead: Split | Summary = (self.has_thin and analysis.well_recorded) or analysis
        self.is_all_thin = self.has_thin and self.lead is analysis

    def lines(self) -> list[str]:
        people, k, movers = self.analysis.people, self.analysis.k, self.movers
        if self.is_shared and (represented(people) > 0).sum() < FEWEST_PEOPLE:
            return [f"The records are of fewer than {FEWEST_PEOPLE} people."]
        lines = self._sample()
        if self.is_shared and 0 < (represented(movers) > 0).sum() < FEWEST_PEOPLE:
            return [*lines, f"Fewer than {FEWEST_PEOPLE} people have a class."]
        if len(movers) == 1:
            kind, s_k = movers.iloc[0][["kind", "s_k"]]
            return [*lines, f"The only person classed is a {k}-{kind}, with s_k = {s_k:.2f}."]
        if self.analysis.returner_share_interval is None:
            return lines
        halves = unlike_halves(self.lead.people.dropna(subset="kind"))
        is_split, verdict = self._dichotomy(halves is not None)
        lines += [self._shares(is_split), self._balance(), verdict]
        if halves and self._may_split(*halves):
            quiet, busy = (_percent(returner_share(half), half) for half in halves)
            lines.append(
                f"The classes differ in activity: {quiet} of the less active half count as "
                f"returners, and {busy} of the more active."
            )
        locations, rg_km = self._median("locations"), self._median("rg_km")
        if not np.isnan(rg_km):
            lines.append(
                f"The median {'of those classed' if len(movers) < len(people) else 'person'} has "
                f"{locations:,.0f} locations and a radius of gyration of "
                f"{in_km(rg_km, _seen(movers))}."
            )
        trivial = returners_by_definition(movers, k)
        if share_of(movers, trivial) > 0.02 and self._may_count(movers, trivial):
            timed = " with a known dwell" * (self.analysis.weight == "dwell")
            lines.append(
                f"{share_of(movers, trivial):.0%} have at most {k} locations{timed}, which makes "
                "them returners by definition."
            )
        if _seen(movers) < _FEW_PEOPLE:
            lines.append("With so few people, the shares are rough.")
        return lines

    def _median(self, column: str) -> float:
        if not self.is_shared:
            return median_of(self.movers, column)
        return float(quantiles(self.movers[column], represented(self.movers), [0.5])[0])

    def _may_count(self, people: pd.DataFrame, chosen: pd.Series) -> bool:
        """Say whether the share or the number of some people may be given."""
        weights = represented(people).to_numpy(np.float64)
        part, whole = weights[chosen.to_numpy()].sum(), weights.sum()
        return not self.is_shared or bool(can_split(part, whole, crowd_weight(weights)))

    def _may_split(self, *groups: pd.DataFrame) -> bool:
        classed = (group.dropna(subset="kind") for group in groups)
        return all(self._may_count(own, own["kind"] == "returner") for own in classed)

    def _sample(self) -> list[str]:
        people = self.analysis.people
        visits = counted(people["visits"].sum(), "visit")
        if self.is_shared:
            visits = total_in_words(people["visits"], "visit")
        lines = [f"{counted(len(people), 'person', 'people')} made {visits}."]
        if "represents" in people:
            weights = capped(people["represents"]) if self.is_shared else people["represents"]
            at_least = "at least " * bool((weights < people["represents"]).any())
            lines.append(f"They stand for {at_least}{weights.sum():,.0f} people.")
        # By dwell, somebody may move and yet have no known time at a second location.
        is_unclassed = people["kind"].isna()
        unweighed = is_unclassed & (people["locations"] > 1) & (self.analysis.weight == "dwell")
        still = is_unclassed & ~unweighed
        if still.all():
            return [*lines, "Nobody moves, so there are no returners or explorers."]
        if still.any() and self._may_count(people, still):
            verbs = "moves, and is" if still.sum() == 1 else "move, and are"
            lines.append(f"{still.sum():,} of them never {verbs} in neither class.")
        if unweighed.any() and self._may_count(people, unweighed):
            lines.append(
                f"{unweighed.sum():,} of them move, but have a known dwell at under two locations, "
                "and are in neither class. Weighing by visits would class them."
            )
        return lines

    def _shares(self, is_split: bool) -> str:
        lead, k = self.lead, self.analysis.k
        among = f"Of the {len(lead.people):,} people {_WELL_RECORDED}, "
        among *= lead is not self.analysis
        if not self._may_split(lead.people) or lead.returner_share_interval is None:
            return f"No share of returners is given: under {FEWEST_PEOPLE} people could decide it."
        share, low, high, others = (
            _percent(each, lead.people.dropna(subset="kind"))
            for each in (
                lead.returner_share,
                *lead.returner_share_interval,
                1 - lead.returner_share,
            )
        )
        are = "are" if is_split else "count as"
        text = (
            f"{among}{share} {are} returners (95% interval: {low} to {high}), whose top {k} "
            f"locations explain most of their range. {others} {are} explorers, whose top {k} do "
            "not."
        )
        if among and self._may_split(self.thin):
            everybody = _percent(self.analysis.returner_share, self.movers)
            text += f" Counting everybody gives {everybody}, but few visits make false returners."
        if self.is_all_thin:
            text += (
                f" Few visits make false returners, and fewer than {FEWEST_TO_TEST} people have "
                f"{ENOUGH_VISITS} or more, so fuller records may well show a lower share."
            )
        return text

    def _balance(self) -> str:
        lead, method = self.lead, self.analysis.method
        low, high = lead.balance_k_interval
        balance = f"k = {lead.balance_k}" if lead.balance_k else f"no k up to {MOST_BALANCE_K}"
        if not lead.balance_k and method != "bisector":
            balance += f" that {method.upper()} can learn"
        if low:
            balance += f" (95% interval: {low} {f'to {high}' if high else 'or more'})"
        people = "the people" if lead is self.analysis else f"those {_WELL_RECORDED}"
        yardstick = (
            "Few visits lower that k."
            if self.is_all_thin
            else "The papers' phone records have k = 4."
        )
        return f"Returners reach half of {people} at {balance}. {yardstick}"

    def _dichotomy(self, differ_in_activity: bool) -> tuple[bool, str]:
        """Say whether the classes are two peaks of s_k, or only two sides of a line."""
        k, trusted = self.analysis.k, self.analysis.well_recorded
        test = (trusted and trusted.dichotomy) or self.analysis.dichotomy
        if test is None:
            return False, self._untested()
        is_trusted = trusted is not None and test is trusted.dichotomy
        who = f"over {k} locations"
        if is_trusted and len(self.thin):
            who += f" and {ENOUGH_VISITS} visits or more"
        chance = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.2g}"
        others = np.array([len(self.analysis.people), len(self.movers), len(self.lead.people)])
        is_telling = (
            self.is_shared and not can_split(test.people, others[others > test.people]).all()
        )
        tested = "the" if is_telling else f"{test.people:,}"
        evidence = f"(dip test on {tested} people with {who}: {chance})"
        if not test.has_two_peaks:
            return False, _no_dichotomy(test, evidence)
        if is_trusted and not differ_in_activity:
            return True, f"There is a dichotomy: s_k has two peaks {evidence}."
        cause = (
            "the classes' unequal activity could explain them."
            if is_trusted
            else f"few visits alone can make two. To tell, the test needs {FEWEST_TO_TEST} people "
            f"{_WELL_RECORDED}."
        )
        return False, f"The classes may not be distinct: s_k has two peaks {evidence}, but {cause}"

    def _untested(self) -> str:
        k = self.analysis.k
        need = "a k of 2 or more" if k == 1 else f"{FEWEST_TO_TEST} people with over {k} locations"
        if k > 1 and "represents" in self.analysis.people:
            need += ", and those who represent few count for less than one"
        return f"Whether these are two distinct classes is not tested, as that needs {need}."


def _no_dichotomy(test: Dichotomy, evidence: str) -> str:
    if test.p_value < SIGNIFICANCE:
        return (
            f"No dichotomy shows: s_k is uneven {evidence}, but no clear valley parts returners "
            "from explorers."
        )
    reading = (
        "So few people could hide one."
        if test.people < _FEW_PEOPLE
        else "Read the classes as two ends of one crowd."
    )
    return f"No dichotomy shows: s_k has no significant second peak {evidence}. {reading}"


def _seen(people: pd.DataFrame) -> float:
    return effective_people(represented(people).to_numpy(np.float64))


def _percent(share: float, people: pd.DataFrame) -> str:
    return in_percent(share, _seen(people))
