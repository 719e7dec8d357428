"""Python's built-in functions, for arguments that may be traced."""

from __future__ import annotations

import copy
import dataclasses
import functools
import itertools
import json
import math
import operator
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

from .. import _core
from .._ops import kinds
from .._primitive import apply, bind, built_in
from .._tracer import Tracer
from . import (
    access,
    casting,
    copies,
    instances,
    loops,
    methods,
    operators,
    paths,
    prelude,
    texts,
)
from .failures import Failure, fallible, is_caught, plainly
from .state import assign, current, forget, new_cell, own
from .values import (
    Encoded,
    Lazy,
    Run,
    class_of,
    contents_of,
    fields_of,
    holds_traced,
    is_instance_with_fields,
    is_open,
    refuse,
)

# ---- Numbers ----


def _converted(number: Any, dtype: str) -> Any:
    return apply("convert", number, dtype=dtype, scalar=True)


def _int(value: Any) -> Any:
    if not isinstance(value, Tracer):
        return plainly(int, value)
    if class_of(value) is str:
        return fallible(lambda: apply("to_int", value))
    return value if class_of(value) is int else fallible(lambda: _converted(value, "int64"))


def _float(value: Any) -> Any:
    if isinstance(value, Encoded) and hasattr(value.cls, "__float__"):
        value = casting.without_kind(value.held)
    if not isinstance(value, Tracer):
        return plainly(float, value)
    if class_of(value) is str:
        return fallible(lambda: apply("to_float", value))
    return value if class_of(value) is float else _converted(value, "float64")


def _rounding(name: str) -> Callable[[Any], Any]:
    def to_int(number: Any) -> Any:
        plainly(round, operators.stand_in(number))
        return _int(apply(name, number) if class_of(number) is float else number)

    return to_int


