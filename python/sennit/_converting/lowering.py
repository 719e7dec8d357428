"""Turning the values of converted code into those that the engine takes."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from enum import Enum
from typing import Any

from .. import _core
from .._primitive import apply, bind
from .._state.types import Type, new_type
from .._tracer import Tracer, unpack_p
from .casting import cast, common_type
from .copies import is_tree, rebuilt
from .hints import admits_none, hints_of, spec_of_union, union_in
from .indexing import pick
from .state import is_owned
from .values import Caught, Choice, Encoded, Lazy, Run, holds_traced, is_open, parts_of, refuse


def _type_of_union(union: Any) -> Type | None:
    spec = spec_of_union(union)
    return None if spec is None else _core.type_of(spec.types)


def _one_of(choice: Choice, options: list[Any], wanted: Type) -> Any:
    """Returns the one that the run has, given each possible option in lowered form."""
    places = [max(0, sum(j <= i for j in choice.possible) - 1) for i in range(len(choice.options))]
    index = pick(choice.index(), places)
    return apply("item", [cast(option, wanted) for option in options], index)


def _lower_as_union(choice: Choice, of: Type, may_be_none: bool) -> Any:
    wanted = new_type(_core.TYPE_OPTIONAL, of) if may_be_none else of
    options = [choice.options[i] for i in choice.possible]
    lowered = [
        _lower_as_union(each, of, may_be_none) if type(each) is Choice else lower(each)
        for each in options
    ]
    return _one_of(choice, lowered, wanted)


def _lower_choice(choice: Choice, widens_ints: bool) -> Any:
    if len(choice.possible) == 1:
        return lower(choice.options[choice.possible[0]], widens_ints=widens_ints)
    possible = [choice.options[i] for i in choice.possible]
    is_unchanged = all(isinstance(each, Encoded) or not is_owned(each) for each in possible)
    if choice.whole is not None and is_unchanged:
        return choice.whole

    union_type = _type_of_union(union_in(choice))
    if union_type is not None:
        return _lower_as_union(choice, union_type, any(each is None for each in possible))

    options = [lower(option, widens_ints=widens_ints) for option in possible]
    return _one_of(choice, options, common_type(options, widens_ints=widens_ints))


def _lower_instance(instance: Any, lower_part: Callable[[Any], Any]) -> Any:
    """A field that is a union has one type, whichever members the tests so far have left."""
    hints = hints_of(type(instance))

    def lower_field(name: str, part: Any) -> Any:
        union_type = _type_of_union(hints.get(name)) if type(part) is Choice else None
        if union_type is None:
            return lower_part(part)
        return _lower_as_union(part, union_type, admits_none(hints[name]))

    return rebuilt(instance, lower_field)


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
    elif not is_tree(value):
        refuse(
            f"a program cannot hold a {type(value).__name__} that has traced values in it; "
            "use a list, a dict, a dataclass or a Pydantic model"
        )
    lower_part = functools.partial(lower, widens_ints=widens_ints, keeps_members=keeps_members)
    if isinstance(value, (list, tuple, dict)):
        return rebuilt(value, lambda _, part: lower_part(part))
    return _lower_instance(value, lower_part)
