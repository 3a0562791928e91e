"""When people set off: what `depart` means, and which days of service reach that moment."""

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from zoneinfo import ZoneInfo

from geomob.errors import InputError, log
from geomob.transit.calendar import WEEKDAYS, busy_day
from geomob.transit.calls import DAY
from geomob.transit.feed import Feed

_FIRST_DAY = dt.date(1970, 1, 1)
_DEPART = re.compile(r"(?:(\d{4}-\d\d-\d\d)[ T]+)?(\d?\d)(:\d\d.*)")


def parsed(depart: object) -> dt.datetime | dt.time:
    """Read `depart`. Only ISO dates are taken, as 01/02 is two different days."""
    if isinstance(depart, dt.time) and depart.tzinfo is None:
        return depart
    text = depart.isoformat() if isinstance(depart, dt.datetime) else str(depart).strip()
    if found := _DEPART.fullmatch(text):
        try:
            time = dt.time.fromisoformat(found[2].zfill(2) + found[3])
            if found[1]:
                return dt.datetime.combine(dt.date.fromisoformat(found[1]), time)
            if time.tzinfo is None:
                return time
        except ValueError:
            pass
    raise InputError(
        f'`depart` must be a local date and time such as "2024-05-13 08:00", or a time such as '
        f'"08:00", not {depart!r}.'
    )


def clock_of(feeds: Sequence[Feed], local: str) -> ZoneInfo:
    """Return the feeds' time zone or, if they have several or none, the place's."""
    clocks = {feed.clock for feed in feeds if feed.clock}
    if len(clocks) != 1:
        return ZoneInfo(local)
    (clock,) = clocks
    noon = dt.datetime.combine(_date(feeds[0].calendar.days[0]), dt.time(12))
    if clock.utcoffset(noon) != ZoneInfo(local).utcoffset(noon):
        log.warning(f"Times are on the agency's clock, {clock.key}, though the zones keep {local}.")
    return clock


def moment_of(depart: dt.datetime | dt.time, feeds: Sequence[Feed], clock: ZoneInfo) -> dt.datetime:
    """Give a time alone a busy day, and refuse a date on which any feed has no service."""
    if isinstance(depart, dt.time):
        depart = dt.datetime.combine(_date(busy_day([feed.calendar for feed in feeds])), depart)
        log.info(
            f"Departing on {WEEKDAYS[depart.weekday()]} {depart:%Y-%m-%d at %H:%M}, a busy day of "
            "the timetable."
        )
    moment = depart.astimezone(clock) if depart.tzinfo else depart.replace(tzinfo=clock)
    today = (moment.date() - _FIRST_DAY).days
    for feed in feeds:
        if today not in feed.calendar.days and not any(
            day < today and (feed.run_end[feed.runs_on(day)] + begins >= 0).any()
            for day, begins in days_around(feed, moment, 0)
        ):
            raise InputError(
                f"{feed.name} has no service on {WEEKDAYS[moment.weekday()]} {moment:%Y-%m-%d}. "
                f"{feed.calendar}. Choose another `depart`, or give only a time."
            )
    return moment


def days_around(feed: Feed, moment: dt.datetime, seconds: int) -> Iterator[tuple[int, int]]:
    """Yield a feed's days that may run within some seconds from a moment, and when each begins."""
    today = (moment.date() - _FIRST_DAY).days
    for day in range(today - feed.days_spanned, today + seconds // DAY + 3):
        if day in feed.calendar.days:
            # Times count from twelve hours before noon, which differs when the clocks change.
            noon = dt.datetime.combine(_date(day), dt.time(12), feed.clock or moment.tzinfo)
            yield day, round(noon.timestamp() - DAY / 2 - moment.timestamp())


def seconds_behind(feed: Feed, day: int, clock: ZoneInfo) -> int:
    """Return what to add to a feed's times on some day, to read them on another clock."""
    noon = dt.datetime.combine(_date(day), dt.time(12))
    own, other = (noon.replace(tzinfo=zone).timestamp() for zone in (feed.clock or clock, clock))
    return round(own - other)


def _date(day: int) -> dt.date:
    return _FIRST_DAY + dt.timedelta(int(day))
