"""Overture's segments. Lists of rules say who may go which way and how fast, on which part."""

import ast
import json
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from geomob.compiled import Array, Floats
from geomob.errors import InputError
from geomob.io.table import Table
from geomob.roads.columns import tags, usual
from geomob.roads.columns.cells import among, find, words, words_in
from geomob.roads.columns.classes import class_kmh
from geomob.roads.columns.driving import Driving
from geomob.roads.columns.oneway import oneway_column, read_oneway
from geomob.roads.columns.shapes import km_between
from geomob.roads.columns.units import limit_kmh
from geomob.roads.columns.walking import Walking, allowed, read_tags
from geomob.roads.formats import osm

Rule: TypeAlias = dict[str, Any]

CREDIT = f"{osm.CREDIT}, and the Overture Maps Foundation"

_RULES = ("access_restrictions", "speed_limits", "road_flags", "road_surface", "subclass_rules")
_CARS = {"car", "motor_vehicle", "vehicle"}
_MODES = _CARS | {"truck", "motorcycle", "foot", "bicycle", "bus", "hgv", "hov", "emergency"}
_HEADINGS = ("forward", "backward")
_UNBUILT = ("is_under_construction", "is_abandoned")
_SAME_POINT_KM = 0.001


def fits(table: Table) -> bool:
    """Say whether a layer has Overture's columns, or its three kinds of segment."""
    if not table.named(["class"]):
        return False
    subtypes = set(words(table, "subtype").unique()) - {""}
    has_rules = find(table, ["connectors", "access_restrictions"]) is not None
    return has_rules or (bool(subtypes) and subtypes <= {"road", "rail", "water"})


def prepared(lines: gpd.GeoDataFrame, _: Path | None) -> gpd.GeoDataFrame:
    """Name the segments, and cut them where a rule begins or ends."""
    table = Table(lines)
    if "names" in lines and not table.named(["name"]):
        names = lines["names"].astype("string").str.extract(r'"primary": ?("(?:[^"\\]|\\.)*")')[0]
        lines = lines.assign(name=names.map(json.loads, na_action="ignore"))
    ruled = [name for known in _RULES if (name := find(table, [known]))]
    is_partial = np.zeros(len(lines), np.bool_)
    for name in ruled:
        text = lines[name].astype("string")
        is_partial |= text.str.contains(r"between\W+(?:array\W+)?\d", na=False).to_numpy(bool)
    is_partial &= (lines.count_geometries() == 1).to_numpy()
    if not is_partial.any():
        return lines
    rows, cells, shapes = [], [], []
    to_cut = zip(np.flatnonzero(is_partial), lines[ruled][is_partial].to_numpy(), strict=True)
    drawn, crs = lines.geometry.to_numpy(), lines.crs
    for row, texts in to_cut:
        rules = [_parsed(text, name) for text, name in zip(texts, ruled, strict=True)]
        cuts = sorted({0, 1, *(at for own in rules for rule in own for at in _span(rule))})
        for span, shape in zip(pairwise(cuts), _cut(drawn[row], cuts, crs), strict=True):
            rows.append(row)
            cells.append([_holding_at(sum(span) / 2, own) for own in rules])
            shapes.append(shape)
    pieces = lines.iloc[rows].assign(**dict(zip(ruled, zip(*cells, strict=True), strict=True)))
    pieces[lines.active_geometry_name] = gpd.GeoSeries(shapes, crs=lines.crs).array
    return pd.concat([lines[~is_partial], pieces]).sort_index(kind="stable")


def _span(rule: Rule) -> tuple[float, float]:
    start, end = rule.get("between") or (0, 1)
    return start, end


def _holding_at(share: float, rules: list[Rule]) -> str:
    holding = [rule for rule in rules if _span(rule)[0] <= share <= _span(rule)[1]]
    return json.dumps([rule | {"between": None} for rule in holding])


