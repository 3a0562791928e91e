"""The measures of returners and explorers on 20 million visits, beside fastmob."""

import fastmob
from harness import best_seconds, seconds, show, twenty_million_visits

import geomob


def main():
    visits, table = twenty_million_visits()
    theirs = best_seconds(
        lambda: (fastmob.radius_of_gyration(table), fastmob.k_radius_of_gyration(table, k=2))
    )
    show("fastmob's two radii: seconds", theirs)
    show("profile: seconds", best_seconds(lambda: geomob.profile(visits)), at_most=theirs)

    tenth = best_seconds(lambda: geomob.analyze(visits[: len(visits) // 10]), 1)
    clusters = seconds(lambda: geomob.cluster_radius(visits))
    show("cluster_radius at four eps: seconds", clusters)
    show("  times as long as fastmob's two radii", clusters / theirs, at_most=60)
    whole = seconds(lambda: geomob.analyze(visits))
    show("analyze: seconds", whole)
    show("  times as long as a tenth of the people", whole / tenth, at_most=12)


if __name__ == "__main__":
    main()
