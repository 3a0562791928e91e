"""The base of every input of a region."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from geomob.files import source_of
from geomob.region.options import KNOWN
from geomob.territory.territory import Territory


class Input:
    """What the user gave for one option. A subclass prepares it in cached properties."""

    def __init__(self, name: str, given: Any, territory: Territory) -> None:
        self.name, self.given, self.territory = name, given, territory
        self.is_file = KNOWN[name].flag is Path

    @classmethod
    def read(cls, file: Path, zones: gpd.GeoDataFrame, **reading: Any) -> Any:
        """Open the file that a command's flag names, with the flags of its reader."""
        return file

    @classmethod
    def keyed(cls, zones: gpd.GeoDataFrame, content: Any) -> gpd.GeoDataFrame:
        """Give a command's zones the ids that the file uses, if it names any."""
        return zones

    @cached_property
    def record(self) -> dict[str, object]:
        """What a run's record says: under this name, and this name with ``_sha256``."""
        return {self.name: file_name(self.given) if self.is_file else self.given}


def file_name(given: object) -> str | None:
    """Return the name of an input's file, without the user's folders."""
    source = source_of(given)
    return Path(source).name if source else None


def sha256_of(table: pd.DataFrame) -> str:
    """Hash a table's values."""
    text = table.to_csv(index=False, header=False, float_format="%.17g", lineterminator="\n")
    return hashlib.sha256(text.encode()).hexdigest()
