"""How a network's links stand at one time: which are shut, and their speeds and lanes."""

from typing import NamedTuple

import numpy as np

from geomob.compiled import Flags, Floats

_USUAL: Floats = np.full((), np.nan)


class Layout(NamedTuple):
    """Each field is by link, or is one value for all. NaN leaves a link as its road has it."""

    shut: Flags = np.zeros((), np.bool_)
    kmh: Floats = _USUAL
    lanes: Floats = _USUAL  # in both directions together

    def joined(self, other: "Layout") -> "Layout":
        """Apply another too. Where both set a link, it gets the lesser."""
        return Layout(
            self.shut | other.shut, np.fmin(self.kmh, other.kmh), np.fmin(self.lanes, other.lanes)
        )

    @property
    def key(self) -> tuple[bytes, ...]:
        """What equal layouts have in common."""
        places = np.flatnonzero(self.shut), *(np.flatnonzero(own > 0) for own in self[1:])
        return tuple(own.tobytes() for own in (*places, *(own[own > 0] for own in self[1:])))


AS_GIVEN = Layout()
