"""The sentences on a daily run's residents: who they are, where they live and what was assumed."""

from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.digits import significant
from geomob.geo.sphere import haversine_km
from geomob.maps.outlines import towns_in
from geomob.notices import CREDIT
from geomob.settlement.towns import ESTIMATED_FROM, GEONAMES
from geomob.simulation.simulation import Simulation
from geomob.territory.naming import holds_names, zone_labels
from geomob.territory.tiling import round_size_km

if TYPE_CHECKING:
    from geomob.models.daily import DailyEPR
    from geomob.models.daily.residents import Residents

_NAMED, _TOWNS_TRIED, _REACH_KM = 3, 60, (2, 50)
_FOLLOWED = {
    "population": "the population that you gave",
    "streets": "residential streets",
    "picture": "the towns of GeoNames",
}


def _residents_of(run: Simulation) -> "Residents":
    return cast("Residents", vars(run.mover)["residents"])


def _and(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def way_to_work_km(run: Simulation, sample: pd.DataFrame) -> Floats:
    """Return the straight line from home to work, for those of some residents who have one."""
    workers, at = sample[sample["role"] == "worker"], _residents_of(run).addresses
    home, work = workers[["home", "main"]][workers["main"] >= 0].to_numpy().T
    return np.asarray(haversine_km(at.lon[home], at.lat[home], at.lon[work], at.lat[work]))


def where_they_live(run: Simulation, sample: pd.DataFrame) -> list[str]:
    """Say how many residents there are, where most live, and what their homes follow."""
    by_zone = _residents_of(run).by_zone
    count = f"There are {by_zone.sum():,.0f} residents."
    if run.run.is_estimated:
        count = (
            f"There are about {significant(by_zone.sum(), 3):,.0f} residents: an estimate, from "
            f"{ESTIMATED_FROM}. For a count, give --relevance or --population."
        )
    if run.placed and (newcomers := run.placed.scenario.newcomers):
        count += f" New homes add {newcomers:,.0f}."
    return [count, *_most_lived_in(run, by_zone, sample), _homes(run.region.settlement.sources)]


def _most_lived_in(run: Simulation, by_zone: Floats, sample: pd.DataFrame) -> list[str]:
    zones = run.territory.frame
    has_names = holds_names(zones.index.to_series()) or any(holds_names(zones[c]) for c in zones)
    # Only a run that credits GeoNames already may take names from it.
    has_towns = GEONAMES in str(run.attrs.get(CREDIT)) and not run.territory.is_points
    if has_towns and (len(zones) == 1 or not has_names):
        reach = float(np.clip(2 * round_size_km(run.territory), *_REACH_KM))
        if len(shares := _around_towns(run, sample, reach)):
            return [f"The largest shares live within {reach:g} km of {_largest(shares)}."]
    if len(zones) == 1:
        return []
    shares = pd.Series(by_zone / by_zone.sum(), zone_labels(zones))
    return [f"The largest shares live in {_largest(shares[shares > 0])}."]


def _around_towns(run: Simulation, sample: pd.DataFrame, reach_km: float) -> pd.Series:
    """Give each of the largest towns the share around it, unless that meets a larger one's."""
    at, homes = _residents_of(run).addresses, sample["home"].to_numpy()
    lon, lat, people = at.lon[homes], at.lat[homes], sample["represents"].to_numpy()
    found: list[tuple[str, float, float, float]] = []
    for name, _, x, y in towns_in(run.territory, _TOWNS_TRIED).itertuples(index=False):
        # GeoNames lists a city's districts and suburbs beside it.
        if all(haversine_km(x, y, *larger[2:]) > 2 * reach_km for larger in found):
            is_near = haversine_km(x, y, lon, lat) <= reach_km
            found.append((name, people[is_near].sum() / people.sum(), x, y))
    shares = pd.Series([own[1] for own in found], [own[0] for own in found], np.float64)
    return shares[shares > 0]


def _largest(shares: pd.Series) -> str:
    largest = shares.nlargest(_NAMED).items()
    return _and([f"{name} ({share:.{int(share < 0.02)}%})" for name, share in largest])


def _homes(sources: list[str]) -> str:
    if not (followed := [words for name, words in _FOLLOWED.items() if name in sources]):
        return "Homes are spread evenly within each zone, or around each place."
    rest = ", and elsewhere are spread evenly" * ("even" in sources)
    return f"Homes follow {_and(followed)}{rest}."


def assumptions(run: Simulation) -> list[str]:
    """Say what stands in for the inputs that were not given."""
    model, given = cast("DailyEPR", run.model), run.region.inputs.keys()
    assumed = {
        "geomob's own week, which is fitted to no survey of this place": model.week is None,
        "jobs that follow residents": not {"jobs", "commuting"} & given and model.worker_share != 0,
        "the week's cars per person": "cars" not in given and model.cars_per_person is None,
        "straight lines with no roads": not {"roads", "travel_times"} & given,
        "a school for every few hundred pupils": "schools" not in given and model.pupil_share != 0,
    }
    words = [text for text, holds in assumed.items() if holds]
    return [f"Assumed: {'; '.join(words)}."] if words else []
