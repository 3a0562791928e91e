"""Find polygons that lie on others, as districts do on a city, and say how to keep one level."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from geomob.compiled import Array, Flags, Floats, Ints
from geomob.errors import InputError, counted, listing
from geomob.geo.clipping import intersections
from geomob.geo.polygons import area_km2
from geomob.territory.selection import ROW_NUMBER, sql_name, sql_value

# Borders that were simplified one zone at a time overlap by a few hundredths of a zone.
_SLIVER = 0.2
# Digitising leaves specks, smaller than a house, inside real zones.
_SPECK_KM2 = 1e-4
# Advice may lose this share of what it drops, since coasts differ between levels.
_LOST = 0.05
_MOST_LISTED = 40


class Overlaps(NamedTuple):
    """Pairs of rows, the smaller ``part`` first, and the ``share`` of it that the other covers."""

    part: Ints
    whole: Ints
    share: Floats

    def among(self, rows: Flags) -> "Overlaps":
        """Keep the pairs within some rows."""
        both = rows[self.part] & rows[self.whole]
        return Overlaps(self.part[both], self.whole[both], self.share[both])


class OverlappingZonesError(InputError):
    """The zones themselves overlap, and not a file that is laid on them."""


def find_overlaps(shapes: Array, lon: Floats, lat: Floats) -> Overlaps:
    """Pair polygons in degrees where one holds the other's anchor, and more than a sliver.

    Neighbours never hold each other's anchors, so a clean layer needs no intersection at all.
    """
    outer, inner = shapely.STRtree(shapely.points(lon, lat)).query(shapes)
    outer, inner = outer[outer != inner], inner[outer != inner]
    holds = shapely.intersects_xy(shapes[outer], lon[inner], lat[inner])
    first, second = np.unique(np.sort([outer[holds], inner[holds]], axis=0), axis=1)
    area, involved = np.zeros(len(shapes)), np.union1d(first, second)
    area[involved] = area_km2(shapes[involved])
    part, whole = np.where(area[first] < area[second], [first, second], [second, first])
    share = shapely.area(intersections(shapes[part], shapes, whole)) / shapely.area(shapes[part])
    is_speck = area[part] < np.minimum(_SPECK_KM2, area[whole] / 100)
    real = (share > _SLIVER) & ~is_speck
    return Overlaps(part[real], whole[real], share[real])


def describe_overlaps(overlaps: Overlaps, shapes: Array, rows: pd.DataFrame, noun: str) -> str:
    """Name an overlap among some rows, and the condition that keeps the most of them apart."""
    key = _key(rows)
    inner, outer = (key.iloc[side[0]] for side in overlaps[:2])
    fault = (
        f"The {noun}s overlap, so the same people would be counted twice: {key.name} '{inner}' "
        f"lies on '{outer}' ({counted(len(np.unique(overlaps.part)), noun)} in all)."
    )
    area = area_km2(shapes)
    mending = [own for own in _conditions(overlaps, rows, key) if _mends(own[1], overlaps, area)]
    if not mending:
        return (
            f"{fault} Pick {noun}s that lie side by side with `where`, on {listing(_columns(rows))}"
            ". If their counts are of different people, cut the one out of the other in a GIS."
        )
    condition, kept, remark = max(mending, key=lambda own: own[1].sum())
    if given := rows.attrs.get("options", {}).get("where"):
        condition = f"({given}) AND {condition}".replace('"', '\\"')
    return (
        f"{fault} Keep one level, such as the {kept.sum():,} of {len(kept):,} that `where` "
        f'"{condition}" picks{remark}.'
    )


def _columns(rows: pd.DataFrame) -> list[str]:
    """List the columns that may tell rows apart: text and whole numbers, but for the counts."""
    counts = rows.get("relevance", np.nan)
    usable = [n for n in rows if pd.api.types.infer_dtype(rows[n]) in ("string", "integer")]
    return [name for name in usable if not (rows[name] == counts).all()]


def _key(rows: pd.DataFrame) -> pd.Series:
    """Return what names each row: its id, or else a unique code or name, or else its number."""
    if rows.index.name or rows.index.inferred_type == "string":
        return rows.index.to_series(name=rows.index.name or "id")
    for name in _columns(rows):
        is_text = not pd.api.types.is_numeric_dtype(rows[name])
        is_code = is_text or str(name).lower().endswith(("id", "code"))
        if is_code and rows[name].is_unique and not rows[name].hasnans:
            return rows[name]
    return pd.Series(list(rows.index), name=ROW_NUMBER)


def _conditions(
    overlaps: Overlaps, rows: pd.DataFrame, key: pd.Series
) -> Iterator[tuple[str, Flags, str]]:
    """Yield conditions that may pick one level, with the rows that each keeps and a remark."""
    levels = {sql_name(name): rows[name] for name in _columns(rows)}
    if key.name != ROW_NUMBER:  # Codes often grow by a character at each level.
        levels[f"length({sql_name(key.name)})"] = key.astype(str).str.len()
    for name, column in levels.items():
        values = sorted(column.dropna().unique(), reverse=True)
        if len(values) <= _MOST_LISTED and len(values) < len(rows):
            remark = f" ({name} is one of {listing(values)})"
            for value in values:
                yield f"{name} = {sql_value(value)}", column.isin([value]).to_numpy(), remark
    for dropped in map(np.unique, (overlaps.whole, overlaps.part)):
        if len(dropped) <= _MOST_LISTED:
            names = ", ".join(map(sql_value, key.iloc[dropped]))
            kept = ~np.isin(np.arange(len(rows)), dropped)
            yield f"{sql_name(key.name)} NOT IN ({names})", kept, ""


def _mends(kept: Flags, overlaps: Overlaps, area: Floats) -> bool:
    """Say whether some rows lie apart, and still cover the land of those that are dropped."""
    part, whole, share = overlaps
    if (kept[part] & kept[whole]).any():
        return False
    shared = share * area[part]
    covered = np.bincount(part, shared * kept[whole], len(area))
    covered += np.bincount(whole, shared * kept[part], len(area))
    return bool((area - covered)[~kept].clip(0).sum() <= _LOST * area[~kept].sum())
