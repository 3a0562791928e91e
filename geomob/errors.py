"""The errors that a user can cause, and the log that tells what was done to their data.

A message names the cause and the remedy. It writes an option as `name`, in backticks, which the
command line shows as --name.
"""

import importlib
import logging
import numbers
from collections.abc import Collection, Iterable
from types import ModuleType

log = logging.getLogger("geomob")


class GeomobError(Exception):
    """Base of every error that geomob raises on purpose."""


class InputError(GeomobError, ValueError):
    """A file, table or parameter cannot be used as given."""


class MissingFileError(InputError, FileNotFoundError):
    """A file or folder does not exist."""


class OutputExistsError(InputError, FileExistsError):
    """Writing would replace a file that must stay."""


class TooLargeError(InputError, MemoryError):
    """The result would not fit in memory, on disk or within a stated limit."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [f"'{name}'" for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return (", ".join(quoted[:most]) or "none") + rest


def counted(count: float, noun: str, plural: str = "") -> str:
    """Write '1 zone' or '1,204 zones'."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse an option that is not one of its choices."""
    if value not in choices:
        raise InputError(f"`{name}` must be one of {listing(choices)}, not {value!r}.")


def require_between(name: str, value: object, least: float, most: float) -> None:
    """Refuse an option that is not a number within closed bounds."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InputError(f"`{name}` must be a number, not {value!r}.")
    if not least <= float(value) <= most:
        raise InputError(f"`{name}` must be between {least:,g} and {most:,.10g}, not {value}.")


def require_whole(name: str, value: object, least: int, most: int = 2**63 - 1) -> None:
    """Refuse an option that is not a whole number within closed bounds."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"`{name}` must be a whole number of at least {least}, not {value!r}.")
    if int(value) > most:
        raise InputError(f"`{name}` must be at most {most:,}, not {int(value):,}.")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise GeomobError(
            f'This needs {module}. In geomob\'s clone, run: pip install ".[{extra}]"'
        ) from None
