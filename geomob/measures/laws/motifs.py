"""The shapes of people's days: the motifs of Schneider et al. (2013)."""

from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd

from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.measures.laws.entries import Entries, as_shares, total_of
from geomob.measures.laws.timing import local_times
from geomob.measures.sums import Sums
from geomob.records.batches import Visits
from geomob.records.places import Places, home_places
from geomob.records.table import MICROSECONDS_PER_DAY, MICROSECONDS_PER_HOUR, Tracks

# A network is a whole number, with bit `origin * MOST_NODES + destination` set for each link.
MOST_NODES = 6
LARGER = 1 << MOST_NODES**2

_DAY_BEGINS = 3 * MICROSECONDS_PER_HOUR
_NETWORKS_AT_ONCE = 2048


def daily_motifs(
    visits: Visits, *, timezone: str | None = None, from_home: bool = True
) -> pd.DataFrame:
    """Count people's days by the directed network of their moves, whichever the places are.

    As in Schneider et al. (2013), a day runs from 03:00 on the local clock. Only days in which a
    visit begins are counted, and a link that is travelled twice counts once.

    Parameters
    ----------
    visits : DataFrame or iterable of DataFrame
        Observed or simulated visits, or batches of whole people.
    timezone : str, optional
        One clock for everybody. By default, that of each person's home.
    from_home : bool
        Whether each day is taken to begin and end at home, since records seldom show the night.
        The home is where the ``activity`` is "home", or else the most visited location.

    Returns
    -------
    DataFrame
        Indexed by ``motif``, commonest first: its ``locations`` and ``links``, and its ``days``
        and their ``share``, which honour ``represents``. A motif is named by its links, such as
        "A>B B>A". A day in one place is "A", and those with over six places are all "larger".

    Examples
    --------
    >>> days = geomob.simulate(zones, "daily", agents=200, seed=1)
    >>> geomob.daily_motifs(days).index[0]
    'A>B B>A'
    """

    def enter(tracks: Tracks, places: Places) -> Entries:
        return motif_entries(tracks, places, local_times(tracks, places, timezone), from_home)

    return motifs_table(total_of(visits, enter))


def motif_entries(tracks: Tracks, places: Places, local: Ints, from_home: bool = True) -> Entries:
    """Enter each person's days under the least number that their network can have."""
    day = (local - _DAY_BEGINS) // MICROSECONDS_PER_DAY
    is_first = np.append(True, day[1:] != day[:-1])
    is_first[tracks.offsets[:-1]] = True
    firsts = np.flatnonzero(is_first)
    person = tracks.person[firsts]
    homes = home_places(tracks, places)[person] if from_home else np.full(len(firsts), -1)
    networks, nodes = np.empty(len(firsts), np.int64), np.empty(MOST_NODES + 1, np.int64)
    _link_days(np.append(firsts, len(day)), places.of_row, homes, nodes, networks)
    distinct, which = np.unique(networks, return_inverse=True)
    return Entries(person, _least_numbers(distinct)[which])


@inlined
def _node_of(place: int, nodes: Ints, count: int) -> int:
    """Find a place among the day's nodes, or else put it after them."""
    nodes[count], node = place, 0
    while nodes[node] != place:
        node += 1
    return node


@kernel
def _link_days(offsets: Ints, place_of_row: Ints, homes: Ints, nodes: Ints, networks: Ints) -> None:
    for day in range(len(networks)):
        nodes[0] = homes[day] if homes[day] >= 0 else place_of_row[offsets[day]]
        count, here, network = 1, 0, 0
        for row in range(offsets[day], offsets[day + 1]):
            there = _node_of(place_of_row[row], nodes, count)
            count = max(count, there + 1)
            if count > MOST_NODES:
                break
            if there != here:
                network |= 1 << (here * MOST_NODES + there)
            here = there
        if homes[day] >= 0 and here != 0:
            network |= 1 << (here * MOST_NODES)
        networks[day] = network if count <= MOST_NODES else LARGER


@cache
def _renumberings() -> Floats:
    """Return what each link is worth under each order of the nodes. Floats hold 36 bits exactly."""
    orders = np.array(list(permutations(range(MOST_NODES))))
    return 2.0 ** (orders[:, :, None] * MOST_NODES + orders[:, None, :]).reshape(len(orders), -1).T


def _least_numbers(networks: Ints) -> Ints:
    """Give isomorphic networks one number, by trying every order of their nodes."""
    links = (networks[:, None] >> np.arange(MOST_NODES**2) & 1).astype(np.float64)
    pieces = np.array_split(links, len(links) // _NETWORKS_AT_ONCE + 1)
    least = np.concatenate([(piece @ _renumberings()).min(axis=1) for piece in pieces])
    return np.where(networks == LARGER, LARGER, least.astype(np.int64))


def motifs_table(sums: Sums) -> pd.DataFrame:
    """Lay out totalled ``motif_entries``."""
    table = pd.DataFrame(
        map(_described, sums.keys.tolist()), columns=["motif", "locations", "links"]
    )
    table = table.astype({"locations": "Int64", "links": "Int64"}).set_index("motif")
    table = table.assign(days=sums.amounts, share=as_shares(sums.amounts))
    return table[table["days"] > 0].sort_values("days", ascending=False, kind="stable")


def _described(network: int) -> tuple[str, int | None, int | None]:
    if network == LARGER:
        return "larger", None, None
    links = [divmod(bit, MOST_NODES) for bit in range(MOST_NODES**2) if network >> bit & 1]
    name = " ".join(">".join(chr(ord("A") + node) for node in link) for link in links)
    return name or "A", 1 + max(map(max, links), default=0), len(links)