def _round(number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return _rounding("round")(number)
    if isinstance(ndigits, Tracer) or ndigits < 0:
        refuse("`round` takes a number of digits that is known and not negative")
    # Python rounds the exact decimal expansion, which is what a format does.
    if class_of(number) is float:
        return apply("to_float", texts.field(number, "", f".{ndigits}f"))
    return _rounding("round")(number)


def _sum(iterable: Any, start: Any = 0) -> Any:
    items = loops.listed(iterable)
    if len(items) == 1 and type(items[0]) is Run and type(start) is int and start == 0:
        tag = _core.type_tag(_core.type_detail(items[0].items))
        if tag in (_core.TYPE_BOOL, _core.TYPE_INT):
            return bind(built_in("sum"), items[0].items, {})
    return current.get().call(prelude.sum_, items, start)


# ---- Iterators ----


def _range(*args: Any) -> Any:
    plainly(range, *map(operators.stand_in, args))
    if len(args) == 1:
        count = args[0] + 0 if class_of(args[0]) is bool else args[0]
        return own([Run(bind(built_in("range"), count, {}))], is_frozen=True)
    start, stop, step = (*args, 1)[:3]
    return current.get().call(prelude.stepped_range, start, stop, step)


def _is_traced_sequence(value: Any) -> bool:
    return is_open(value) or isinstance(value, (Tracer, Encoded))


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    def by_place(body: loops.Body) -> None:
        def step(i: Any) -> None:
            number = i if type(start) is int and start == 0 else i + start
            body((number, access.item_in_range(items, i)))

        items = iterable if type(iterable) is list else loops.listed(iterable)
        with loops.going_through(items):
            loops.for_each(_range(operators.length(items)), step)

    def by_counting(body: loops.Body) -> None:
        def step(item: Any) -> None:
            number = contents_of(counter)
            assign(counter, number + 1)
            body((number, item))

        counter = new_cell(start)
        try:
            loops.for_each(iterable, step)
        finally:
            forget(counter)

    return own(Lazy(by_place if _is_traced_sequence(iterable) else by_counting))


def _lazily(iterator: Iterator[Any], *sources: Any) -> Lazy:
    """Wraps one of Python's iterators, in which traced values could not be seen."""
    return own(Lazy(lambda body: loops.unroll(own(iterator), body, sources)))


def _listed_without_calls(iterator: Lazy) -> Any:
    """Python would stop at the shortest input, and so not make the calls for the later items."""
    state = current.get()
    calls = state.fallible_calls
    items = loops.listed(iterator)
    if state.fallible_calls > calls:
        refuse("`zip` cannot take a generator that makes calls; write list(...) around it")
    return items


def _zip(*iterables: Any, strict: bool = False) -> Any:
    iterables = tuple(_listed_without_calls(x) if isinstance(x, Lazy) else x for x in iterables)
    if not any(map(_is_traced_sequence, iterables)):
        return _lazily(zip(*map(loops.checked_iterator, iterables), strict=strict), *iterables)
    if any(isinstance(each, Iterator) for each in iterables):
        refuse("beside a traced list, `zip` takes lists and no iterators; write list(...) around")

    def each(body: loops.Body) -> None:
        lists = tuple(each if type(each) is list else loops.listed(each) for each in iterables)
        places = current.get().call(prelude.zipped_places, lists, strict)
        with loops.going_through(*lists):
            loops.for_each(places, lambda i: body(tuple(access.item_in_range(x, i) for x in lists)))

    return own(Lazy(each))


def _reversed(sequence: Any) -> Any:
    if not _is_traced_sequence(sequence):
        return _lazily(plainly(reversed, sequence), sequence)
    items = current.get().call(prelude.reversed_list, sequence)
    return own(Lazy(lambda body: loops.for_each(items, body)))


def _iter(iterable: Any) -> Any:
    if holds_traced(iterable):
        return own(Lazy(lambda body: loops.for_each(iterable, body)))
    return own(loops.checked_iterator(iterable))


# ---- Containers ----


def _tuple(iterable: Any = ()) -> tuple[Any, ...]:
    items = loops.listed(iterable)
    if is_open(items):
        refuse("a tuple's length cannot depend on a traced value; use a list")
    return tuple(items)


def _set_of(cls: type) -> Callable[..., Any]:
    def make(iterable: Any = ()) -> Any:
        items = loops.listed(iterable)
        if holds_traced(items):
            refuse("a set cannot hold traced values; use a list, and test `not in` as you append")
        return own(plainly(cls, items))

    return make


def _dict(source: Any = (), /, **named: Any) -> dict[Any, Any]:
    return own(methods.pairs_of(source) | named)


def _sort_key(key: Any) -> Any:
    if type(key) is tuple:
        return tuple(map(_sort_key, key))
    if isinstance(key, Encoded):
        return kinds.sort_key(kinds.marked(key.held, kinds.kind_of(key.cls)))
    return key


def _copy(value: Any, *, is_deep: bool) -> Any:
    if isinstance(value, Tracer) or type(value) is Run:
        return value
    if type(value) not in (list, dict, tuple) and not holds_traced(value):
        result = plainly(copy.deepcopy if is_deep else copy.copy, value)
        return result if result is value or not is_instance_with_fields(value) else own(result)
    deep = functools.partial(_copy, is_deep=True)
    result = copies.rebuilt(value, lambda _, part: paths.split(deep, part) if is_deep else part)
    return result if isinstance(result, tuple) else own(result)


def _replace(instance: Any, /, **changes: Any) -> Any:
    declared = instance.__dataclass_fields__
    fields = {name: value for name, value in fields_of(instance).items() if declared[name].init}
    return current.get().call(type(instance), **(fields | changes))


def _json_text(value: Any, ensure_ascii: bool) -> Any:
    def text_of(part: Any) -> Any:
        return paths.split(lambda settled: _json_text(settled, ensure_ascii), part)

    if not holds_traced(value):
        return plainly(json.dumps, value, ensure_ascii=ensure_ascii)
    if type(value) is dict and all(type(key) is str for key in value):
        items = [texts.joined([text_of(key), ": ", text_of(part)]) for key, part in value.items()]
        return texts.joined(["{", methods.TEXT_METHODS["join"](", ", items), "}"])
    if isinstance(value, (list, tuple)):
        parts = loops.mapped(text_of, value)
        return texts.joined(["[", methods.TEXT_METHODS["join"](", ", parts), "]"])
    if class_of(value) is float:
        return texts.field(value).replace("nan", "NaN").replace("inf", "Infinity")
    if class_of(value) in (bool, int) or (class_of(value) is str and not ensure_ascii):
        return bind(built_in("to_json"), value, {})
    refuse("`json.dumps` takes traced texts only with ensure_ascii=False; or use sennit.to_json")


def _dumps(value: Any, *, ensure_ascii: bool = True) -> Any:
    return _json_text(value, ensure_ascii)


# ---- Classes and attributes ----


def _type(value: Any) -> type:
    if class_of(value) is Tracer:
        refuse("a program does not know this value's class; test its tag, or use a sennit.tool")
    if isinstance(value, (Failure, Lazy)):
        refuse("a program does not know this value's class; use isinstance, or `except` by class")
    return value.cls if isinstance(value, Encoded) else class_of(value)


def _isinstance(value: Any, classes: Any) -> Any:
    if isinstance(value, Failure):
        return is_caught(value, classes)
    if isinstance(value, Encoded):
        return plainly(issubclass, value.cls, classes)
    return plainly(isinstance, _type(value)() if isinstance(value, Tracer) else value, classes)


def _hasattr(value: Any, name: str) -> bool:
    if isinstance(name, Tracer):
        refuse("the name of an attribute cannot be traced; look it up in a dict")
    if hasattr(_type(value), name):
        return True
    return hasattr(operators.stand_in(value), name)


def _getattr(value: Any, name: str, *default: Any) -> Any:
    if not _hasattr(value, name) and default:
        return default[0]
    return access.get_attribute(value, name)


_BINARY = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and_", "or_", "xor")
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")

#: These stand in for the built-in function if an argument holds a traced value.
IF_TRACED: dict[Any, Callable[..., Any]] = {
    int: _int,
    float: _float,
    round: _round,
    range: _range,
    type: _type,
    isinstance: _isinstance,
    hasattr: _hasattr,
    divmod: prelude.divmod_,
    abs: functools.partial(operators.unary, operator.abs),
    pow: functools.partial(operators.binary, operator.pow),
    str: lambda value: texts.field(value, "s"),
    repr: lambda value: texts.field(value, "r"),
    ascii: lambda value: texts.field(value, "a"),
    format: lambda value, spec="": texts.field(value, "", spec),
    callable: lambda value: callable(operators.stand_in(value)),
    any: prelude.any_,
    all: prelude.all_,
    sum: _sum,
    itertools.chain: prelude.chain,
    math.floor: _rounding("floor"),
    math.ceil: _rounding("ceil"),
    math.isnan: lambda number: apply("isnan", number),
    math.isfinite: lambda number: apply("is_finite", number),
    json.dumps: _dumps,
    textwrap.dedent: prelude.dedent,
    dataclasses.asdict: instances.dumped,
    operator.pos: functools.partial(operators.unary, operator.pos),
    operator.neg: functools.partial(operators.unary, operator.neg),
    **{
        getattr(operator, name): functools.partial(operators.binary, getattr(operator, name))
        for name in _BINARY
    },
    **{
        getattr(operator, name): functools.partial(operators.compare, getattr(operator, name))
        for name in _COMPARISONS
    },
}

#: These stand in for it also if an argument is a function, which may make calls.
IF_GIVEN_FUNCTION: dict[Any, Callable[..., Any]] = {
    max: prelude.max_,
    min: prelude.min_,
    sorted: prelude.sorted_,
    map: prelude.map_,
    filter: prelude.filter_,
    functools.reduce: prelude.reduce_,
}

#: These always stand in for it, since they make an object or call the user's methods.
ALWAYS: dict[Any, Callable[..., Any]] = {
    kinds.sort_key: _sort_key,
    bool: lambda value=False: operators.truth(value),
    len: operators.length,
    list: lambda iterable=(): loops.listed(iterable),
    tuple: _tuple,
    dict: _dict,
    set: _set_of(set),
    frozenset: _set_of(frozenset),
    enumerate: _enumerate,
    zip: _zip,
    reversed: _reversed,
    iter: _iter,
    next: prelude.next_,
    getattr: _getattr,
    setattr: access.set_attribute,
    operator.getitem: access.get_item,
    copy.copy: functools.partial(_copy, is_deep=False),
    copy.deepcopy: functools.partial(_copy, is_deep=True),
    dataclasses.replace: _replace,
}
