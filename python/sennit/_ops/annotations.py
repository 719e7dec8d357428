"""The walk from a type annotation to its spec."""

from __future__ import annotations

import collections
import enum
import re
import threading
import typing
from collections import abc
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any

from .classes import class_spec, docstring_of
from .constraints import constrain
from .containers import (
    DictOf,
    ListOf,
    OptionalOf,
    PartialDict,
    Record,
    Reference,
    dict_record,
    union_of,
)
from .fields import Field, declared_fields, is_record_class, is_typed_dict, with_default
from .pydantic_types import foreign_spec
from .scalars import any_spec, choice_spec, scalar_spec
from .specs import Spec

# By the origin of an annotation: the class of collection that its values are made as.
_COLLECTIONS: dict[Any, type] = {
    list: list,
    set: set,
    frozenset: frozenset,
    collections.deque: collections.deque,
    abc.Sequence: list,
    abc.MutableSequence: list,
    abc.Set: frozenset,
    abc.MutableSet: set,
}
_MAPPINGS = (dict, abc.Mapping, abc.MutableMapping)
_QUALIFIERS = ("Required", "NotRequired", "ReadOnly", "Final")


# ---- Types that hold themselves ----


class _OpenTypes(threading.local):
    """The types whose specs this thread is making, each with a reference if one has been needed."""

    def __init__(self) -> None:
        self.references: dict[Any, Reference | None] = {}


_open_types = _OpenTypes()


def _defined(owner: Any, make: Callable[[], Spec]) -> Spec:
    """Returns the spec that `make` gives for a named type, in which the type is a reference."""
    references = _open_types.references
    name = re.sub(r"\W+", "_", owner.__name__, flags=re.ASCII).strip("_")
    if owner in references:
        reference = references[owner] or Reference(name)
        references[owner] = reference
        return reference

    references[owner] = None
    try:
        spec = make()
    finally:
        needed = references.pop(owner)
    if needed is None:
        return spec
    needed.target.append(spec)
    definitions = spec._schema.get("x-defs", {}) | {name: (owner, spec._schema)}
    return spec._with_keywords({"x-defs": definitions})


# ---- Classes ----


def _with_docstring(spec: Spec, cls: type) -> Spec:
    docstring = docstring_of(cls)
    return spec if docstring is None else spec._with_keywords({"x-doc": docstring})


def _qualifier_of(hint: Any) -> str | None:
    name = getattr(typing.get_origin(hint), "_name", None)
    return name if name in _QUALIFIERS else None


def _is_required(field: Field) -> bool:
    """Under `total=False` the model is asked for each key too: programs may rely on getting all."""
    return _qualifier_of(field.hint) != "NotRequired"


def _with_arguments(hint: Any, generic: Any) -> Any:
    """Returns a field's annotation with the type arguments of its class in place of variables."""
    variables = typing.get_origin(generic).__parameters__
    arguments = dict(zip(variables, typing.get_args(generic), strict=True))
    if isinstance(hint, typing.TypeVar):
        return arguments.get(hint, hint)
    if typing.get_origin(hint) is None or not getattr(hint, "__parameters__", ()):
        return hint
    return hint[tuple(arguments.get(variable, variable) for variable in hint.__parameters__)]


def _spec_of_record(cls: Any, generic: Any) -> Spec:
    declared = declared_fields(cls)
    fields = {}
    for field in declared:
        hint = field.hint if generic is None else _with_arguments(field.hint, generic)
        spec = constrain(spec_of_annotation(hint), hint, field.notes)
        fields[field.name] = with_default(spec, field)
    if not is_typed_dict(cls):
        aliases = {field.name: field.alias for field in declared if field.alias}
        return class_spec(cls, generic, fields, aliases)

    required = [field.name for field in declared if _is_required(field)]
    return dict_record(fields) if len(required) == len(fields) else PartialDict(fields, required)


def _spec_of_class(cls: type) -> Spec | None:
    if is_record_class(cls):
        return _defined(cls, lambda: _with_docstring(_spec_of_record(cls, None), cls))
    scalar = scalar_spec(cls)
    if scalar is None:
        return foreign_spec(cls)
    return _with_docstring(scalar, cls) if issubclass(cls, enum.Enum) else scalar


def _spec_of_generic_class(hint: Any) -> Spec:
    """Returns the spec for a class with its type arguments, such as `Box[int]`."""
    cls: Any = typing.get_origin(hint)
    if not is_typed_dict(cls):
        _spec_of_class(cls)  # An instance that does not tell its arguments goes by this one.
    return _defined(hint, lambda: _with_docstring(_spec_of_record(cls, hint), cls))


# ---- Any annotation ----


def _spec_of_union(members: tuple[Any, ...]) -> Spec:
    present = [spec_of_annotation(each) for each in members if each is not NoneType]
    return OptionalOf(union_of(present)) if NoneType in members else union_of(present)


def _spec_of_tuple(args: tuple[Any, ...]) -> Spec:
    if args[-1:] == (...,):
        return ListOf(spec_of_annotation(args[0]), tuple)
    fields = {i: spec_of_annotation(arg) for i, arg in enumerate(args)}
    return Record(fields, tuple)._with_keywords({"x-read": "tuple"})


def _spec_of_form(hint: Any) -> Spec | None:
    """Returns the spec for an annotation such as `list[str]`, or None if there is none."""
    origin = typing.get_origin(hint) or hint
    args = typing.get_args(hint)
    if origin is typing.Annotated:
        return constrain(spec_of_annotation(args[0]), args[0], args[1:])
    if _qualifier_of(hint):
        return spec_of_annotation(args[0])
    if origin is typing.Literal:
        choices = choice_spec(tuple(arg for arg in args if arg is not None))
        return OptionalOf(choices) if None in args else choices
    if origin in (typing.Union, UnionType):
        return _spec_of_union(args)

    if not isinstance(origin, type):
        return None
    if origin is tuple:
        return _spec_of_tuple(args or (Any, ...))
    if origin in _COLLECTIONS:
        (item,) = args or (Any,)
        return ListOf(spec_of_annotation(item), _COLLECTIONS[origin])
    if origin in _MAPPINGS:
        key, item = args or (str, Any)
        return DictOf(spec_of_annotation(key), spec_of_annotation(item))
    if args and is_record_class(origin):
        return _spec_of_generic_class(hint)
    return None if args else _spec_of_class(origin)


def spec_of_annotation(hint: Any) -> Spec:
    """Returns the spec for a type annotation, or raises `TypeError`."""
    if hint is Any or hint is object:
        return any_spec()
    if hint is None or hint is NoneType:
        return Spec({"type": "null"}, None, plain=False)
    if isinstance(hint, typing.TypeVar):
        return spec_of_annotation(hint.__bound__ or Any)
    if isinstance(hint, typing.NewType):
        return spec_of_annotation(hint.__supertype__)
    if type(hint).__name__ == "TypeAliasType":
        return _defined(hint, lambda: spec_of_annotation(hint.__value__))
    if isinstance(hint, Spec):
        return hint

    spec = _spec_of_form(hint)
    if spec is None:
        raise TypeError(
            f"{hint!r} cannot be part of a schema; use plain values, collections and unions of "
            "them, a dataclass, a Pydantic model, or sennit's Str, Int and their kin"
        )
    spec._hint = hint
    return spec
