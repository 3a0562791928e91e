"""Agreement with fastmob, and both libraries' times, on 20 million visits."""

from functools import partial

import fastmob
import numpy as np
from harness import best_seconds, show, twenty_million_visits

import geomob

# These come in the order of people from both. The rest are compared as sorted values.
BY_PERSON = ("distance_straight_line", "max_distance_from_home", "home_location", "real_entropy")


def ordered(values):
    values = np.asarray(values, np.float64)
    return np.sort(values[~np.isnan(values)])


def main():
    visits, table = twenty_million_visits()
    visits = visits.drop(columns="duration")
    few, their_few = visits[:2_000_000], table[:2_000_000].assign(location_id=visits["location"])
    night = partial(geomob.night_home, timezone="UTC")
    farthest = partial(geomob.max_distance_from_home, night_timezone="UTC")
    # Our measure, theirs, and how to pick the values that must agree out of each result.
    cases = [
        (geomob.jump_lengths, "jump_lengths", {"merge": True}, None, None),
        (geomob.waiting_times, "waiting_times", {"merge": True}, lambda hours: hours * 3600, None),
        (geomob.distance_travelled, "distance_straight_line", {}, None, None),
        (farthest, "max_distance_from_home", {}, None, None),
        (night, "home_location", {}, "lat", "lat"),
        (geomob.location_ranks, "location_frequency", {}, "share", None),
        (geomob.location_ranks, "frequency_rank", {}, "frequency_rank", None),
        (geomob.location_ranks, "recency_rank", {}, "recency_rank", None),
        (geomob.entropy, "random_entropy", {}, "random_bits", None),
        (geomob.entropy, "uncorrelated_entropy", {}, "uncorrelated_bits", None),
        (geomob.real_entropy, "real_entropy", {}, "real_bits", "real_entropy"),
        (geomob.mean_square_displacement, "mean_square_displacement", {}, None, None),
        (geomob.location_entropy, "random_location_entropy", {}, "random_bits", None),
        (geomob.location_entropy, "uncorrelated_location_entropy", {}, "uncorrelated_bits", None),
        (
            geomob.visits_per_time,
            "visits_per_time_unit",
            {},
            lambda counts: counts[counts > 0],
            None,
        ),
    ]
    for measure, name, options, our_values, their_values in cases:
        ours = partial(measure, few if name == "real_entropy" else visits)
        theirs = partial(
            getattr(fastmob, name), their_few if name == "real_entropy" else table, **options
        )
        a, b = ours(), theirs()
        a = a if our_values is None else our_values(a) if callable(our_values) else a[our_values]
        b = (
            b[their_values]
            if their_values
            else b.iloc[:, -1]
            if hasattr(b, "columns")
            else np.atleast_1d(b)
        )
        if name not in BY_PERSON:
            a, b = ordered(a), ordered(b)
        agree = (
            np.isclose(a, b, rtol=0.01 if name == "real_entropy" else 1e-5, atol=1e-6).mean()
            if len(a) == len(b)
            else 0
        )
        limit = best_seconds(theirs)
        show(
            f"{name}: {agree:.2%} agree; seconds, fastmob {limit:.3f}",
            best_seconds(ours),
            at_most=round(limit, 3),
        )


if __name__ == "__main__":
    main()
