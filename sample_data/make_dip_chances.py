"""Simulate the dip test's table of p-values, from uniform samples. It takes a few minutes."""

import numpy as np
import pandas as pd

from geomob.measures.people.dip import CHANCES_FILE, dip_of

SIZES = [20, 25, 30, 40, 50, 70, 100, 200, 500, 1000, 2000, 5000, 15_000, 50_000]
TAIL = [0.03, 0.02, 0.01, 0.005, 0.002, 0.001, 0.0005, 0.0001]
CHANCES = np.array([1, 0.99, 0.98, *np.arange(19, 0, -1) / 20, 0.04, *TAIL])

rng = np.random.default_rng(1985)
table = pd.DataFrame(index=pd.Index(CHANCES, name="chance"))
for size in SIZES:
    dips = [dip_of(rng.random(size)) for _ in range(200_000 if size <= 1000 else 50_000)]
    table[size] = np.quantile(dips, 1 - CHANCES) * np.sqrt(size)
table.round(4).to_csv(CHANCES_FILE, lineterminator="\n")
