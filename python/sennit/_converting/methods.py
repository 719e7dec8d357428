"""The methods of texts, lists and dicts, for receivers and arguments that may be traced."""

from __future__ import annotations

import functools
import itertools
import sys
from collections.abc import Callable
from typing import Any

from .._ops import control
from .._primitive import apply
from .._tracer import Tracer, members
from . import adopting, loops, lowering, operators, paths, prelude, texts
from .failures import plainly, throw
from .state import current, own, will_change
from .values import Choice, Run, class_of, holds_traced, is_open, refuse

# ---- Texts ----


def _require_texts(*values: Any) -> None:
    for value in values:
        if class_of(value) not in (str, Tracer) and not isinstance(value, str):
            throw(TypeError(f"expected a str, not {class_of(value).__name__}"))


def _strip(text: Any, characters: Any = None) -> Any:
    if not isinstance(characters, Tracer):
        return members.strip(text, characters)
    return paths.cond(characters == "", lambda: text, lambda: members.strip(text, characters))


def _split(text: Any, sep: Any = None, maxsplit: Any = -1) -> Any:
    if isinstance(maxsplit, Tracer) or maxsplit >= 0:
        return current.get().call(prelude.split_at_most, text, sep, maxsplit)
    if sep is not None:
        _require_texts(sep)
        paths.cond(sep == "", lambda: throw(ValueError("empty separator")), lambda: None)
    return own([Run(members.split(text, sep))])


def _replace(text: Any, old: Any, new: Any, count: Any = -1) -> Any:
    _require_texts(old, new)
    if isinstance(old, Tracer) or isinstance(count, Tracer) or not old or count >= 0:
        return current.get().call(prelude.replace_at_most, text, old, new, count)
    return members.replace(text, old, new)


def _join(separator: Any, iterable: Any) -> Any:
    items = loops.listed(iterable)
    if is_open(items):
        return members.join(separator, lowering.as_traced_list(items))
    pieces = [paths.split(_as_text, item) for item in items]
    return texts.joined([each for piece in pieces for each in (separator, piece)][1:])


def _as_text(value: Any) -> Any:
    _require_texts(value)
    return value


@functools.cache
def _class_of_characters(test: Callable[[str], bool]) -> str:
    """Returns a regular expression for the characters of which one of Python's tests holds."""
    codes = [code for code in range(sys.maxunicode + 1) if test(chr(code))]
    ranges = []
    for _, group in itertools.groupby(enumerate(codes), lambda pair: pair[1] - pair[0]):
        run = [code for _, code in group]
        ranges.append(rf"\x{{{run[0]:x}}}-\x{{{run[-1]:x}}}")
    return "[" + "".join(ranges) + "]"


def _has_match(text: Any, pattern: str) -> Any:
    return apply("not", apply("match", apply("extract", text, pattern=pattern), None))


def _matching(pattern: str) -> Callable[[Any], Any]:
    return lambda text: _has_match(text, pattern)


def _made_of(test: Callable[[str], bool]) -> Callable[[Any], Any]:
    return lambda text: _has_match(text, rf"\A{_class_of_characters(test)}++\z")


def _is_in_case(wanted: str, other: str) -> Callable[[Any], Any]:
    pattern = rf"\A[^\p{{{other}}}\p{{Lt}}]*+\z"
    return lambda text: _has_match(text, rf"\p{{{wanted}}}") & _has_match(text, pattern)


def _format_map(template: Any, values: Any) -> Any:
    if type(values) is not dict:
        refuse("with traced values, `format_map` takes a dict")
    return texts.format_method(template, **values)


TEXT_METHODS: dict[str, Callable[..., Any]] = {
    "strip": _strip,
    "split": _split,
    "replace": _replace,
    "join": _join,
    "format": texts.format_method,
    "format_map": _format_map,
    "lower": members.lower,
    "upper": members.upper,
    "startswith": members.startswith,
    "endswith": members.endswith,
    "title": lambda text: apply("title", text),
    "capitalize": lambda text: apply("capitalize", text),
    "isalpha": _matching(r"\A\p{L}++\z"),
    "isalnum": _matching(r"\A[\p{L}\p{N}]++\z"),
    "isascii": _matching(r"\A[\x00-\x7f]*+\z"),
    "isdecimal": _matching(r"\A\p{Nd}++\z"),
    "isdigit": _made_of(str.isdigit),
    "isnumeric": _made_of(str.isnumeric),
    "islower": _is_in_case("Lowercase", "Uppercase"),
    "isupper": _is_in_case("Uppercase", "Lowercase"),
}
_IN_PRELUDE = (
    "count", "find", "rfind", "index", "partition", "rpartition", "removeprefix", "removesuffix",
    "lstrip", "rstrip", "rsplit", "splitlines", "ljust", "rjust", "zfill", "isspace",
)  # fmt: skip
TEXT_METHODS |= {name: getattr(prelude, name) for name in _IN_PRELUDE}

