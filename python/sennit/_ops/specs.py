"""`Spec`, the one form that every schema is brought to, and the specs of plain scalars."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Hashable
from typing import Any, Self

from .. import _core
from .._state.types import new_type
from .._tracer import AttachedFloat
from .schema_forms import has_own_keywords, sent_schema


def _frozen(json: Any) -> Hashable:
    """Returns a hashable form of JSON, which is equal wherever the JSON is."""
    if isinstance(json, dict):
        return frozenset((key, _frozen(value)) for key, value in json.items())
    if isinstance(json, list):
        return tuple(_frozen(item) for item in json)
    scalar: Hashable = json
    return scalar


_CLASSES_OF_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float, AttachedFloat),
    "boolean": (bool,),
    "null": (type(None),),
}


class Spec:
    """A JSON schema, and the type of the values that follow it.

    As an example for `trace`, it stands for a value of that type.
    """

    # The classes and functions in it, at any depth, that make an answer need Python.
    _validators: tuple[Any, ...] = ()
    # The annotation or the schema that it was made from, whose classes converted code keeps.
    _hint: Any = None
    # Whether its values are more than their type says, as a date or a dict of open type is.
    _needs_decoding = False
    # If Pydantic is to validate this part: the function from its JSON to the value.
    _judge: Callable[[Any], Any] | None = None

    def __init__(self, json: dict[str, Any], types: Any, plain: bool = True) -> None:
        self._schema = json  # With the keywords that `schema_forms` describes.
        self.types = types  #: A type, or a tree of them.
        self.plain = plain  #: Whether the engine can tell the types from the JSON schema alone.

    @property
    def json(self) -> dict[str, Any]:
        """The JSON schema that a model is sent."""
        return sent_schema(self._schema) if has_own_keywords(self._schema) else self._schema

    def _with_keywords(self, keywords: dict[str, Any]) -> Self:
        """Returns a copy whose JSON schema also has these keywords."""
        changed = copy.copy(self)
        changed._schema = self._schema | keywords
        return changed

    def _as_answer(self) -> Spec:
        """Returns the spec by which an answer is decoded where it is no field of an instance.

        There an enum, a date, a Decimal and a tuple of any length stay as they are held.
        """
        return self

    def _admits_none(self) -> bool:
        return self._takes(None)

    # A value is held as the engine has it: a date as a text, a set as a list. `_decode` and
    # `_encode` leave alone what they do not know, which may be traced, or a type, or feedback.

    def _decode(self, held: Any) -> Any:
        """Returns a held value as one of the class in the user's annotation. No validator runs."""
        return held

    def _encode(self, value: Any) -> Any:
        """Returns a value of the class in the user's annotation as it is held."""
        return value

    def _validate(self, json: Any) -> Any:
        """Returns the value for a model's JSON, after its validators have run. They may raise."""
        return self._build(json) if self._judge is None else self._judge(json)

    def _build(self, json: Any) -> Any:
        """Does the same where there is no judge."""
        return self._decode(json)

    def _takes(self, value: Any) -> bool:
        """Tells whether a held value, or JSON, is of this kind. A union chooses by it."""
        classes = _CLASSES_OF_JSON_TYPES.get(self._schema.get("type", ""))
        if classes is None:
            return True
        return type(value) in classes and value in self._schema.get("enum", [value])

    def _engine_type(self) -> Any:
        """Returns what stands for the spec when it is converted. `_program.hooks` calls this."""
        return self.types

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and self.json == other.json

    def __hash__(self) -> int:
        return hash(_frozen(self.json))

    def __repr__(self) -> str:
        name = type(self).__name__
        shown = f"{'Spec' if name.startswith('_') else name}({self._arguments()})"
        if "description" in self.json:
            return f"{shown} @ Doc({self.json['description']!r})"
        return shown

    def _arguments(self) -> str:
        """Returns what the spec's repr has between its brackets."""
        return repr({key: value for key, value in self.json.items() if key != "description"})


# ---- Bounds ----


def _check_bounds(low: Any, high: Any, *, allow_floats: bool, allow_negative: bool) -> None:
    classes = (int, float) if allow_floats else (int,)
    wanted = "a number" if allow_floats else "an int"
    for bound in (low, high):
        if bound is None:
            continue
        if type(bound) not in classes:
            raise TypeError(f"a bound must be {wanted}, not {bound!r}")
        if not math.isfinite(bound) or (bound < 0 and not allow_negative):
            raise ValueError(f"{bound!r} cannot be a bound here")
    if low is not None and high is not None and low > high:
        raise ValueError(f"min is above max: {low} > {high}")


