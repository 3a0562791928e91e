"""The options of a release."""

from typing import Annotated

from geomob.cluster import Threads
from geomob.options import Option

LEAST_EPSILON, MOST_EPSILON, MOST_ZONES = 0.001, 1e9, 200_000


class PublishOptions(Threads, total=False):
    """The options of ``publish``. There is no seed, as one would let the noise be taken out."""

    epsilon: Annotated[
        float,
        Option(
            "The most that a release may tell of one person. Less is safer, and noisier.",
            float,
            1.0,
        ),
    ]
