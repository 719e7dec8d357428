"""Whether a client may ask for a schema to be enforced strictly.

It is the rule of `schema_is_strict` in src/model/schema.c, for the requests that Python writes.
"""

from __future__ import annotations

from typing import Any

_KEYWORDS = {
    "type", "title", "description", "enum", "const", "anyOf", "$ref", "$defs", "properties",
    "required", "items", "additionalProperties", "minItems", "maxItems", "minimum", "maximum",
    "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern",
    "format",
}  # fmt: skip
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")


def _is_strict_part(schema: Any) -> bool:
    if not isinstance(schema, dict) or not schema.keys() <= _KEYWORDS:
        return False
    if "$ref" in schema:
        return len(schema) == 1
    if schema.get("format", "date") not in _FORMATS or schema.keys().isdisjoint(("type", "anyOf")):
        return False

    types = schema.get("type", ())
    properties = schema.get("properties", {})
    is_closed = schema.get("additionalProperties") is False
    if "object" in types and not (is_closed and len(schema.get("required", ())) == len(properties)):
        return False
    inner = [*properties.values(), *schema.get("anyOf", ()), *schema.get("$defs", {}).values()]
    if "array" in types:
        inner.append(schema.get("items"))
    return all(_is_strict_part(part) for part in inner)


def is_strict(schema: dict[str, Any]) -> bool:
    """Tells whether a schema keeps to what OpenAI's servers take in strict mode."""
    return schema.get("type") == "object" and _is_strict_part(schema)
