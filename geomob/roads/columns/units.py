"""Read a speed, a speed limit or a ferry's duration from its text. None is 'not understood'."""

import re

from geomob.geo.sphere import KM_PER_MILE
from geomob.io.table import plain_name

FASTEST_KMH = 400
KMH_PER = {"km/h": 1.0, "mph": KM_PER_MILE, "m/s": 3.6, "knots": 1.852}

_MPH = KMH_PER["mph"]
_SPELLINGS = {
    "km/h": "kmh|kph|kmph|kmhr|kilomet(er|re)s?(per)?hour",
    "mph": "mph|mih|miles?(per)?hour",
    "m/s": "ms|mps|met(er|re)s?(per)?second",
    "knots": "knots?|kn",
}
_NUMBER = r"\d+(?:[.,]\d+)?"

# The legal limits that OpenStreetMap names by a zone. 140 stands for a road that has none.
_ZONE_KMH = {
    "urban": 50, "rural": 90, "trunk": 110, "motorway": 130, "living_street": 20,
    "bicycle_road": 30, "walk": 7, "none": 140, "nsl_single": 60 * _MPH, "nsl_dual": 70 * _MPH,
    "nsl_restricted": 30 * _MPH,
}  # fmt: skip
_IN_COUNTRY: dict[str, dict[str, float]] = {
    "urban": {"ar": 40, "be-bru": 30, "by": 60, "ph": 40, "ru": 60, "za": 60, "gb": 30 * _MPH},
    "rural": {
        "ar": 110, "at": 100, "be-bru": 70, "be-vlg": 70, "ca-on": 80, "ch": 80, "de": 100,
        "dk": 80, "fi": 80, "fr": 80, "nl": 80, "no": 80, "ph": 80, "se": 70, "za": 100,
        "gb": 60 * _MPH,
    },
    "trunk": {"at": 100, "ch": 100, "es": 90, "nl": 100, "ro": 100},
    "expressway": {"pl": 120},
    "motorway": {
        "be": 120, "bg": 140, "by": 110, "ch": 120, "de": 140, "es": 120, "no": 110, "ph": 100,
        "pl": 140, "pt": 120, "ru": 110, "za": 120, "gb": 70 * _MPH,
    },
    "living_street": {"at": 7, "de": 7},
}  # fmt: skip


def unit_spelt(text: str) -> str | None:
    """Return the unit of speed that some text spells."""
    return next((u for u, own in _SPELLINGS.items() if re.fullmatch(own, plain_name(text))), None)


def unit_in_name(column: str) -> str | None:
    """Return the unit that a column's name states, as in 'speed_mph' or 'Speed (km/h)'."""
    found = re.search(r"mph|km?ph|km[/_ ]?h|knots|m/s|mps$", column.casefold())
    return unit_spelt(found[0]) if found else None


def speed_kmh(text: str, unit: str) -> float | None:
    """Read 50 or '30 mph', and take the lowest of a list. ``unit`` is that of a bare number."""
    found = []
    for part in re.split("[;|]", text):
        match = re.fullmatch(rf"([-+]?{_NUMBER}) ?([a-z][a-z/ .]*)?", part.strip())
        if match is None or (own := unit_spelt(match[2]) if match[2] else unit) is None:
            return None
        found.append(float(match[1].replace(",", ".")) * KMH_PER[own])
    return min(found)


def limit_kmh(text: str, unit: str) -> float | None:
    """Read a speed, or a zone such as 'ro:urban', and take the lowest of a list."""
    found = (zone_kmh(part) or speed_kmh(part, unit) for part in re.split("[;|]", text))
    return min((kmh for kmh in found if kmh and 0 < kmh <= FASTEST_KMH), default=None)


def zone_kmh(text: str) -> float | None:
    """Read a limit that is given by name, such as 'walk', 'de:rural' or 'de:zone30'."""
    country, _, zone = text.replace("uk:", "gb:").partition(":")
    if not zone:
        return _ZONE_KMH.get(text)
    if number := re.fullmatch(r"(?:zone:?)?(\d+)", zone):
        return int(number[1]) * (_MPH if country[:2] in ("gb", "us") else 1)
    own = _IN_COUNTRY.get(zone, {})
    return own.get(country) or own.get(country[:2]) or _ZONE_KMH.get(zone)


def duration_hours(text: str) -> float | None:
    """Read mm, hh:mm, hh:mm:ss, 1h30, '20 min' or PT1H30M, and take the shortest of several."""
    found = [_hours(part.strip()) for part in re.split("[;–-]", text)]
    return min(found) if all(found) else None


def _hours(text: str) -> float:
    number = r"(\d+(?:\.\d+)?)"
    for pattern in (
        r"(?:(\d+) days? )?(\d+):(\d\d)(?::(\d\d))?",
        rf"p(?:{number}d)?(?:t(?:{number}h)?(?:{number}m)?(?:{number}s)?)?",
        rf"(?:{number} ?d(?:ays?)? ?)?(?:{number} ?h(?:ours?|rs?)? ?)?"
        rf"(?:{number} ?(?:m|mins?|minutes?)?)?",
    ):
        if match := re.fullmatch(pattern, text):
            parts = zip(match.groups("0"), (24, 1, 1 / 60, 1 / 3600), strict=False)
            return sum(float(count) * hours for count, hours in parts)
    return 0
