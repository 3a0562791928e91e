"""Say in plain words what people can reach, and who gains and loses by a scenario."""

import datetime as dt
import json
import re

import geopandas as gpd
import numpy as np

from geomob.access.result import Asked, at_hour
from geomob.compiled import Flags, Floats
from geomob.errors import counted
from geomob.measures.by_mode import MODE_WORDS, on_short_feeds
from geomob.privacy import FEWEST_PEOPLE, public_people
from geomob.transit.calendar import WEEKDAYS
from geomob.transit.departure import parsed
from geomob.what_ifs.words import rounded

_BY = MODE_WORDS | {"car": "by car"}
_LARGE_SHARE, _NOTICED_MINUTES = 0.1, 1


def things(asked: Asked) -> str:
    """Name what is counted, to follow a number: "jobs", "in 'retail'" or "places in x.shp"."""
    if asked.unit is None:
        return f"places in {asked.record['to']}"
    if asked.unit.lower() in ("relevance", "population", "people"):
        return "people"
    return asked.unit.lower() if re.fullmatch("(?i)[a-z]+s", asked.unit) else f"in '{asked.unit}'"


def trip(asked: Asked) -> str:
    """Say how long and by what mode, as in "within 30 minutes on foot"."""
    minutes = asked.record["within_minutes"]
    return f"within {minutes:g} minute{'s' * (minutes != 1)} {_BY[asked.record['mode']]}"


def leaving(asked: Asked) -> str:
    """Say when people set off, after a comma, if that was given."""
    if "depart" not in asked.record:
        return ""
    time = parsed(asked.record["depart"])
    day = f" on {WEEKDAYS[time.weekday()]} {time:%Y-%m-%d}" if isinstance(time, dt.datetime) else ""
    return f", leaving at {time:%H:%M}{day}"


class Residents:
    """Today's people, by whom zones are weighed. If they are not known, each zone counts once."""

    def __init__(self, access: gpd.GeoDataFrame) -> None:
        self.are_known = "people" in access
        self.weights = self.new = self.carless = np.zeros(len(access))
        if not self.are_known:
            self.weights = np.ones(len(access))
            return
        people = access["people"].to_numpy()
        self.weights = np.asarray(access.get("people_baseline", people))
        self.new = people - self.weights
        self.carless = access["people_without_car"].to_numpy() * self.weights / people.clip(1e-300)

    @property
    def one(self) -> str:
        """What one of them is called."""
        return "resident" if self.are_known else "zone"

    def typical(self, values: Floats, among: Flags | bool = True, share: float = 0.5) -> float:
        """Return the median, or another quantile, of a value by zone."""
        return quantile(values, self.weights * among, share)

    def count(self, among: Flags, weights: Floats | None = None) -> str:
        """Say how many live in some zones, and what share of all they are."""
        weights = self.weights if weights is None else weights
        some = weights[among].sum()
        if not self.are_known:
            return counted(some, "zone") if some else "no zone"
        if some < FEWEST_PEOPLE:
            return public_people(int(np.ceil(some.clip(max=1)))) if some else "nobody"
        return f"{some:,.0f} people ({percent(some / weights.sum())})"


def quantile(values: Floats, weights: Floats, share: float = 0.5) -> float:
    """Return a weighted quantile that is one of the values. No route counts as endless."""
    values = np.where(np.isnan(values), np.inf, values)[weights > 0]
    return float(np.quantile(values, share, weights=weights[weights > 0], method="inverted_cdf"))


def percent(share: float) -> str:
    """Write a share so that few is not 0%, and nearly all is not 100%."""
    if 0 < share < 0.001 or 0.999 < share < 1 - 1e-9:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share <= 0.999 else f"{share:.0%}"


def amount(number: float) -> str:
    """Write an amount in full."""
    return f"{number:,.0f}" if abs(number) >= 10 else rounded(number)


def access_headlines(access: gpd.GeoDataFrame) -> list[str]:
    """Give the answer first: who gains and loses by any scenario, and what people reach."""
    asked, who = Asked.of(access), Residents(access)
    if not who.weights.any():
        return ["Nobody lives in these zones today."]
    lines = _levels(access, asked, who)
    if asked.changes is not None:
        lines = [*_gains(access, asked, who), *lines]
    lines[2:2] = on_timetables(asked)
    if not who.are_known:
        return [*lines, "Each zone counts once here, since the zones' people were not given."]
    return lines + _without_cars(access, asked, who)


def on_timetables(asked: Asked) -> list[str]:
    """Say what the answer lacks if the timetables are short, or if there are none."""
    record = asked.record
    if record["mode"] == "transit" and not {"transit", "travel_times_sha256"} & record.keys():
        return ["No timetable was given, so the new line is compared with walking alone."]
    return on_short_feeds(record)


