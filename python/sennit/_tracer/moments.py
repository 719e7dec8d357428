"""Dates, times and durations, which a program holds as texts in the forms of ISO 8601."""

from __future__ import annotations

import datetime
from typing import Any

from .. import _core
from .._primitive import bind, built_in

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")

# A datetime is a date too, so it comes first.
_FORMATS = {
    datetime.datetime: "date-time",
    datetime.date: "date",
    datetime.time: "time",
    datetime.timedelta: "duration",
}


def _text_of_duration(duration: datetime.timedelta) -> str:
    if duration < datetime.timedelta():
        return "-" + _text_of_duration(-duration)
    minutes, whole_seconds = divmod(duration.seconds, 60)
    hours, minutes = divmod(minutes, 60)
    seconds = f"{whole_seconds}.{duration.microseconds:06}".rstrip("0").removesuffix(".")
    amounts = {"H": str(hours), "M": str(minutes), "S": seconds}
    time = "".join(amount + unit for unit, amount in amounts.items() if amount != "0")
    if not duration.days:
        return f"PT{time or '0S'}"
    return f"P{duration.days}DT{time}".removesuffix("T")


def text_of_moment(value: Any) -> str:
    """Returns the text that a program holds for a date, a time or a duration."""
    if isinstance(value, datetime.timedelta):
        return _text_of_duration(value)
    text: str = value.isoformat()
    return text.replace("+00:00", "Z")


def _microseconds(constant: Any, text: Any) -> tuple[Any, Any]:
    """Returns the microseconds of a constant, and of a text that holds one of its kind."""
    name = next(name for cls, name in _FORMATS.items() if isinstance(constant, cls))
    has_offset = hasattr(constant, "utcoffset") and constant.utcoffset() is not None
    params = {"format": name, "has_offset": has_offset}
    known = _core.prim_compute(built_in("moment")._reference, text_of_moment(constant), params)
    return known, bind(built_in("moment"), text, params)


def _is_comparable(operator: str, constant: Any, other: Any) -> bool:
    if operator not in _COMPARISONS or not isinstance(constant, tuple(_FORMATS)):
        return False
    # A date has only one text, so the texts tell whether two are equal, even if one is None.
    if type(constant) is datetime.date and operator in ("eq", "ne"):
        return False
    if _core.type_tag(other) == _core.TYPE_OPTIONAL:
        raise TypeError("this value may be None; give it a default with sennit.or_default")
    return _core.type_tag(other) in (_core.TYPE_TEXT, _core.TYPE_ANY)


def as_comparable(operator: str, left: Any, right: Any) -> tuple[Any, Any]:
    """Returns two ints for a traced text and a time, and any other operands as they are."""
    if _is_comparable(operator, left, right):
        return _microseconds(left, right)
    if _is_comparable(operator, right, left):
        known, traced = _microseconds(right, left)
        return traced, known
    return left, right
