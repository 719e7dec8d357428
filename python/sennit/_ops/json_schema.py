"""A schema that the user has written as JSON Schema."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any

from .. import _core
from .._state.errors import warn_user
from .._state.types import new_type
from .specs import Spec

_WITH_ONE_SCHEMA = ("items", "additionalProperties", "propertyNames", "not")
_WITH_A_LIST = ("anyOf", "oneOf", "allOf", "prefixItems")
_WITH_NAMED_SCHEMAS = ("properties", "$defs", "definitions")
_NUMBERS = (
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength",
    "maxLength", "minItems", "maxItems", "minProperties", "maxProperties",
)  # fmt: skip
_REMARKS = (
    "title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly",
    "$comment", "$schema", "$id", "discriminator",
)  # fmt: skip

# The classes of JSON value that each known keyword takes.
_KEYWORDS: dict[str, tuple[type, ...]] = {
    "type": (str, list),
    "enum": (list,),
    "const": (object,),
    "required": (list,),
    "pattern": (str,),
    "format": (str,),
    "uniqueItems": (bool,),
    "$ref": (str,),
    **dict.fromkeys(_WITH_ONE_SCHEMA, (dict, bool)),
    **dict.fromkeys(_WITH_A_LIST, (list,)),
    **dict.fromkeys(_WITH_NAMED_SCHEMAS, (dict,)),
    **dict.fromkeys(_NUMBERS, (int, float)),
    **dict.fromkeys(_REMARKS, (object,)),
}
_CHECKED_FORMATS = ("date", "time", "date-time", "duration", "uuid")
_TYPE_TAGS = {
    "string": _core.TYPE_TEXT,
    "integer": _core.TYPE_INT,
    "number": _core.TYPE_FLOAT,
    "boolean": _core.TYPE_BOOL,
}


def _parts(schema: Any, place: str) -> Iterator[tuple[dict[str, Any], str]]:
    """Yields a schema and all those in it, each with its place, once its keywords are known."""
    if isinstance(schema, bool):
        return
    if not isinstance(schema, dict):
        raise TypeError(f"the schema at {place} must be a dict, not {schema!r}")
    for keyword, value in schema.items():
        if keyword not in _KEYWORDS:
            raise ValueError(f"sennit cannot check the keyword {keyword!r}, at {place}")
        is_bool_for_number = keyword in _NUMBERS and isinstance(value, bool)
        if not isinstance(value, _KEYWORDS[keyword]) or is_bool_for_number:
            raise TypeError(f"the keyword {keyword!r}, at {place}, cannot be {value!r}")
    yield schema, place

    for keyword, value in schema.items():
        if keyword in _WITH_ONE_SCHEMA:
            yield from _parts(value, f"{place}/{keyword}")
        elif keyword in _WITH_A_LIST or keyword in _WITH_NAMED_SCHEMAS:
            for key, part in value.items() if isinstance(value, dict) else enumerate(value):
                yield from _parts(part, f"{place}/{keyword}/{key}")


def _verify(root: dict[str, Any]) -> None:
    for schema, place in _parts(root, "#"):
        if schema.get("format", "date") not in _CHECKED_FORMATS:
            warn_user(f"sennit does not check the format {schema['format']!r}, at {place}")
        if "$id" in schema and schema is not root:
            raise ValueError(f"sennit takes an $id only at the root, and not at {place}")

        # Such a schema is sent as a field of an object, and only its definitions stay at the root.
        is_to_definition = schema.get("$ref", "#/$defs/").startswith(("#/$defs/", "#/definitions/"))
        if root.get("type") != "object" and not is_to_definition:
            raise ValueError(f"the $ref at {place} must name one of the $defs")


def _types_of(schema: Any) -> Any:
    """Returns the narrowest types that hold each value of a schema as it is."""
    any_type = new_type(_core.TYPE_ANY)
    name = schema.get("type") if isinstance(schema, dict) else None
    if not isinstance(name, str):
        return any_type
    if name == "array" and "prefixItems" not in schema:
        return new_type(_core.TYPE_LIST, _core.type_of(_types_of(schema.get("items"))))
    if name != "object":
        return new_type(_TYPE_TAGS.get(name, _core.TYPE_ANY))

    properties = schema.get("properties", {})
    is_closed = schema.get("additionalProperties") is False
    if not is_closed or not set(schema.get("required", ())) >= properties.keys():
        return any_type
    return {key: _types_of(part) for key, part in properties.items()}


class JsonSchema(Spec):
    """A schema that is written as JSON Schema. It is sent as it is, and each answer is checked.

    The answer is plain data. A keyword that sennit cannot check raises `ValueError`, and a `format`
    that it cannot check gives a warning.
    """

    def __init__(self, schema: dict[str, Any], /) -> None:
        if not isinstance(schema, dict):
            raise TypeError(f"JsonSchema takes a dict, not {schema!r}")
        _verify(schema)
        super().__init__({"x-verbatim": copy.deepcopy(schema)}, _types_of(schema), plain=False)
        if any("$ref" in part for part, _ in _parts(schema, "#")):
            self._schema["x-whole"] = True
