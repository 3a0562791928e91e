"""The cars that each zone's residents own."""

from functools import cached_property

import numpy as np

from geomob.compiled import Floats
from geomob.errors import InputError
from geomob.region.amounts import Amounts

MOST_PER_PERSON = 2

# A column of rates, such as cars for each household, adds up to less than this for each person.
_FEWEST_PER_PERSON, _HIGHEST_RATE = 0.02, 5


class Cars(Amounts):
    """It is given as a column's name."""

    @cached_property
    def by_zone(self) -> Floats:
        """The number in each zone, which may be none anywhere."""
        if (self._columns == 0).all(axis=None):
            return np.zeros(len(self.territory))
        return super().by_zone

    def per_person(self, residents: Floats, level: float | None) -> Floats:
        """Return each zone's cars for each resident, at any ``level`` over all zones."""
        cars, is_lived_in = self.by_zone, residents > 0
        overall = cars[is_lived_in].sum() / residents.sum()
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
