"""Schemas, which say what shape a model's answer must have: the walk from any of them to a `Spec`.

A schema is a spec, a tree of schemas, or a type annotation, and each may lie inside another.
"""

from __future__ import annotations

import functools
from types import GenericAlias
from typing import TYPE_CHECKING, Any, TypeVar, overload

from .. import _core
from .._primitive import bind, built_in
from .._program.readers import Reader
from .._state.trees import as_node, children_by_key, with_children
from .._state.types import new_type
from . import schema_forms
from .containers import ListOf, OptionalOf, Record, dict_record
from .specs import Spec, size_bounds

if TYPE_CHECKING:
    from .model_settings import HeldSchema

Answer = TypeVar("Answer")


class Doc:
    """A description of part of a schema, for the model to read: `Str() @ Doc("The city.")`.

    It may also stand in an `Annotated`. It raises `TypeError` unless `text` is a text.
    """

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"Doc takes a text, not {text!r}")
        self.text = text

    def __rmatmul__(self, schema: Any) -> Spec:
        described = spec_of(schema)._with_keywords({"description": self.text})
        described._hint = schema
        return described

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Doc) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"Doc({self.text!r})"


class List(ListOf):
    """The schema of a list whose items follow the schema `item`.

    `min` and `max` bound its length. A bound that is no int raises `TypeError`, and one that cannot
    hold raises `ValueError`.
    """

    def __init__(self, item: Any, /, *, min: int | None = None, max: int | None = None) -> None:
        super().__init__(spec_of(item))
        self._schema |= size_bounds("Items", min, max)
        self._hint = GenericAlias(list, (item,))


class Optional(OptionalOf):
    """The schema of something that is None, or else follows the schema `value`."""

    def __init__(self, value: Any, /) -> None:
        super().__init__(spec_of(value))
        self._hint = value


# ---- Trees ----


def _specs_by_key(schemas: dict[Any, Any]) -> dict[Any, Spec]:
    return {key: spec_of(schema) for key, schema in schemas.items()}


def spec_of(schema: Any) -> Spec:
    """Returns the spec for any schema, or raises `TypeError`."""
    if isinstance(schema, Spec):
        return schema

    if schema is None:
        raise TypeError("None cannot be part of a schema; write sennit.Optional(...)")
    if isinstance(schema, dict):
        return dict_record(_specs_by_key(schema))
    if type(schema) in (tuple, list):
        return Record(_specs_by_key(dict(enumerate(schema))), type(schema))
    if as_node(schema) is not None:
        fields = _specs_by_key(children_by_key(schema))
        return Record(fields, functools.partial(with_children, schema))

    from .annotations import spec_of_annotation

    return spec_of_annotation(schema)


# ---- Using a schema ----


def schema_params(spec: Spec) -> dict[str, Any]:
    """Returns the params by which `lm_call` and `parse` take a schema.

    If the spec has validators, the equation gives the JSON for them, which is of any type.
    """
    params: dict[str, Any] = {"schema": spec.json}
    if spec._validators:
        params["result"] = new_type(_core.TYPE_ANY)
        params["reading"] = schema_forms.reading(spec._schema, for_validators=True)
        return params

    if not spec.plain:
        params["result"] = _core.type_of(spec.types)
    if params["schema"] is not spec._schema and schema_forms.needs_reading(spec._schema):
        params["reading"] = schema_forms.reading(spec._schema, for_validators=False)
    return params


def as_declared(spec: Spec, answer: Any) -> Any:
    """Returns an answer with the classes that `Spec._as_answer` keeps, such as a set for a list.

    An instance of a record class has its classes already.
    """
    return _decoded(spec._as_answer(), answer) if spec._needs_decoding else answer


def _decoded(spec: Spec, answer: Any) -> Any:
    if not spec._needs_decoding:
        return answer
    if isinstance(spec, Record) and not isinstance(answer, _core.Handle):
        return spec._convert(answer, _decoded)
    return Reader(spec._decode, spec._hint).read_or_note(answer)


@overload
def parse(text: Any, schema: HeldSchema, /) -> Any: ...
@overload
def parse(text: Any, schema: type[Answer], /) -> Answer: ...
@overload
def parse(text: Any, schema: Any, /) -> Any: ...
def parse(text: Any, schema: Any, /) -> Any:
    """Finds the JSON in a text, and returns it as a value of the schema's shape.

    The schema is as for `lm_schema_call`. If no JSON in the text fits it, or a validator rejects
    that, it is a `ValueError`.
    """
    spec = spec_of(schema)
    parsed = bind(built_in("parse"), text, schema_params(spec))
    if not spec._validators:
        return as_declared(spec, parsed)

    from .validation import validator_for

    return as_declared(spec, validator_for(spec).require(parsed))


def register_schema(schema: Any, /) -> None:
    """Makes a schema known, as using it does, so that a saved program can find its validators.

    Call it before `load`. Instances of the schema's classes can then be a program's arguments too.
    """
    spec = spec_of(schema)
    if spec._validators:
        from .validation import validator_for

        validator_for(spec)
