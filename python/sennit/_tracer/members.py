"""The fields, items and methods of traced records, lists and texts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .. import _core
from .._primitive import apply, bind, built_in
from .._state.types import new_type
from .base import unpack, unpack_p

# A slice with no end stops at the greatest int, which no length passes.
_NO_END = 2**63 - 1


def _open_record(value: Any, key: Any) -> Any:
    """Returns a Python container of traced values in which `key` can be looked up."""
    tag = _core.type_tag(value)
    if tag == _core.TYPE_ANY:
        # Nothing is known of its fields, so the run checks that it has this one.
        return bind(unpack_p, value, {"types": {key: new_type(_core.TYPE_ANY)}})
    if tag == _core.TYPE_OPTIONAL:
        raise TypeError("this value may be None; give it a default with sennit.or_default")
    return unpack(value)


def field(value: Any, name: str) -> Any:
    """Returns `value.name` for a traced record."""
    record = _open_record(value, name)
    if isinstance(record, dict) and name in record:
        return record[name]
    return getattr(record, name)


def _sublist(value: Any, bounds: slice) -> Any:
    if bounds.step is not None:
        raise TypeError("a traced list or text is sliced without a step")
    start = 0 if bounds.start is None else bounds.start
    stop = _NO_END if bounds.stop is None else bounds.stop
    return apply("sublist", value, start, stop)


def subscript(value: Any, index: Any) -> Any:
    """Returns `value[index]` for a traced value that is no number or array."""
    if isinstance(index, slice):
        return _sublist(value, index)

    tag = _core.type_tag(value)
    is_tuple_index = isinstance(index, int) and tag in (_core.TYPE_TREE, _core.TYPE_OPTIONAL)
    if isinstance(index, str) or is_tuple_index:
        return _open_record(value, index)[index]
    if tag == _core.TYPE_TEXT:
        raise TypeError("a traced text is sliced, as in text[0:1]")
    return unpack(apply("item", value, index))


# ---- The methods of `str` that a traced text has. To the primitives, "" means white space. ----


def strip(text: Any, characters: Any = None) -> Any:
    # To the primitive, no characters mean white space. To Python they mean none.
    if type(characters) is str and not characters:
        return text
    return apply("strip", text, "" if characters is None else characters)


def lower(text: Any) -> Any:
    return apply("lower", text)


def upper(text: Any) -> Any:
    return apply("upper", text)


def replace(text: Any, old: Any, new: Any) -> Any:
    return apply("replace", text, old, new)


def split(text: Any, sep: Any = None) -> Any:
    return apply("split", text, "" if sep is None else sep)


def startswith(text: Any, start: Any) -> Any:
    return _holds_for_any("startswith", text, start)


def endswith(text: Any, end: Any) -> Any:
    return _holds_for_any("endswith", text, end)


def _holds_for_any(primitive_name: str, text: Any, choices: Any) -> Any:
    """Applies a test to the text with one choice, or with each of a tuple of them."""
    if type(choices) is not tuple:
        return apply(primitive_name, text, choices)
    if not choices:
        return False

    holds, *others = [apply(primitive_name, text, choice) for choice in choices]
    for other in others:
        holds = holds | other
    return holds


def format(template: Any, /, *args: Any, **kwargs: Any) -> Any:
    operands = (args, tuple(kwargs.values()), template)
    return bind(built_in("format"), operands, {"keys": tuple(kwargs)})


def join(separator: Any, texts: Any, /) -> Any:
    return apply("join_texts", texts, separator)


TEXT_METHODS: dict[str, Callable[..., Any]] = {
    "strip": strip,
    "lower": lower,
    "upper": upper,
    "replace": replace,
    "split": split,
    "startswith": startswith,
    "endswith": endswith,
    "format": format,
    "join": join,
}
