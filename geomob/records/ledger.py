"""The account of what was done to the records, so that nothing happens silently."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from geomob.errors import counted, log


@dataclass
class Ledger:
    """Sentences about choices made, and counts that add up over batches."""

    notes: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def count(self, sentence: str, number: Any) -> None:
        """Add to the number in a sentence that has {rows}, {people} or {number} in it."""
        self.counts[sentence] += int(number)

    def leave_out(self, reason: str, rows: Any) -> None:
        """Count records that are dropped."""
        self.count(f"Left out {{rows}} {reason}.", rows)

    def lines(self) -> list[str]:
        """Return the notes, and each count that is not 0."""
        return self.notes + [
            sentence.replace("{rows}", counted(number, "row"))
            .replace("{people}", counted(number, "person", "people"))
            .replace("{number}", f"{number:,}")
            for sentence, number in self.counts.items()
            if number
        ]

    def publish(self) -> list[str]:
        """Log the account, with whatever dropped or changed records as a warning."""
        lines = self.lines()
        for line in lines:
            (log.warning if line.startswith(("Left out", "Made")) else log.info)(line)
        return lines
