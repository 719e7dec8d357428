"""Reading and writing the items and the attributes of values that may be traced."""

from __future__ import annotations

import functools
import operator
from collections.abc import Mapping
from datetime import date
from types import MethodType
from typing import Any

from .. import _core
from .._primitive import apply
from .._tracer import Tracer
from . import adopting, loops, lowering, operators, paths, prelude
from .failures import Failure, fallible, plainly, throw
from .hints import hint_for_key, item_hint
from .objects import class_member, is_converted, special_method
from .state import current, freeze, own, will_change
from .values import SCALAR_CLASSES, Encoded, Lazy, Run, class_of, holds_traced, is_open, refuse

_WHOLE = slice(None)
# Where each stands in a date's text.
_PARTS_OF_DATE = {"year": (0, 4), "month": (5, 7), "day": (8, 10)}

# ---- Reading items ----


def _has_traced_bound(bounds: slice) -> bool:
    return holds_traced((bounds.start, bounds.stop, bounds.step))


def _known_place(items: list[Any], index: Any) -> bool:
    """Tells whether an index finds an item without passing one of a list's runs."""
    if type(index) is not int or not -len(items) <= index < len(items):
        return False
    return not is_open(items[: index + 1] if index >= 0 else items[index:])


def _slice(whole: Any, start: Any, stop: Any, step: Any) -> Any:
    bounds = slice(start, stop, step)
    is_plain = not _has_traced_bound(bounds) and type(whole) is list
    if is_plain and (not is_open(whole) or bounds == _WHOLE):
        return own(plainly(operator.getitem, whole, bounds))
    if type(whole) is list and not whole:
        return own([])
    if class_of(whole) in (bool, int, float, type(None)):
        throw(TypeError(f"'{class_of(whole).__name__}' object is not subscriptable"))
    if class_of(whole) not in (str, list):
        refuse(f"a {class_of(whole).__name__} cannot be sliced at a traced place; use a list")
    if step is not None:
        return current.get().call(prelude.slice_with_step, whole, start, stop, step)

    start = 0 if start is None else _as_index(start)
    stop = 2**63 - 1 if stop is None else _as_index(stop)
    if class_of(whole) is str:
        return apply("sublist", whole, start, stop)
    freeze(tuple(whole))
    part = apply("sublist", lowering.as_traced_list(whole), start, stop)
    return own([Run(part, item_hint(whole))])


def _as_index(index: Any) -> Any:
    if class_of(index) not in (bool, int):
        throw(TypeError(f"indices must be integers, not {class_of(index).__name__}"))
    return index + 0 if class_of(index) is bool else index


def _select(options: list[Any], place: Any) -> Any:
    """Returns `options[place]`, for a traced place that is in range."""
    classes = set(map(class_of, options))
    if len(classes) == 1 and classes <= set(SCALAR_CLASSES.values()):
        return apply("item", options, place)
    return paths.switch(place, len(options), lambda i: adopting.adopt_leaf(options[i]))


def _item_of_sequence(whole: Any, index: Any) -> Any:
    index = _as_index(index)
    if class_of(whole) is str:
        return current.get().call(prelude.character_at, whole, index)
    if is_open(whole):
        if _known_place(whole, index):
            return whole[index]
        freeze(tuple(whole))
        items = lowering.as_traced_list(whole)
        item = fallible(lambda: apply("item", items, index), adopts=False)
        return adopting.adopt(item, item_hint(whole), is_frozen=True)
    if not whole:
        throw(IndexError(f"{type(whole).__name__} index out of range"))
    place = fallible(lambda: apply("item", list(range(len(whole))), index))
    return _select(list(whole), place)


def item_in_range(items: list[Any], index: Any) -> Any:
    """Returns `items[index]`, for an index that is known to be in range."""
    if not is_open(items):
        return (
            _select(items, index)
            if isinstance(index, Tracer) and items
            else _get_item(items, index)
        )
    freeze(tuple(items))
    item = apply("item", lowering.as_traced_list(items), index)
    return adopting.adopt(item, item_hint(items), is_frozen=True)


