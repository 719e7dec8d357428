"""Traced values that stand for more than their type says, as a text does for a `datetime`.

Their held forms would compare wrongly: two texts may be one moment, and two lists one set.
"""

from __future__ import annotations

import datetime
import decimal
import operator
import sys
from collections.abc import Callable
from typing import Any

from .. import _core
from .._primitive import apply, bind, built_in
from .._state.errors import PACKAGE_FOLDER, warn_user
from .._tracer import AttachedFloat, Tracer, as_field
from .._tracer.moments import text_of_moment
from . import control
from .control import attempt, cond
from .text import format

Comparison = Callable[[Any, Any], Any]

_EQUALITIES = (operator.eq, operator.ne)


def _as_equality(comparison: Comparison, are_equal: Any) -> Any:
    return are_equal if comparison is operator.eq else apply("not", are_equal)


def _comparing(comparison: Comparison) -> Callable[[Any, Any], Any]:
    as_held = getattr(Tracer, f"__{comparison.__name__}__")

    def method(self: TracedInstance, other: Any) -> Any:
        if type(other) is not type(self) and kind_of(type(other)) is not type(self):
            return as_held(self, other)
        if _core.TYPE_OPTIONAL not in (_core.type_tag(self), _core.type_tag(other)):
            return self.compare(comparison, self, other)
        if self.is_equal_as_held and comparison in _EQUALITIES:
            return as_held(self, other)
        raise TypeError("this value may be None; give it a default with sennit.or_default")

    return method


class TracedInstance(Tracer):
    """The base of the kinds that compare in a way of their own."""

    __slots__ = ()
    #: Whether the held forms will do for `==`, even if one is None.
    is_equal_as_held = False

    @classmethod
    def compare(cls, comparison: Comparison, left: Any, right: Any) -> Any:
        """Compares two values of this kind, of which one may be an instance and not traced."""
        raise NotImplementedError

    __eq__ = _comparing(operator.eq)
    __ne__ = _comparing(operator.ne)
    __lt__ = _comparing(operator.lt)
    __le__ = _comparing(operator.le)
    __gt__ = _comparing(operator.gt)
    __ge__ = _comparing(operator.ge)
    __hash__ = vars(Tracer)["__hash__"]


# ---- Dates, times and durations ----


class _TracedMoment(TracedInstance):
    __slots__ = ()
    format_name: str

    @classmethod
    def _microseconds(cls, text: Any, has_offset: bool) -> Any:
        return bind(built_in("moment"), text, {"format": cls.format_name, "has_offset": has_offset})

    @classmethod
    def _has_offset(cls, text: Any) -> Any:
        return attempt(lambda: cls._microseconds(text, True)).ok

    @classmethod
    def compare(cls, comparison: Comparison, left: Any, right: Any) -> Any:
        texts = [
            each if isinstance(each, Tracer) else text_of_moment(each) for each in (left, right)
        ]
        if cls.is_equal_as_held and comparison in _EQUALITIES:
            return _as_equality(comparison, apply("match", *texts))

        def difference(has_offset: bool) -> Any:
            first, second = (cls._microseconds(text, has_offset) for text in texts)
            return first - second

        has_offset, other_has_offset = (cls._has_offset(text) for text in texts)

        def compared() -> Any:
            return comparison(
                cond(has_offset, lambda: difference(True), lambda: difference(False)), 0
            )

        # As in Python, one with a time zone and one without are unequal, and have no order.
        if comparison not in _EQUALITIES:
            return compared()
        return cond(has_offset == other_has_offset, compared, lambda: comparison is operator.ne)


class _TracedDate(_TracedMoment):
    __slots__ = ()
    format_name = "date"
    is_equal_as_held = True


class _TracedDatetime(_TracedMoment):
    __slots__ = ()
    format_name = "date-time"


class _TracedTime(_TracedMoment):
    __slots__ = ()
    format_name = "time"


class _TracedDuration(_TracedMoment):
    __slots__ = ()
    format_name = "duration"


# ---- Decimals and sets ----


def _significant_digits(number: Any) -> Any:
    written = apply("or_default", apply("extract", format("{}", number), pattern=r"[\d.]+"), "")
    return apply("strip", apply("replace", written, ".", ""), "0")


