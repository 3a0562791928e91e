"""What every writer returns."""

from dataclasses import dataclass, field
from pathlib import Path

from geomob.errors import counted


@dataclass
class Written:
    """A file or a folder that was written. Printing it gives a short summary.

    Attributes
    ----------
    path : Path
        Where it is.
    content : str
        What it holds, in a few words.
    notes : list of str
        Sentences on the content, such as what a map leaves out.
    people, visits, seed : int or None
        For visits: how many there are, by how many people, and the seed of their simulation.
    """

    path: Path
    content: str = ""
    notes: list[str] = field(default_factory=list)
    people: int | None = None
    visits: int | None = None
    seed: int | None = None

    @classmethod
    def of_visits(
        cls, path: Path, people: int, visits: int, notes: list[str], seed: int | None
    ) -> "Written":
        """Describe a file of visits."""
        content = f"{counted(visits, 'visit')} by {counted(people, 'person', 'people')}"
        return cls(path, content, notes, people, visits, seed)

    def __str__(self) -> str:
        first = f"Wrote {self.path}: {self.content}." if self.content else f"Wrote {self.path}."
        return "\n".join([first, *(f"  {note}" for note in self.notes)])
