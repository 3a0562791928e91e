"""Every model in the table runs as it was released, and has its flags."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import geomob
from geomob.engine.model import number
from geomob.engine.mover import Mover, visits_frame
from geomob.models.table import MODELS
from geomob.simulation import simulation

# The visits, and the sums of their locations and longitudes, as 0.2.0 makes them. To change one,
# say so in the changelog.
RELEASED = {
    "d-epr": (1384, 165566, 15310.8616),
    "s-epr": (1384, 13355000010608, 15250.7628),
    "epr": (1384, 13355000010951, 18681.1367),
    "collective": (1384, 147268, 15099.6808),
    "mixed": (1384, 150677, 15053.4866),
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_seed_repeats_the_released_run(tuscany, name):
    visits = geomob.simulate(tuscany, name.upper(), agents=20, hours=100, seed=1)
    assert (len(visits), visits["location"].sum(), round(visits["lon"].sum(), 4)) == RELEASED[name]


@pytest.mark.parametrize("name", MODELS)
def test_every_parameter_is_declared(name):
    # A week is a table that only a fit can make.
    assert set(MODELS[name].declared()) == set(MODELS[name]().parameters()) - {"week", "rhythm"}


def test_a_parameter_is_a_flag_of_its_own_models_only(command):
    line = "simulate sample_data/tuscany.shp --relevance population --agents 5 --steps 20 --home 1"
    assert "--home does not apply to d-epr" in command(f"{line} -o v.csv").text
    assert command(f"{line} --model mixed --rho 0 -o v.csv").code == 0
    assert (geomob.profile(geomob.read_visits("v.csv"))["locations"] == 1).all()


@dataclass(frozen=True, kw_only=True)
class Drifter(geomob.Model):
    """Goes from zone to zone, and stays longer in some, so its visits are not known in advance."""

    name: ClassVar[str] = "drifter"
    hours_per_zone: float = number(1.0, 0.1, 10, "The stay for each step down the table")

    def mover(self, run):
        mover = Drifting(run)
        mover.mean_visits, mover.pace = run.hours / 2, self.hours_per_zone * 3_600_000_000
        return mover


class Drifting(Mover):
    def move(self, batch):
        rows = []
        for agent in batch.starts:
            rng, elapsed = np.random.default_rng([self.run.seed, agent]), 0
            while elapsed < self.run.hours * 3_600_000_000:
                zone = rng.integers(3)
                rows.append((agent, elapsed, zone, int(self.pace * (zone + 1))))
                elapsed += rows[-1][-1]
        user, time, zone, stay = np.array(rows).T.copy()
        lon, lat = (axis[zone] for axis in self.run.territory.anchors)
        columns = {"user": user, "time": time + self.start.value // 1000, "location": zone}
        return visits_frame(columns | {"lon": lon, "lat": lat, "duration": stay})


def test_a_model_may_decide_times_and_places_together(tuscany, monkeypatch):
    options = {"agents": 9, "hours": 40, "seed": 1}
    whole = geomob.simulate(tuscany, Drifter(), **options)
    assert list(whole["duration"].dt.seconds // 3600) == list(whole["location"] + 1)
    monkeypatch.setattr(simulation, "VISITS_PER_BATCH", 50)
    written = geomob.simulate_to_files(tuscany, Drifter(), output="m.gpkg", dataset="d", **options)
    assert written[0].visits == len(whole)
    assert_frame_equal(geomob.read_visits("d"), whole)


def test_the_manuals_own_model_fills_its_run(tuscany):
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
    names = {}
    exec(page.split("**A model** is")[1].split("```python\n")[1].split("```")[0], names)
    visits = geomob.simulate(tuscany, names["Linger"](), agents=20, hours=30, seed=1)
    hours = visits.groupby("user")["duration"].sum().dt.total_seconds() / 3600
    assert hours.to_numpy() == pytest.approx([30] * 20)
    assert set(visits.groupby("user")["time"].first().astype(str)) == {"2025-01-06 00:00:00+00:00"}
