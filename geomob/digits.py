"""Round numbers, and write measures with no more digits than a sample can bear."""

_PEOPLE_FOR_TENTHS_OF_A_PERCENT = 10_000  # A share's standard error is then at most half a point.
_PEOPLE_FOR_TENTHS_OF_A_KM = 100


def significant(number: float, digits: int) -> float:
    """Round a number to some significant digits."""
    return float(f"{number:.{digits}g}")


def in_percent(share: float, people: float) -> str:
    """Write a share of some people in whole percent, unless they are many or it would be lost."""
    is_lost = 0 < min(share, 1 - share) <= 0.005 and people >= 200
    return f"{share:.{int(is_lost or people >= _PEOPLE_FOR_TENTHS_OF_A_PERCENT)}%}"


def in_km(km: float, people: float) -> str:
    """Write a typical distance of some people."""
    if km < 0.95:
        return f"{significant(1000 * km, 1):,.0f} m"
    return f"{km:,.{int(people >= _PEOPLE_FOR_TENTHS_OF_A_KM and km < 100)}f} km"
