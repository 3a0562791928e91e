"""What ``fit`` and ``compare`` were asked for, and what of it a survey cannot use."""

from typing import NamedTuple

from geomob.errors import InputError
from geomob.territory.territory import Territory


class FitOptions(NamedTuple):
    """The options of ``fit``. A way of fitting refuses those that it cannot use."""

    territory: Territory | None
    fixed: dict[str, float]
    k: int
    weight: str
    seed: int
    workers: int | None


def refuse_for_survey(**is_given: bool) -> None:
    """Refuse the first option that was given, of those that only visits can use."""
    for name in filter(is_given.get, is_given):
        raise InputError(f"`{name}` applies to records of visits, not to a survey. Leave it out.")
