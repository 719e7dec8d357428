"""What the classes in type annotations mean in a schema: scalars, records, and their constraints.

`schema` walks through an annotation, and asks this module about each part.
"""

from __future__ import annotations

import contextlib
import dataclasses
import datetime
import decimal
import enum
import threading
import typing
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from .._state.trees import NodeRules, bare_instance, registered_nodes
from .specs import Bool, Enum, Float, Int, Spec, Str, record_spec

# ---- Scalars ----

_PLAIN_SPECS: dict[type, Callable[[], Spec]] = {str: Str, int: Int, float: Float, bool: Bool}


def _with_conversion(
    spec: Spec, cls: type, decode: Callable[[Any], Any], encode: Callable[[Any], Any]
) -> Spec:
    """Sets how the instances of a class become the plain values that the engine holds, and back."""

    def decode_if_possible(value: Any) -> Any:
        if type(value) not in _PLAIN_SPECS:
            return value  # It is traced, or it is a type.
        try:
            return decode(value)
        except (ValueError, ArithmeticError):
            return value  # A blank from a failed attempt, or a note, is no date or member.

    spec._decode = decode_if_possible
    spec._encode = lambda value: encode(value) if isinstance(value, cls) else value
    return spec


def scalar_spec(cls: type) -> Spec | None:
    """Returns the spec for a class whose instances are one JSON value each, or else None."""
    if cls in _PLAIN_SPECS:
        return _PLAIN_SPECS[cls]()
    if cls is datetime.date:
        dates = Str()._with_keywords(format="date")
        return _with_conversion(dates, cls, datetime.date.fromisoformat, datetime.date.isoformat)
    if cls is decimal.Decimal:
        return _with_conversion(Float(), cls, lambda number: decimal.Decimal(str(number)), float)
    if issubclass(cls, enum.Enum):
        members = Enum(*(member.value for member in cls))
        return _with_conversion(members, cls, cls, lambda member: member.value)
    return None


# ---- Constraints. A note is an extra argument of `Annotated`, or a field of a Pydantic model. ----

_SIZE_UNITS = {"string": "Length", "array": "Items"}


def _description_in(note: Any) -> Any:
    if isinstance(note, str):
        return note
    if hasattr(note, "description"):
        return note.description
    return getattr(note, "text", None)  # This is where a `Doc` has it.


def _bounds_in(note: Any, json_type: str) -> dict[str, Any]:
    """Returns the keywords for a note's attributes, which are named as Pydantic names them."""
    unit = _SIZE_UNITS.get(json_type, "")
    keywords_by_attribute = {
        "ge": "minimum",
        "le": "maximum",
        "gt": "exclusiveMinimum",
        "lt": "exclusiveMaximum",
        "pattern": "pattern",
        "min_length": f"min{unit}",
        "max_length": f"max{unit}",
    }
    bounds = {}
    for attribute, keyword in keywords_by_attribute.items():
        bound = getattr(note, attribute, None)
        if isinstance(bound, decimal.Decimal):
            bound = float(bound)
        if bound is not None:
            bounds[keyword] = bound
    return bounds


def _with_bounds(spec: Spec, note: Any) -> Spec:
    if not spec._admits_none():
        return spec._with_keywords(**_bounds_in(note, spec.json.get("type", "")))

    # The bounds of an optional are those of its value.
    present = spec.json["anyOf"][0]
    bounded = present | _bounds_in(note, present.get("type", ""))
    return spec._with_keywords(anyOf=[bounded, {"type": "null"}])


def constrain(spec: Spec, notes: Sequence[Any]) -> Spec:
    """Returns the spec with the descriptions and the bounds that the notes give."""
    for note in notes:
        if getattr(note, "multiple_of", None):
            raise TypeError("a schema cannot have multiple_of; test the answer with sennit.check")
        if isinstance(note, Spec):
            spec = spec._with_keywords(**note.json)
            continue

        description = _description_in(note)
        if description:
            spec = spec._with_keywords(description=description)
        spec = constrain(spec, getattr(note, "metadata", ()))
        spec = _with_bounds(spec, note)
    return spec


# ---- Records ----


class Field(NamedTuple):
    """A field of a record class, as it is declared."""

    name: str
    hint: Any
    notes: Sequence[Any] = ()


def is_record_class(cls: type) -> bool:
    """Tells whether it is a dataclass, a TypedDict, a Pydantic model or a named tuple."""
    if dataclasses.is_dataclass(cls) or typing.is_typeddict(cls):
        return True
    return hasattr(cls, "model_fields") or hasattr(cls, "_fields")


def declared_fields(cls: Any) -> list[Field]:
    """Lists the fields of a record class in the order written."""
    if hasattr(cls, "model_fields"):
        return [Field(name, info.annotation, [info]) for name, info in cls.model_fields.items()]

    hints = typing.get_type_hints(cls, include_extras=True)
    if not dataclasses.is_dataclass(cls):
        return [Field(name, hint) for name, hint in hints.items()]
    return [
        Field(field.name, hints[field.name], [field.metadata.get("description")])
        for field in dataclasses.fields(cls)
    ]


class _OpenClasses(threading.local):
    """The record classes whose fields this thread is reading, the innermost last."""

    def __init__(self) -> None:
        self.stack: list[type] = []


_open_classes = _OpenClasses()


@contextlib.contextmanager
def reading_fields_of(cls: type) -> Iterator[None]:
    """Marks a class while the specs of its fields are made, to refuse one that holds itself."""
    if cls in _open_classes.stack:
        raise TypeError(f"a schema cannot hold itself, as {cls.__name__} does")
    _open_classes.stack.append(cls)
    try:
        yield
    finally:
        _open_classes.stack.pop()


def _instantiate(cls: Any, values: dict[str, Any]) -> Any:
    """Makes an instance without the checks of its class, which a traced value would not pass."""
    if hasattr(cls, "model_construct"):
        return cls.model_construct(**values)
    if issubclass(cls, tuple):
        return cls(**values)
    return bare_instance(cls, values.items())


def class_spec(cls: type, fields: dict[str, Spec]) -> Spec:
    """Returns the spec for a record class, and makes the class a tree unless it already is one."""

    def flatten(instance: Any) -> tuple[list[Any], None, dict[str, Spec]]:
        children = [spec._encode(getattr(instance, name)) for name, spec in fields.items()]
        return children, None, fields

    def unflatten(_: None, children: list[Any]) -> Any:
        values = {}
        for (name, spec), child in zip(fields.items(), children, strict=True):
            values[name] = spec._decode(child)
        return _instantiate(cls, values)

    registered_nodes.setdefault(cls, NodeRules(flatten, unflatten))
    types = unflatten(None, [spec.types for spec in fields.values()])
    return record_spec(fields, types, is_plain_dict=False)
