"""Schemas, which say what shape a model's answer must have: the walk from any of them to a `Spec`.

A schema is a spec, a tree of schemas, or a type annotation, and each may lie inside another.
"""

from __future__ import annotations

import typing
from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Any

from .. import _core
from .._primitive import bind, built_in
from .._state.trees import as_node, children_by_key, with_children
from .._state.types import new_type
from .specs import Enum, Spec, record_spec, size_bounds


class Doc:
    """A description of part of a schema, for the model to read: `Str() @ Doc("The city.")`.

    It may also stand in an `Annotated`. It raises `TypeError` unless `text` is a text.
    """

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"Doc takes a text, not {text!r}")
        self.text = text

    def __rmatmul__(self, schema: Any) -> Spec:
        return spec_of(schema)._with_keywords(description=self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Doc) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"Doc({self.text!r})"


class List(Spec):
    """The schema of a list whose items follow the schema `item`.

    `min` and `max` bound its length. A bound that is no int raises `TypeError`, and one that cannot
    hold raises `ValueError`.
    """

    def __init__(self, item: Any, /, *, min: int | None = None, max: int | None = None) -> None:
        item_spec = spec_of(item)
        json = {"type": "array", "items": item_spec.json, **size_bounds("Items", min, max)}
        list_type = new_type(_core.TYPE_LIST, _core.type_of(item_spec.types))
        super().__init__(json, list_type, item_spec.plain)

        def decode(value: Any) -> Any:
            if not isinstance(value, list):
                return value
            return [item_spec._decode(each) for each in value]

        def encode(value: Any) -> Any:
            if not isinstance(value, (list, tuple)):
                return value
            return [item_spec._encode(each) for each in value]

        self._decode = decode
        self._encode = encode


class Optional(Spec):
    """The schema of something that is None, or else follows the schema `value`."""

    def __init__(self, value: Any, /) -> None:
        present = spec_of(value)
        json = {"anyOf": [present.json, {"type": "null"}]}
        optional_type = new_type(_core.TYPE_OPTIONAL, _core.type_of(present.types))
        super().__init__(json, optional_type, present.plain)
        self._decode = present._decode
        self._encode = present._encode


# ---- Trees ----


def _specs_by_key(schemas: dict[Any, Any]) -> dict[Any, Spec]:
    return {key: spec_of(schema) for key, schema in schemas.items()}


def spec_of(schema: Any) -> Spec:
    """Returns the spec for any schema, or raises `TypeError`."""
    if isinstance(schema, Spec):
        return schema

    if isinstance(schema, dict):
        fields = _specs_by_key(schema)
        types: Any = {key: spec.types for key, spec in fields.items()}
        return record_spec(fields, types, is_plain_dict=all(type(key) is str for key in schema))
    if type(schema) in (tuple, list):
        fields = _specs_by_key(dict(enumerate(schema)))
        types = type(schema)(spec.types for spec in fields.values())
        return record_spec(fields, types, is_plain_dict=False)
    if as_node(schema) is not None:
        fields = _specs_by_key(children_by_key(schema))
        types = with_children(schema, [spec.types for spec in fields.values()])
        return record_spec(fields, types, is_plain_dict=False)
    return spec_of_annotation(schema)


# ---- Annotations ----


def _spec_of_generic(origin: Any, args: tuple[Any, ...]) -> Spec | None:
    """Returns the spec for an annotation such as `list[str]`, or None if there is none."""
    if origin is typing.Annotated:
        from .annotations import constrain

        hint, *notes = args
        return constrain(spec_of_annotation(hint), notes)

    if origin is typing.Literal:
        choices = Enum(*(arg for arg in args if arg is not None))
        return Optional(choices) if None in args else choices

    is_tuple_of_any_length = origin is tuple and args[-1:] == (...,)
    if origin in (list, Sequence) or is_tuple_of_any_length:
        return List(args[0])
    if origin is tuple:
        return spec_of(args)

    if origin in (typing.Union, UnionType) and len(args) == 2 and NoneType in args:
        first, second = args
        return Optional(second if first is NoneType else first)
    return None


def _spec_of_class(cls: type) -> Spec | None:
    """Returns the spec for a class, or None if there is none."""
    from .annotations import (
        class_spec,
        constrain,
        declared_fields,
        is_record_class,
        reading_fields_of,
        scalar_spec,
    )

    scalar = scalar_spec(cls)
    if scalar is not None:
        return scalar
    if not is_record_class(cls):
        return None

    fields = {}
    with reading_fields_of(cls):
        for field in declared_fields(cls):
            fields[field.name] = constrain(spec_of_annotation(field.hint), field.notes)
    if typing.is_typeddict(cls):
        return spec_of(fields)
    return class_spec(cls, fields)


def spec_of_annotation(hint: Any) -> Spec:
    """Returns the spec for a type annotation, or raises `TypeError`."""
    spec = _spec_of_generic(typing.get_origin(hint), typing.get_args(hint))
    if spec is None and isinstance(hint, type):
        spec = _spec_of_class(hint)
    if spec is None:
        raise TypeError(
            f"{hint!r} cannot be part of a schema; use str, int, float, bool, Literal, Enum, date, "
            "Decimal, list[...], ... | None, a dataclass, or sennit's Str, Int and their kin"
        )
    return spec


# ---- Using a schema ----


def schema_params(schema: Any) -> dict[str, Any]:
    """Returns the params by which `lm_call` and `parse` take a schema."""
    spec = spec_of(schema)
    if spec.plain:
        return {"schema": spec.json}
    return {"schema": spec.json, "result": _core.type_of(spec.types)}


def parse(text: Any, schema: Any, /) -> Any:
    """Finds the JSON in a text, and returns it as a value of the schema's shape.

    The schema is as for `lm_schema_call`. If no JSON in the text fits it, that is a `ValueError`.
    """
    return bind(built_in("parse"), text, schema_params(schema))
