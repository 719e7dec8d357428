"""Hints, which say where a value has members of enums or of unions, dates and the like.

A hint is an annotation, or a dict of the hints for the value's parts.
"""

from __future__ import annotations

import functools
import itertools
import operator
import typing
from collections.abc import Callable, Sequence
from enum import Enum
from types import NoneType, UnionType
from typing import Any

from .._ops.containers import union_of
from .._ops.fields import is_record_class
from .._ops.schema import spec_of
from .._ops.specs import Spec
from .values import Choice, Encoded, Run, parts_of

# In a dict of hints, this key stands for any item of a list.
_ITEM = object()
_ENCODED_MODULES = ("datetime", "decimal", "ipaddress", "pathlib", "pydantic", "uuid")

# ---- Reading annotations ----


def members_of(hint: Any) -> list[Any]:
    """Lists a union's members but for None, and for any other hint that alone, without remarks."""
    origin = typing.get_origin(hint)
    if origin in (typing.Union, UnionType):
        inside = [each for each in typing.get_args(hint) if each is not NoneType]
        return [member for each in inside for member in members_of(each)]
    if origin is typing.Annotated:
        return members_of(typing.get_args(hint)[0])
    if isinstance(hint, Spec):
        return members_of(hint._hint)
    if isinstance(hint, typing.NewType):
        return members_of(hint.__supertype__)
    if type(hint).__name__ == "TypeAliasType":
        return members_of(hint.__value__)
    return [hint]


def spec_for(hint: Any) -> Spec | None:
    """Returns the spec for a hint, or None, since a user's class may have any annotation."""
    try:
        return spec_of(hint)
    except (NameError, TypeError):
        return None


def admits_none(hint: Any) -> bool:
    """Tells whether None is a member of a union."""
    return spec_of(hint)._admits_none()


def without_none(hint: Any) -> Any:
    """Returns the hint for what an optional holds."""
    first, *others = members_of(hint)
    return hint if others else first


def spec_of_union(hint: Any) -> Spec | None:
    """Returns the spec of a union without its None, or None if no schema could have that."""
    members = members_of(hint)
    if len(members) == 1:
        return None
    specs = [spec for spec in map(spec_for, members) if spec is not None]
    return union_of(specs) if len(specs) == len(members) else None


def hint_for_items(hint: Any) -> Any:
    """Returns the hint for the items of a list, a set or a tuple of any length."""
    if type(hint) is dict:
        return hint.get(_ITEM)
    is_collection = typing.get_origin(hint) in (list, set, frozenset, tuple, Sequence)
    return typing.get_args(hint)[0] if is_collection and typing.get_args(hint) else None


def hints_of(cls: Any) -> dict[str, Any]:
    """Returns the annotations of a class or a function, or none if they cannot be read."""
    if hasattr(cls, "model_fields"):
        return {name: field.annotation for name, field in cls.model_fields.items()}
    try:
        return typing.get_type_hints(cls)
    except (NameError, TypeError):
        return {}


def hints_for_parts(value: Any, hint: Any) -> dict[Any, Any]:
    """Returns the hint for each part of a tree, by its key."""
    if type(hint) in (list, tuple):
        return dict(enumerate(hint))
    if type(hint) is dict and _ITEM not in hint:
        return hint
    if type(value) is list:
        return dict.fromkeys(range(len(value)), hint_for_items(hint))
    if type(value) is tuple:
        return dict(enumerate(typing.get_args(hint)))
    if type(value) is dict:
        return hints_of(hint) if hasattr(hint, "__required_keys__") else {}
    return hints_of(type(value))


def encoded_class(hint: Any) -> type | None:
    """Returns the class of a hint's values if a program holds them as something else."""
    cls = typing.get_origin(hint) or hint
    if not isinstance(cls, type):
        return None
    if hasattr(cls, "__required_keys__"):
        return dict
    is_collection = cls in (set, frozenset, tuple, dict)
    return cls if is_collection or cls.__module__.partition(".")[0] in _ENCODED_MODULES else None


def hint_for_key(hint: Any, key: Any) -> Any:
    """Returns the hint for what a dict of open type has under a key."""
    if hasattr(hint, "__required_keys__"):
        return hints_of(hint).get(key) if type(key) is str else None
    arguments = typing.get_args(hint)
    return arguments[-1] if arguments else None


def reader_for(hint: Any) -> Callable[[Any], Any] | None:
    """Returns what makes an instance of a held value, or None if the hint asks for nothing."""
    if type(hint) is not dict:
        is_instance = (
            isinstance(hint, type) and not issubclass(hint, dict) and is_record_class(hint)
        )
        spec = None if is_instance else spec_for(hint)
        return spec._decode if spec is not None and spec._needs_decoding else None
    found = {key: reader_for(part) for key, part in hint.items()}
    readers = {key: reader for key, reader in found.items() if reader is not None}

    def read_part(key: Any, part: Any) -> Any:
        return readers[key](part) if key in readers else part

    def read(held: Any) -> Any:
        if type(held) is list:
            return [read_part(_ITEM, item) for item in held]
        if type(held) is tuple:
            return tuple(itertools.starmap(read_part, enumerate(held)))
        if type(held) is dict:
            return {key: read_part(key, part) for key, part in held.items()}
        return held

    return read if readers else None


# ---- Reading values ----


def _merged(left: Any, right: Any) -> Any:
    if type(left) is dict and type(right) is dict:
        return {key: _merged(left.get(key), right.get(key)) for key in left | right}
    return right if left is None else left


def union_in(choice: Choice) -> Any:
    """Returns the union that a choice has come from, or that of its record classes, or None."""
    if len(choice.possible) == 1:
        return None
    options = [choice.options[i] for i in choice.possible]
    classes = dict.fromkeys(type(option) for option in options if option is not None)
    if choice.union is None and len(classes) > 1 and all(map(is_record_class, classes)):
        return functools.reduce(operator.or_, classes)
    return choice.union


def hint_of(value: Any) -> Any:
    """Returns the classes in a value that are lost when it is lowered."""
    if isinstance(value, Enum):
        return type(value)
    if isinstance(value, Encoded):
        return value.hint
    if type(value) is Choice:
        options = [value.options[i] for i in value.possible]
        return union_in(value) or functools.reduce(_merged, map(hint_of, options))
    if type(value) is list:
        return {_ITEM: item_hint(value)}
    if isinstance(value, (dict, tuple)):
        keys = value if isinstance(value, dict) else getattr(value, "_fields", range(len(value)))
        return dict(zip(keys, map(hint_of, parts_of(value)), strict=True))
    return None


def item_hint(items: list[Any]) -> Any:
    """Returns the hint by which the items of a lowered list are to be adopted again."""
    hints = [item.hint if type(item) is Run else hint_of(item) for item in items]
    return functools.reduce(_merged, hints, None)
