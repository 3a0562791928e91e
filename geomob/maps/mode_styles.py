"""The styles that tell modes apart. A mode has the same colour in every layer."""

from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from geomob.compiled import Array
from geomob.maps import styles
from geomob.modes import MODE_NAMES

# From Okabe and Ito's colours, which the colour-blind can tell apart too.
COLOURS = dict(
    zip(MODE_NAMES, ("#009e73", "#e69f00", "#d55e00", "#cc79a7", "#0072b2"), strict=True)
)

_IS_PLAYING, _IS_STILL = "@map_start_time IS NOT NULL", "@map_start_time IS NULL"
# How much line, in widths of the map, can be solid before it hides the rest.
_SOLID_WIDTHS, _SOLID_WIDTHS_ALONE = 15, 80


def shares(mode: str, zones: pd.DataFrame, is_points: bool) -> str:
    """Shade zones by a mode's share, in whole percent."""
    field = f"{mode}_share"
    known = zones[field].dropna().to_numpy()
    inner = np.quantile(known, (0.1, 0.3, 0.5, 0.7, 0.9)).round(2) if len(known) else known
    most = np.ceil(100 * known.max(initial=0.01)) / 100
    edges = [0, *sorted({edge for edge in inner if 0 < edge < most}), most]
    tints = [_tint(COLOURS[mode], strength) for strength in (0.06, 0.22, 0.42, 0.68, 1, 1.4)]
    symbols = [styles.dot(tint, 1.8) if is_points else styles.fill(tint) for tint in tints]
    return styles.graduated(field, edges, symbols, f"{{:.0%}} – {{:.0%}} {mode}")


def _tint(colour: str, strength: float) -> str:
    """Go from white at 0 to the colour at 1, and on to black at 2."""
    parts = (np.interp(strength, [0, 1, 2], [255, part, 0]) for part in bytes.fromhex(colour[1:]))
    return "#" + bytes(round(part) for part in parts).hex()


def flows(mode: str, amounts: Array) -> str:
    """Draw one mode's part of the flows. Those with none of it are left out."""
    used = amounts[amounts > 0]
    return styles.flows_by(mode, used if len(used) else np.ones(1), _tint(COLOURS[mode], 1.15))


def trips(km: pd.Series, map_km: float, take_time: bool) -> str:
    """Draw trips by mode, given each mode's ``km`` in all. The legend switches a mode off.

    The more line a mode has, the fainter it is, or long drives would bury the walks.
    """
    classes, solid_km = {}, map_km * (_SOLID_WIDTHS if len(km) > 1 else _SOLID_WIDTHS_ALONE)
    for mode, colour in (COLOURS | {"unknown": styles.NEITHER}).items():
        if mode in km:
            room = solid_km / max(km[mode], 1e-9)
            opacity = float(np.clip(room**0.6, 0.03, 0.8))
            still = styles.line(colour, 0.08 + 0.3 * opacity, opacity)
            playing = styles.line(colour, 0.45, 0.9)
            if take_time:
                playing = styles.travelling(styles.dot(colour, 1.8))
            test = f"\"mode\" = '{mode}'" if mode in COLOURS else "ELSE"
            classes[mode] = test, _by_turns(still, playing)
    return styles.timed_classes(classes, order='-"length_km"')


def _by_turns(still: Element, playing: Element) -> Element:
    """Join two line symbols into one, which changes while the Temporal Controller runs."""
    styles.set_by_expression(still, "enabled", _IS_STILL)
    still.extend(styles.set_by_expression(playing, "enabled", _IS_PLAYING))
    return still
