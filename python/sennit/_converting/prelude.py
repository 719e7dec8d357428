"""Python's built-in functions and methods, written in the Python that is converted.

Each is converted where it is called, as a user's helper is, and stands in for the built-in one only
when an argument is traced.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

from .._ops.kinds import sort_key
from .indexing import sorted_places

_IS_PRELUDE = True
_ABSENT: Any = object()

# ---- What operators need ----


def item_or_default(table: Any, key: Any, default: Any = None) -> Any:
    if key in table:
        return table[key]
    return default


def contains(whole: Iterable[Any], part: Any) -> bool:
    return any(item == part for item in whole)


def lists_equal(left: list[Any], right: list[Any]) -> bool:
    return len(left) == len(right) and all(a == b for a, b in zip(left, right, strict=False))


def sequences_ordered(order: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    for a, b in zip(left, right, strict=False):
        if a != b:
            return order(a, b)
    return order(len(left), len(right))


def repeated(part: Any, count: int) -> Any:
    if isinstance(part, str):
        return "".join([part for _ in range(count)])
    return [item for _ in range(count) for item in part]


def checked_divisor(divisor: float) -> float:
    if divisor == 0:
        raise ZeroDivisionError("division by zero")
    return divisor


def checked_power(base: float, exponent: float, result: float) -> float:
    if math.isfinite(result) or not math.isfinite(base) or not math.isfinite(exponent):
        return result
    if base == 0:
        raise ZeroDivisionError("0.0 cannot be raised to a negative power")
    raise OverflowError("the power is too large, or it is a complex number")


def member_with_value(cls: Any, value: Any) -> Any:
    values = [member.value for member in cls]
    if value not in values:
        raise ValueError(f"{value!r} is not a valid {cls.__qualname__}")
    return list(cls)[values.index(value)]


def one_of(options: tuple[Any, ...], value: Any) -> Any:
    if value not in options:
        raise ValueError(f"{value!r} is not one of {options}")
    return value


def character_at(text: str, index: int) -> str:
    if not -len(text) <= index < len(text):
        raise IndexError("string index out of range")
    return text[index:][:1]


def slice_with_step(whole: Any, start: int | None, stop: int | None, step: int) -> Any:
    size = len(whole)
    low, high = (0, size) if step > 0 else (-1, size - 1)
    first, end = (low, high) if step > 0 else (high, low)
    if start is not None:
        first = min(max(start + size if start < 0 else start, low), high)
    if stop is not None:
        end = min(max(stop + size if stop < 0 else stop, low), high)
    items = [whole[i] for i in range(first, end, step)]
    return "".join(items) if isinstance(whole, str) else items


def _places_of(items: list[Any], wanted: Any) -> list[int]:
    return [i for i, item in enumerate(items) if item == wanted]


def place_of_key(keys: list[Any], key: Any) -> int:
    if key not in keys:
        raise KeyError(key)
    return keys.index(key)


def replace_item(items: list[Any], index: int, value: Any) -> None:
    if not -len(items) <= index < len(items):
        raise IndexError("list assignment index out of range")
    items[:] = [*items[:index], value, *items[index:][1:]]


# ---- Functions ----


def any_(items: Iterable[Any]) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def all_(items: Iterable[Any]) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def sum_(items: Iterable[Any], start: Any = 0) -> Any:
    total = start
    for item in list(items):
        total = total + item
    return total


def _extreme(args: tuple[Any, ...], key: Any, default: Any, wants_greatest: bool) -> Any:
    items = list(args[0] if len(args) == 1 else args)
    if not items:
        if default is _ABSENT:
            raise ValueError(f"{'max' if wants_greatest else 'min'}() arg is an empty sequence")
        return default
    keys = items if key is None else [key(item) for item in items]
    best, best_key = items[0], keys[0]
    for item, item_key in zip(items[1:], keys[1:], strict=False):
        if item_key > best_key if wants_greatest else item_key < best_key:
            best, best_key = item, item_key
    return best


def max_(*args: Any, key: Any = None, default: Any = _ABSENT) -> Any:
    return _extreme(args, key, default, True)


def min_(*args: Any, key: Any = None, default: Any = _ABSENT) -> Any:
    return _extreme(args, key, default, False)


def sorted_(iterable: Iterable[Any], key: Any = None, reverse: bool = False) -> list[Any]:
    items = list(iterable)
    keys = [sort_key(item if key is None else key(item)) for item in items]
    return [items[i] for i in sorted_places(keys, reverse)]


def next_(items: Iterable[Any], default: Any = _ABSENT) -> Any:
    for item in items:
        return item
    if default is _ABSENT:
        raise StopIteration
    return default


def map_(function: Callable[..., Any], *lists: Iterable[Any]) -> Iterable[Any]:
    if len(lists) == 1:
        return (function(item) for item in lists[0])
    return (function(*row) for row in zip(*lists, strict=False))


def filter_(keeps: Callable[[Any], Any] | None, items: Iterable[Any]) -> Iterable[Any]:
    return (item for item in items if (item if keeps is None else keeps(item)))


def reduce_(function: Callable[[Any, Any], Any], iterable: Any, initial: Any = _ABSENT) -> Any:
    items = list(iterable)
    if initial is _ABSENT:
        if not items:
            raise TypeError("reduce() of empty iterable with no initial value")
        initial, items = items[0], items[1:]
    for item in items:
        initial = function(initial, item)
    return initial


def chain(*iterables: Iterable[Any]) -> Iterable[Any]:
    return (item for iterable in iterables for item in iterable)


def dedent(text: str) -> str:
    lines = [line if line.strip(" \t") else "" for line in text.split("\n")]
    indents = [line[: len(line) - len(line.lstrip(" \t"))] for line in lines if line]
    margin, last = min(indents, default=""), max(indents, default="")
    while not last.startswith(margin):
        margin = margin[:-1]
    return "\n".join([line[len(margin) :] for line in lines])


def divmod_(a: Any, b: Any) -> tuple[Any, Any]:
    return a // b, a % b


def reversed_list(items: Any) -> list[Any]:
    last = len(items) - 1
    return [items[last - i] for i in range(len(items))]


def stepped_range(start: int, stop: int, step: int) -> list[int]:
    if step == 0:
        raise ValueError("range() arg 3 must not be zero")
    return [start + i * step for i in range(-((start - stop) // step))]


def zipped_places(lists: tuple[Any, ...], strict: bool) -> range:
    sizes = [len(each) for each in lists]
    if strict and min(sizes) != max(sizes):
        raise ValueError("zip() arguments have different lengths")
    return range(min(sizes))


# ---- Methods of lists and dicts ----


def count_items(items: list[Any], wanted: Any) -> int:
    return len(_places_of(items, wanted))


def index_of_item(items: list[Any], wanted: Any) -> int:
    places = _places_of(items, wanted)
    if not places:
        raise ValueError(f"{wanted!r} is not in list")
    return places[0]


def insert(items: list[Any], index: int, item: Any) -> None:
    items[:] = [*items[:index], item, *items[index:]]


def pop(items: list[Any], index: int = -1) -> Any:
    if not -len(items) <= index < len(items):
        raise IndexError("pop index out of range" if items else "pop from empty list")
    item = items[index]
    items[:] = items[:index] + items[index:][1:]
    return item


def remove(items: list[Any], item: Any) -> None:
    if item not in items:
        raise ValueError("list.remove(x): x not in list")
    items.pop(items.index(item))


def reverse(items: list[Any]) -> None:
    items[:] = reversed(items)


def sort(items: list[Any], key: Any = None, reverse: bool = False) -> None:
    items[:] = sorted(items, key=key, reverse=reverse)


def get(table: dict[Any, Any], key: Any, default: Any = None) -> Any:
    return table[key] if key in table else default  # noqa: SIM401


# ---- Methods of texts. The engine's `split` and `replace` have no meaning for "". ----


def count(text: str, part: str) -> int:
    return len(text.split(part)) - 1 if part else len(text) + 1


def find(text: str, part: str, start: int = 0) -> int:
    skipped = len(text[:start])
    if part not in text[start:] or start > len(text):
        return -1
    return skipped + len(text[start:].split(part)[0]) if part else skipped


def rfind(text: str, part: str) -> int:
    place = text[::-1].find(part[::-1])
    return -1 if place < 0 else len(text) - place - len(part)


def index(text: str, part: str, start: int = 0) -> int:
    place = text.find(part, start)
    if place < 0:
        raise ValueError("substring not found")
    return place


def partition(text: str, separator: str) -> tuple[str, str, str]:
    head = text.split(separator)[0]
    rest = text[len(head) :]
    return head, rest[: len(separator)], rest[len(separator) :]


def rpartition(text: str, separator: str) -> tuple[str, str, str]:
    tail, found, head = text[::-1].partition(separator[::-1])
    return head[::-1], found[::-1], tail[::-1]


def removeprefix(text: str, prefix: str) -> str:
    return text[len(prefix) :] if text.startswith(prefix) else text


def removesuffix(text: str, suffix: str) -> str:
    return text[: len(text) - len(suffix)] if text.endswith(suffix) else text


def lstrip(text: str, characters: str | None = None) -> str:
    core = text.strip(characters)
    return text[text.find(core) :] if core else ""


def rstrip(text: str, characters: str | None = None) -> str:
    core = text.strip(characters)
    return text[: text.find(core) + len(core)] if core else ""


def split_at_most(text: str, separator: str | None, most: int) -> list[str]:
    parts = text.split(separator)
    if most < 0 or len(parts) <= most:
        return parts
    if separator is not None:
        return [*parts[:most], separator.join(parts[most:])]
    for part in parts[:most]:
        text = text.lstrip()[len(part) :]
    return [*parts[:most], text.lstrip()]


def rsplit(text: str, sep: str | None = None, maxsplit: int = -1) -> list[str]:
    parts = text[::-1].split(None if sep is None else sep[::-1], maxsplit)
    return [part[::-1] for part in reversed(parts)]


def replace_at_most(text: str, old: str, new: str, most: int) -> str:
    if old:
        return new.join(text.split(old, most))
    if most < 0 or most > len(text):
        return new.join(["", *text, ""])
    return "".join([new + character for character in text[:most]]) + text[most:]


def splitlines(text: str) -> list[str]:
    for ending in ("\r\n", *"\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"):
        text = text.replace(ending, "\n")
    return text.removesuffix("\n").split("\n") if text else []


def ljust(text: str, width: int, fill: str = " ") -> str:
    return text + fill * (width - len(text))


def rjust(text: str, width: int, fill: str = " ") -> str:
    return fill * (width - len(text)) + text


def zfill(text: str, width: int) -> str:
    sign = text[:1] if text.startswith(("+", "-")) else ""
    return sign + text[len(sign) :].rjust(width - len(sign), "0")


def isspace(text: str) -> bool:
    return text != "" and text.strip() == ""
