"""Lists, records, optionals and text whose sizes only the run knows."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from . import _control, _core, _text
from ._binding import bind, built_in
from ._types import ANY, OPTIONAL, TEXT, TREE, new_type, tree_map
from ._values import apply, as_field, opened, unpack_p

_END = 2**63 - 1


def length(value: Any, /) -> Any:
    """The number of a list's items, or of a text's characters."""
    return bind(built_in("length"), value, {})


def range(count: Any, /) -> Any:
    """The list 0, 1, ... of `count` ints."""
    return bind(built_in("range"), count, {})


def append(items: Any, item: Any, /) -> Any:
    """A new list with one more item. `+` joins two lists."""
    return apply("extend", items, [item])


def contains(whole: Any, part: Any, /) -> Any:
    """Whether a list has an item, or a text another within it."""
    return apply("contains", tree_map(as_field, whole), as_field(part))


def join(separator: Any, texts: Any, /) -> Any:
    """The texts of a list, with the separator between them."""
    return apply("join_texts", texts, separator)


def filter(keeps: Callable[[Any], Any], items: Any, /) -> Any:
    """The items for which `keeps` gives true."""
    return apply("filter", items, _control.map(keeps, items))


def sum(numbers: Any, /) -> Any:
    """The sum of a list of numbers. Bools count as 0 and 1."""
    return bind(built_in("sum"), numbers, {})


def most_common(items: Any, /) -> Any:
    """The item that occurs most often; of those that tie, the first. It fails on an empty list."""
    return opened(bind(built_in("most_common"), items, {}))


def is_none(value: Any, /) -> Any:
    """Whether an optional value is missing."""
    return _text.match(value, None)


def or_default(value: Any, default: Any, /) -> Any:
    """An optional value, or the default where it is missing."""
    return opened(apply("or_default", value, default))


def extract(text: Any, pattern: str, /) -> Any:
    """The first match of a regular expression (its first group, if it has one), or None."""
    return apply("extract", text, pattern=pattern)


def to_json(value: Any, /) -> Any:
    """A value as JSON text."""
    return bind(built_in("to_json"), value, {})


def _record(value: Any, key: Any) -> Any:
    if _core.tag(value) == ANY:
        return bind(unpack_p, value, {"types": {key: new_type(ANY)}})
    if _core.tag(value) == OPTIONAL:
        raise TypeError("this value may be None; give it a default with sennit.or_default")
    return opened(value)


def field(value: Any, name: str) -> Any:
    record = _record(value, name)
    if isinstance(record, dict) and name in record:
        return record[name]
    return getattr(record, name)


def subscript(value: Any, index: Any) -> Any:
    if isinstance(index, slice):
        if index.step is not None:
            raise TypeError("a traced list or text is sliced without a step")
        start = 0 if index.start is None else index.start
        return apply("sublist", value, start, _END if index.stop is None else index.stop)
    if isinstance(index, str) or (_core.tag(value) in (TREE, OPTIONAL) and isinstance(index, int)):
        return _record(value, index)[index]
    if _core.tag(value) == TEXT:
        raise TypeError("a traced text is sliced, as in text[0:1]")
    return opened(apply("item", value, index))


class _TextMethods:
    """Those of `str` that a traced text has."""

    def strip(self, characters: Any = "") -> Any:
        return apply("strip", self, characters)

    def lower(self) -> Any:
        return apply("lower", self)

    def upper(self) -> Any:
        return apply("upper", self)

    def replace(self, old: Any, new: Any) -> Any:
        return apply("replace", self, old, new)

    def split(self, sep: Any = None) -> Any:
        return apply("split", self, "" if sep is None else sep)

    def startswith(self, start: Any) -> Any:
        return _any_of("startswith", self, start)

    def endswith(self, end: Any) -> Any:
        return _any_of("endswith", self, end)

    format, join = _text.format, join


def _any_of(name: str, text: Any, choices: Any) -> Any:
    tests = [apply(name, text, each) for each in (choices if type(choices) is tuple else [choices])]
    return functools.reduce(operator.or_, tests) if tests else False


TEXT_METHODS = {name: method for name, method in vars(_TextMethods).items() if name[0] != "_"}
