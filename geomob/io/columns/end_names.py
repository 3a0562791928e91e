"""Pair up the columns that say the same thing of a trip's two ends, by their names."""

import re
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from geomob.io.table import plain_name
from geomob.records.column_names import LAT_NAMES, LON_NAMES

LEAVING_WORDS = (
    "origin", "orig", "o", "from", "start", "started", "begin", "source", "src", "pickup", "pu",
    "departure", "depart", "dep", "rent", "origen", "origine", "origem",
)  # fmt: skip
ARRIVING_WORDS = (
    "destination", "dest", "dst", "d", "to", "end", "ended", "stop", "finish", "finished", "target",
    "dropoff", "do", "arrival", "arrive", "arr", "return", "destino", "destinazione",
)  # fmt: skip
HOME_WORDS, WORK_WORDS = ("home", "residence"), ("work", "workplace")
# These are as often facts about a person, so they count only where nothing else gives a place.
_WEAK_WORDS = ((*HOME_WORDS, "h", "1"), (*WORK_WORDS, "w", "2"))

_CODES = "id|code|geoid|fips|number|no"
_ROW_NUMBERS = ("oid", "objectid", "fid")  # of a GIS layer
_PLACES = (
    "zone|station|stop|name|area|tract|location|place|county|state|region|city|district|"
    "municipality|[ml]soa|taz|cbg|block|cell|tower|airport|country|province|borough|node|h3"
)


class EndPair(NamedTuple):
    """Two columns whose names differ only in the end that they speak of."""

    origin: str
    destination: str
    stem: str
    is_weak: bool

    @property
    def id_rank(self) -> int | None:
        """How surely these are the ids of places: 0 is best, and None is not at all."""
        if self.stem in _ROW_NUMBERS:
            return None
        patterns = ("", f".*({_CODES})", f".*({_PLACES})(?<!name)", f".*({_PLACES}).*")
        return next((i for i, own in enumerate(patterns) if re.fullmatch(own, self.stem)), None)


def words_of(name: str) -> list[str]:
    """Split a name such as 'PULocationID' or 'start_time' into lower-case words."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]


def stems(name: str, words: Iterable[str]) -> set[str]:
    """Return what is left of a name without one of these words."""
    plain = plain_name(name)
    tokens = words_of(name)
    found = set()
    for word in words:
        found |= {plain.removeprefix(word), plain.removesuffix(word)} - {plain}
        if word in tokens:
            at = tokens.index(word)
            found.add("".join(tokens[:at] + tokens[at + 1 :]))
    return found


def end_pairs(names: Iterable[str]) -> list[EndPair]:
    """List pairs such as 'Start Station ID' and 'End Station ID', or 'lng_o' and 'lng_d'."""
    names = [name for name in names if not name.isdecimal()]
    found = []
    for is_weak, words in ((False, (LEAVING_WORDS, ARRIVING_WORDS)), (True, _WEAK_WORDS)):
        origins, destinations = ({name: stems(name, own) for name in names} for own in words)
        found += [
            EndPair(a, b, min(shared, key=len), is_weak)
            for a, b in product(names, names)
            if a != b and (shared := origins[a] & destinations[b])
        ]
    return found


def coordinate_pairs(pairs: list[EndPair]) -> list[tuple[EndPair, EndPair]]:
    """Return each pair of longitudes with its pair of latitudes."""

    def rest(pair: EndPair, axis: Iterable[str]) -> set[tuple[str, bool]]:
        return {(stem, pair.is_weak) for stem in stems(pair.stem, axis)}

    found = [(x, y) for x, y in product(pairs, pairs) if rest(x, LON_NAMES) & rest(y, LAT_NAMES)]
    in_degrees = [(x, y) for x, y in found if "lat" in y.stem]
    return in_degrees or found
