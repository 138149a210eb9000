"""Weekly schedules, written as "mon-fri 18:00-08:00"."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_FORM = re.compile(r"([a-z, -]*?)\s*(?:(\d\d?):(\d\d)\s*-\s*(\d\d?):(\d\d))?")
_EXAMPLE = 'write days and hours such as "mon-fri 18:00-08:00", "sat,sun" or "22:00-06:00"'
_DAY = timedelta(days=1)
_LOOK_BACK_DAYS = 40


@dataclass(frozen=True, slots=True)
class Window:
    """It opens on each of its days, and may close on the next."""

    days: frozenset[int]
    opens: timedelta
    closes: timedelta


def parse_window(text: str) -> Window:
    match = _FORM.fullmatch(text.lower().replace("\N{EN DASH}", "-").strip())
    if not match or not text.strip():
        raise ValueError(_EXAMPLE)
    days: set[int] = set()
    for part in ("mon-sun" if match[1] in ("", "daily") else match[1]).split(","):
        first, dash, last = part.partition("-")
        start = _day(first)
        days |= {(start + n) % 7 for n in range((_day(last if dash else first) - start) % 7 + 1)}
    if not match[2]:
        return Window(frozenset(days), timedelta(), _DAY)
    opens, closes = (timedelta(hours=int(match[i]), minutes=int(match[i + 1])) for i in (2, 4))
    if opens >= _DAY or closes > _DAY or max(int(match[3]), int(match[5])) > 59:
        raise ValueError("hours run from 00:00 to 24:00")
    return Window(frozenset(days), opens, closes if closes > opens else closes + _DAY)


def _day(name: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(name.strip()) >= 3 and day.startswith(name.strip()):
            return number
    raise ValueError(_EXAMPLE)


class Schedule:
    """On during its windows, and all day on holidays. It follows the local wall clock."""

    def __init__(self, windows: Sequence[str], holidays: Collection[date] = ()) -> None:
        self._windows = [parse_window(text) for text in windows]
        self._holidays = holidays

    def _spans(self, day: date) -> list[tuple[datetime, datetime]]:
        midnight = datetime.combine(day, time())
        spans = [(w.opens, w.closes) for w in self._windows if day.weekday() in w.days]
        spans += [(timedelta(), _DAY)] * (day in self._holidays)
        return [(midnight + opens, midnight + closes) for opens, closes in spans]

    def is_on(self, moment: datetime) -> bool:
        local, today = moment.replace(tzinfo=None), moment.date()
        return any(a <= local < b for a, b in self._spans(today - _DAY) + self._spans(today))

    def last_change(self, moment: datetime) -> datetime | None:
        """When it last switched on or off, in the time zone of `moment`."""
        local, on = moment.replace(tzinfo=None), self.is_on(moment)
        days = (moment.date() - n * _DAY for n in range(_LOOK_BACK_DAYS))
        edges = {edge for day in days for span in self._spans(day) for edge in span}
        for edge in sorted(edges, reverse=True):
            if edge <= local and self.is_on(edge - timedelta(seconds=1)) != on:
                return edge.replace(tzinfo=moment.tzinfo)
        return None