def _cut(line: shapely.Geometry, shares: list[float], crs: CRS) -> list[Any]:
    """Cut a line at shares of its length, and at a point of its own wherever one is that near."""
    xy = shapely.get_coordinates(line)
    along = np.append(0, km_between(xy[:-1], xy[1:], crs).cumsum())
    cuts = np.array(shares) * along[-1]
    nearest = along[np.abs(along - cuts[:, None]).argmin(axis=1)]
    cuts = np.where(np.abs(nearest - cuts) < _SAME_POINT_KM, nearest, cuts)
    stops = ([a, *along[(along > a) & (along < b)], b] for a, b in pairwise(cuts))
    return [shapely.linestrings(*(np.interp(own, along, axis) for axis in xy.T)) for own in stops]


def _parsed(text: object, name: str) -> list[Rule]:
    if not isinstance(text, str) or text.strip() in ("", "None", "nan", "null"):
        return []
    for parse in (json.loads, ast.literal_eval):
        try:
            return [dict(rule) for rule in parse(text)]
        except (ValueError, SyntaxError, TypeError):
            continue
    raise InputError(
        f"'{name}' holds {text[:60]!r}, which is no list of Overture's rules. A shapefile cuts "
        "them short, so keep the segments as GeoParquet or GeoJSON."
    )


def _each(table: Table, known: str, meaning: Callable[[list[Rule]], object]) -> Array:
    """Give the meaning of each row's rules."""
    name = find(table, [known]) or known
    codes, texts = pd.factorize(table.rows.get(name, pd.Series(None, range(len(table)), object)))
    return np.array([meaning(_parsed(text, name)) for text in [*texts, None]])[codes]


def describe(driving: Driving) -> None:
    """Read the roads, and those ferries that a rule opens to cars."""
    table, subtype = driving.table, words(driving.table, "subtype")
    access = _each(table, "access_restrictions", _access).T
    is_ferry = among(subtype, ["water"]) & (access == tags.OPEN).any(axis=0)
    is_other = among(subtype, ["rail", "water"]) & ~is_ferry
    usual.find_class(driving)
    kind = np.select([is_ferry, is_other], ["ferry", subtype.to_numpy()], driving.kind.to_numpy())
    driving.kind, driving.is_ferry = words_in(pd.Series(kind, name="class")), is_ferry
    usual.rate_classes(driving, lambda kind: 0 if kind == "water" else class_kmh(kind))
    is_link = among(words(table, "subclass"), ["link"])
    flags = _words(table, "road_flags", _values)
    is_link |= tags.has_any(_words(table, "subclass_rules", _values), ["link"])
    driving.class_kmh[is_link | tags.has_any(flags, ["is_link"])] /= 2

    driving.limit_kmh = _each(table, "speed_limits", _limits).T.copy()
    usual.read_added(driving)
    tags.read_roughness(driving, _words(table, "road_surface", _values))
    driving.close(tags.has_any(flags, _UNBUILT), flags)
    driving.close(access == tags.BARRED, "access_restrictions")
    if oneway_column(driving) or not find(table, ["access_restrictions"]):
        read_oneway(driving)
    for known in _RULES[:2]:
        driving.not_understood(_words(table, known, _unread), driving.are_driven())
        if name := find(table, [known]):
            driving.columns["access and one-way" if known == _RULES[0] else "limits"] = name


def describe_paths(walking: Walking) -> None:
    """Read the rules for walkers and bikes. Every waterway is a ferry's route."""
    table, is_boat = walking.table, among(words(walking.table, "subtype"), ["water"])
    walking.is_ferry |= is_boat
    walking.open(is_boat)
    has_rules = find(table, ["access_restrictions"]) and not oneway_column(walking.driving)
    read_tags(walking, np.ones_like(walking.ridden_ways) if has_rules else None)

    def access(mode: str, wider: set[str]) -> Floats:
        return _each(table, "access_restrictions", partial(_path_access, mode, wider)).T

    named, general, *headings = access("foot", set())
    walking.is_walked = allowed(walking.is_walked, named, general)
    walking.walked_ways &= np.stack(headings) != tags.BARRED
    named, general, *headings = access("bicycle", {"vehicle"})
    walking.is_ridden = allowed(walking.is_ridden, named, general)
    walking.ridden_ways &= np.stack(headings) != tags.BARRED
    walking.bars_bikes |= named == tags.BARRED
    walking.close(tags.has_any(_words(table, "road_flags", _values), _UNBUILT))


