"""Count and average over people who may each stand for many."""

import numpy as np
import pandas as pd

from geomob.records.table import Tracks


def with_represents(people: pd.DataFrame, tracks: Tracks) -> pd.DataFrame:
    """Add ``represents`` to a table with a row for each person, if the visits have it."""
    return people if tracks.represents is None else people.assign(represents=tracks.represents)


def represented(people: pd.DataFrame) -> pd.Series:
    """Return how many people each row stands for: its ``represents``, or else a whole 1."""
    return people["represents"] if "represents" in people else pd.Series(1, people.index)


def share_of(people: pd.DataFrame, chosen: pd.Series) -> float:
    """Return the share of the people that some rows stand for."""
    weights = represented(people)
    return float(weights[chosen.to_numpy()].sum() / (weights.sum() or np.nan))


def returner_share(people: pd.DataFrame) -> float:
    """Return the share of returners among the people who have a class."""
    weights, kind = represented(people), people["kind"]
    return float(weights[kind == "returner"].sum() / (weights[kind.notna()].sum() or np.nan))


def median_of(people: pd.DataFrame, column: str) -> float:
    """Return the median of a column."""
    values, weights = people[column], represented(people)
    if weights.nunique() < 2:
        return float(values.median())
    return float(np.nanquantile(values, 0.5, weights=weights.to_numpy(), method="inverted_cdf"))


def means_of(table: pd.DataFrame, weights: pd.Series) -> pd.Series:
    """Return the mean of each column over the rows that have a value, matched by position."""
    if weights.nunique() < 2:
        return table.mean()
    own = weights.to_numpy()
    return table.mul(own, axis=0).sum() / table.notna().mul(own, axis=0).sum()
