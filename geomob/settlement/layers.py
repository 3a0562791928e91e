"""Lay what is known of where people live one source over another, with the finest on top.

The order is a finer population, residential streets, the built-in picture, and an even spread. If a
raster holds under half of a zone's count and covers only a part of the zone, the picture fills the
rest. Records of real people never place a home.
"""

import hashlib
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from geomob.compiled import Flags, Floats
from geomob.errors import counted, log
from geomob.notices import CREDIT
from geomob.settlement.dots import Dots
from geomob.settlement.picture import picture_of
from geomob.settlement.streets import Streets
from geomob.settlement.towns import GEONAMES
from geomob.territory.territory import Territory

# A source that finds this share of a zone's people is taken to show where all of them live.
_ENOUGH_SHARE = 0.1
# A zone with far fewer dots than this says more of chance than of its people.
_ENOUGH_DOTS = 4
# A source covers only a part if it finds under half of them, and misses a fifth of the picture's.
_SHORT_SHARE, _UNCOVERED_SHARE = 0.5, 0.2
_WORTH_NAMING = 0.005

Covers: TypeAlias = Callable[[Floats, Floats], Flags]


class Finer(NamedTuple):
    """A population that is finer than the zones, and which points it covers, if that is known."""

    dots: Dots
    covers: Covers | None = None


class Settlement(NamedTuple):
    """Where each zone's people live. Those whom its dots do not hold are spread evenly."""

    dots: Dots  # whose people are shares of their zone's
    followed: dict[str, float]  # the share of everybody that each source places, by its name
    is_pictured: bool = False  # whether the built-in picture had any part in it

    @property
    def sources(self) -> list[str]:
        """The names of the sources that count, and how the rest are spread."""
        shares = self.followed | {"even": 1 - sum(self.followed.values())}
        return [name for name, share in shares.items() if share > _WORTH_NAMING]

    @property
    def record(self) -> dict[str, object]:
        """What a run's record says: the sources, a hash of any that the user gave, and a credit."""
        record: dict[str, object] = {"homes": ", ".join(self.sources)}
        if self.followed.get("population"):
            # Rounded, as machines differ in the last digits.
            content = np.column_stack([self.dots.lon, self.dots.lat, self.dots.people]).round(6)
            record["homes_sha256"] = hashlib.sha256(content.tobytes()).hexdigest()
        return record | ({CREDIT: GEONAMES} if self.is_pictured else {})


EVEN = Settlement(Dots.joined([]), {})


def settlement_of(
    territory: Territory,
    people: Floats,
    finer: Finer | None,
    streets: Streets | None,
    draw: Callable[[Territory], Dots] = picture_of,
) -> Settlement:
    """Combine a finer population, the streets and the picture, for zones of so many people."""
    zones, layers, beyond, is_pictured = len(territory), {}, EVEN.dots, False
    # A zone where nobody lives may still need addresses, for its workplaces.
    left = wanted = np.maximum(people, 1e-6 * people.max())
    picture: Dots | None = None
    if finer is not None:
        is_pictured, share = not finer.dots.is_trusted.all(), trust_in(finer.dots, wanted)
        found = finer.dots.by_zone(zones) / wanted
        if finer.covers and (is_short := (found > 0) & (found < _SHORT_SHARE)).any():
            picture, covered = _beyond(finer.covers, draw(territory), is_short)
            share = np.minimum(share, np.maximum(covered, found))
        layers["population"] = finer.dots.scaled_to(wanted * share)
        left = (wanted - layers["population"].by_zone(zones)).clip(0)
    if not territory.is_points and (left > 1e-9 * wanted).any():
        picture = draw(territory) if picture is None else picture
        counts = np.bincount(picture.zone, minlength=zones) ** 2
        picture = picture.scaled_to(
            left * trust_in(picture, wanted) * counts / (counts + _ENOUGH_DOTS)
        )
        layers["picture"] = picture
        is_pictured |= bool(picture.people.any())
        if streets:
            layers["streets"], layers["picture"], beyond = streets.over(picture, territory, left)
    dots = Dots.joined([*layers.values(), beyond])
    followed = {name: float(own.people.sum() / wanted.sum()) for name, own in layers.items()}
    return Settlement(dots._replace(people=dots.people / wanted[dots.zone]), followed, is_pictured)


def _beyond(covers: Covers, picture: Dots, is_short: Flags) -> tuple[Dots, Floats]:
    """Find the zones that a source covers only in part, among those where it finds few people.

    Return the picture without the parts that are covered, and those parts' shares of their zones.
    """
    is_covered = covers(picture.lon, picture.lat)
    outside, everybody = (
        own.by_zone(len(is_short)) for own in (picture.only(~is_covered), picture)
    )
    is_partly = is_short & (outside > _UNCOVERED_SHARE * everybody)
    if is_partly.any():
        log.warning(
            f"The `population` covers only part of {counted(int(is_partly.sum()), 'zone')}. Homes "
            "in the rest follow the towns of GeoNames."
        )
    covered = np.where(is_partly, 1 - outside / everybody.clip(1e-300), 1)
    return picture.only(~(is_covered & is_partly[picture.zone])), covered


def trust_in(dots: Dots, people: Floats) -> Floats:
    """Return the share of each zone's people that some dots are to place.

    The fringe of a neighbour's town must not take in all of a zone that they know nothing of.
    """
    found = dots.by_zone(len(people))
    if not found.any():
        return found
    expected = people * found.sum() / people[found > 0].sum()
    return (found / (_ENOUGH_SHARE * expected).clip(1e-300)).clip(max=1)
