"""Default QGIS styles, as the QML that a GeoPackage stores."""

from collections.abc import Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import pandas as pd

from geomob.compiled import Array
from geomob.digits import significant
from geomob.measures.people.classes import KIND_COLOURS

NEITHER = "#8c8c8c"
_LEFT_OUT, _BLANK = "#c6c6c6", "-999"  # Its colour, and a value below every class.
SAND = ("#fdf8ec", "#f8ecc9", "#f1dba2", "#e6c479", "#d5a853", "#b98a35")
PLUM, SLATE = "#46245e", "#1d2733"
BLUE_TO_RED = ("#2166ac", "#92c5de", "#f2f2f2", "#f4a582", "#b2182b")
LOSSES, GAINS = ("#b5d7e8", "#5ba3cf", "#1a5496"), ("#fbcdb5", "#ec8562", "#a51429")
_TRAFFIC = ("#7d8794", "#566270", "#36404d", "#1d2733", "#000000")
_NOISE = "#e9e9e9"

# Where a trip has got to when the frame begins. On 180° a line has two parts, and is not played.
_ON_THE_WAY = (
    "line_interpolate_point(geometry_n($geometry, 1), length(geometry_n($geometry, 1)) * "
    '(epoch(@map_start_time) - epoch("start")) / (epoch("end") - epoch("start")))'
)
_IS_UNDER_WAY = (
    'epoch("start") <= epoch(@map_start_time) AND epoch(@map_start_time) < epoch("end") '
    "AND num_geometries($geometry) = 1"
)


def _rgba(colour: str, opacity: float = 1) -> str:
    return ",".join(str(part) for part in (*bytes.fromhex(colour[1:]), round(255 * opacity)))


def _symbol(kind: str, layer_class: str, **properties: object) -> Element:
    symbol = Element("symbol", type=kind, alpha="1")
    layer = SubElement(symbol, "layer", {"class": layer_class, "enabled": "1"})
    options = SubElement(layer, "Option", type="Map")
    for name, value in properties.items():
        SubElement(options, "Option", type="QString", name=name, value=str(value))
    return symbol


def fill(colour: str) -> Element:
    """A polygon symbol."""
    edge = {"outline_color": _rgba("#8a7f6a", 0.4), "outline_width": 0.08}
    return _symbol("fill", "SimpleFill", color=_rgba(colour), **edge)


def line(colour: str, width_mm: float, opacity: float) -> Element:
    """A line symbol."""
    stroke = {"line_color": _rgba(colour, opacity), "line_width": width_mm}
    return _symbol("line", "SimpleLine", capstyle="round", **stroke)


def dot(colour: str, size_mm: float, opacity: float = 1) -> Element:
    """A point symbol."""
    look = {"color": _rgba(colour, opacity), "size": size_mm, "outline_style": "no"}
    return _symbol("marker", "SimpleMarker", name="circle", **look)


def outlined(colour: str, width_mm: float) -> Element:
    """A polygon symbol that is only an edge."""
    return _symbol(
        "fill", "SimpleFill", style="no", outline_color=_rgba(colour), outline_width=width_mm
    )


def ring(colour: str, edge: str, size_mm: float, edge_mm: float = 0.4) -> Element:
    """A point symbol with an edge."""
    look = {"color": _rgba(colour), "outline_color": _rgba(edge), "outline_width": edge_mm}
    return _symbol("marker", "SimpleMarker", name="circle", size=size_mm, **look)


def alike(symbol: Element) -> str:
    """Draw every feature with one symbol."""
    return _qml(_renderer("singleSymbol", [symbol]))


def _renderer(kind: str, symbols: Sequence[Element], order: str = "", **attributes: str) -> Element:
    """Hold the symbols. Features with a greater ``order``, an expression, are drawn on top."""
    attributes |= {"enableorderby": "1"} if order else {}
    renderer = Element("renderer-v2", attributes, type=kind)
    holder = SubElement(renderer, "symbols")
    for number, symbol in enumerate(symbols):
        symbol.set("name", str(number))
        holder.append(symbol)
    if order:
        SubElement(SubElement(renderer, "orderby"), "orderByClause", asc="1").text = order
    return renderer


def _by_rules(classes: dict[str, tuple[str, Element]], order: str = "") -> Element:
    """Draw classes that each have a label, a test and a symbol."""
    renderer = _renderer("RuleRenderer", [symbol for _, symbol in classes.values()], order)
    rules = SubElement(renderer, "rules", key="rules")
    for number, (label, (test, _)) in enumerate(classes.items()):
        SubElement(rules, "rule", key=label, label=label, filter=test, symbol=str(number))
    return renderer


