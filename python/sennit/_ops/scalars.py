"""The specs of the classes whose instances are one JSON value each, such as dates and enums."""

from __future__ import annotations

import datetime
import decimal
import enum
import re
import sys
from collections.abc import Callable
from typing import Any

from .. import _core
from .._state.types import new_type
from .._tracer import AttachedFloat
from .._tracer.moments import text_of_moment
from .containers import union_of
from .kinds import TracedPlain, kind_of, marked
from .specs import Bool, Enum, Float, Int, Spec, Str

_PLAIN_SPECS: dict[type, Callable[[], Spec]] = {str: Str, int: Int, float: Float, bool: Bool}
_HELD_CLASSES = (str, int, float, bool, AttachedFloat)


class _Held(Spec):
    """The plain values that stand for a class's instances, and that are given as they are."""

    _needs_decoding = True

    def _decode(self, held: Any) -> Any:
        return float(held) if type(held) is AttachedFloat else marked(held, TracedPlain)


class _Converted(Spec):
    """A class whose instances are held as the plain values of another spec."""

    _needs_decoding = True

    def __init__(
        self, held: Spec, cls: type, read: Callable[[Any], Any], write: Callable[[Any], Any]
    ) -> None:
        super().__init__(held._schema, held.types, held.plain)
        self._cls = cls
        self._read = read
        self._write = write

    def _decode(self, held: Any) -> Any:
        if type(held) not in _HELD_CLASSES:
            return marked(held, kind_of(self._cls))
        try:
            return self._read(held)
        except (ValueError, TypeError, ArithmeticError):
            return held  # A blank from a failed attempt, or a note, is no date or member.

    def _as_answer(self) -> Spec:
        stays_held = self._cls in (datetime.date, decimal.Decimal) or issubclass(
            self._cls, enum.Enum
        )
        return _Held(self._schema, self.types, self.plain) if stays_held else self

    def _encode(self, value: Any) -> Any:
        return self._write(value) if isinstance(value, self._cls) else value

    def _takes(self, value: Any) -> bool:
        return isinstance(self._decode(value), self._cls)


def text_spec(
    keywords: dict[str, Any], cls: type, read: Callable[[str], Any], write: Callable[[Any], str]
) -> Spec:
    """Returns the spec for a class whose instances are held as texts."""

    def read_text(held: Any) -> Any:
        return read(held) if isinstance(held, str) else held

    return _Converted(Str()._with_keywords(keywords), cls, read_text, write)


def any_spec() -> Spec:
    """Returns the spec of any JSON."""
    return Spec({}, new_type(_core.TYPE_ANY))


# ---- Choices ----


def choice_spec(choices: tuple[Any, ...]) -> Spec:
    """Returns the spec for the values of a `Literal` or the members of an enum, without None."""
    by_class: dict[type, list[Any]] = {}
    for choice in choices:
        by_class.setdefault(type(choice), []).append(choice)
    if not by_class:
        raise TypeError("a schema needs at least one value to choose from")
    return union_of([_choices_of_one_class(cls, group) for cls, group in by_class.items()])


def _choices_of_one_class(cls: type, choices: list[Any]) -> Spec:
    if not issubclass(cls, enum.Enum):
        return Enum(*choices)
    values = choice_spec(tuple(member.value for member in choices))
    return _Converted(values, cls, cls, lambda member: member.value)


# ---- Decimals and durations ----


def _read_decimal(held: Any) -> decimal.Decimal:
    return decimal.Decimal(str(held))


def _write_decimal(number: decimal.Decimal) -> float:
    return AttachedFloat(str(number)) if number.is_finite() else float(number)


_AMOUNT = r"(?:(\d+(?:\.\d+)?){})?"
_DURATION = "(-?)P{}(?:T{})?".format(
    "".join(_AMOUNT.format(unit) for unit in "YMWD"),
    "".join(_AMOUNT.format(unit) for unit in "HMS"),
)
_DAY = 24 * 60 * 60
_SECONDS_IN_UNITS = (365 * _DAY, 30 * _DAY, 7 * _DAY, _DAY, 60 * 60, 60, 1)


def _read_duration(text: str) -> datetime.timedelta:
    match = re.fullmatch(_DURATION, text)
    if match is None:
        raise ValueError(f"{text!r} is no duration")
    sign, *amounts = match.groups("0")
    pairs = zip(amounts, _SECONDS_IN_UNITS, strict=True)
    seconds = sum(decimal.Decimal(amount) * unit for amount, unit in pairs)
    duration = datetime.timedelta(microseconds=int(seconds * 1_000_000))
    return -duration if sign else duration


_MOMENTS: dict[type, tuple[str, Callable[[str], Any]]] = {
    datetime.date: ("date", datetime.date.fromisoformat),
    datetime.datetime: ("date-time", datetime.datetime.fromisoformat),
    datetime.time: ("time", datetime.time.fromisoformat),
    datetime.timedelta: ("duration", _read_duration),
}


def _is_subclass(cls: type, module_name: str, class_name: str) -> bool:
    """A class can come from a module only if something else has imported that."""
    module = sys.modules.get(module_name)
    return module is not None and issubclass(cls, getattr(module, class_name))


def scalar_spec(cls: type) -> Spec | None:
    """Returns the spec for a class whose instances are one JSON value each, or else None."""
    if cls in _PLAIN_SPECS:
        return _PLAIN_SPECS[cls]()
    if cls in _MOMENTS:
        format_name, read = _MOMENTS[cls]
        return text_spec({"format": format_name}, cls, read, text_of_moment)
    if cls is decimal.Decimal:
        numbers = Float()._with_keywords({"x-read": "decimal"})
        return _Converted(numbers, cls, _read_decimal, _write_decimal)
    if issubclass(cls, enum.Enum):
        return choice_spec(tuple(cls))
    if _is_subclass(cls, "uuid", "UUID"):
        return text_spec({"format": "uuid", "x-read": "lower case"}, cls, cls, str)
    if _is_subclass(cls, "pathlib", "PurePath"):
        return text_spec({}, cls, cls, str)
    return None
