"""The distributions by which a population is judged."""

import numpy as np

from geomob.compiled import Floats
from geomob.geo.sphere import haversine_km
from geomob.measures.people.profiles import ratio
from geomob.measures.people.radii import radii_km
from geomob.records.places import Places
from geomob.records.table import MICROSECONDS_PER_HOUR, Tracks

SCORED = ("rg_km", "s_k", "locations", "home_share", "jump_km")


def signature(tracks: Tracks, places: Places, k: int) -> dict[str, Floats]:
    """Return the five scored samples, each sorted."""
    rg_km = radii_km(places)
    rows = tracks.trip_rows(tracks.location)
    jumps = haversine_km(
        tracks.lon[rows], tracks.lat[rows], tracks.lon[rows + 1], tracks.lat[rows + 1]
    )
    homes = places.offsets[:-1]
    home_share = ratio(places.weight[homes], np.add.reduceat(places.weight, homes))
    samples = {
        "rg_km": rg_km,
        # Rounded, so that everybody whose s_k is 1 ties.
        "s_k": ratio(radii_km(places, k), rg_km)[rg_km > 0].round(9),
        "locations": np.diff(places.offsets),
        "home_share": home_share[~np.isnan(home_share)],
        "jump_km": jumps[jumps > 0],
    }
    return {name: np.sort(values).astype(np.float64) for name, values in samples.items()}


def waits_in_hours(tracks: Tracks) -> Floats:
    """Return the times between each person's consecutive visits."""
    return np.delete(np.diff(tracks.time), tracks.offsets[1:-1] - 1) / MICROSECONDS_PER_HOUR


def share_up_to(ordered: Floats, limits: Floats) -> Floats:
    """Evaluate a sorted sample's cumulative distribution."""
    return np.searchsorted(ordered, limits, side="right") / max(len(ordered), 1)


def ks_distance(a: Floats, b: Floats) -> float:
    """Return the greatest gap between the cumulative distributions of two sorted samples."""
    if not (len(a) and len(b)):
        return np.nan
    return float(max(np.abs(share_up_to(a, at) - share_up_to(b, at)).max() for at in (a, b)))
