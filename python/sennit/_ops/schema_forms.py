"""The JSON schemas that are written from a spec's own, which has more to say than a model is told.

A spec's own schema has the keywords of a reading (see docs/program-format.md), and these:

    x-doc       The docstring of a class.
    x-optional  The answer may leave out this field, and Python then makes its value.
    x-unsent    The model is not asked for this field.
    x-open      The program's type says nothing of what is in this value.
    x-defs      By name: a class that holds itself, and its schema.
    x-verbatim  A schema of the user's, which is used as it is.
    x-whole     That schema has references, which start from its own root.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from .. import _core
from .._primitive import built_in

Schema = dict[str, Any]


def _parts(schema: Schema) -> Iterator[Schema]:
    """Yields a schema and all those in it."""
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    inner += [schema.get("items"), schema.get("additionalProperties")]
    for part in inner:
        if isinstance(part, dict):
            yield from _parts(part)


def _rewrite_part(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """Applies `change` to a copy of a schema, and then to those in what it returns."""
    changed = change(dict(schema))
    if "x-verbatim" in schema:
        verbatim: Schema = schema["x-verbatim"]
        return verbatim | changed

    if "properties" in changed:
        properties = changed["properties"].items()
        changed["properties"] = {key: _rewrite_part(part, change) for key, part in properties}
    if "anyOf" in changed:
        changed["anyOf"] = [_rewrite_part(part, change) for part in changed["anyOf"]]
    for keyword in ("items", "additionalProperties"):
        if isinstance(changed.get(keyword), dict):
            changed[keyword] = _rewrite_part(changed[keyword], change)
    return changed


def _rewrite(schema: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """Does the same, and gathers at the root the definitions that references name."""
    written = _rewrite_part(schema, change)
    owners: dict[str, object] = {}
    for part in _parts(schema):
        if "x-whole" in part and part is not schema:
            raise TypeError("a JsonSchema with a $ref must be the whole schema, and no part of one")
        for name, (owner, definition) in part.get("x-defs", {}).items():
            if owners.setdefault(name, owner) != owner:
                raise TypeError(f"two types that hold themselves are both named {name}")
            written.setdefault("$defs", {})[name] = _rewrite_part(definition, change)
    return written


def _standard(schema: Schema, *kept: str) -> Schema:
    """Returns a schema without our own keywords, but for those that are to be kept."""
    return {key: value for key, value in schema.items() if not key.startswith("x-") or key in kept}


def _without_required(schema: Schema, *keywords: str) -> list[str]:
    """Lists the required properties of an object that have none of these keywords."""
    properties = schema["properties"]
    return [key for key in schema["required"] if properties[key].keys().isdisjoint(keywords)]


# ---- What the model is told ----


def _default_in_words(schema: Schema) -> str | None:
    """A strict model must write every field, so it is told of a default that it could not guess."""
    default = schema.get("x-default")
    if default in (None, "", [], {}) or schema.get("enum") == [default]:
        return None
    return f"Default: {_core.prim_compute(built_in('to_json')._reference, default, {})}"


def _as_sent(schema: Schema) -> Schema:
    remarks = [schema.get("x-doc"), _default_in_words(schema)]
    if any(remarks):
        schema["description"] = "\n".join(filter(None, [schema.get("description"), *remarks]))
    if "properties" in schema:
        schema["required"] = _without_required(schema, "x-unsent")
        properties = schema["properties"].items()
        schema["properties"] = {key: part for key, part in properties if "x-unsent" not in part}

    sent = _standard(schema)
    if "$ref" in sent and len(sent) > 1:  # Strict providers take a reference only by itself.
        reference = sent.pop("$ref")
        return {"anyOf": [{"$ref": reference}], **sent}
    return sent


def sent_schema(schema: Schema) -> Schema:
    """Returns the schema that goes to the model."""
    return _rewrite(schema, _as_sent)


def _as_formerly_sent(schema: Schema) -> Schema:
    if "properties" in schema:
        properties = schema["properties"]
        names = {key: part.get("x-field", key) for key, part in properties.items()}
        schema["properties"] = {names[key]: part for key, part in properties.items()}
        schema["required"] = [names[key] for key in schema["required"]]
    return _standard(schema)


def former_schema(schema: Schema) -> Schema:
    """Returns the schema that the first release sent, under which journals may have replies.

    It had no aliases, docstrings or defaults, and required each key of a TypedDict.
    """
    return _rewrite(schema, _as_formerly_sent)


# ---- How the engine reads the answer ----


def _as_read(schema: Schema, *kept: str) -> Schema:
    schema.pop("description", None)
    if "properties" in schema:
        schema["required"] = _without_required(schema, "x-default", "x-optional")
    return _standard(schema, "x-field", "x-read", *kept)


def _as_read_for_program(schema: Schema) -> Schema:
    if schema.get("x-read") == "root":
        del schema["x-read"]  # Only Pydantic takes a root model's value bare.
    return _as_read(schema, "x-default", "x-type")


def _as_read_for_validators(schema: Schema) -> Schema:
    reading = _as_read(schema, "x-unchecked")
    if "properties" in reading:
        reading.setdefault("x-read", "as written")
    return reading


def has_own_keywords(schema: Schema) -> bool:
    """Tells whether a spec's schema is more than standard JSON Schema."""
    return any(key.startswith("x-") for part in _parts(schema) for key in part)


def needs_reading(schema: Schema) -> bool:
    """Tells whether an answer must be read by more than its schema and its type."""
    for part in _parts(schema):
        if not part.keys().isdisjoint(("x-field", "x-default", "x-open")):
            return True
        if part.get("x-read") not in (None, "tuple", "root"):
            return True
    return False


def reading(schema: Schema, *, for_validators: bool) -> Schema:
    """Returns the reading of an answer.

    Validators are to see an answer as the model wrote it, so then no field is renamed or filled in.
    """
    written = _rewrite(schema, _as_read_for_validators if for_validators else _as_read_for_program)
    if any(part.get("x-read") == "decimal" for part in _parts(schema)):
        written["x-digits"] = True
    return written
