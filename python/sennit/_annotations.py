"""Schemas from type annotations: dataclasses, Pydantic models, and what their fields may be."""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import enum
import threading
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any

from . import _schema, _trees
from ._schema import Spec

_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_SIZES = {"string": "Length", "array": "Items"}
_entered = threading.local()


def children(node: object) -> dict[Any, Any]:
    rules = _trees.rules_for(type(node))
    assert rules
    items, _, keys = rules[0](node)
    return dict(enumerate(items) if keys is None else zip(keys, items, strict=True))


def with_children(node: object, items: list[Any]) -> object:
    rules = _trees.rules_for(type(node))
    assert rules
    return rules[1](rules[0](node)[1], items)


def _coded(
    spec: Spec, cls: Any, decode: Callable[[Any], Any], encode: Callable[[Any], Any]
) -> Spec:
    """A spec for a class that the engine holds as a plain value. Traced values stay as they are."""
    spec._decode = lambda x: decode(x) if type(x) in (str, int, float, bool) else x
    spec._encode = lambda x: encode(x) if isinstance(x, cls) else x
    return spec


def _lenient(decode: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """A blank from a failed attempt, or a note on a field, is no date or member."""

    def decoded(value: Any) -> Any:
        try:
            return decode(value)
        except (ValueError, ArithmeticError):
            return value

    return decoded


def _constrained(spec: Spec, notes: Sequence[Any]) -> Spec:
    """Takes descriptions and bounds from `Annotated` and from Pydantic's fields."""
    for note in notes:
        if getattr(note, "multiple_of", None):
            raise TypeError("a schema cannot have multiple_of; test the answer with sennit.check")
        if isinstance(note, Spec):
            spec = spec._but(**note.json)
            continue
        text = (
            note
            if isinstance(note, str)
            else getattr(note, "description", getattr(note, "text", None))
        )
        spec = _constrained(
            spec._but(description=text) if text else spec, getattr(note, "metadata", ())
        )
        present = spec.json["anyOf"][0] if "anyOf" in spec.json else spec.json
        size = _SIZES.get(present.get("type", ""), "")
        names = _BOUNDS | {
            "pattern": "pattern",
            "min_length": f"min{size}",
            "max_length": f"max{size}",
        }
        found = {
            key: getattr(note, name)
            for name, key in names.items()
            if getattr(note, name, None) is not None
        }
        found = {key: float(x) if isinstance(x, decimal.Decimal) else x for key, x in found.items()}
        spec = (
            spec._but(**found)
            if present is spec.json
            else spec._but(anyOf=[present | found, {"type": "null"}])
        )
    return spec


def _fields(cls: Any) -> dict[str, Spec]:
    if hasattr(cls, "model_fields"):
        return {
            name: _constrained(annotated_spec(f.annotation), [f])
            for name, f in cls.model_fields.items()
        }
    hints = typing.get_type_hints(cls, include_extras=True)
    if not dataclasses.is_dataclass(cls):
        return {name: annotated_spec(hint) for name, hint in hints.items()}
    return {
        f.name: _constrained(annotated_spec(hints[f.name]), [f.metadata.get("description")])
        for f in dataclasses.fields(cls)
    }


def _class_spec(cls: Any) -> Spec:
    entered = _entered.__dict__.setdefault("classes", [])
    if cls in entered:
        raise TypeError(f"a schema cannot hold itself, as {cls.__name__} does")
    entered.append(cls)
    try:
        fields = _fields(cls)
    finally:
        entered.pop()
    if typing.is_typeddict(cls):
        return _schema.spec_of(fields)

    def flatten(value: Any) -> tuple[list[Any], None, dict[str, Spec]]:
        return [spec._encode(getattr(value, name)) for name, spec in fields.items()], None, fields

    def unflatten(_: None, items: list[Any]) -> Any:
        values = {
            name: spec._decode(x) for (name, spec), x in zip(fields.items(), items, strict=True)
        }
        if hasattr(cls, "model_construct"):
            return cls.model_construct(**values)
        return (
            cls(**values) if issubclass(cls, tuple) else _trees.blank_instance(cls, values.items())
        )

    _trees.nodes.setdefault(cls, (flatten, unflatten))
    return _schema.record_spec(fields, unflatten(None, [f.types for f in fields.values()]), False)


def annotated_spec(hint: Any) -> Spec:
    origin, args = typing.get_origin(hint), typing.get_args(hint)
    plain = {str: _schema.Str, int: _schema.Int, float: _schema.Float, bool: _schema.Bool}
    if origin is typing.Annotated:
        return _constrained(annotated_spec(args[0]), args[1:])
    if origin is typing.Literal:
        choices = _schema.Enum(*(arg for arg in args if arg is not None))
        return _schema.Optional(choices) if None in args else choices
    if origin in (list, Sequence) or (origin is tuple and args[-1:] == (...,)):
        return _schema.List(args[0])
    if origin is tuple:
        return _schema.spec_of(args)
    if origin in (typing.Union, types.UnionType) and len(args) == 2 and type(None) in args:
        return _schema.Optional(args[args[0] is type(None)])
    if hint is datetime.date:
        dated = _schema.Str()._but(format="date")
        return _coded(dated, hint, _lenient(hint.fromisoformat), hint.isoformat)
    if hint is decimal.Decimal:
        return _coded(_schema.Float(), hint, _lenient(lambda x: hint(str(x))), float)
    if isinstance(hint, type):
        if hint in plain:
            return plain[hint]()  # type: ignore[no-any-return]
        if issubclass(hint, enum.Enum):
            members = _schema.Enum(*(member.value for member in hint))
            return _coded(members, hint, _lenient(hint), lambda member: member.value)
        classy = dataclasses.is_dataclass(hint) or typing.is_typeddict(hint)
        if classy or hasattr(hint, "model_fields") or hasattr(hint, "_fields"):
            return _class_spec(hint)
    raise TypeError(
        f"{hint!r} cannot be part of a schema; use str, int, float, bool, Literal, Enum, date, "
        "Decimal, list[...], ... | None, a dataclass, or sennit's Str, Int and their kin"
    )
