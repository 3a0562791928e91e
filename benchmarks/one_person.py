"""Whether the cost of one long history grows in step with its length."""

import logging
from functools import partial

import numpy as np
import pandas as pd
from harness import best_seconds, show

import geomob

POINTS = 80_000


def history(size, spots, spread_degrees):
    """Return hourly stops, scattered around some spots. Each distinct point is a location."""
    rng = np.random.default_rng(0)
    centres = rng.uniform([10, 43], [12, 45], (spots, 2))
    points = centres[rng.integers(spots, size=size)] + rng.normal(0, spread_degrees, (size, 2))
    columns = {"user": 0, "time": pd.date_range("2015-01-01", periods=size, freq="h", tz="UTC")}
    columns["location"] = np.unique(points, axis=0, return_inverse=True)[1].ravel()
    return pd.DataFrame(columns | {"lon": points[:, 0], "lat": points[:, 1]})


def main():
    clustering = partial(geomob.prepare, stops="none", locate="cluster")
    for name, work, spots, spread in (
        ("real_entropy, 2 locations", geomob.real_entropy, 2, 0),
        ("clustering stops, 3 dense clouds", clustering, 3, 0.0002),
        ("clustering stops, scattered", clustering, POINTS, 0.01),
        ("analyze, 3 dense clouds", geomob.analyze, 3, 0.0002),
        ("analyze, scattered", geomob.analyze, POINTS, 0.01),
    ):
        whole, quarter = (
            best_seconds(partial(work, history(size, spots, spread)))
            for size in (POINTS, POINTS // 4)
        )
        show(f"{name}: seconds", whole)
        show("  times as long as a quarter of the points", whole / quarter, at_most=8)


if __name__ == "__main__":
    logging.disable()
    main()
