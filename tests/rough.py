"""What geomob spends on being precise, however small the input. A test marked `rough` gets less."""

import importlib

import pytest

from geomob.calibration.matching import Effort

AMOUNTS = {
    "calibration.days.fitting._TRIAL_AGENTS": 2000,
    "calibration.days.lengths._DESTINATIONS": 5000,
    "calibration.days.lengths._HOMES": 100,
    "calibration.matching._ROUNDS": 1,
    "calibration.matching._VISITS_PER_TRIAL": 10_000,
    "measures.people.balance._RELEARNINGS": 5,
    "models.daily.addresses.FEWEST_BLOCKS": 256,
    "models.daily.addresses.MOST_BLOCKS": 512,
    "models.daily.mover.TRIAL_AGENTS": 500,
    "models.daily.workplaces._FEWEST_TRIALS": 2000,
    "models.daily.workplaces._MOST_TRIALS": 2000,
    "publishing.fitting._EFFORT": Effort(rounds=1, trials=26),
    "publishing.fitting._VISITS_PER_TRIAL": 1000,
    "scenarios.mover.TRIAL_AGENTS": 500,
    "settlement.picture._MOST_DOTS": 10_000,
}


def is_rough(node):
    """Say whether a test or a module is marked so, and nothing overrules that."""
    is_thorough = node.get_closest_marker("thorough") or node.config.getoption("thorough")
    return bool(node.get_closest_marker("rough")) and not is_thorough


def make_rough(patch):
    # All first, or one would import another's patched amount and keep it.
    for name in AMOUNTS:
        importlib.import_module(f"geomob.{name.rpartition('.')[0]}")
    for name, amount in AMOUNTS.items():
        patch.setattr(f"geomob.{name}", amount)


def dask_setup(worker):
    """Dask calls this in a worker that preloads this module."""
    make_rough(pytest.MonkeyPatch())
