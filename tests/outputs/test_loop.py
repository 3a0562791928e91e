"""One pass over the people feeds every output."""

from collections import Counter

import pandas as pd
import pyogrio
import pytest
import typer
from pandas.testing import assert_frame_equal

import geomob
from geomob.cli import app
from geomob.engine.walker import Walker
from geomob.models.daily.mover import DailyMover
from geomob.outputs import source
from geomob.simulation import simulation

pytestmark = pytest.mark.rough

COUNTS = {"presence": "presence.csv", "od": "od.csv", "mixing": "mixing.csv", "every": "6h"}
DAILY = {"model": "daily", "hours": 48}


@pytest.fixture
def moved(monkeypatch):
    """Count how often each agent is simulated, in many small batches and parts."""
    monkeypatch.setattr(simulation, "VISITS_PER_BATCH", 150)
    monkeypatch.setattr(source, "VISITS_PER_PART", 400)
    times = Counter()

    def counting(move):
        def counted(mover, batch):
            times.update(range(batch.agents.start, batch.agents.stop))
            return move(mover, batch)

        return counted

    monkeypatch.setattr(DailyMover, "residents_of", counting(DailyMover.residents_of))
    monkeypatch.setattr(Walker, "move", counting(Walker.move))
    return times


@pytest.mark.parametrize(
    "run",
    [
        DAILY | {"output": ["map.gpkg", "visits.parquet", "plans.xml"], "tracks": "all"},
        DAILY | {"output": "map.gpkg", "dataset": "visits"},
        {"model": "d-epr", "steps": 9, "output": ["map.gpkg", "visits.csv"]},
    ],
)
def test_everybody_is_simulated_once(tuscany, moved, run):
    written = geomob.simulate_to_files(tuscany, agents=120, seed=1, workers=1, **COUNTS, **run)
    assert moved == dict.fromkeys(range(120), 1)
    assert all(own.path.exists() for own in written)
    assert len(pyogrio.read_dataframe("map.gpkg", layer="visits")) == written[1].visits


def test_outputs_written_together_are_those_written_alone(tuscany, moved):
    run = DAILY | {"agents": 120, "seed": 1}
    geomob.simulate_to_files(tuscany, output=["both.gpkg", "both.parquet"], **run)
    for name in ("alone.gpkg", "alone.parquet"):
        geomob.simulate_to_files(tuscany, output=name, **run)
    assert_frame_equal(pd.read_parquet("both.parquet"), pd.read_parquet("alone.parquet"))
    for layer in ("zones", "people", "flows", "commuting", "visits", "trips", "run"):
        both, alone = (pyogrio.read_dataframe(f"{n}.gpkg", layer=layer) for n in ("both", "alone"))
        assert_frame_equal(both, alone, check_exact=True)


def test_one_failure_leaves_no_file(tuscany, moved, tmp_path):
    def fail(done, total):
        if done > 60:
            raise KeyboardInterrupt

    before = set(tmp_path.iterdir())
    with pytest.raises(KeyboardInterrupt):
        files = {"output": ["map.gpkg", "visits.csv", "plans.xml"], **COUNTS}
        geomob.simulate_to_files(tuscany, agents=120, progress=fail, **files, **DAILY)
    assert set(tmp_path.iterdir()) == before


def test_the_command_takes_several_outputs_and_opens_with_ten_flags(command):
    line = "simulate sample_data/tuscany.shp --model epr --agents 3 --steps 4 -o a.csv -o"
    assert "are both" in command(f"{line} A.csv").text
    assert command(f"{line} b.parquet").code == 0
    assert len(pd.read_csv("a.csv")) == len(pd.read_parquet("b.parquet")) == 15
    shown = typer.main.get_command(app).commands["simulate"].params
    first = [
        own.name for own in shown if own.param_type_name == "option" and not own.rich_help_panel
    ]
    assert len(first) == 10 and first[:3] == ["output", "report", "model"]