def _look_up(table: Mapping[Any, Any], key: Any) -> Any:
    if hasattr(table, "__missing__"):
        refuse(f"a {type(table).__name__} cannot take a traced key; use a dict and its `get`")
    keys = list(table)
    if not keys:
        throw(KeyError(key))
    place = current.get().call(prelude.place_of_key, keys, key)
    if not isinstance(place, Tracer):
        return table[keys[place]]
    return _select(list(table.values()), place)


def _get_item(whole: Any, key: Any) -> Any:
    if isinstance(whole, Encoded) and whole.cls is dict:
        held = whole.held
        item = fallible(lambda: held[lowering.lower(key)], adopts=False)
        return adopting.adopt_as(item, hint_for_key(whole.hint, key))
    if isinstance(whole, Encoded):
        if whole.cls is not tuple or type(key) is slice:
            whole.refuse()
        whole = whole.items
    method = special_method(whole, "__getitem__")
    if method is not None:
        return current.get().call(method, key)
    if class_of(whole) is Tracer:
        return fallible(lambda: whole[lowering.lower(key)])
    is_whole_traced = isinstance(whole, Tracer) or is_open(whole)
    if type(key) is slice and (is_whole_traced or type(whole) is list or _has_traced_bound(key)):
        return paths.split(_slice, whole, key.start, key.stop, key.step)
    if not is_whole_traced and not holds_traced(key):
        if hasattr(whole, "__missing__") and key not in whole and current.get().regions:
            will_change(whole)
        return adopting.adopt_leaf(plainly(operator.getitem, whole, key))

    if isinstance(whole, Mapping):
        return _look_up(whole, key)
    if class_of(whole) is str or isinstance(whole, (list, tuple, range)):
        return _item_of_sequence(whole, key)
    if class_of(whole) in (bool, int, float, type(None)):
        throw(TypeError(f"'{class_of(whole).__name__}' object is not subscriptable"))
    return fallible(lambda: whole[lowering.lower(key)])


def get_item(whole: Any, key: Any) -> Any:
    """Returns `whole[key]`."""
    return paths.split(_get_item, whole, key)


# ---- Writing items ----


def _set_list_item(items: list[Any], key: Any, value: Any) -> None:
    call = current.get().call
    if type(key) is slice:
        new_items = loops.listed(value)
        is_plain = not _has_traced_bound(key) and not is_open(items) and not is_open(new_items)
        if not is_plain and (_has_traced_bound(key) or key != _WHOLE):
            refuse("a slice of a traced list cannot be assigned; build a new list")
        will_change(items, new_items)
        plainly(operator.setitem, items, key, new_items)
    elif _known_place(items, key) or not (holds_traced(key) or is_open(items)):
        will_change(items, value)
        plainly(operator.setitem, items, key, value)
    else:
        call(prelude.replace_item, items, key, value)


def _set_item(whole: Any, key: Any, value: Any) -> None:
    method = special_method(whole, "__setitem__")
    if method is not None:
        current.get().call(method, key, value)
    elif type(whole) is list:
        _set_list_item(whole, key, value)
    elif holds_traced(key):
        refuse("a traced key cannot be added to a dict; keep a list of pairs")
    else:
        if class_of(whole) not in (str, tuple):
            will_change(whole, value)
        plainly(operator.setitem, operators.stand_in(whole), key, value)


def set_item(whole: Any, key: Any, value: Any) -> None:
    """Does `whole[key] = value`."""
    paths.split(functools.partial(_set_item, value=value), whole, key)


def _replace_item(whole: Any, key: Any, value: Any) -> None:
    if type(whole) is not dict or not holds_traced(key):
        _set_item(whole, key, value)
        return
    keys = list(whole)
    place = current.get().call(prelude.place_of_key, keys, key)
    paths.switch(place, len(keys), lambda i: _set_item(whole, keys[i], value))


def replace_item(whole: Any, key: Any, value: Any) -> None:
    """Does the same for an item that has just been read, so its key may be traced."""
    paths.split(functools.partial(_replace_item, value=value), whole, key)


