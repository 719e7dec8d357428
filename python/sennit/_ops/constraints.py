"""What the notes on a type mean. A note is an extra argument of `Annotated`, or a Pydantic `Field`.

A note is a description, a bound that the engine can check, or else a rule that Pydantic applies.
"""

from __future__ import annotations

import copy
import decimal
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from .containers import OptionalOf
from .pydantic_types import judge_for
from .specs import Spec

_NUMBER_KEYWORDS = {
    "ge": "minimum",
    "le": "maximum",
    "gt": "exclusiveMinimum",
    "lt": "exclusiveMaximum",
}

# By JSON type: the keyword for each attribute of a note, which is named as Pydantic names it.
_KEYWORDS = {
    "integer": _NUMBER_KEYWORDS | {"multiple_of": "multipleOf"},
    "number": _NUMBER_KEYWORDS | {"multiple_of": "multipleOf"},
    "string": {"pattern": "pattern", "min_length": "minLength", "max_length": "maxLength"},
    "array": {"min_length": "minItems", "max_length": "maxItems"},
    "object": {"min_length": "minProperties", "max_length": "maxProperties"},
}
_BOUNDS = {attribute for keywords in _KEYWORDS.values() for attribute in keywords}

# With one of these, a value is changed before its bounds are checked.
_EARLY_NOTES = ("BeforeValidator", "WrapValidator", "PlainValidator")
_OTHER_RULES = ("strip_whitespace", "to_lower", "to_upper", "max_digits", "decimal_places", "func")
# These speak only of how Pydantic writes a value or its schema, or chooses in a union.
_IDLE_NOTES = (
    "PlainSerializer", "WrapSerializer", "SerializeAsAny", "WithJsonSchema", "Examples",
    "SkipJsonSchema", "Tag",
)  # fmt: skip


def _flattened(notes: Sequence[Any]) -> Iterator[Any]:
    for note in notes:
        yield note
        yield from _flattened(getattr(note, "metadata", ()))


def _description_in(note: Any) -> Any:
    if isinstance(note, str):
        return note
    if hasattr(note, "description"):
        return note.description
    return getattr(note, "text", None)  # This is where a `Doc` has it.


def _present_schema(spec: Spec) -> dict[str, Any]:
    """The bounds of an optional are those of its value."""
    schema: dict[str, Any] = spec._schema
    return schema["anyOf"][0] if isinstance(spec, OptionalOf) else schema


def _bounds_in(note: Any, schema: dict[str, Any]) -> dict[str, Any]:
    """Returns the keywords for those of a note's bounds that such a schema can have."""
    bounds = {}
    for attribute, keyword in _KEYWORDS.get(schema.get("type", ""), {}).items():
        bound = getattr(note, attribute, None)
        if isinstance(bound, decimal.Decimal):
            bound = float(bound)
        if isinstance(bound, (int, float, str)):
            bounds[keyword] = bound
    return bounds


def _with_bounds(spec: Spec, bounds: dict[str, Any]) -> Spec:
    if not bounds:
        return spec
    if isinstance(spec, OptionalOf):
        return spec._with_keywords({"anyOf": [_present_schema(spec) | bounds, {"type": "null"}]})
    return spec._with_keywords(bounds)


def _needs_pydantic(note: Any, schema: dict[str, Any]) -> bool:
    """Tells whether a note has a rule that the engine cannot apply."""
    if type(note).__name__ in _IDLE_NOTES:
        return False
    if hasattr(note, "__get_pydantic_core_schema__") or type(note).__name__ == "Timezone":
        return True
    if any(getattr(note, rule, None) not in (None, False) for rule in _OTHER_RULES):
        return True
    if getattr(note, "decimal_places", None) == 0:
        return True

    # A set is counted without its repeats, and the engine counts the array that it is read from.
    checked_count = 0 if schema.get("x-read") == "set" else len(_bounds_in(note, schema))
    return sum(getattr(note, bound, None) is not None for bound in _BOUNDS) > checked_count


def _comes_early(note: Any) -> bool:
    return type(note).__name__ in _EARLY_NOTES or bool(getattr(note, "strip_whitespace", None))


def constrain(spec: Spec, hint: Any, notes: Sequence[Any]) -> Spec:
    """Returns the spec of `hint` with the descriptions, the bounds and the rules of its notes."""
    notes = list(_flattened(notes))
    rules = []
    for note in notes:
        if isinstance(note, Spec):
            spec = spec._with_keywords(note._schema)
            continue
        description = _description_in(note)
        if description:
            spec = spec._with_keywords({"description": description})
        if _needs_pydantic(note, _present_schema(spec)):
            rules.append(note)
        spec = _with_bounds(spec, _bounds_in(note, _present_schema(spec)))
    if not rules:
        return spec

    if any(_comes_early(note) for note in rules):
        spec = unchecked(spec)
    judged = copy.copy(spec)
    # A `Field` would bring its alias and its default along. Its own notes are in the list.
    own_notes = [note for note in notes if not hasattr(note, "metadata")]
    judged._judge = judge_for(Annotated[(hint, *own_notes)])
    judged._validators = (*spec._validators, *rules)
    return judged


def unchecked(spec: Spec) -> Spec:
    """Returns a spec whose JSON goes to its validators unchecked, since they may mend it."""
    return spec._with_keywords({"x-unchecked": True})
