"""The fields of record classes as they are declared, and what their defaults mean in a schema."""

from __future__ import annotations

import copy
import dataclasses
import typing
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .. import _core
from .._primitive import built_in
from .._state.errors import Error
from .._state.trees import as_node, children_by_key
from .._tracer import AttachedFloat, unpack_p
from .specs import Spec

# These factories always give the same, so the engine can hold what they give.
_CONSTANT_FACTORIES = (list, dict, set, frozenset, tuple, str, int, float, bool)


class Field(NamedTuple):
    """A field of a record class, or a parameter of a tool."""

    name: str
    hint: Any
    notes: Sequence[Any] = ()
    alias: str | None = None
    default: Any = _core.MISSING
    factory: Callable[..., Any] | None = None


def is_typed_dict(cls: type) -> bool:
    """Tells whether it is a TypedDict of `typing`, or of `typing_extensions`."""
    return issubclass(cls, dict) and hasattr(cls, "__required_keys__")


def pydantic_fields(cls: Any) -> dict[str, Any] | None:
    """Returns the `FieldInfo`s of a model or a dataclass of Pydantic's, or else None."""
    if hasattr(cls, "model_fields"):
        if not cls.__pydantic_complete__:
            cls.model_rebuild()  # It has named a class that was defined after it.
        fields: dict[str, Any] = cls.model_fields
        return fields
    return getattr(cls, "__pydantic_fields__", None)


def is_record_class(cls: type) -> bool:
    """Tells whether it is a dataclass, a TypedDict, a Pydantic model or a named tuple."""
    if dataclasses.is_dataclass(cls) or is_typed_dict(cls):
        return True
    return hasattr(cls, "model_fields") or hasattr(cls, "_fields")


def is_field_info(value: Any) -> bool:
    """Tells whether it is what Pydantic's `Field(...)` returns."""
    return type(value).__name__ == "FieldInfo" and hasattr(value, "is_required")


def _alias_in(info: Any) -> str | None:
    """Returns the first alias that is a plain key. A field with none is asked for by its name."""
    alias = info.validation_alias or info.alias
    choices = getattr(alias, "choices", [alias])
    return next((choice for choice in choices if isinstance(choice, str)), None)


def field_from_info(name: str, hint: Any, info: Any) -> Field:
    """Returns the field that Pydantic's `Field(...)` describes."""
    has_default = not info.is_required() and info.default_factory is None
    default = info.default if has_default else _core.MISSING
    alias = _alias_in(info)
    return Field(
        name, hint, [info], None if alias == name else alias, default, info.default_factory
    )


def _dataclass_field(field: dataclasses.Field[Any], hint: Any) -> Field:
    if is_field_info(field.default):
        return field_from_info(field.name, hint, field.default)
    declared = Field(field.name, hint, [field.metadata.get("description")])
    if field.default is not dataclasses.MISSING:
        return declared._replace(default=field.default)
    if field.default_factory is not dataclasses.MISSING:
        return declared._replace(factory=field.default_factory)
    return declared


def _hints_of(cls: type) -> dict[str, Any]:
    try:
        return typing.get_type_hints(cls, include_extras=True)
    except NameError:  # A class inside a function cannot find its own name in its module.
        return typing.get_type_hints(cls, localns={cls.__name__: cls}, include_extras=True)


def declared_fields(cls: Any) -> list[Field]:
    """Lists the fields of a record class in the order written."""
    infos = pydantic_fields(cls)
    if infos is not None:
        return [field_from_info(name, info.annotation, info) for name, info in infos.items()]

    hints = _hints_of(cls)
    if dataclasses.is_dataclass(cls):
        return [_dataclass_field(field, hints[field.name]) for field in dataclasses.fields(cls)]
    defaults = getattr(cls, "_field_defaults", {})
    return [
        Field(name, hint, default=defaults.get(name, _core.MISSING)) for name, hint in hints.items()
    ]


# ---- Defaults ----


def _as_json(held: Any) -> Any:
    """Returns a held value as plain data, in which a decimal is the text of its digits."""
    if isinstance(held, AttachedFloat):
        return held.attachment
    if as_node(held) is not None:
        held = children_by_key(held)
    if isinstance(held, dict):
        return {key: _as_json(item) for key, item in held.items()}
    if isinstance(held, (list, tuple)):
        return [_as_json(item) for item in held]
    return held


def _fits(spec: Spec, held: Any) -> bool:
    try:
        _core.prim_compute(unpack_p._reference, held, {"types": _core.type_of(spec.types)})
        _core.prim_compute(built_in("to_json")._reference, held, {})
    except Error:
        return False
    return held is not None or spec._admits_none()


def with_default(spec: Spec, field: Field) -> Spec:
    """Returns the spec of a field that an answer may leave out, if it has a default.

    A default that is not of the field's type, as in `count: int = None`, does not count.
    """
    default = field.default
    if field.factory in _CONSTANT_FACTORIES:
        default = field.factory()
    elif field.factory is not None:
        made_by_python = copy.copy(spec)
        made_by_python._validators = (*spec._validators, field.factory)
        return made_by_python._with_keywords({"x-optional": True})
    if default is _core.MISSING:
        return spec

    held = spec._encode(default)
    return spec._with_keywords({"x-default": _as_json(held)}) if _fits(spec, held) else spec
