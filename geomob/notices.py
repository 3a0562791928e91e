"""What a file must say of its content: whether it is fit to share, and whom it credits.

These facts travel in the ``attrs`` of tables, from the readers to the writers.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from geomob.errors import log
from geomob.privacy import FEWEST_PEOPLE

if TYPE_CHECKING:
    import pandas as pd

IS_REAL, CREDIT, FIT_TO_SHARE = "is_real", "credit", "fit_to_share"
# Five such users may be one real person: rented bikes, or agents among real people's places.
NOT_PEOPLE = "users_are_not_people"
# In the metadata of a GeoPackage or a Parquet file.
WARNING_KEY = "geomob_warning"
NOT_FOR_SHARING = (
    "Do not share this file: it is personal data, as real people can be found in it. Share a "
    "report instead, or counts with a minimum of five people."
)
_FIT = "Fit to share: nothing in this file comes from under {} people. That is no formal guarantee."
_GAPS = "What under {} people made is left out, so a blank or a missing row need not mean 0."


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
    are_stand_ins = are_real(attrs) and (NOT_PEOPLE in attrs or {"model", "seed"} <= attrs.keys())
    return (
        {IS_REAL: are_real(attrs)}
        | credit_in(attrs)
        | ({NOT_PEOPLE: True} if are_stand_ins else {})
    )


def sealed(table: "pd.DataFrame", min_people: int) -> "pd.DataFrame":
    """Mark a table in which at least ``min_people`` made each row."""
    if table.attrs.get(IS_REAL):
        table.attrs[FIT_TO_SHARE] = Notices.of_crowds([table.attrs], min_people).is_fit
    if min_people > 1:
        table.attrs |= {"min_people": min_people, "seal": _seal_of(table)}
    return table


def _seal_of(table: "pd.DataFrame") -> str:
    from pandas.util import hash_pandas_object

    rows = hash_pandas_object(table, index=False).to_numpy().sum()
    return f"{rows:x} {[*table.columns, *table.index.names]}"


class Notices(NamedTuple):
    """A file's warning, and its credits."""

    is_real: bool = False
    credits: tuple[str, ...] = ()
    min_people: int = 1  # behind each count
    has_real_crowds: bool = False  # whether those are real people, and enough

    @classmethod
    def of_crowds(cls, marks: Sequence[Mapping[Any, Any]], min_people: int) -> Self:
        """Describe counts of at least ``min_people`` each, from records with these ``attrs``."""
        notices = cls(min_people=min_people)
        for attrs in marks:
            notices = notices.including(attrs)
        are_people = all(own.get(IS_REAL) and NOT_PEOPLE not in own for own in marks)
        if min_people >= FEWEST_PEOPLE and are_people:
            return notices._replace(is_real=False, has_real_crowds=True)
        if min_people >= FEWEST_PEOPLE and any(NOT_PEOPLE in own for own in marks):
            log.warning(
                "These users are vehicles, or agents among real places, so many may be one person. "
                "If each is a real person, name their column as `user`."
            )
        return notices

    @classmethod
    def of_table(cls, table: "pd.DataFrame") -> Self:
        """Describe a table. ``attrs`` outlive edits, so it is fit only if it is as sealed."""
        attrs = table.attrs
        if "seal" in attrs and attrs["seal"] == _seal_of(table):
            return cls.of_crowds([attrs], attrs["min_people"])
        return cls(min_people=attrs.get("min_people", 1)).including(attrs)

    @property
    def is_fit(self) -> bool:
        """Whether it is made from real people, and may be shared all the same."""
        return self.has_real_crowds and not self.is_real

    def including(self, attrs: Mapping[Any, Any]) -> Self:
        """Add what one more table is marked with."""
        more = (attrs.get(CREDIT) or "").split("; ")
        credits = dict.fromkeys(filter(None, [*self.credits, *more]))
        return self._replace(
            is_real=self.is_real or bool(attrs.get(IS_REAL)), credits=tuple(credits)
        )

    def fields(self) -> dict[str, str]:
        """Return whichever of these there is to say."""
        texts = {
            "left_out": _GAPS.format(self.min_people) * (self.min_people > 1),
            "sharing": _FIT.format(self.min_people) * self.is_fit,
            "warning": NOT_FOR_SHARING * self.is_real,
            CREDIT: "; ".join(self.credits),
        }
        return {name: text for name, text in texts.items() if text}

    def metadata(self) -> dict[str, str]:
        """Return them under their keys in a file's metadata."""
        return {f"geomob_{name}": text for name, text in self.fields().items()}

    def sentences(self) -> list[str]:
        """Return them as notes for the user."""
        credits = [f"Credit: {credit}." for credit in self.credits]
        return credits + [text for name, text in self.fields().items() if name != CREDIT]
