"""Lists, optionals and texts whose sizes only the run knows."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import _core
from .._primitive import apply, bind, built_in
from .._state.trees import map_leaves
from .._tracer import as_field, unpack
from . import control
from .text import match


def length(value: Any, /) -> Any:
    """Returns the number of a list's items, or of a text's characters."""
    return bind(built_in("length"), value, {})


def range(count: Any, /) -> Any:
    """Returns the list of the `count` ints from 0 up."""
    return bind(built_in("range"), count, {})


def append(items: Any, item: Any, /) -> Any:
    """Returns a new list, with `item` after `items`. To join two lists, write `+`."""
    return apply("extend", items, [item])


def contains(whole: Any, part: Any, /) -> Any:
    """Returns whether the list `whole` has the item `part`, or the text `whole` has that text.

    A dict from a schema or a tool, whose keys only the run knows, is searched for the key `part`.
    """
    if _core.type_tag(whole) == _core.TYPE_ANY:
        return apply("contains", whole, as_field(part), by_key=True)
    return apply("contains", map_leaves(as_field, whole), as_field(part))


def join(separator: Any, texts: Any, /) -> Any:
    """Returns the texts of a list as one, with the separator between them."""
    return apply("join_texts", texts, separator)


def filter(keeps: Callable[[Any], Any], items: Any, /) -> Any:
    """Returns a list of the items for which the function `keeps` gives true."""
    flags = control.map(keeps, items)
    return apply("filter", items, flags)


def sum(numbers: Any, /) -> Any:
    """Returns the sum of a list of numbers. Bools count as 0 and 1."""
    return bind(built_in("sum"), numbers, {})


def most_common(items: Any, /) -> Any:
    """Returns the item that occurs most often in a list, or the first of those that tie.

    It fails on an empty list.
    """
    return unpack(bind(built_in("most_common"), items, {}))


def is_none(value: Any, /) -> Any:
    """Returns whether an optional value is None."""
    return match(value, None)


def or_default(value: Any, default: Any, /) -> Any:
    """Returns an optional value, or `default` if it is None."""
    return unpack(apply("or_default", value, default))


def extract(text: Any, pattern: str, /) -> Any:
    """Returns the first match of a regular expression in a text, or None if there is none.

    If the pattern has a group, the result is the first group's text. The syntax is PCRE2's.
    """
    return apply("extract", text, pattern=pattern)


def to_json(value: Any, /) -> Any:
    """Returns a value as JSON text."""
    if not _core.is_traced(value):  # A plain call gives members and dates as instances.
        value = map_leaves(as_field, value)
    return bind(built_in("to_json"), value, {})
