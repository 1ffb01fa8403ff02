"""The recurring schedules of Hermes's cron: `every 2h`, and five-field cron expressions."""

from __future__ import annotations

import re
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

_DURATION = re.compile(r"([0-9]{1,6})\s*(m|mins?|minutes?|h|hrs?|hours?|d|days?)", re.IGNORECASE | re.ASCII)
_MINUTES = {"m": 1, "h": 60, "d": 1440}
_TERM = re.compile(r"(?:\*|([0-9]{1,4})(?:-([0-9]{1,4}))?)(?:/([0-9]{1,4}))?")
_FIELDS = (("minute", 0, 59), ("hour", 0, 23), ("day", 1, 31), ("month", 1, 12), ("weekday", 0, 7))
_DAYS_BETWEEN_LEAP_DAYS = 8 * 366
_FORMS = 'Write `every 30m`, `every 2h`, `every 1d`, or five cron fields such as "0 8 * * 1-5".'


class BadSchedule(Exception):
    """Says what Hermes would make of it, and what to write."""


def parse(text: str) -> dict[str, Any]:
    """The schedule as Hermes stores it."""
    words = text.split()
    text = " ".join(words)
    if _DURATION.fullmatch(text):
        raise BadSchedule(f"Hermes runs a bare duration once. Write `every {text}`.")
    if re.match(r"\d{4}-\d\d-\d\d", text):
        raise BadSchedule(f"Hermes runs a date once and then deletes the job. {_FORMS}")
    if text.lower().startswith("every "):
        duration = _DURATION.fullmatch(text[len("every ") :])
        minutes = int(duration[1]) * _MINUTES[duration[2][0].lower()] if duration else 0
        if not 0 < minutes <= 3660 * _MINUTES["d"]:
            raise BadSchedule(f"not an interval from one minute to ten years. {_FORMS}")
        return {"kind": "interval", "minutes": minutes, "display": f"every {minutes}m"}
    if len(words) != len(_FIELDS):
        raise BadSchedule(f"not a schedule. {_FORMS}")
    if _next_match(text, datetime(2000, 1, 1)) is None:
        raise BadSchedule("no year has that day of that month, so it would never run.")
    return {"kind": "cron", "expr": text, "display": text}


def next_run(schedule: dict[str, Any], now: datetime, zone: tzinfo | None) -> datetime | None:
    """`zone` is None for the machine's own. Hermes works out every later run by itself."""
    local = now.astimezone(zone)
    if schedule["kind"] == "interval":
        return (now + timedelta(minutes=schedule["minutes"])).astimezone(zone)
    found = _next_match(schedule["expr"], local.replace(tzinfo=None))
    return found and (found.replace(tzinfo=zone, fold=local.fold) if zone else found.astimezone())


def _next_match(expression: str, after: datetime) -> datetime | None:
    words = expression.split()
    minutes, hours, days, months, weekdays = (_values(words[i], *field) for i, field in enumerate(_FIELDS))
    weekdays = {number % 7 for number in weekdays}
    # With both a day and a weekday, either will do. A full range beside a `*` counts as none.
    any_day = words[2] == "*" or (len(days) == 31 and "*" in words[4])
    any_weekday = words[4] == "*" or (len(weekdays) == 7 and "*" in words[2])

    def is_due(day: date) -> bool:
        matches = (day.day in days, day.isoweekday() % 7 in weekdays)
        return day.month in months and (all(matches) if any_day or any_weekday else any(matches))

    coming = (after.date() + timedelta(days=offset) for offset in range(_DAYS_BETWEEN_LEAP_DAYS))
    moments = (
        datetime(day.year, day.month, day.day, hour, minute)
        for day in filter(is_due, coming)
        for hour in sorted(hours)
        for minute in sorted(minutes)
    )
    return next((moment for moment in moments if moment > after), None)


def _values(word: str, name: str, least: int, most: int) -> set[int]:
    values: set[int] = set()
    for part in word.split(","):
        term = _TERM.fullmatch(part)
        if term is None or (part == "*" and word != "*"):
            raise BadSchedule(f"Hermes takes only numbers, ranges, steps or * as the {name}, and no names.")
        first, step = int(term[1] or least), int(term[3] or 1)
        open_end = 6 if name == "weekday" else most
        last = int(term[2]) if term[2] else first if term[1] and not term[3] else open_end
        if not least <= first <= most or last > most:
            raise BadSchedule(f"the {name} must be from {least} to {most}.")
        if (term[2] or term[3]) and first >= last:
            raise BadSchedule(f"a range must rise, and the {name} {part} does not. Write a list.")
        if not 0 < step <= most - least + 1:
            raise BadSchedule(f"a step of {step} does not fit in the {name}. Write `every ...`.")
        values.update(range(first, last + 1, step))
    return values
