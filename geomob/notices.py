"""What a file must say of its content: that real people are in it, and whom it credits.

Both facts travel in the ``attrs`` of tables, from the readers to the writers.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

IS_REAL, CREDIT = "is_real", "credit"
# In the metadata of a GeoPackage or a Parquet file.
WARNING_KEY = "geomob_warning"
NOT_FOR_SHARING = "Do not share this file: real people can be found in it. Share a report instead."


def are_real(attrs: Mapping[Any, Any]) -> bool:
    """Say whether people's records are real, as they are unless known to be simulated."""
    return bool(attrs.get(IS_REAL, not {"model", "seed"} <= attrs.keys()))


def credit_in(attrs: Mapping[Any, Any]) -> dict[Any, Any]:
    """Return the ``attrs`` that pass a credit on, if these have one."""
    return {CREDIT: attrs[CREDIT]} if attrs.get(CREDIT) else {}


def with_credits(attrs: Mapping[Any, Any], *credits: str | None) -> dict[Any, Any]:
    """Return some ``attrs`` with more credits beside any that they have."""
    joined = Notices().including(attrs).including({CREDIT: "; ".join(filter(None, credits))})
    return dict(attrs) | credit_in(joined.fields())


def realness(attrs: Mapping[Any, Any]) -> dict[Any, Any]:
    """Return the ``attrs`` for a table that is measured from the records that have these."""
    return {IS_REAL: are_real(attrs)} | credit_in(attrs)


class Notices(NamedTuple):
    """A file's warning, and its credits."""

    is_real: bool = False
    credits: tuple[str, ...] = ()

    def including(self, attrs: Mapping[Any, Any]) -> Self:
        """Add what one more table is marked with."""
        more = (attrs.get(CREDIT) or "").split("; ")
        credits = dict.fromkeys(filter(None, [*self.credits, *more]))
        return type(self)(self.is_real or bool(attrs.get(IS_REAL)), tuple(credits))

    def fields(self) -> dict[str, str]:
        """Return whichever of the ``warning`` and the ``credit`` there is."""
        texts = {"warning": NOT_FOR_SHARING * self.is_real, CREDIT: "; ".join(self.credits)}
        return {name: text for name, text in texts.items() if text}

    def metadata(self) -> dict[str, str]:
        """Return them under their keys in a file's metadata."""
        return {f"geomob_{name}": text for name, text in self.fields().items()}

    def sentences(self) -> list[str]:
        """Return them as notes for the user."""
        credits = [f"Credit: {credit}." for credit in self.credits]
        return credits + [NOT_FOR_SHARING] * self.is_real
