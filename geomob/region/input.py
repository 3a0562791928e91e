"""The base of every input of a region."""

import hashlib
import os
from functools import cached_property
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from geomob.files import existing_file, source_of
from geomob.region.options import KNOWN
from geomob.territory.territory import Territory


class Input:
    """What the user gave for one option. A subclass prepares it in cached properties."""

    def __init__(self, name: str, given: Any, territory: Territory) -> None:
        self.name, self.given, self.territory = name, given, territory
        if name in KNOWN and KNOWN[name].flag is Path and isinstance(given, str | os.PathLike):
            self.given = existing_file(given).absolute()

    @classmethod
    def read(cls, file: Path, zones: gpd.GeoDataFrame, **reading: Any) -> Any:
        """Open its file, with any flags of its reader."""
        return file

    @classmethod
    def keyed(cls, zones: gpd.GeoDataFrame, content: Any) -> gpd.GeoDataFrame:
        """Give a command's zones the ids that the file uses, if it names any."""
        return zones

    @cached_property
    def content(self) -> Any:
        """What was given, read if it is a file."""
        is_file = isinstance(self.given, Path)
        return self.read(self.given, self.territory.frame) if is_file else self.given

    @cached_property
    def record(self) -> dict[str, object]:
        """What a run's record says of it, so that a dataset is not resumed with another."""
        if isinstance(self.given, Path):
            with self.given.open("rb") as file:
                sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        elif isinstance(self.given, pd.DataFrame):
            sha256 = sha256_of(self.given)
        else:
            return {self.name: self.given}
        return {self.name: file_name(self.given), f"{self.name}_sha256": sha256}


def file_name(given: object) -> str | None:
    """Return the name of an input's file, without the user's folders."""
    source = source_of(given)
    return Path(source).name if source else None


def sha256_of(table: pd.DataFrame) -> str:
    """Hash a table's values."""
    text = table.to_csv(index=False, header=False, float_format="%.17g", lineterminator="\n")
    return hashlib.sha256(text.encode()).hexdigest()