def _qml(renderer: Element, *settings: Element) -> str:
    root = Element("qgis", version="3.22.0", styleCategories="Symbology|Temporal")
    if any(own.tag == "labeling" for own in settings):
        root.attrib |= {"styleCategories": "Symbology|Labeling", "labelsEnabled": "1"}
    root.extend([renderer, *settings])
    return tostring(root, encoding="unicode")


def classed(classes: dict[str, tuple[str, Element]], order: str = "") -> str:
    """Draw classes that each have a label, a test and a symbol."""
    return _qml(_by_rules(classes, order))


def faded(qml: str) -> str:
    """Make a style pale, so that another layer stands out on it."""
    return qml.replace(' alpha="1"', ' alpha="0.4"')


def plain_zones(is_points: bool) -> str:
    """Draw every zone alike."""
    return alike(dot(SAND[3], 1.2) if is_points else fill(SAND[1]))


def border() -> str:
    """Draw only the edges of polygons."""
    return alike(outlined("#5c5548", 0.25))


def named_towns(most_people: int) -> str:
    """Name the towns that the map's scale parts from larger ones. Small ones need more room."""
    room_mm = f'(7 + 3.5 * log10({most_people} / max("people", 1)))'
    marker = ring("#ffffff", SLATE, 0.9, 0.2)
    has_room = f'coalesce("apart_km" * 1e6 / @map_scale > {room_mm}, true)'
    labels = Element("labeling", type="rule-based")
    rules, large = SubElement(labels, "rules", key="labels"), most_people // 10
    for test, size, weight, priority in ((">=", "10", "75", "9"), ("<", "8", "50", "4")):
        rule = SubElement(rules, "rule", key=size, filter=f'"people" {test} {large}')
        settings = SubElement(rule, "settings")
        font = {"fontSize": size, "fontWeight": weight, "textColor": _rgba(SLATE)}
        text = SubElement(settings, "text-style", font, fieldName="name", textOpacity="1")
        halo = {"bufferSize": "0.7", "bufferColor": _rgba("#ffffff"), "bufferOpacity": "0.85"}
        SubElement(text, "text-buffer", halo, bufferDraw="1", bufferSizeUnits="MM")
        SubElement(settings, "placement", placement="6", dist="1", priority=priority)
        SubElement(settings, "rendering", drawLabels="1", obstacle="0")
    return _qml(_by_rules({"town": (has_room, marker)}), labels)


def class_edges(values: Array, quantiles: Sequence[float]) -> list[float]:
    """Return round limits near these quantiles, which together take in every value."""
    values = values[np.isfinite(values)]
    if len(values) == 0:
        return [0, 0]
    least, most = float(values.min()), float(values.max())
    inner = {significant(edge, 2) for edge in np.quantile(values, quantiles, method="lower")}
    return [least, *sorted(edge for edge in inner if least <= edge < most), most]


