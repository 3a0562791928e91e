"""Read times that end in a name such as CET or EDT, which means a time zone only in its region."""

import re
from collections import defaultdict
from datetime import datetime
from functools import cache
from itertools import product
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

_NAMED = re.compile(r":\d\d(?:\.\d+)?(?: [AP]M)? (?!UTC|GMT)([A-Z]{3,5}|\w+/[\w/-]+)( \d{4})?$")


def zone_name_in(cell: str) -> str | None:
    """Return the name that a time gives in place of an offset."""
    return found[1] if (found := _NAMED.search(cell)) else None


def with_offsets(text: pa.ChunkedArray, zone: ZoneInfo) -> pa.ChunkedArray:
    """Replace a zone's own abbreviations by their offsets, and drop its full name."""
    if zone.key == "UTC":
        return text
    for name, offset in (_offsets(zone) | {zone.key: ""}).items():
        if pc.any(pc.match_substring(text, f" {name}")).as_py():
            # After an offset, as Go writes it, the name stays.
            after_clock = rf"(^|[^-+\d])(\d\d?:[\d:.]+(?: [AP]M)?) {re.escape(name)}\b"
            text = pc.replace_substring_regex(text, after_clock, rf"\1\2{offset}")
    return text


@cache
def _offsets(zone: ZoneInfo) -> dict[str, str]:
    """Return the abbreviations that have always meant one offset there."""
    meanings = defaultdict(set)
    for year, month in product(range(1970, 2038), (1, 7)):
        moment = datetime(year, month, 15, tzinfo=zone)
        meanings[f"{moment:%Z}"].add(f" {moment:%z}")
    return {name: min(own) for name, own in meanings.items() if name.isalpha() and len(own) == 1}
