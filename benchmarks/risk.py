"""The risk of re-identification: beside fastmob, for 100,000 people, and where few are unique."""

import sys
from contextlib import suppress
from functools import partial

import numpy as np
from harness import best_seconds, run_process, sample, seconds, show

import geomob


def people(zones, agents, visits=100):
    return geomob.simulate(zones, geomob.DensityEPR(), agents=agents, steps=visits - 1, seed=1)


def beside_fastmob(name, visits):
    import fastmob.privacy

    table = visits.rename(columns={"user": "uid", "time": "datetime", "lon": "lng"})
    table = table[["uid", "lat", "lng"]].assign(datetime=table["datetime"].dt.tz_localize(None))
    ours, theirs = partial(geomob.reidentification_risk, visits), []
    limit = min(
        seconds(lambda: theirs.append(fastmob.privacy.location_risk(table, 2))) for _ in range(2)
    )
    taken = best_seconds(ours)
    show(f"1,000 people, {name}: milliseconds", 1000 * taken)
    show("  fastmob", 1000 * limit)
    show("  times as fast", limit / taken, at_least=10)
    show("  share of risks that agree", np.isclose(ours(), theirs[0]["risk"]).mean(), at_least=1)


def refused(visits):
    with suppress(geomob.TooLargeError):
        geomob.reidentification_risk(visits, 12)
        raise SystemExit("That was not refused.")


def main():
    italy, tuscany = sample("italy_places.csv"), sample("tuscany.shp")
    if sys.argv[1:]:
        geomob.reidentification_risk(people(italy, 100_000), by=sys.argv[1])
        return
    beside_fastmob("Italy's places", people(italy, 1000))
    beside_fastmob("Tuscany's municipalities", people(tuscany, 1000))
    visits = people(italy, 100_000)
    for by in ("location", "location_time", "home_work"):
        work = partial(geomob.reidentification_risk, visits, by=by)
        show(f"100,000 people in Italy, by {by}: seconds", seconds(work))
        show("  GB, with the visits", run_process(sys.executable, __file__, by)[1], at_most=2)
    visits = people(tuscany, 100_000, 300)
    for known in (2, 3, 4):
        work, risks = partial(geomob.reidentification_risk, visits, known), []
        taken = seconds(lambda work=work, risks=risks: risks.append(work()))
        unique = (risks[0] == 1).mean()
        show(f"100,000 with 300 visits in Tuscany, {known} known, {unique:.0%} unique: s", taken)
    show("  12 known: seconds until refused", seconds(partial(refused, visits)))


if __name__ == "__main__":
    main()
