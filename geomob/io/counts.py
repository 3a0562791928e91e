"""Find and read a column of counts, such as a population, and ask about what cannot be one."""

import re

import numpy as np
import pandas as pd

from geomob.compiled import Array, Flags, Floats
from geomob.errors import InputError, counted, listing, log
from geomob.io.table import Table, plain_name
from geomob.io.text.values import MISSING, to_numbers
from geomob.options import Column
from geomob.territory.selection import columns_in, has_number, sql_name, sql_value

# What programs write where a count is missing: rows of nines, and the ends of the types of whole
# numbers, which a float may have rounded.
_PLACEHOLDERS = [
    *(10**digits - 1 for digits in range(3, 13)),
    *(2**bits - less for bits in (15, 16, 31, 32) for less in (0, 1)),
]
# Past this lie only the ends of the 64-bit types and of floats, and netCDF's 9.97e36.
_HUGE = 1e18

DECIMAL_MARKS = {"comma": ",", "point": "."}

# Everybody, perhaps in some year. pop_density, pop_rank and pop_male are something else.
_POPULATION = re.compile(
    r"(tot(al)?)?pop(ulation)?(tot(al)?|est(imated?)?|count|sum)?((19|20)\d\d|[012]0|100)?"
)
_PEOPLE = re.compile(
    r"(?i)pop(ulation)?[\W\d_]|inhabitant|resident(s|i|es)|einwohner|h?abitant|pop[ou]la[zcç]|poblaci"
    r"|.*[%‰].*pop|.*pop.*[%‰]"
)
# Looser names, as plain_name spells them, which are only ever asked about.
_ALL = "(tot(al|ale)?|all|n|nb|no|num(ber)?|count|sum|anzahl|aantal|antal|jumlah|liczba|pocet)(of)?"
_PERSONS = (
    "people|persons?|pers|personen|personer|personnes|personas|persone|pessoas|moradores|souls"
    "|headcount|census|pop|popn|pob|popul[a-z]*|inhabitants|inhab|residents|habitant[es]*|hab"
    "|abitanti|einwohner(zahl)?|einw|ewz|bev(o|ö|oe)lkerung|bevolking|inwoners|inw|befolkning"
    "|folkm[aä]ngd|inv[aå]nare|indbyggere|innbyggere|v[aä]est[oö]|asukkaat|ludno[sś][cć]"
    "|obyvatel[a-zů]*|n[eé]pess[eé]g|n[uü]fus|penduduk|d[aâ]ns[oố]|население|населення"
    "|численность|πληθυσμ[οό]σ|(عدد)?(ال)?سكان|जनसखय|[总総總]?人口[数數]?|총?인구수?"
)
# The totals of the censuses of India and Australia, the USA, France and Brazil, and OCHA's.
_CENSUS_TOTALS = r"totp{1,2}|p0010001|p1001n|b0100[13]0*1e?|p\d\dpop|p(mun|tot)(\d\d)?|v0001|ttl"
_LIKELY = re.compile(rf"({_ALL})?({_PERSONS})({_ALL})?(\d\d|\d{{4}})?|{_CENSUS_TOTALS}")
# Eurostat's codes, in its column 'unit'.
_PEOPLE_IN = {"THS": 1e3, "THS_PER": 1e3, "MIO_PER": 1e6}
_RATE = r"(PC|RT)(_.*)?|.*_KM2"


def is_placeholder(values: Array | float) -> Flags:
    """Mark the values that usually stand for missing data, whatever their sign."""
    size = np.abs(values)
    return np.asarray(np.isin(size, _PLACEHOLDERS) | (size > _HUGE))


def marks_missing_counts(most: float, rows: int | np.integer) -> bool:
    """Judge a column's largest count, given how many rows have it."""
    # One town may happen to have 65,535 people, but the largest few will not all have.
    return bool(is_placeholder(most) and most >= 9999 and (most > 1e6 or rows > 1))


