"""A column of the zones that draws people, such as their jobs."""

import re
from functools import cached_property

import numpy as np
import pandas as pd

from geomob.compiled import Floats
from geomob.errors import InputError, counted, listing, log
from geomob.region.input import Input, sha256_of
from geomob.territory.territory import check_relevance


class Amounts(Input):
    """It is given as the column's name, in any letter case."""

    @cached_property
    def _columns(self) -> pd.DataFrame:
        return self.territory.frame.filter(regex=f"(?i)^{re.escape(str(self.given))}$")

    @cached_property
    def by_zone(self) -> Floats:
        """The amount in each zone."""
        name, found = self.given, self._columns
        if found.empty:
            numeric = listing(self.territory.frame.select_dtypes("number").columns)
            raise InputError(
                f"The zones have no column '{name}' for `{self.name}`. Numeric: {numeric}."
            )
        column = found[name] if name in found else found.iloc[:, 0]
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