class _TracedDecimal(TracedInstance):
    __slots__ = ()
    is_equal_as_held = True

    @classmethod
    def compare(cls, comparison: Comparison, left: Any, right: Any) -> Any:
        numbers = [
            each if isinstance(each, Tracer) else AttachedFloat(str(each)) for each in (left, right)
        ]
        floats_agree = apply("eq", *numbers)
        digits_agree = apply("match", *map(_significant_digits, numbers))
        if comparison in _EQUALITIES:
            return _as_equality(comparison, floats_agree & digits_agree)
        message = format("{} and {} are too close to be ordered as floats; use a tool", *numbers)
        apply("check", ~floats_agree | digits_agree, message)
        return apply(comparison.__name__, *numbers)


def _is_subset(part: Any, whole: Any) -> Any:
    if type(part) is list and not part:
        return True
    if type(whole) is list and not whole:
        return bind(built_in("length"), part, {}) == 0
    is_missing = control.map(lambda item: ~apply("contains", whole, item), part)
    return bind(built_in("sum"), is_missing, {}) == 0


class _TracedSet(TracedInstance):
    __slots__ = ()

    @classmethod
    def compare(cls, comparison: Comparison, left: Any, right: Any) -> Any:
        left, right = (
            each if isinstance(each, Tracer) else sorted((as_field(x) for x in each), key=repr)
            for each in (left, right)
        )
        if comparison in (operator.gt, operator.ge):
            left, right = right, left
        is_within = _is_subset(left, right)
        if comparison in (operator.le, operator.ge):
            return is_within
        if comparison in _EQUALITIES:
            return _as_equality(comparison, is_within & _is_subset(right, left))
        return is_within & apply("not", _is_subset(right, left))


# ---- Unions ----


class TracedUnion(Tracer):
    """`isinstance` and `match` ask for the `__class__` of a value before they say no."""

    __slots__ = ()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        frame = sys._getframe(1)
        while frame.f_code.co_name == "__instancecheck__" and frame.f_back is not None:
            frame = frame.f_back
        if not frame.f_code.co_filename.startswith(PACKAGE_FOLDER):
            warn_user(
                "`isinstance` and `match` cannot see which member of a union a traced value is; "
                "decorate the function with sennit.program, or test the value's tag"
            )
        return type(self)


# ---- Answers that stay as they are held ----


def warn_of_instance(other: Any) -> None:
    """Warns if a program finds `other` equal to a plain value, though Python does not."""
    held = as_field(other)
    if held is not other and held != other:
        warn_user(
            f"a program takes {other!r} for {held!r}, but a plain call finds those two unequal; "
            f"an answer that is no field of a class is a plain value, so compare it with {held!r}"
        )


class TracedPlain(Tracer):
    """An answer for which a plain call gives an enum's value, a date's text or a float."""

    __slots__ = ()

    def __eq__(self, other: object) -> Any:
        warn_of_instance(other)
        return super().__eq__(other)

    def __ne__(self, other: object) -> Any:
        warn_of_instance(other)
        return super().__ne__(other)

    __hash__ = vars(Tracer)["__hash__"]


# ---- Giving a traced value its kind ----

_KINDS: dict[type, type[TracedInstance]] = {
    datetime.date: _TracedDate,
    datetime.datetime: _TracedDatetime,
    datetime.time: _TracedTime,
    datetime.timedelta: _TracedDuration,
    decimal.Decimal: _TracedDecimal,
    set: _TracedSet,
    frozenset: _TracedSet,
}


def kind_of(cls: type) -> type[TracedInstance] | None:
    """Returns the class of the traced values that stand for a class's instances, if it has one."""
    return _KINDS.get(cls)


def sort_key(key: Any) -> Any:
    """Returns a key in which each traced time is a number, since its text has another order."""
    if type(key) is tuple:
        return tuple(sort_key(part) for part in key)
    if isinstance(key, _TracedSet):
        raise TypeError("sets have no order to be sorted by; give a key, such as their length")
    if not isinstance(key, _TracedMoment) or key.is_equal_as_held:
        return key
    return cond(
        key._has_offset(key),
        lambda: key._microseconds(key, True),
        lambda: key._microseconds(key, False),
    )


def marked(value: Any, kind: type[Tracer] | None) -> Any:
    """Gives a kind to a traced value that has just come from the engine. It returns the value."""
    if kind is not None and type(value) is Tracer:
        value.__class__ = kind
    return value
