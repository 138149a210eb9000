"""From opening hours to the schedule that arms a device for the rest of the week."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby

from edge_agent.domain.errors import InputError
from edge_agent.rules.schedule import Window, parse_window

EXAMPLE = "mon-fri 9am-5:30pm; sat 10:00-14:00"
_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAY, _WEEK = 24 * 60, 7 * 24 * 60
_TIME = r"(\d\d?)(?:[:.](\d\d))?\s*([ap]m)?"
_PERIOD = re.compile(rf"([a-z, -]*?):?\s*(?:{_TIME}\s*-\s*{_TIME})?")


def closed_schedule(opening_hours: str) -> list[str]:
    """Windows such as "mon-thu 17:30-09:00". With no opening hours there are none."""
    is_open = [False] * _WEEK
    for window in _windows(opening_hours):
        opens, closes = (time // timedelta(minutes=1) for time in (window.opens, window.closes))
        for day in window.days:
            for minute in range(day * _DAY + opens, day * _DAY + closes):
                is_open[minute % _WEEK] = True
    days: dict[str, list[int]] = defaultdict(list)
    for start, end in _closed(is_open) if any(is_open) else ():
        closes_at = _clock(end % _DAY or _DAY)
        hours = "" if end - start == _DAY and not start % _DAY else f" {_clock(start % _DAY)}-"
        days[hours and hours + closes_at].append(start // _DAY % 7)
    return [_day_list(sorted(numbers)) + hours for hours, numbers in days.items()]


def _windows(text: str) -> Iterator[Window]:
    text = re.sub(r"\s+to\s+|\N{EN DASH}", "-", text.lower())
    days = ""
    for part in filter(None, map(str.strip, re.split(r";|(?:(?<=\d)|(?<=[ap]m))\s*,", text))):
        try:
            if not (match := _PERIOD.fullmatch(part)):
                raise ValueError(f'write days and hours such as "{EXAMPLE}"')
            days = match[1] or days  # as in "mon-fri 9-12, 13-17"
            yield parse_window(f"{days} {_hours(*match.groups()[1:]) if match[2] else ''}")
        except ValueError as error:
            raise InputError(f"opening hours: {part[:40]!r}: {error}") from None


def _hours(*fields: str) -> str:
    opens, closes = _time(*fields[:3]), _time(*fields[3:])
    one_half_of_day = bool(fields[2]) != bool(fields[5]) and closes - opens > _DAY // 2
    if one_half_of_day or (closes <= opens and not fields[5] and fields[3][0] != "0"):
        raise ValueError("add am and pm, or use the 24-hour clock, as in 09:00-17:00")
    return f"{_clock(opens)}-{_clock(closes)}"


def _time(hour: str, minute: str | None, half: str | None) -> int:
    if int(minute or 0) > 59 or (half and not 1 <= int(hour) <= 12):
        raise ValueError("that is not a time of day")
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    return 60 * hours + int(minute or 0)


def _closed(is_open: list[bool]) -> Iterator[tuple[int, int]]:
    """In minutes from Monday. A stretch of more than a day is cut at each midnight."""
    first = is_open.index(True)
    for opened, run in groupby(range(first, first + _WEEK), lambda minute: is_open[minute % _WEEK]):
        minutes = list(run)
        start, end = minutes[0], minutes[-1] + 1
        midnights = [m for m in minutes[1:] if not m % _DAY] if end - start > _DAY else []
        if not opened:
            yield from zip([start, *midnights], [*midnights, end], strict=True)


def _clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def _day_list(days: list[int]) -> str:
    if len(days) > 2 and days[-1] - days[0] == len(days) - 1:
        return f"{_DAYS[days[0]]}-{_DAYS[days[-1]]}"
    return ",".join(_DAYS[day] for day in days)
