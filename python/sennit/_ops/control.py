"""Control flow. Each construct takes plain functions, which it traces, as well as programs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .. import _core
from .._primitive import apply, bind, built_in
from .._program import IR, build
from .._state.context import context
from .._state.errors import ArgumentTypeError, exception_for
from .._tracer import as_field, unpack
from .bodies import (
    Body,
    as_function,
    as_program,
    item_type,
    pack,
    trace_branches,
    trace_loop_step,
    with_known_keys,
)

# ---- Calls ----


def call(function: Body, /, *args: Any) -> Any:
    """Calls a function or a program on `args` as one equation, and returns its result.

    The function becomes the equation's sub-program, where a plain call would be inlined.
    """
    body = as_program(function, args)
    return with_known_keys(bind(built_in("call"), args, {"body": body}), [body])


def jit(function: Callable[..., Any], /, *, static_argnums: int | Sequence[int] = ()) -> Any:
    """Returns a function that traces `function` once for each type of arguments, and runs that.

    The arguments at the places `static_argnums` are not traced, and must be hashable: each value of
    them gets a trace of its own. Under a trace, the call becomes one equation, as with `call`.
    """
    static = {static_argnums} if isinstance(static_argnums, int) else set(static_argnums)
    programs: dict[object, IR] = {}

    @functools.wraps(function)
    def jitted(*args: Any, **kwargs: Any) -> Any:
        dynamic_args = tuple(None if i in static else arg for i, arg in enumerate(args))

        def body(traced_args: tuple[Any, ...], traced_kwargs: dict[str, Any]) -> Any:
            merged = [args[i] if i in static else arg for i, arg in enumerate(traced_args)]
            return function(*merged, **traced_kwargs)

        if context.get().tracing is not None:
            return call(body, dynamic_args, kwargs)

        # The class is part of the key because 1, 1.0 and True are equal to Python.
        static_values = tuple((type(args[i]), args[i]) for i in static if i < len(args))
        key = (_core.type_of((dynamic_args, kwargs)), static_values)
        if key not in programs:
            programs[key] = build(body, (dynamic_args, kwargs))
        return programs[key].call(dynamic_args, kwargs)

    return jitted


# ---- Branches ----


def switch(
    key: Any, branches: Mapping[Any, Body] | Sequence[Body], *args: Any, **keywords: Any
) -> Any:
    """Runs the one branch that `key` names on `args`, and returns its result.

    In a dict of branches, an unknown key is a `KeyError`. Branches in a list go by number, and a
    number outside the list takes the nearest. One type must fit the results of all the branches.
    The branches take no `keywords`, so any raises `TypeError`.
    """
    if keywords:
        raise ArgumentTypeError(f"a switch's branches take no keywords, but got {list(keywords)}")
    if not isinstance(branches, Mapping):
        programs = trace_branches(list(branches), args)
        result = bind(built_in("switch"), (key, args), {"branches": tuple(programs)})
        return with_known_keys(result, programs)

    programs = trace_branches(list(branches.values()), args)
    keys = [as_field(branch_key) for branch_key in branches]
    by_key = dict(zip(keys, programs, strict=True))
    result = bind(built_in("switch"), (as_field(key), args), {"branches": by_key or ()})
    return with_known_keys(result, programs)


def cond(flag: Any, if_true: Body, if_false: Body, /, *args: Any) -> Any:
    """Runs one of two functions on `args`, and returns its result. Use it in place of `if`.

    A `flag` that is a number counts as true unless it is 0.
    """
    if _core.type_tag(flag) != _core.TYPE_BOOL:
        flag = apply("ne", flag, 0)
    return switch(flag, (if_false, if_true), *args)


# ---- Loops ----


def _trace_while_body(function: Callable[..., Any], state: Any) -> tuple[IR, Any]:
    """Returns the program `state -> state`, and the first state as a value of its type."""
    step, state = trace_loop_step(lambda before: (function(before), None), state)

    def without_output(before: Any) -> Any:
        after, _ = step.call(before)
        return after

    return build(without_output, _core.ir_inputs(step)), state


def _is_container(tree: Any) -> bool:
    return isinstance(tree, (tuple, list, dict))


def _require_one_output(condition: IR) -> None:
    outputs = _core.ir_outputs(condition)
    if len(_core.leaves(outputs)) > 1:
        message = f"while_loop: the condition must give one bool, not {_core.type_of(outputs)!r}"
        raise exception_for(_core.FAULT_TYPE, message, is_assertion=True)


def _require_same_state(body: IR) -> None:
    """Raises unless a loop's body gives a tree like the one that it takes.

    The engine lets a body give more, since a derivative's loop saves its steps that way.
    """
    arguments = _core.ir_inputs(body)
    before = arguments[0] if len(arguments) == 1 else arguments
    after = _core.ir_outputs(body)
    has_more = len(_core.leaves(after)) > len(_core.leaves(before))
    wraps_state = _is_container(after) and not _is_container(before)
    if has_more or wraps_state:
        message = (
            f"while_loop: the state goes in as {_core.type_of(before)!r} "
            f"and comes out as {_core.type_of(after)!r}"
        )
        raise exception_for(_core.FAULT_ASSERT, message)


def while_loop(cond_ir: Body, body_ir: Body, init_val: Any, *, max_iters: int | None = None) -> Any:
    """Applies `body_ir` to a state for as long as `cond_ir` gives true, and returns the last state.

    The state starts as `init_val`. With `max_iters`, the loop ends after that many steps at most.
    It raises `TypeError` if no one type fits the state at every step.
    """
    if not isinstance(body_ir, IR):
        body_ir, init_val = _trace_while_body(as_function(body_ir), init_val)
    else:
        _require_same_state(body_ir)
    condition = as_program(cond_ir, _core.ir_inputs(body_ir))
    _require_one_output(condition)
    params = {"cond_ir": condition, "body_ir": body_ir, "max_iters": max_iters}
    return bind(built_in("while_loop"), init_val, params)


def map(function: Body, items: Any, /, *more: Any) -> Any:
    """Returns a list of `function(item)` for each item of a list. All the items run at once.

    With more lists, which must be as long, the function takes an item of each.
    """
    lists = (items, *more)
    for_each = as_function(function)
    if context.get().tracing is None and all(len(each) == 0 for each in lists):
        return []  # An empty list has no type of item to trace the function on.

    def body(*row: Any) -> Any:
        args = [unpack(item) for item in row]
        return pack(for_each(*args))

    item_types = tuple(item_type(each) for each in lists)
    return bind(built_in("map"), lists, {"body": build(body, item_types)})


def scan_leaves(
    step: Callable[..., Any], init: Any, lists: list[Any], length: int | None, reverse: bool
) -> tuple[Any, Any]:
    """Scans `step(carry, an item of each list)`. Returns the carry and a tree of stacked leaves."""
    body, init = trace_loop_step(step, init, [item_type(each) for each in lists])
    carry_variables, _ = _core.ir_inputs(body)
    params = {
        "body": body,
        "carries": len(_core.leaves(carry_variables)),
        "length": length,
        "reverse": reverse,
    }
    carry, stacked = bind(built_in("scan"), (init, lists), params)
    return carry, stacked


def scan(
    function: Body,
    init: Any,
    items: Any = None,
    /,
    *,
    length: int | None = None,
    reverse: bool = False,
) -> tuple[Any, Any]:
    """Goes through a list with `carry, y = function(carry, item)`. The first carry is `init`.

    It returns the last carry and a list of each `y`. With `reverse`, it starts at the list's end.
    Without a list it takes `length` steps, whose item is None. With neither it raises `ValueError`.
    """
    for_each = as_function(function)
    if items is None and length is None:
        raise ValueError("scan needs a list or a length")

    def step(carry: Any, row: list[Any]) -> tuple[Any, Any]:
        item = None if items is None else unpack(row[0])
        carry, y = for_each(carry, item)
        return carry, pack(y)

    scanned = bind(built_in("range"), length, {}) if items is None else items
    return scan_leaves(step, init, [scanned], None, reverse)


# ---- Failures ----


class Attempt(NamedTuple):
    """What `attempt` returns.

    `ok` tells whether the function has succeeded. `error` is the failure's message, or "". `value`
    is the function's result, which after a failure has blanks: "", 0 and empty lists.
    """

    ok: Any
    error: Any
    value: Any


def attempt(function: Body, /, *args: Any) -> Attempt:
    """Calls a function on `args`, and returns an `Attempt`, so that a failure can be branched on.

    It does not catch a spent budget, a cancellation, or another fault of the whole run.
    """
    ok, error, value = bind(built_in("attempt"), args, {"body": as_program(function, args)})
    return Attempt(ok, error, value)


def check(condition: Any, message: Any) -> Any:
    """Fails with an `AssertionError` that has this message, unless the condition holds.

    A model call does not wait for a check. To make it wait, give what this returns to `depends`.
    """
    return apply("check", condition, message)
