"""The cars that each zone's residents own."""

import re
from functools import cached_property

import numpy as np

from geomob.compiled import Floats
from geomob.errors import InputError, counted, log
from geomob.region.amounts import Amounts
from geomob.territory.territory import check_relevance

MOST_PER_PERSON = 2

# A column of rates, such as cars for each household, adds up to less than this for each person.
_FEWEST_PER_PERSON, _HIGHEST_RATE = 0.02, 5
_RATE = re.compile(r"(?i)(?<![a-z])(per|rate|pct|percent|share)(?![a-z])")


class Cars(Amounts):
    """It is given as a column's name."""

    @cached_property
    def by_zone(self) -> Floats:
        """The number in each zone, which is NaN where it is not known, and may be 0 everywhere."""
        if _RATE.search(str(self.given)):
            raise InputError(f"`cars` is the number in each zone, and '{self.given}' names a rate.")
        known = self.column.dropna()
        if known.empty or (known != 0).any():
            check_relevance(known if len(known) else self.column, option=self.name)
        if unknown := len(self.column) - len(known):
            log.warning(
                f"'{self.given}' is blank in {counted(unknown, 'zone')}, where people get as many "
                "cars as elsewhere."
            )
        return self.column.to_numpy(np.float64, na_value=np.nan)

    def per_person(self, residents: Floats, level: float | None) -> Floats:
        """Return each zone's cars for each resident, at any ``level`` over all zones."""
        is_lived_in = residents > 0
        is_known = is_lived_in & ~np.isnan(self.by_zone)
        overall = self.by_zone[is_known].sum() / max(residents[is_known].sum(), 1e-300)
        cars = np.where(np.isnan(self.by_zone), overall * residents, self.by_zone)
        are_rates = cars.max() <= _HIGHEST_RATE and (cars % 1).any()
        if are_rates and overall < _FEWEST_PER_PERSON:
            raise InputError(
                f"`cars` is the number of cars in each zone, but '{self.given}' is at most "
                f"{cars.max():.3g}. If it is a rate, multiply it by the people or the households."
            )
        if level is None and overall > MOST_PER_PERSON:
            raise InputError(
                f"'{self.given}' makes {overall:,.1f} `cars` for each resident. Is it the number "
                "of cars in each zone, and is the relevance the whole population?"
            )
        if level and not overall:
            raise InputError(f"'{self.given}' has no `cars` to bring to that `cars_per_person`.")
        factor = 1 if level is None else level / max(overall, 1e-300)
        return factor * cars / np.where(is_lived_in, residents, np.inf)
