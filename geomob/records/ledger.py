"""The account of what was done to the records, so that nothing happens silently."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, SupportsInt

from geomob.errors import counted, log
from geomob.privacy import public_count, public_people


class Remark(NamedTuple):
    """A sentence of the account. It may have {rows}, {people} or {number} in it."""

    text: str
    public_text: str  # for reports: the same, with nothing in it that came from the file
    is_warning: bool = False


@dataclass
class Ledger:
    """Sentences about choices made, and counts that add up over batches."""

    notes: list[Remark] = field(default_factory=list)
    counts: Counter[Remark] = field(default_factory=Counter)

    def note(self, sentence: str) -> None:
        """Tell of a choice, in geomob's own words."""
        self.notes.append(Remark(sentence, sentence))

    def quote(self, sentence: str, public_text: str = "") -> None:
        """Tell of something in words from the file, such as a column's name."""
        self.notes.append(Remark(sentence, public_text))

    def warn(self, sentence: str, public_text: str = "") -> None:
        """As ``quote``, for something that the user should mend."""
        self.notes.append(Remark(sentence, public_text, True))

    def count(self, sentence: str, number: SupportsInt, *, is_warning: bool = False) -> None:
        """Add to the number in a sentence."""
        self.counts[Remark(sentence, sentence, is_warning)] += int(number)

    def leave_out(self, reason: str, rows: SupportsInt, public_reason: str = "") -> None:
        """Count records that are dropped."""
        texts = (f"Left out {{rows}} {own}." for own in (reason, public_reason or reason))
        self.counts[Remark(next(texts), next(texts), True)] += int(rows)

    def remarks(self) -> list[Remark]:
        """Return the notes, and each count that is not 0."""
        return self.notes + [
            Remark(_filled(text, number), _filled_in_public(public_text, number), is_warning)
            for (text, public_text, is_warning), number in self.counts.items()
            if number
        ]

    def losses(self) -> str:
        """Say what was dropped."""
        return " ".join(remark.text for remark in self.remarks() if remark.is_warning)

    def publish(self, earlier: dict[str, list[str]] | None = None) -> dict[str, list[str]]:
        """Log the account, and return it for a frame's ``attrs``, after any earlier one."""
        remarks, earlier = self.remarks(), earlier or {}
        for remark in remarks:
            (log.warning if remark.is_warning else log.info)(remark.text)
        public = [remark.public_text for remark in remarks if remark.public_text]
        return {
            "notes": [*earlier.get("notes", []), *(remark.text for remark in remarks)],
            "public_notes": [*earlier.get("public_notes", []), *public],
        }


def _filled(sentence: str, number: int) -> str:
    return (
        sentence.replace("{rows}", counted(number, "row"))
        .replace("{people}", counted(number, "person", "people"))
        .replace("{number}", f"{number:,}")
    )


def _filled_in_public(sentence: str, number: int) -> str:
    return (
        sentence.replace("{rows}", "{number} rows")
        .replace("{people}", public_people(number))
        .replace("{number}", public_count(number))
    )
