"""The walk of the mixed model, whose agents differ and whose returns know distance."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri

from geomob.compiled import Floats, Ints, inlined, kernel
from geomob.engine.gravity import Decay, draw_by_scan, restore_mass, set_mass
from geomob.engine.locations import LocationTree, LocationWalker, given_relevance
from geomob.engine.randomness import TRAITS, Words, open_stream, stream_key, uniform, uniforms
from geomob.engine.run import Run
from geomob.engine.site_tree import SiteTree, band_edges_km, up_the_tree
from geomob.engine.walk import NO_SITE, Cohort, Sites, by_frequency, walk
from geomob.geo.sphere import (
    EARTH_RADIUS_KM,
    HALF_GLOBE_KM,
    squared_chord,
    squared_chords,
    vector_at,
)
from geomob.models.mixed import MixedEPR

# Agents share tables of pull, one for each class of reach. The last is for trips to anywhere.
_CLASSES_PER_DOUBLING = 2
_REACHES_KM = np.append(2.0 ** (np.arange(-10, 25) / _CLASSES_PER_DOUBLING), HALF_GLOBE_KM)
_MOST_RETURN_TRIES, _MOST_EXPLORING_TRIES = 20, 200
REGION_KM = 50


class MixedWalker(LocationWalker):
    """Walks by an explorer, which fitting also tries with many models on one tree."""

    def __init__(self, model: MixedEPR, run: Run) -> None:
        super().__init__(model, run, given_relevance(run.territory))
        self._explorer = MixedExplorer(model, self.locations, run.seed)

    def walk(self, cohort: Cohort, starts: Ints) -> Sites:
        """Fill the cohort's path, given each agent's home as a row of the tessellation."""
        return self._explorer.walk(cohort, starts)


class MixedExplorer:
    """Draws each agent's traits, and explores unvisited locations within its reach."""

    def __init__(self, model: MixedEPR, locations: LocationTree, seed: int) -> None:
        self._model, self._locations, self._key = model, locations, stream_key(seed, TRAITS)
        relevance = locations.mass[len(locations.mass) // 2 :]
        self._mass = up_the_tree(
            np.where(relevance > 0, relevance**model.relevance_exponent, 0), np.add
        )
        self._ceilings = np.maximum(band_edges_km(), _REACHES_KM[:, None]) ** -float(model.exponent)

    def walk(self, cohort: Cohort, starts: Ints) -> Sites:
        """Fill the cohort's path, given each agent's home as a row of the tessellation."""
        model, locations = self._model, self._locations
        cohort.path[cohort.offsets[:-1]] = locations.site_of_row[starts]
        sums, agent = np.empty(locations.widest_row), np.empty(_EAGERNESS)
        laws = self._ceilings, _REACHES_KM, float(model.exponent), float(model.return_decay)
        range_km = min(model.range_km or np.inf, HALF_GLOBE_KM)
        # A shade over the true chord, so that rounding shuts out no site at the very limit.
        limits = float(model.linger), float(squared_chords(range_km)) * 1.0000005**2
        state = _Mixed(
            locations.tree, sums, self._mass.copy(), agent, np.empty(1, np.int64), *laws, *limits
        )
        _walk(state, self._mass, self._traits(cohort.first_agent + np.arange(len(starts))), cohort)
        return locations.sites

    def _traits(self, agents: Ints) -> Floats:
        model = self._model
        shares = uniforms(self._key, agents, 5)
        eager, homely, far, reach = ndtri(shares[:4].clip(1e-9))
        doublings = np.log2(model.reach_km / _REACHES_KM[0]) + model.reach_spread * reach / np.log(
            2
        )
        columns = [
            expit(logit(model.home) + model.home_spread * homely),
            expit(logit(model.far) + model.far_spread * far),
            np.floor(doublings * _CLASSES_PER_DOUBLING + shares[4]).clip(0, len(_REACHES_KM) - 2),
            np.exp(model.rho_spread * eager),
        ]
        return np.column_stack(columns)


_HOME_CHANCE, _FAR_CHANCE, _REACH_CLASS, _EAGERNESS = range(4)


class _Mixed(NamedTuple):
    tree: SiteTree
    sums: Floats
    mass: Floats  # of the sites that the agent has not visited
    agent: Floats  # the traits of the one who is walking
    home: Ints  # likewise
    ceilings: Floats
    reaches_km: Floats
    exponent: float
    return_decay: float
    linger: float
    range_chord2: float


@inlined
def _explore(state: _Mixed, stream: Words, origin: int) -> tuple[int, bool]:
    reach = int(state.agent[_REACH_CLASS])
    if uniform(stream) < state.agent[_FAR_CHANCE]:
        reach = len(state.reaches_km) - 1
    decay = Decay(state.exponent, state.reaches_km[reach], state.ceilings[reach])
    home = vector_at(state.tree.vectors, state.home[0])
    for _ in range(_MOST_EXPLORING_TRIES):
        site = draw_by_scan(state.tree, state.sums, state.mass, decay, stream, origin)
        if site == NO_SITE:
            break
        if squared_chord(vector_at(state.tree.vectors, site), home) <= state.range_chord2:
            set_mass(state.mass, site, 0.0)
            return site, True
    return NO_SITE, False


@inlined
def _are_near(state: _Mixed, a: int, b: int) -> bool:
    ends = vector_at(state.tree.vectors, a), vector_at(state.tree.vectors, b)
    return squared_chord(*ends) <= (REGION_KM / EARTH_RADIUS_KM) ** 2


@inlined
def _within_the_region(state: _Mixed, stream: Words, path: Ints, step: int) -> int:
    """Return to a known place near the agent, or else stay put."""
    for _ in range(_MOST_RETURN_TRIES):
        site = by_frequency(state, stream, path, step)
        if _are_near(state, site, path[step - 1]):
            return site
    return path[step - 1]


@inlined
def _come_back(state: _Mixed, stream: Words, path: Ints, step: int) -> int:
    here, home = path[step - 1], path[0]
    if state.linger and not _are_near(state, here, home) and uniform(stream) < state.linger:
        return _within_the_region(state, stream, path, step)
    if uniform(stream) < state.agent[_HOME_CHANCE]:
        return home
    reach2 = (state.reaches_km[int(state.agent[_REACH_CLASS])] / EARTH_RADIUS_KM) ** 2
    vectors = state.tree.vectors
    for _ in range(_MOST_RETURN_TRIES):
        site = by_frequency(state, stream, path, step)
        there = vector_at(vectors, site)
        gap2 = min(
            squared_chord(there, vector_at(vectors, here)),
            squared_chord(there, vector_at(vectors, home)),
        )
        if gap2 <= reach2 or uniform(stream) < math.pow(reach2 / gap2, state.return_decay / 2):
            return site
    return home


@kernel
def _walk(state: _Mixed, full_mass: Floats, traits: Floats, cohort: Cohort) -> None:
    for agent in range(len(traits)):
        path = cohort.path[cohort.offsets[agent] : cohort.offsets[agent + 1]]
        open_stream(cohort.stream, cohort.key, cohort.first_agent + agent, 0)
        for trait in range(len(state.agent)):
            state.agent[trait] = traits[agent, trait]
        state.home[0] = path[0]
        set_mass(state.mass, path[0], 0.0)
        walk(
            _explore,
            _come_back,
            state,
            cohort.choices,
            traits[agent, _EAGERNESS],
            cohort.stream,
            path,
            1,
            1,
        )
        for site in path:
            restore_mass(state.mass, full_mass, site)
