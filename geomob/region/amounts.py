"""A column of the zones that draws people, such as their jobs."""

import re
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import InputError, counted, listing, log
from geomob.region.input import Input, sha256_of
from geomob.territory.territory import Territory, check_relevance


class Amounts(Input):
    """It is given as the column's name, in any letter case."""

    def __init__(self, name: str, given: Any, territory: Territory) -> None:
        super().__init__(name, given, territory)
        if not pd.api.types.is_scalar(given):
            raise InputError(f"`{name}` is the name of a column of the zones, not its values.")
        self._columns = territory.frame.filter(regex=f"(?i)^{re.escape(str(given))}$")
        if self._columns.empty:
            numeric = listing(territory.frame.select_dtypes("number").columns)
            raise InputError(
                f"The zones have no column '{given}' for `{name}`. Numeric: {numeric}."
            )

    @property
    def column(self) -> pd.Series:
        """The column as the zones have it."""
        return (
            self._columns[self.given] if self.given in self._columns else self._columns.iloc[:, 0]
        )

    @cached_property
    def by_zone(self) -> Floats:
        """The amount in each zone."""
        name, column = self.given, self.column
        if pd.api.types.is_numeric_dtype(column) and column.hasnans:
            log.warning(
                f"Took '{name}' as 0 in {counted(column.isna().sum(), 'zone')} with none given."
            )
            column = column.fillna(0)
        check_relevance(column, option=self.name)
        return column.to_numpy(np.float64)

    @cached_property
    def record(self) -> dict[str, object]:
        """The column's name and its hash."""
        return {self.name: self.given, f"{self.name}_sha256": sha256_of(self._columns)}
