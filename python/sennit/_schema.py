"""Schemas: what shape a model's answer must have."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from typing import Any, Self

from . import _core, _types
from ._binding import bind, built_in
from ._trees import as_node
from ._types import new_type


class Doc:
    """A description for the model: `Str() @ Doc("The city.")`."""

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f"Doc takes a text, not {text!r}")
        self.text = text

    def __rmatmul__(self, schema: Any) -> Spec:
        return spec_of(schema)._but(description=self.text)


def _same(value: Any) -> Any:
    return value


class Spec:
    """A JSON schema, and the type of the values that follow it. As an example for `trace`, it
    stands for a value of that type."""

    #: From a value as the engine has it to one as the user's annotation says, and back
    _decode: Callable[[Any], Any] = staticmethod(_same)
    _encode: Callable[[Any], Any] = staticmethod(_same)

    def __init__(self, json: dict[str, Any], types: Any, plain: bool = True) -> None:
        self.json, self.types = json, types
        self.plain = plain  # whether the engine can tell the types from the JSON schema

    def _but(self, **keywords: Any) -> Self:
        changed = copy.copy(self)
        changed.json = self.json | keywords
        return changed

    def _engine_type(self) -> Any:
        return self.types

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spec) and self.json == other.json

    def __hash__(self) -> int:
        return hash(repr(self.json))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.json})"


def _bounds(names: tuple[str, str], low: Any, high: Any, *kinds: type) -> dict[str, Any]:
    given = {name: x for name, x in zip(names, (low, high), strict=True) if x is not None}
    for bound in given.values():
        if type(bound) not in kinds:
            raise TypeError(
                f"a bound must be {'a number' if float in kinds else 'an int'}, not {bound!r}"
            )
        if not math.isfinite(bound) or (bound < 0 and names[0] != "minimum"):
            raise ValueError(f"{bound!r} cannot be a bound here")
    if len(given) == 2 and low > high:
        raise ValueError(f"min is above max: {low} > {high}")
    return given


class Str(Spec):
    """Text, with bounds on its length and a regular expression that it must match."""

    def __init__(
        self, *, min: int | None = None, max: int | None = None, pattern: str | None = None
    ) -> None:
        if pattern is not None and not isinstance(pattern, str):
            raise TypeError(f"a pattern must be a text, not {pattern!r}")
        json = {"type": "string", **_bounds(("minLength", "maxLength"), min, max, int)}
        super().__init__(json | ({"pattern": pattern} if pattern else {}), new_type(_types.TEXT))


class Int(Spec):
    """An integer, within bounds."""

    def __init__(self, *, min: int | None = None, max: int | None = None) -> None:
        bounds = _bounds(("minimum", "maximum"), min, max, int)
        super().__init__({"type": "integer", **bounds}, new_type(_types.INT))


class Float(Spec):
    """A finite number, within bounds."""

    def __init__(self, *, min: float | None = None, max: float | None = None) -> None:
        bounds = _bounds(("minimum", "maximum"), min, max, int, float)
        super().__init__({"type": "number", **bounds}, new_type(_types.FLOAT))


class Bool(Spec):
    """True or false."""

    def __init__(self) -> None:
        super().__init__({"type": "boolean"}, new_type(_types.BOOL))


class Enum(Spec):
    """One of some texts, ints, floats or bools."""

    def __init__(self, *values: Any) -> None:
        names = {str: "string", int: "integer", float: "number", bool: "boolean"}
        plain = _core.leaves(values)
        kinds = {type(value) for value in plain}
        if (
            len(kinds) != 1
            or not kinds <= names.keys()
            or _core.type_of(values) != _core.type_of(tuple(plain))
        ):
            raise TypeError(f"Enum takes values of one type, as in Enum(*labels), not {values!r}")
        super().__init__({"type": names[kinds.pop()], "enum": plain}, _core.type_of(plain[0]))


class List(Spec):
    """A list of any length within bounds, whose items follow one schema."""

    def __init__(self, item: Any, /, *, min: int | None = None, max: int | None = None) -> None:
        inner = spec_of(item)
        json = {
            "type": "array",
            "items": inner.json,
            **_bounds(("minItems", "maxItems"), min, max, int),
        }
        super().__init__(json, new_type(_types.LIST, _core.type_of(inner.types)), inner.plain)
        self._decode = lambda x: [inner._decode(i) for i in x] if isinstance(x, list) else x
        self._encode = lambda x: (
            [inner._encode(i) for i in x] if isinstance(x, (list, tuple)) else x
        )


class Optional(Spec):
    """None, or a value that follows a schema."""

    def __init__(self, value: Any, /) -> None:
        inner = spec_of(value)
        json = {"anyOf": [inner.json, {"type": "null"}]}
        super().__init__(json, new_type(_types.OPTIONAL, _core.type_of(inner.types)), inner.plain)
        self._decode, self._encode = inner._decode, inner._encode


def record_spec(fields: dict[Any, Spec], types: Any, plain: bool) -> Spec:
    properties = {str(key): spec.json for key, spec in fields.items()}
    json = {"type": "object", "properties": properties, "required": list(properties)}
    plain = plain and all(spec.plain for spec in fields.values())
    return Spec(json | {"additionalProperties": False}, types, plain)


def spec_of(schema: Any) -> Spec:
    """From a tree of specs, or a type annotation."""
    if isinstance(schema, Spec):
        return schema
    if isinstance(schema, dict):
        fields = {key: spec_of(each) for key, each in schema.items()}
        types = {key: spec.types for key, spec in fields.items()}
        return record_spec(fields, types, all(type(key) is str for key in schema))
    if type(schema) in (tuple, list):
        fields = {i: spec_of(each) for i, each in enumerate(schema)}
        return record_spec(fields, type(schema)(spec.types for spec in fields.values()), False)
    from . import _annotations

    if as_node(schema) is not None:
        fields = {key: spec_of(each) for key, each in _annotations.children(schema).items()}
        return record_spec(
            fields, _annotations.with_children(schema, [f.types for f in fields.values()]), False
        )
    return _annotations.annotated_spec(schema)


def schema_params(schema: Any) -> dict[str, Any]:
    spec = spec_of(schema)
    return {"schema": spec.json} | ({} if spec.plain else {"result": _core.type_of(spec.types)})


def parse(text: Any, schema: Any, /) -> Any:
    """Finds the JSON in a text and gives it as a value of the schema's shape, or fails."""
    return bind(built_in("parse"), text, schema_params(schema))