def is_population(name: object) -> bool:
    """Say whether a column is named as a count of everybody."""
    return bool(_POPULATION.fullmatch(plain_name(name))) and not re.search("[%‰]", str(name))


def likely_counts(table: pd.DataFrame) -> list[str]:
    """List the columns whose names suggest that they count people."""

    def is_likely(name: object) -> bool:
        if is_population(name) or _PEOPLE.match(str(name)):
            return True
        is_named = _LIKELY.fullmatch(plain_name(name))
        return bool(is_named and table[name].astype(str).str.match(r"\d").any())

    return [own for own in table if is_likely(own)]


def count_column(source: Table, column: Column | None) -> str | None:
    """Return the column that the user chose, or else the one with a population's name."""
    name = source.find("column", column, ["relevance"])
    usual = source.without(*(own for own in source if not is_population(own)))
    name = name or usual.find("column", usual=usual)
    alike = [own for own in source if _PEOPLE.match(str(own))]
    if name is None and alike:
        raise InputError(
            f"{listing(alike)} may not be a count of everybody. Name the counts with `column`."
        )
    return name


def as_relevance(values: pd.Series, zones: pd.DataFrame, decimal: str | None = None) -> Floats:
    """Read a column of counts."""
    if not values.head(100).astype(str).str.match(r"[-+\d.,]").any():
        numeric = listing(zones.select_dtypes("number").columns)
        raise InputError(f"'{values.name}' holds no numbers. Choose a column from {numeric}.")
    counts = _numbers(values, decimal)
    most = np.max(counts, where=np.isfinite(counts), initial=0)
    if marks_missing_counts(most, (counts == most).sum()):
        mark = int(most) if most < 2**53 else float(most)
        raise InputError(
            f"'{values.name}' is {mark} in {counted((counts == most).sum(), 'row')}, which "
            "usually marks missing data. Set those to 0, or leave them out with `where` "
            f'"{sql_name(values.name)} != {mark}".'
        )
    return counts


def _numbers(values: pd.Series, decimal: str | None) -> Floats:
    try:
        return to_numbers(values, decimal)
    except InputError as error:
        marks = [
            sql_value(cell)
            for cell in values.dropna().astype(str).unique()
            if not re.search(r"\d", cell) and cell.lower() not in MISSING
        ]
        if not 0 < len(marks) < 10 or "not a number" not in str(error):
            raise
        raise InputError(
            f"{str(error).removesuffix(' Mend it.')} If such counts are withheld, leave them out "
            f'with `where` "{sql_name(values.name)} NOT IN ({", ".join(marks)})".'
        ) from None


def unit_sizes(table: Table, where: str | None) -> Floats:
    """Return what 1 stands for in each row, by the unit that the table states."""
    if name := table.first("unit"):
        units = table[name].astype(str)
        if len(rates := units[units.str.fullmatch(_RATE)]) and not columns_in(where, [name]):
            raise InputError(
                f"The table's '{name}' is {rates.iloc[0]}, which is a rate and no count. To use it "
                f"all the same, give `where` \"{name} = '{rates.iloc[0]}'\"."
            )
        for unit in sorted(_PEOPLE_IN.keys() & set(units)):
            log.info(f"Multiplied the counts in the unit {unit} by {_PEOPLE_IN[unit]:,.0f}.")
        return units.map(_PEOPLE_IN).fillna(1).to_numpy(np.float64)
    return np.ones(len(table))


def refuse_total(counts: Floats, name: str, where: str | None) -> None:
    """Refuse a place whose count is the sum of all the others, but for rounding."""
    most = np.nanmax(counts, initial=0)
    # A few small numbers may add up by chance.
    if most < 1000 or (counts > 0).sum() < 4 or has_number(where, f"{most:.17g}"):
        return
    if abs(np.nansum(counts) - 2 * most) <= 1e-4 * most:
        raise InputError(
            f"One place's '{name}' is {most:.17g}, as much as all the others together. If it is a "
            f'total, leave it out with `where` "{sql_name(name)} < {most:.17g}". If it is real, '
            "write <= instead."
        )