def graduated(
    field: str,
    edges: Sequence[float],
    symbols: Sequence[Element],
    labels: str = "",
    blank: Element | None = None,
) -> str:
    """Draw classes of a number, with the greatest on top. ``labels`` may format their limits.

    A count that was left out is drawn as ``blank``, if that is given.
    """
    picks = np.linspace(0, len(symbols) - 1, len(edges) - 1).round().astype(int)
    chosen = [symbols[pick] for pick in picks] if len(picks) > 1 else [symbols[len(symbols) // 2]]
    quoted = '"' + field.replace('"', '""') + '"'
    if blank is not None:
        chosen, quoted = [*chosen, blank], f"coalesce({quoted}, {_BLANK})"
    renderer = _renderer("graduatedSymbol", chosen, quoted, attr=field if blank is None else quoted)
    ranges = SubElement(renderer, "ranges")
    if blank is not None:
        none = {"lower": _BLANK, "upper": _BLANK, "label": "none, or left out", "render": "true"}
        SubElement(ranges, "range", none, symbol=str(len(chosen) - 1))
    for number, (low, high) in enumerate(pairwise(edges)):
        between = " to " if low < 0 else " – "  # A dash would read as a minus sign.
        limits = between.join(f"{x:,.0f}" if abs(x) >= 100 else f"{x:.3g}" for x in (low, high))
        label = labels.format(low, high) or f"{limits} {field.replace('_', ' ')}"
        bounds = {"lower": repr(float(low)), "upper": repr(float(high))}
        SubElement(ranges, "range", bounds, symbol=str(number), label=label, render="true")
    return _qml(renderer)


def zones_by(field: str, values: Array, is_points: bool) -> str:
    """Shade zones, or shade and size places, by a quantity."""
    blank = _blank(is_points) if np.isnan(values).any() else None
    if is_points:
        sizes = (0.9, 1.2, 1.6, 2.3, 3.3, 5)
        shades = (*SAND[2:], "#9c6f22", "#7d5614")
        symbols = [dot(shade, size, 0.8) for shade, size in zip(shades, sizes, strict=True)]
        edges = class_edges(values, (0.4, 0.7, 0.9, 0.98, 0.997))
    else:
        edges, symbols = class_edges(values, (0.2, 0.4, 0.6, 0.8, 0.95)), [*map(fill, SAND)]
    return graduated(field, edges, symbols, blank=blank)


def crowds(field: str, values: Array) -> str:
    """Shade cells by their people. Classes hold shares of the people, so a thin fringe is pale."""
    ranked = np.sort(values[values > 0])
    fewer = np.searchsorted(ranked.cumsum() / ranked.sum(), (0.02, 0.1, 0.25, 0.45, 0.7))
    inner = class_edges(ranked, list(fewer / len(ranked)))[1:]
    return graduated(field, [0, *inner], [*map(fill, (*SAND[:4], "#c4933c", "#8a5a14"))])


def residuals(field: str, is_points: bool, has_blanks: bool = False) -> str:
    """Shade too few visits blue, and too many red."""
    return _diverging(field, [-64, -1.5, -0.5, 0.5, 1.5, 64], is_points, has_blanks)


def gains(field: str, values: Array, is_points: bool, noise: float = 0) -> str:
    """Shade losses blue and gains red, on one scale that leaves mere ``noise`` pale."""
    sizes = np.maximum(np.abs(values[np.isfinite(values) & (values != 0)]), noise)
    small, large = (significant(edge, 1) for edge in np.quantile(sizes, [0.5, 0.9]))
    large = max(large, 2 * small)
    most = max(float(sizes.max()), 2 * large)
    return _diverging(field, [-most, -large, -small, small, large, most], is_points)


def _diverging(
    field: str, edges: Sequence[float], is_points: bool, has_blanks: bool = False
) -> str:
    symbols = [dot(shade, 1.6, 0.9) if is_points else fill(shade) for shade in BLUE_TO_RED]
    return graduated(field, edges, symbols, blank=_blank(is_points) if has_blanks else None)


def _blank(is_points: bool) -> Element:
    return dot(_LEFT_OUT, 0.7, 0.8) if is_points else fill(_LEFT_OUT)


def changes(measure: str, table: pd.DataFrame, shape: str) -> str:
    """Draw a what-if's clear losses blue and its gains red, on top of its noise in grey."""
    field, clear = f'"{measure}_difference"', f'"{measure}_clear"'
    sizes = table.loc[table[f"{measure}_clear"], f"{measure}_difference"].abs()
    inner = (significant(sizes.max() / part, 1) for part in (30, 4))
    steps = [0, *inner, np.inf] if len(sizes) else []  # Noise alone needs no scale.
    classes = {"no clear change": (f"NOT {clear}", _changed(shape, _NOISE, 0))}
    for sign, word, colours in ((-1, "fewer", LOSSES), (1, "more", GAINS)):
        for rank, (low, high) in enumerate(pairwise(steps)):
            test, limits = f"{clear} AND {sign} * {field} > {low}", f"over {low:,.10g}"
            if high < np.inf:
                test, limits = f"{test} AND abs({field}) <= {high}", f"{low:,.10g} – {high:,.10g}"
            label = f"{limits} {word} {measure.replace('_', ' ')}"
            classes[label] = test, _changed(shape, colours[rank], rank + 1)
    order = f"if({clear}, abs({field}), 0)"
    if shape == "road":
        classes["closed"] = '"closed"', line("#000000", 1, 1)
        order = f'if("closed", 1e12, {order})'
    return _qml(_by_rules(classes, order))


def _changed(shape: str, colour: str, rank: int) -> Element:
    """The symbol of a road, a line, a point or a polygon, from noise at rank 0 to bold at 3."""
    if shape == "road":
        return line(NEITHER, 0.12, 0.6) if rank == 0 else line(colour, 0.17 * 2.1**rank, 1)
    if shape == "line":
        return line(NEITHER, 0.06, 0.1) if rank == 0 else line(colour, 0.1 * 2.2**rank, 0.85)
    return dot(colour, 1 + rank, 0.9) if shape == "point" else fill(colour)


def flows_by(field: str, values: Array, colour: str = PLUM) -> str:
    """Draw lines by volume, so that a few hundred stand out however many there are."""
    looks = [(0.05, 0.012), (0.1, 0.12), (0.22, 0.3), (0.5, 0.55), (1.1, 0.8)]
    if len(values) < 400:
        looks = [(0.12, 0.25), (0.25, 0.4), (0.45, 0.55), (0.75, 0.7), (1.2, 0.85)]
    above = np.minimum([0.5, 0.25, 0.1, 0.03], np.array([1200, 350, 90, 20]) / max(len(values), 1))
    symbols = [line(colour, width, opacity) for width, opacity in looks]
    return graduated(field, class_edges(values, list(1 - above)), symbols)


def roads_by(field: str, values: Array) -> str:
    """Draw roads wider and darker the more trips they carry."""
    most = float(values.max(initial=0))
    inner = sorted({significant(most / part, 1) for part in (100, 20, 6, 2)} - {0})
    looks = zip(_TRAFFIC, (0.12, 0.3, 0.6, 1.1, 1.8), strict=True)
    edges = [0, *(edge for edge in inner if edge < most), most]
    return graduated(field, edges, [line(colour, width, 1) for colour, width in looks])


def _spread_in_spiral(symbol: Element, step_mm: float) -> Element:
    """Offset each dot by its ``spiral`` field, like the seeds of a sunflower."""
    radius, angle = f'{step_mm:.3g} * sqrt("spiral")', '2.39996 * "spiral"'
    offset = f"array({radius} * cos({angle}), {radius} * sin({angle}))"
    return set_by_expression(symbol, "offset", offset)


def set_by_expression(symbol: Element, setting: str, expression: str) -> Element:
    """Have QGIS work out one of a symbol's settings as it draws."""
    option = SubElement(SubElement(symbol[0], "data_defined_properties"), "Option", type="Map")
    for name in ("properties", setting):
        option = SubElement(option, "Option", name=name, type="Map")
    SubElement(option, "Option", name="active", type="bool", value="true")
    SubElement(option, "Option", name="expression", type="QString", value=expression)
    SubElement(option, "Option", name="type", type="int", value="3")
    return symbol


def people_by_kind(count: int, most_at_one_home: int) -> str:
    """Colour people by class, smaller when there are many."""
    size = float(np.interp(np.log10(max(count, 1)), [2, 3, 5], [1.8, 1.1, 0.4]))
    kinds = KIND_COLOURS | {"": NEITHER}
    step = min(0.6 * size, 7 / most_at_one_home**0.5)
    opacity = float(np.interp(np.log10(max(count, 1)), [4, 5], [0.85, 0.5]))
    symbols = [_spread_in_spiral(dot(colour, size, opacity), step) for colour in kinds.values()]
    renderer = _renderer("categorizedSymbol", symbols, attr="kind")
    categories = SubElement(renderer, "categories")
    for number, kind in enumerate(kinds):
        label = kind or "neither (never moves)"
        SubElement(
            categories, "category", value=kind, label=label, symbol=str(number), render="true"
        )
    return _qml(renderer)


def travelling(marker: Element) -> Element:
    """A line symbol that is only a marker, as far along the trip as the Temporal Controller is."""
    where = f"if({_IS_UNDER_WAY}, {_ON_THE_WAY}, NULL)"
    symbol = _symbol("line", "GeometryGenerator", SymbolType="Marker", geometryModifier=where)
    marker.set("name", "@0@0")
    symbol[0].append(marker)
    return symbol


def timed(playing: Element, still: Element) -> str:
    """Be bold while the Temporal Controller runs, and faint when all times show at once."""
    classes = {
        "at this time": ("@map_start_time IS NOT NULL", playing),
        "at any time": ("@map_start_time IS NULL", still),
    }
    return timed_classes(classes)


def timed_classes(classes: dict[str, tuple[str, Element]], order: str = "") -> str:
    """Draw classes in a layer that the Temporal Controller can play."""
    fields = {"startField": "start", "endField": "end"}
    # limitMode 1 keeps an instant that falls exactly on the start of a frame.
    temporal = Element("temporal", fields, enabled="1", mode="2", limitMode="1")
    return _qml(_by_rules(classes, order), temporal)