def _without_none(keywords: dict[str, Any]) -> dict[str, Any]:
    return {keyword: value for keyword, value in keywords.items() if value is not None}


def _number_bounds(low: Any, high: Any, *, allow_floats: bool) -> dict[str, Any]:
    _check_bounds(low, high, allow_floats=allow_floats, allow_negative=True)
    return _without_none({"minimum": low, "maximum": high})


def size_bounds(unit: str, low: Any, high: Any) -> dict[str, Any]:
    """Returns the keywords that bound a size. `unit` is JSON Schema's "Length" or "Items"."""
    _check_bounds(low, high, allow_floats=False, allow_negative=False)
    return _without_none({f"min{unit}": low, f"max{unit}": high})


# ---- Scalars ----


class Str(Spec):
    """The schema of a text.

    `min` and `max` bound its length, and `pattern` is a regular expression that it must match. A
    bound that is no int raises `TypeError`, and one that cannot hold raises `ValueError`.
    """

    def __init__(
        self, *, min: int | None = None, max: int | None = None, pattern: str | None = None
    ) -> None:
        if pattern is not None and not isinstance(pattern, str):
            raise TypeError(f"a pattern must be a text, not {pattern!r}")
        json = {"type": "string", **size_bounds("Length", min, max)}
        if pattern:
            json["pattern"] = pattern
        super().__init__(json, new_type(_core.TYPE_TEXT))

    @property
    def min(self) -> int | None:
        """The least length, or None."""
        return self.json.get("minLength")

    @property
    def max(self) -> int | None:
        """The greatest length, or None."""
        return self.json.get("maxLength")

    @property
    def pattern(self) -> str | None:
        """The regular expression, or None."""
        return self.json.get("pattern")

    def _arguments(self) -> str:
        return f"min={self.min}, max={self.max}, pattern={self.pattern!r}"


class _Number(Spec):
    """What the schemas of numbers share."""

    @property
    def min(self) -> float | None:
        """The least value, or None."""
        return self.json.get("minimum")

    @property
    def max(self) -> float | None:
        """The greatest value, or None."""
        return self.json.get("maximum")

    def _arguments(self) -> str:
        return f"min={self.min}, max={self.max}"


class Int(_Number):
    """The schema of an integer, from `min` to `max` inclusive.

    A bound that is no int raises `TypeError`, and a `min` above `max` raises `ValueError`.
    """

    def __init__(self, *, min: int | None = None, max: int | None = None) -> None:
        json = {"type": "integer", **_number_bounds(min, max, allow_floats=False)}
        super().__init__(json, new_type(_core.TYPE_INT))


class Float(_Number):
    """The schema of a finite number, from `min` to `max` inclusive.

    A bound that is no number raises `TypeError`, and one that cannot hold raises `ValueError`.
    """

    def __init__(self, *, min: float | None = None, max: float | None = None) -> None:
        json = {"type": "number", **_number_bounds(min, max, allow_floats=True)}
        super().__init__(json, new_type(_core.TYPE_FLOAT))

    def _decode(self, held: Any) -> Any:
        return float(held) if type(held) is AttachedFloat else held

    def _encode(self, value: Any) -> Any:
        return self._decode(value)


class Bool(Spec):
    """The schema of a bool."""

    def __init__(self) -> None:
        super().__init__({"type": "boolean"}, new_type(_core.TYPE_BOOL))

    def _arguments(self) -> str:
        return ""


_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


class Enum(Spec):
    """The schema of a value that is one of `values`.

    The values must be all texts, all ints, all floats or all bools, or `TypeError` is raised.
    """

    def __init__(self, *values: Any) -> None:
        choices = _core.leaves(values)
        classes = {type(choice) for choice in choices}
        have_one_json_type = len(classes) == 1 and classes <= _JSON_TYPES.keys()
        # The types differ if a value was a container or None, which `leaves` has flattened away.
        if not have_one_json_type or _core.type_of(values) != _core.type_of(tuple(choices)):
            raise TypeError(f"Enum takes values of one type, as in Enum(*labels), not {values!r}")

        json = {"type": _JSON_TYPES[classes.pop()], "enum": choices}
        super().__init__(json, _core.type_of(choices[0]))

    @property
    def values(self) -> tuple[Any, ...]:
        """The values to choose from."""
        return tuple(self.json["enum"])

    def __contains__(self, value: object) -> bool:
        return any(_core.equal(value, choice) for choice in self.values)

    def _arguments(self) -> str:
        return f"values={self.values!r}"
