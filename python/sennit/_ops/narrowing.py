"""Telling, in a program, which member of a union a traced value is."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._primitive import apply, bind, built_in
from .._tracer import unpack, unpack_p
from .containers import Record
from .control import Attempt, attempt, check
from .lists import contains, to_json
from .specs import Spec

_OPENINGS = {"array": "[", "object": "{"}


def is_open(spec: Spec) -> bool:
    """Tells whether the spec's type says nothing, so that it is to be tried after the others."""
    return isinstance(spec.types, _core.Handle) and _core.type_tag(spec.types) == _core.TYPE_ANY


def _choices_in(schema: dict[str, Any]) -> list[Any]:
    """Lists the values of a `Literal` or an enum, which may be of several types."""
    return [value for part in schema.get("anyOf", [schema]) for value in part.get("enum", ())]


def _require_kind(spec: Spec, held: Any) -> None:
    """Fails unless a value of the spec's type also has its tags, its choices or its format."""
    schema = spec._schema
    if isinstance(spec, Record) and not is_open(spec):
        fields = unpack(held)
        for name, field in spec._fields.items():
            if "enum" in field._schema:
                by_key = isinstance(fields, (dict, tuple, list)) and not hasattr(fields, "_fields")
                part = fields[name] if by_key else getattr(fields, name)
                _require_kind(field, field._encode(part))
    elif all("enum" in part for part in schema.get("anyOf", [schema])):
        texts = [to_json(choice) for choice in _choices_in(schema)]
        check(contains(texts, to_json(held)), "")
    elif "format" in schema:
        with_format = {"type": "string", "format": schema["format"]}
        bind(built_in("parse"), to_json(held), {"schema": with_format})
    elif schema.get("type") in _OPENINGS:
        check(apply("startswith", to_json(held), _OPENINGS[schema["type"]]), "")


def as_member(spec: Spec, value: Any) -> Attempt:
    """Returns whether a traced value is of a spec's kind, and the value with that spec's type."""

    def narrowed() -> Any:
        held = bind(unpack_p, value, {"types": _core.type_of(spec.types)})
        _require_kind(spec, held)
        return held

    return attempt(narrowed)
