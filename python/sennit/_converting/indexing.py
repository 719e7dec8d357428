"""Lengths and places that only a run knows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .. import _core
from .._primitive import apply, bind, built_in
from .._tracer import Tracer
from .values import holds_traced


def length_of(items: Any) -> Any:
    """Returns the length of a traced text or list."""
    return bind(built_in("length"), items, {})


def sorted_places(keys: Any, reverse: Any) -> Any:
    """Returns the places of a lowered list's items, in the order that `sorted` puts those in."""
    if not holds_traced((keys, reverse)):
        return sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)
    places = bind(built_in("range"), length_of(keys), {})
    return apply("sort", places, keys, reverse if isinstance(reverse, Tracer) else bool(reverse))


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
