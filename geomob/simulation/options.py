"""The options of ``simulate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from geomob.engine.options import RunOptions
from geomob.options import Option

if TYPE_CHECKING:
    from geomob.engine.run import Steps
    from geomob.files import AnyPath
    from geomob.scenarios.scenario import Scenario


class SimulationOptions(RunOptions, total=False):
    """Those of every run, and the two that a what-if lacks."""

    steps: Annotated[
        "Steps | None",
        Option(
            "Moves for each agent, instead of `hours`.",
            int,
            takes="int or sequence of int",
            more="n steps make n + 1 visits.",
        ),
    ]
    scenario: Annotated[
        "Scenario | AnyPath | None",
        Option(
            "Changes to the daily model's world, such as a lockdown (.toml).",
            Path,
            takes="Scenario or path",
            more="With the same seed, only those whom they touch differ.",
        ),
    ]
