import geomob


def test_weighted_visits_are_not_taken_for_a_census(visits, tuscany):
    visits = visits.assign(represents=1 + visits["user"] / 7)
    assert geomob.confounders(visits, geomob.visited_places(visits)).by_population.empty
    assert not geomob.confounders(visits, tuscany).by_population.empty
