"""How fast trip_table lists the trips of d-EPR's agents and of the daily model's residents."""

from functools import partial

from harness import best_seconds, sample, show, twenty_million_visits

import geomob


def rate(what, visits, zones=None, at_least=None):
    seconds = best_seconds(partial(geomob.trip_table, visits, zones))
    show(f"{what}: million visits a second", len(visits) / seconds / 1e6, at_least=at_least)


def main():
    visits = twenty_million_visits()[0]
    rate("d-EPR", visits, at_least=10)
    rate("d-EPR, in its zones", visits, sample("italy_places.csv"))
    zones = sample("tuscany.shp")
    visits = geomob.simulate(zones, "daily", agents=100_000, hours=28 * 24, seed=1)
    rate("The daily model", visits, at_least=10)
    rate("The daily model, placed in its zones again", visits, zones)


if __name__ == "__main__":
    main()
