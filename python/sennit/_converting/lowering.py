"""Between the values of converted code and those of the engine."""

from __future__ import annotations

import functools
import itertools
import typing
from collections.abc import Callable, Sequence
from enum import Enum
from types import UnionType
from typing import Any

from .. import _core
from .._ops import control
from .._primitive import apply, bind, built_in
from .._state.errors import Error
from .._state.trees import as_node, map_leaves
from .._state.types import Type, new_type
from .._tracer import Tracer, unpack, unpack_p
from .state import is_owned, own
from .values import (
    Caught,
    Choice,
    Encoded,
    Lazy,
    Run,
    fields_of,
    holds_traced,
    is_instance_with_fields,
    is_open,
    parts_of,
    refuse,
    set_contents,
)

# ---- Types ----


def _with_ints_apart(of: Type) -> Type:
    """Returns a type in which bytes stands for int, so that it does not agree with float."""
    tag = _core.type_tag(of)
    if tag == _core.TYPE_INT:
        return new_type(_core.TYPE_BYTES)
    if tag in (_core.TYPE_LIST, _core.TYPE_OPTIONAL):
        return new_type(tag, _with_ints_apart(_core.type_detail(of)))
    if tag == _core.TYPE_TREE and _core.leaves(_core.type_detail(of)):
        tree_type: Type = _core.type_of(map_leaves(_with_ints_apart, _core.type_detail(of)))
        return tree_type
    return of


def common_type(values: Sequence[Any], *, widens_ints: bool = False) -> Type:
    """Returns a type that all the values have, or refuses. An int prints unlike an equal float."""
    types: list[Type] = list(dict.fromkeys(_core.type_of(value) for value in values))
    try:
        if not widens_ints:
            functools.reduce(_core.unify, map(_with_ints_apart, types))
        return functools.reduce(_core.unify, types)
    except Error:
        names = " and ".join(map(repr, types))
    refuse(
        f"a result, or an item of a list of traced length, must have one type, but here are {names}"
        "; make them alike, as with 0.0 for 0, or None for a field that is missing"
    )


def cast(value: Any, wanted: Type) -> Any:
    """Returns a value as one leaf of a type that it fits."""
    is_leaf = isinstance(value, Tracer) or _core.type_tag(value) != _core.TYPE_TREE
    if is_leaf and _core.type_of(value) == wanted:
        return value
    return bind(unpack_p, value, {"types": wanted})


def blank(of: Type) -> Any:
    """Returns a value of some type, for a result that will not be looked at."""
    zero = _core.zero_of(of)
    try:
        return _core.materialize(zero)
    except (Error, TypeError):
        return zero


def pick(index: Any, table: Sequence[Any]) -> Any:
    """Returns `table[index]`, for a traced int or bool, and ints or bools in the table."""
    if len(set(table)) == 1:
        return table[0]
    if _core.type_tag(index) != _core.TYPE_BOOL:
        is_identity = type(table[0]) is int and list(table) == list(range(len(table)))
        return index if is_identity else apply("item", list(table), index)
    if type(table[0]) is bool:
        return index if table[1] else apply("not", index)
    return apply("select", index, table[1], table[0])


def codes_for(count: int) -> Sequence[Any]:
    """Returns what an index is for each of so many options."""
    return (False, True) if count <= 2 else range(count)


# ---- From the engine ----


# A hint says where a value has members of enums, dates and the like. It is an annotation, or a
# dict of the hints for the value's parts, in which this key stands for any item of a list.
_ITEM = object()
_ENCODED_MODULES = ("datetime", "decimal", "ipaddress", "pathlib", "pydantic", "uuid")


def _without_none(hint: Any) -> Any:
    inside = [each for each in typing.get_args(hint) if each is not type(None)]
    is_union = typing.get_origin(hint) in (typing.Union, UnionType)
    return inside[0] if is_union and len(inside) == 1 else hint


def _hint_for_items(hint: Any) -> Any:
    if type(hint) is dict:
        return hint.get(_ITEM)
    is_list = typing.get_origin(hint) in (list, Sequence)
    return typing.get_args(hint)[0] if is_list and typing.get_args(hint) else None


def hints_of(cls: Any) -> dict[str, Any]:
    """Returns the annotations of a class or a function, or none if they cannot be read."""
    if hasattr(cls, "model_fields"):
        return {name: field.annotation for name, field in cls.model_fields.items()}
    try:
        return typing.get_type_hints(cls)
    except (NameError, TypeError):
        return {}