def _path_access(mode: str, wider: set[str], rules: list[Rule]) -> list[float]:
    """Return the access by the rules that name a mode, by the others, and in each heading."""
    found: list[float] = []
    for heading in (None, *_HEADINGS):
        own = _binding(rules, heading, wider | {mode})
        own = [rule for rule in own if rule["when"].get("heading") == heading]
        named = [rule for rule in own if mode in (rule["when"].get("mode") or [])]
        others = [rule for rule in own if rule not in named]
        if heading is None:
            found = [_decided(named), _decided(others)]
        else:  # A one-way rule that names no mode is for vehicles.
            found.append(_decided(others * bool(wider) + named))
    return found


def _words(table: Table, known: str, text_of: Callable[[list[Rule]], str]) -> pd.Series:
    return words_in(pd.Series(_each(table, known, text_of), name=known))


def _values(rules: list[Rule]) -> str:
    return ";".join(";".join(rule.get("values") or [rule.get("value") or ""]) for rule in rules)


def _binding(rules: list[Rule], heading: str | None, modes: set[str] = _CARS) -> list[Rule]:
    """Pick the rules that bind a car at all hours. The last rules, so a heading's come last."""
    found = []
    for rule in rules:
        when = rule.get("when") or {}
        is_small = all("less" in own["comparison"] for own in when.get("vehicle") or [])
        is_car = is_small and not modes.isdisjoint(when.get("mode") or modes)
        if is_car and when.get("heading") in (None, heading) and not when.get("during"):
            found.append(rule | {"when": when})
    return sorted(found, key=lambda rule: rule["when"].get("heading") is not None)


def _is_for_anybody(rule: Rule) -> bool:
    purposes = rule["when"].get("using") or ["at_destination"]
    return "at_destination" in purposes and not rule["when"].get("recognized")


def _access(rules: list[Rule]) -> Floats:
    access = np.full(2, np.nan)
    for direction, heading in enumerate(_HEADINGS):
        # To designate a road for bicycles or lorries bars nobody, but a car-pool lane is reserved.
        for rule in _binding(rules, heading, {"hov"}):
            if rule.get("access_type") == "designated" and rule["when"].get("mode"):
                access[direction] = tags.BARRED
        access[direction] = _decided(_binding(rules, heading), access[direction])
    return access


def _decided(rules: list[Rule], access: float = np.nan) -> float:
    """Apply some rules in turn."""
    for rule in rules:
        allows = rule.get("access_type") in ("allowed", "designated")
        if _is_for_anybody(rule) and (allows or rule.get("access_type") == "denied"):
            access = tags.OPEN if allows else tags.BARRED
        elif allows and np.isnan(access):
            access = tags.BARRED  # A private road only names those whom it allows.
    return access


def _limits(rules: list[Rule]) -> Floats:
    kmh = np.full(2, np.nan)
    for direction, heading in enumerate(_HEADINGS):
        for rule in filter(_is_for_anybody, _binding(rules, heading)):
            kmh[direction] = _limit(rule) or kmh[direction]
    return kmh


def _limit(rule: Rule) -> float | None:
    limit = rule.get("max_speed") or {}
    return limit_kmh(f"{limit.get('value')} {limit.get('unit')}", "km/h")


def _unread(rules: list[Rule]) -> str:
    """Name what was not heeded among some rules."""
    for rule in rules:
        if during := (rule.get("when") or {}).get("during"):
            return f"during {during}"
        if modes := set((rule.get("when") or {}).get("mode") or []) - _MODES:
            return f"mode {';'.join(sorted(modes))}"
        if rule.get("access_type") not in (None, "allowed", "designated", "denied"):
            return str(rule["access_type"])
        if rule.get("max_speed") and not _limit(rule):
            return str(rule["max_speed"])
    return ""