# ---- Lists and dicts ----

_READING = frozenset((
    "copy", "count", "index", "get", "keys", "values", "items", "union", "intersection",
    "difference", "symmetric_difference", "issubset", "issuperset", "isdisjoint",
))  # fmt: skip
_COMPARING = {
    "count": prelude.count_items,
    "index": prelude.index_of_item,
    "remove": prelude.remove,
    "sort": prelude.sort,
}
_PLACING = {"insert": prelude.insert, "pop": prelude.pop, "reverse": prelude.reverse}


def _index(items: Any, wanted: Any) -> Any:
    """Finds a traced text among constants with one equation for all of them."""

    def place() -> Any:
        flags = control.map(lambda item: item == wanted, list(items))
        return apply("item", apply("filter", list(range(len(items))), flags), 0)

    def fail() -> None:
        throw(ValueError(texts.joined([texts.field(wanted, "r"), " is not in list"])))

    return paths.cond(operators.contains(items, wanted), place, fail)


def call_list_method(items: Any, name: str, *args: Any, **kwargs: Any) -> Any:
    """Calls a method of a list or a tuple."""
    call = current.get().call
    is_traced_search = name == "index" and len(args) == 1 and isinstance(args[0], Tracer)
    if is_traced_search and {*map(type, items)} == {class_of(args[0])} <= {str, int}:
        return _index(items, args[0])
    if name in _COMPARING and (holds_traced((items, args, kwargs)) or kwargs.get("key")):
        return call(_COMPARING[name], items, *args, **kwargs)
    if name in _PLACING and (is_open(items) or holds_traced(args[:1])):
        is_at_known_end = name == "pop" and not args and type(items[-1]) is not Run
        if not is_at_known_end:
            return call(_PLACING[name], items, *args)
    if name == "extend":
        args = tuple(map(loops.listed, args))
    if name not in _READING:
        will_change(items, args)
    result = plainly(getattr(items, name), *args, **kwargs)
    return own(result) if name == "copy" else result


def pairs_of(source: Any) -> dict[Any, Any]:
    """Returns `dict(source)`, whose keys must be known."""
    source = paths.settled(source)
    if isinstance(source, dict):
        return dict(source)
    if not holds_traced(source):
        return dict(plainly(dict, source))
    if type(source) is Choice:
        refuse("a traced condition decides which keys this dict has; give it the same on each path")
    pairs = loops.listed(source)
    for pair in pairs:
        if type(pair) not in (tuple, list) or is_open(pair) or holds_traced(pair[:1]):
            refuse("the keys of a dict cannot be traced; keep a list of pairs")
    return dict(plainly(dict, pairs))


def call_dict_method(table: dict[Any, Any], name: str, *args: Any, **kwargs: Any) -> Any:
    """Calls a method of a dict."""
    if name == "update":
        args = tuple(map(pairs_of, args))
    elif holds_traced(args[:1]):
        if name != "get":
            refuse(f"`{name}` cannot take a traced key; read the dict with `get` or [key]")
        return current.get().call(prelude.get, table, *args)
    if name not in _READING:
        will_change(table, (args, kwargs))
    result = plainly(getattr(table, name), *args, **kwargs)
    return own(result) if name == "copy" else adopting.adopt_leaf(result)


def call_set_method(items: set[Any], name: str, *args: Any) -> Any:
    """Calls a method of a set."""
    args = loops.without_generators(args)
    if holds_traced(args):
        refuse("a set cannot hold traced values; use a list, and test `not in` before you append")
    if name not in _READING:
        will_change(items)
    result = plainly(getattr(items, name), *args)
    return own(result) if type(result) is set else result