def _member_of(cls: type[Enum], value: Any) -> Choice:
    """A program holds a member of an enum as its value."""
    members = list(cls)

    def index() -> Any:
        flags = control.map(lambda each: each == value, [member.value for member in members])
        return apply("item", apply("filter", list(range(len(members))), flags), 0)

    return own(Choice(index, members, value))


def _is_encoded(cls: Any) -> bool:
    if not isinstance(cls, type):
        return False
    is_collection = cls in (set, frozenset, tuple, dict)
    return is_collection or cls.__module__.partition(".")[0] in _ENCODED_MODULES


def _adopt_traced(value: Tracer, hint: Any, is_frozen: bool) -> Any:
    tag = _core.type_tag(value)
    if tag == _core.TYPE_TREE:
        return adopt(unpack(value), hint, is_frozen=is_frozen)
    cls = typing.get_origin(hint) or hint
    if tag != _core.TYPE_OPTIONAL and _is_encoded(cls):
        return own(Encoded(cls, value), is_frozen=True)
    if tag == _core.TYPE_LIST:
        return own([Run(value, _hint_for_items(hint))], is_frozen=is_frozen)
    if tag == _core.TYPE_OPTIONAL:
        of = _core.type_detail(value)
        present = cast(apply("or_default", value, blank(of)), of)
        options = [adopt(present, hint, is_frozen=is_frozen), None]
        return own(Choice(lambda: apply("match", value, None), options, value))
    if isinstance(hint, type) and issubclass(hint, Enum):
        return _member_of(hint, value)
    return value


def rebuilt(value: Any, change: Callable[[Any, Any], Any]) -> Any:
    """Returns a copy of a container or an instance, with `change(key, part)` for each part."""
    if isinstance(value, (list, tuple)):
        names = getattr(value, "_fields", range(len(value)))
        return sequence_like(value, list(map(change, names, value)))
    if isinstance(value, dict):
        copy = value.copy()
        copy.update({key: change(key, part) for key, part in value.items()})
        return copy
    fields = {name: change(name, part) for name, part in fields_of(value).items()}
    return instance_like(value, fields)


def sequence_like(model: Any, items: list[Any]) -> Any:
    """Returns a list, a tuple or a named tuple of the same class as `model`."""
    return getattr(model, "_make", type(model))(items)


def instance_like(model: Any, fields: dict[str, Any]) -> Any:
    """Returns an instance of the same class as `model`, without running its `__init__`."""
    cls: Any = type(model)
    instance = cls.__new__(cls) if isinstance(model, BaseException) else object.__new__(cls)
    set_contents(instance, fields)
    return instance


def _is_tree(value: Any) -> bool:
    if isinstance(value, (list, tuple, dict)):
        return True
    if not is_instance_with_fields(value) or not holds_traced(value):
        return False
    return hasattr(value, "__dataclass_fields__") or as_node(value) is not None


def adopt(value: Any, hint: Any = None, *, is_frozen: bool = False) -> Any:
    """Returns a copy of a tree from the engine, in the form that converted code works on."""
    hint = _without_none(hint)
    if isinstance(value, Tracer):
        return _adopt_traced(value, hint, is_frozen)
    if is_owned(value) or not _is_tree(value):
        return value
    if type(value) is list:
        hints = dict.fromkeys(range(len(value)), _hint_for_items(hint))
    elif type(hint) is dict:
        hints = hint
    else:
        cls: Any = type(value)
        hints = {} if cls in (tuple, dict) else hints_of(cls)
    copy = rebuilt(value, lambda key, part: adopt(part, hints.get(key), is_frozen=is_frozen))
    return copy if isinstance(copy, tuple) else own(copy, is_frozen=is_frozen)


def adopt_leaf(value: Any) -> Any:
    """Does the same for a traced value that was found in an object from outside."""
    return adopt(value, is_frozen=True) if isinstance(value, Tracer) else value


# ---- To the engine ----


def _lower_choice(choice: Choice, widens_ints: bool) -> Any:
    if len(choice.possible) == 1:
        return lower(choice.options[choice.possible[0]], widens_ints=widens_ints)
    possible = [choice.options[i] for i in choice.possible]
    is_unchanged = not any(is_owned(option) for option in possible)
    if choice.whole is not None and is_unchanged:
        return choice.whole

    options = [lower(option, widens_ints=widens_ints) for option in possible]
    wanted = common_type(options, widens_ints=widens_ints)
    places = [max(0, sum(j <= i for j in choice.possible) - 1) for i in range(len(choice.options))]
    index = pick(choice.index(), places)
    return apply("item", [cast(option, wanted) for option in options], index)


