"""The rule of five: nothing that is fit to share comes from fewer real people than this.

``report/crowds.py`` applies it to figures and tables.
"""

from geomob.errors import counted

FEWEST_PEOPLE = 5


def public_people(people: int) -> str:
    """Write a number of people for a page that may be shared."""
    return (
        "under five people" if 0 < people < FEWEST_PEOPLE else counted(people, "person", "people")
    )


def public_count(number: int) -> str:
    """Write a count of rows as a power of ten, since one person may have made them all."""
    return "under 100" if number < 100 else f"at least {10 ** (len(str(number)) - 1):,}"
