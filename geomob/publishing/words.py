"""Say what a release holds, what it protects, and whether its noise is too large."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from geomob.digits import significant
from geomob.errors import counted

if TYPE_CHECKING:
    from geomob.publishing.release import Release

NOT_PROTECTED = (
    "What holds of many people, such as that a zone is busy, is what a release is meant to tell.",
    "A person is one user id. Somebody with two phones, or a household that moves as one, has "
    "that many times the epsilon.",
    "Every release of the same records adds its epsilon to that of the others.",
    "The zones and their columns are shown as they were given.",
    "The layout of the records' file, such as its columns and how it spells dates, counts as "
    "public.",
)

_CLEAR, _WEAK_EPSILON = 3, 10  # times the noise, and an epsilon that protects little


def clear_share(amounts: pd.Series, noise: pd.Series) -> float:
    """Return the share of a total that lies in cells which stand clear of their noise."""
    return float(amounts[amounts > _CLEAR * noise].sum() / max(amounts.sum(), 1e-9))


def warnings_of(
    zones: pd.DataFrame, flows: pd.DataFrame, people: float, noise: float, unlisted: float
) -> list[str]:
    """Judge by the noisy counts alone."""
    remedy = "Use larger `zones` or the records of more people, or else a larger `epsilon`."
    if people < 10 * noise:
        return [
            "There are too few people in these zones for this epsilon, so the release is mostly "
            "noise. If you expected more, check that the records lie in the zones, with their CRS "
            "right. Otherwise use the records of more people, or a larger `epsilon`."
        ]
    shares = {
        "people": clear_share(zones["relevance"], zones["noise"]),
        "trips": clear_share(flows["flow"], flows["noise"]) * (1 - unlisted),
    }
    weak = [f"{share:.0%} of the {name}" for name, share in shares.items() if share < 0.5]
    return [
        f"There are too few people for so many zones at this epsilon: only {' and '.join(weak)} "
        f"are in counts that stand clear of the noise. {remedy}"
    ] * bool(weak)


def guarantee(epsilon: float) -> str:
    """Say what an epsilon means."""
    if epsilon > _WEAK_EPSILON:
        return f"At epsilon {epsilon:g}, this release protects hardly anybody. Do not publish it."
    return (
        f"This release is differentially private for each person, with epsilon {epsilon:g} and "
        "delta 0. Nobody who guesses from even odds whether a person is in the records can be "
        f"right more than {np.ceil(1e4 / (1 + np.exp(-epsilon))) / 100:g}% of the time."
    )


def release_headlines(release: "Release") -> list[str]:
    """Give the guarantee, and the main figures with their noise."""
    zones, flows = release.zones, release.flows
    lines = [
        guarantee(release.epsilon),
        f"It comes from about {counted(release.people, 'person', 'people')} "
        f"(noise {release.people_noise:,}).",
        f"Each zone's people have a noise of {zones['noise'].iloc[0]:,g}, and "
        f"{clear_share(zones['relevance'], zones['noise']):.0%} of them are in zones with over "
        "three times that.",
    ]
    if len(flows):
        trips = significant(flows["flow"].sum(), 2)
        lines.append(
            f"The flows hold about {counted(int(trips), 'trip')} (noise {release.trips_noise:,}). "
            f"Each has a noise of {flows['noise'].min():,g} or more, and "
            f"{clear_share(flows['flow'], flows['noise']):.0%} of the trips are in flows of over "
            "three times their noise. Smaller ones mostly follow the zones' sizes and distances."
        )
    if release.unlisted_share:
        lines.append(
            f"There are too many pairs of zones to count each, so about "
            f"{release.unlisted_share:.0%} of all trips are between pairs that are not listed."
        )
    return lines
