"""The words that people use for the modes, in surveys, records and tables of times."""

import re
import unicodedata
from itertools import pairwise

import numpy as np
import pandas as pd

from geomob.modes import MODE_NAMES, NO_MODE
from geomob.records.table import MODES

OTHER_MODE = "other_mode"
MODE_COLUMNS = (
    "mode", "main_mode", "trip_mode", "travel_mode", "transport_mode", "transportation_mode",
    "mode_of_transport", "mode_of_travel", "mode_type", "means_of_transport", "transport",
    "modo", "verkehrsmittel",
)  # fmt: skip

_SYNONYMS = {
    "walk": (
        "walking, walked, foot, on foot, pedestrian, run, running, wheelchair, marche, "
        "marche a pied, a pied, zu fuss, fuss, a pie, a pe, a piedi, piedi, lopen, te voet"
    ),
    "bike": (
        "biking, bicycle, bicycling, cycle, cycling, cyclist, pedal cycle, e bike, electric bike, "
        "electric bicycle, bike share, velo, fahrrad, rad, bicicleta, bicicletta, bici, fiets"
    ),
    "car": (
        "driver, drive, driving, drove, car driver, car as driver, car van driver, auto driver, "
        "vehicle driver, drive alone, drove alone, private car, auto, automobile, van, suv, "
        "pickup, pickup truck, motorcycle, motorbike, moped, moto, voiture, conducteur, "
        "voiture conducteur, pkw, pkw fahrer, miv fahrer, coche, carro"
    ),
    "passenger": (
        "car passenger, car as passenger, car van passenger, auto passenger, vehicle passenger, "
        "ride, taxi, cab, taxi minicab, ride hail, ride hailing, rideshare, uber, lyft, passager, "
        "voiture passager, mitfahrer, pkw mitfahrer, miv mitfahrer"
    ),
    "transit": (
        "public transport, public transit, public transportation, pt, bus, local bus, city bus, "
        "school bus, coach, trolleybus, tram, tramway, streetcar, light rail, metro, subway, "
        "underground, train, rail, railway, commuter rail, ferry, transports en commun, "
        "transport en commun, opnv, ov, bahn, zug, autobus, onibus, tren, treno, trem, trein"
    ),
    OTHER_MODE: "other, others, other mode, plane, airplane, aeroplane, air, flight, boat, autre",
}


def _letters(word: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", word.casefold()))


_MEANINGS = {name: name for name in MODE_NAMES} | {
    _letters(word): name for name, words in _SYNONYMS.items() for word in words.split(",")
}


def mode_meant(word: object) -> str | None:
    """Return the mode that a word means, OTHER_MODE for one that is none of ours, or else None.

    Letter case, accents, spaces and punctuation do not matter.
    """
    return _MEANINGS.get(_letters(str(word)))


def as_modes(words: pd.Series) -> pd.Categorical:
    """Read a column of modes. Whatever is none of the five is missing."""
    if words.dtype == MODES:
        return pd.Categorical(words.array).set_categories(MODE_NAMES)
    rows, distinct = pd.factorize(words)
    codes = MODES.categories.get_indexer([mode_meant(word) or "" for word in distinct])
    return pd.Categorical.from_codes(np.append(codes, NO_MODE)[rows], dtype=MODES)


def are_modes(words: pd.Series) -> bool:
    """Say whether a column with no blanks holds modes of travel, and not a network's such as 4G."""
    return bool(2 * as_modes(words).isna().sum() <= len(words))


def mode_hinted(label: str) -> str | None:
    """Return the mode that a part of a longer label means, to ask about and never to take."""
    words = re.findall(r"[^\W_]+", label)
    parts = [*map(" ".join, pairwise(words)), *words]
    found = [name for name in map(mode_meant, parts) if name in MODE_NAMES]
    return "passenger" if "passenger" in found else next(iter(found), None)