def _delete_item(whole: Any, key: Any) -> None:
    if type(whole) is list and type(key) is not slice and (is_open(whole) or holds_traced(key)):
        current.get().call(list.pop, whole, key)
        return
    if is_open(whole) or holds_traced(key) or (type(key) is slice and _has_traced_bound(key)):
        refuse("this `del` depends on a traced value; build a new list or dict")
    will_change(whole)
    plainly(operator.delitem, whole, key)


def delete_item(whole: Any, key: Any) -> None:
    """Does `del whole[key]`."""
    paths.split(_delete_item, whole, key)


# ---- Attributes ----


def _get_attribute(owner: Any, name: str) -> Any:
    if name == "__class__" and class_of(owner) is not Tracer:
        return current.get().call(type, owner)
    if isinstance(owner, Encoded):
        if owner.cls is dict and name == "get":
            return functools.partial(prelude.item_or_default, owner)
        if owner.cls is date and name == "isoformat":
            return functools.partial(str, owner)
        if owner.cls is date and name in _PARTS_OF_DATE:
            return apply("to_int", apply("sublist", owner.held, *_PARTS_OF_DATE[name]))
        owner.refuse()
    if isinstance(owner, (Failure, Lazy)):
        refuse(f"a program does not know the `{name}` of a failure or an iterator; use str(error)")
    if isinstance(owner, Tracer):
        if class_of(owner) is str:
            if not hasattr(str, name):
                refuse(f"a program holds this value as a text, which has no `{name}`; use a tool")
            return MethodType(getattr(str, name), owner)
        if _core.type_tag(owner) != _core.TYPE_ANY and not hasattr(owner, name):
            refuse(f"a traced {_core.type_of(owner)!r} has no `{name}` in a program")
        return adopting.adopt_leaf(getattr(owner, name))

    member = None if isinstance(owner, type) else class_member(type(owner), name)
    getter = member.fget if isinstance(member, property) else getattr(member, "func", None)
    is_computed = hasattr(type(member), "__set_name__") or isinstance(member, property)
    if is_computed and is_converted(getter):
        if isinstance(member, property):
            return current.get().call(getter, owner)
        if holds_traced(owner):
            refuse(f"`{name}` would keep a traced value; make it a plain property")
    return adopting.adopt_leaf(plainly(getattr, owner, name))


def get_attribute(owner: Any, name: str) -> Any:
    """Returns `owner.name`."""
    return paths.split(lambda settled: _get_attribute(settled, name), owner)


def _set_attribute(owner: Any, name: str, value: Any) -> None:
    member = class_member(type(owner), name)
    if isinstance(member, property) and is_converted(member.fset):
        current.get().call(member.fset, owner, value)
        return
    will_change(owner, value)
    if not holds_traced(value) and not holds_traced(owner):
        plainly(setattr, owner, name, value)
        return

    config = getattr(type(owner), "model_config", None)
    if config is None:
        plainly(setattr, owner, name, value)
    elif config.get("frozen") or config.get("validate_assignment") or name not in vars(owner):
        refuse(f"Pydantic would check this assignment; build a new {type(owner).__name__}")
    else:
        vars(owner)[name] = value


def set_attribute(owner: Any, name: str, value: Any) -> None:
    """Does `owner.name = value`."""
    paths.split(lambda settled: _set_attribute(settled, name, value), owner)


def unpacked(value: Any, count: int, star: int | None) -> list[Any]:
    """Returns the value for each of `count` targets, of which the one at `star` takes a list."""
    items = loops.listed(value)
    fixed = count if star is None else count - 1
    size = operators.length(items)
    paths.cond(size < fixed, lambda: throw(ValueError("not enough values to unpack")), lambda: None)
    if star is None:
        paths.cond(
            size > count, lambda: throw(ValueError("too many values to unpack")), lambda: None
        )
        return [get_item(items, i) for i in range(count)]
    before = [get_item(items, i) for i in range(star)]
    after = [get_item(items, i) for i in range(star - fixed, 0)]
    return [*before, get_item(items, slice(star, star - fixed or None)), *after]