def _traced_constant(value: Any) -> Any:
    """The engine takes a dataclass apart only if it holds a traced value."""
    if type(value) not in (bool, int, float, str):
        return value
    return bind(unpack_p, value, {"types": _core.type_of(value)})


def lower_list(items: list[Any], *, widens_ints: bool = False) -> list[Any]:
    """Returns the pieces of a list: its traced lists, and Python lists of the items between."""
    pieces: list[Any] = []
    for is_run, group in itertools.groupby(items, lambda item: type(item) is Run):
        if is_run:
            pieces += [run.items for run in group]
        else:
            pieces.append([lower(item, widens_ints=widens_ints) for item in group])
    return pieces


def list_type(pieces: list[Any], *, widens_ints: bool = False) -> Type:
    """Returns the type of a traced list that has the items of all the pieces."""
    examples: list[Any] = []
    for piece in pieces:
        examples += piece if type(piece) is list else [_core.type_detail(piece)]
    return new_type(_core.TYPE_LIST, common_type(examples, widens_ints=widens_ints))


def join_pieces(pieces: list[Any], wanted: Type) -> Any:
    """Returns one traced list with the items of all the pieces."""
    lists = [cast(piece, wanted) for piece in pieces or [[]]]
    return functools.reduce(lambda head, tail: apply("extend", head, tail), lists)


def as_traced_list(items: list[Any], *, widens_ints: bool = False) -> Any:
    """Returns a list that is not empty as one traced value."""
    pieces = lower_list(items, widens_ints=widens_ints)
    return join_pieces(pieces, list_type(pieces, widens_ints=widens_ints))


def lower(value: Any, *, widens_ints: bool = False, keeps_members: bool = False) -> Any:
    """Returns a value as a tree that the engine takes.

    With `widens_ints`, what is an int on one path and a float on another becomes a float.
    """
    if isinstance(value, Choice):
        return _lower_choice(value, widens_ints)
    if isinstance(value, Lazy):
        refuse("an iterator cannot leave converted code; write list(...) around it")
    if isinstance(value, Encoded):
        return value.held
    if isinstance(value, Caught):
        refuse("an exception cannot leave converted code, or be an item; keep str(error)")
    if isinstance(value, Enum) and not keeps_members:
        return value.value
    if is_open(value):
        return as_traced_list(value, widens_ints=widens_ints)
    if isinstance(value, Tracer) or not parts_of(value) or callable(value):
        return value
    if isinstance(value, (list, tuple, dict)):
        if keeps_members and not holds_traced(value):
            return value
    elif not holds_traced(value):
        is_item = hasattr(value, "__dataclass_fields__") and not keeps_members
        return rebuilt(value, lambda _, part: _traced_constant(lower(part))) if is_item else value
    elif not _is_tree(value):
        refuse(
            f"a program cannot hold a {type(value).__name__} that has traced values in it; "
            "use a list, a dict, a dataclass or a Pydantic model"
        )
    return rebuilt(
        value, lambda _, part: lower(part, widens_ints=widens_ints, keeps_members=keeps_members)
    )


def length_of(items: Any) -> Any:
    """Returns the length of a traced text or list."""
    return bind(built_in("length"), items, {})


def _merged(left: Any, right: Any) -> Any:
    if type(left) is dict and type(right) is dict:
        return {key: _merged(left.get(key), right.get(key)) for key in left | right}
    return right if left is None else left


def _hint_of(value: Any) -> Any:
    """Returns the classes in a value that are lost when it is lowered."""
    if isinstance(value, Enum):
        return type(value)
    if isinstance(value, Encoded):
        return value.cls
    if type(value) is Choice:
        return functools.reduce(_merged, map(_hint_of, value.options))
    if type(value) is list:
        return {_ITEM: item_hint(value)}
    if isinstance(value, (dict, tuple)):
        keys = value if isinstance(value, dict) else getattr(value, "_fields", range(len(value)))
        return dict(zip(keys, map(_hint_of, parts_of(value)), strict=True))
    return None


def item_hint(items: list[Any]) -> Any:
    """Returns the hint by which the items of a lowered list are to be adopted again."""
    hints = [item.hint if type(item) is Run else _hint_of(item) for item in items]
    return functools.reduce(_merged, hints, None)


def sorted_places(keys: Any, reverse: Any) -> Any:
    """Returns the places of a lowered list's items, in the order that `sorted` puts those in."""
    if not holds_traced((keys, reverse)):
        return sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)
    places = bind(built_in("range"), length_of(keys), {})
    return apply("sort", places, keys, reverse if isinstance(reverse, Tracer) else bool(reverse))