def _levels(access: gpd.GeoDataFrame, asked: Asked, who: Residents) -> list[str]:
    """Say what is reached, with the baseline's figure beside each that a scenario alters."""
    ends = ["", "_baseline"][: 1 + (asked.changes is not None)]
    reached = [access[f"reachable{end}"].to_numpy() for end in ends]
    nearest = [who.typical(access[f"nearest_minutes{end}"].to_numpy()) for end in ends]

    def today(texts: list[str]) -> str:
        return f", against {texts[-1]} today" * (texts[0] != texts[-1])

    typical, total = [amount(who.typical(own)) for own in reached], asked.totals[-1]
    low, high = (amount(who.typical(reached[0], share=share)) for share in (0.1, 0.9))
    opening = "After the changes, the" if asked.changes else "The"
    lines = [
        f"{opening} typical {who.one} reaches {typical[0]} of the {amount(total)} {things(asked)} "
        f"({percent(who.typical(reached[0]) / total)}){today(typical)}"
        + (f" {trip(asked)}{leaving(asked)}." if asked.changes is None else "."),
        f"The worst served tenth reach {low}{' or fewer' * (low != '0')}, and the best served "
        f"tenth {high} or more."
        if high != "0"
        else "So do at least nine in ten.",
        _reaching_nothing(reached, who),
    ]
    if any(nearest):
        away = ["no route" if np.isinf(own) else f"a trip of {own:,.1f} minutes" for own in nearest]
        lines.append(f"The typical {who.one} has {away[0]} to the nearest{today(away)}.")
    if "own_amount" in access:
        is_own = (reached[0] > 0) & (reached[0] == access["own_amount"].to_numpy())
        if who.weights[is_own].sum() > _LARGE_SHARE * who.weights.sum():
            lines.append(
                f"For {who.count(is_own)}, only their own zone is within reach. It counts whole, "
                "so smaller zones would give a truer answer."
            )
    if asked.hours:
        hourly = {own: who.typical(access[at_hour(own)].to_numpy()) for own in asked.hours}
        worst, best = (pick(hourly, key=hourly.__getitem__) for pick in (min, max))
        lines.append(
            f"Over the hours, the typical {who.one} reaches from {amount(hourly[worst])} at "
            f"{worst:02}:00 to {amount(hourly[best])} at {best:02}:00."
            if worst != best
            else f"The typical {who.one} reaches as many at each of the hours counted."
        )
    return lines


def _reaching_nothing(reached: list[Floats], who: Residents) -> str:
    now, then = (who.count(own == 0) for own in (reached[0], reached[-1]))
    if who.weights[reached[0] == 0].any():
        today = f", against {then} today" * (now != then)
        return f"{now.capitalize()} can reach none at all{today}."
    return f"Every {who.one} can reach some." + f" Today {then} cannot." * (now != then)


def _in_hours(asked: Asked) -> str:
    """Changes for some hours of the day were taken to hold, unless a departure settled that."""
    changes = json.loads(asked.record["scenario"])["change"] if "depart" not in asked.record else ()
    hours = dict.fromkeys(own["daily"] for own in changes if "daily" in own)
    return f", in the hours {' and '.join(hours)}" if hours else ""


def _gains(access: gpd.GeoDataFrame, asked: Asked, who: Residents) -> list[str]:
    gain, before = (access[f"reachable_{end}"].to_numpy() for end in ("difference", "baseline"))
    lines = [
        f"With the scenario{_in_hours(asked)}, {who.count(gain > 0)} can reach more "
        f"{things(asked)} {trip(asked)}{leaving(asked)}, and {who.count(gain < 0)} can reach fewer."
    ]
    if asked.changes and not gain.any():
        lines.append("A longer or a shorter time limit may show a difference.")
    for word, size in (("gain", gain), ("loss", -gain)):
        if who.weights[size > 0].any():
            large = who.count(size > _LARGE_SHARE * before)
            lines.append(
                f"The typical {word} is {amount(who.typical(size, size > 0))}, and for {large} it "
                "is over a tenth of what they reach today."
            )
    now, then = (access[f"nearest_minutes{end}"].fillna(1e9) for end in ("", "_baseline"))
    nearer, further = ((own >= _NOTICED_MINUTES).to_numpy() for own in (then - now, now - then))
    if who.weights[nearer | further].any():
        lines.append(
            f"The nearest comes a minute or more nearer for {who.count(nearer)}, and goes as much "
            f"further for {who.count(further)}."
        )
    if who.new.sum() > 0:
        reached = amount(quantile(access["reachable"].to_numpy(), who.new))
        lines.append(
            f"The {who.new.sum():,.0f} new residents typically reach {reached} {things(asked)}. "
            "The other figures are for today's residents."
        )
    return lines


def _without_cars(access: gpd.GeoDataFrame, asked: Asked, who: Residents) -> list[str]:
    if who.carless.sum() < FEWEST_PEOPLE:
        return []
    reached, is_driven = access["reachable"].to_numpy(), asked.record["mode"] == "car"
    text = (
        f"About {rounded(who.carless.sum())} people "
        f"({percent(who.carless.sum() / who.weights.sum())}) have no car to drive, counting "
        f"children{', and make these trips only if given a lift' * is_driven}."
    )
    if asked.changes is not None:
        gain = access["reachable_difference"].to_numpy()
        gains, losses = (who.count(own, who.carless) for own in (gain > 0, gain < 0))
        text += f" Of them, {gains} can reach more, and {losses} fewer."
    elif "cars" in asked.record and not is_driven:
        text += f" They typically reach {amount(quantile(reached, who.carless))}."
        if who.carless[reached == 0].any():
            text += f" Of them, {who.count(reached == 0, who.carless)} can reach none at all."
    if "cars" not in asked.record:
        text += " Car ownership is assumed, and the same in every zone."
    return [text]
