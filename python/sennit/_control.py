"""Control flow. Each construct takes plain functions, which it traces, as well as IRs."""

from __future__ import annotations

import builtins
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from . import _core
from ._binding import bind, built_in, context
from ._errors import Error
from ._program import IR, build
from ._types import ANY, ARRAY, BOOL, LIST, TREE, Type, expanded, new_type
from ._values import Tracer, apply, as_field, opened, unpack_p

Body = Callable[..., Any] | IR
_WIDENINGS = 8  # of a loop's state, before it counts as never settling


def _callable(body: Body) -> Callable[..., Any]:
    if not isinstance(body, IR) and not callable(body):
        raise TypeError(f"expected a function or an IR, got {body!r}")
    return body.call if isinstance(body, IR) else body


def _program(body: Body, examples: tuple[Any, ...]) -> IR:
    return body if isinstance(body, IR) else build(_callable(body), examples)


def _converted(tree: Any, wanted: Type) -> Any:
    """The tree as one of a wider type: a Python list may become one traced list."""
    types = expanded(wanted)
    shape = _core.shape(types)
    leaves = [
        leaf if _core.type_of(leaf) == each else bind(unpack_p, leaf, {"types": each})
        for leaf, each in zip(_core.flatten_as(shape, tree), _core.leaves(types), strict=True)
    ]
    return _core.unflatten(shape, leaves)


def _giving(ir: IR, wanted: Type, examples: tuple[Any, ...]) -> IR:
    if _core.type_of(ir.out_ir_tree) == wanted:
        return ir
    return build(lambda *args: _converted(ir.call(*args), wanted), examples)


def _unified(a: Any, b: Any) -> Type | None:
    try:
        wider: Type = _core.unify(a, b)
    except Error:  # the engine says how they differ, when it gets them
        return None
    return wider


def call(function: Body, /, *args: Any) -> Any:
    """Calls a function as one equation, with the function as its sub-program."""
    return bind(built_in("call"), args, {"body": _program(function, args)})


def jit(function: Callable[..., Any], /, *, static_argnums: int | Sequence[int] = ()) -> Any:
    """Gives a function that traces `function` once for each type of arguments, and runs that."""
    static = {static_argnums} if isinstance(static_argnums, int) else set(static_argnums)
    programs: dict[object, IR] = {}

    @functools.wraps(function)
    def jitted(*args: Any, **kwargs: Any) -> Any:
        moving = tuple(None if i in static else arg for i, arg in enumerate(args)), kwargs

        def body(traced: tuple[Any, ...], named: dict[str, Any]) -> Any:
            return function(*(args[i] if i in static else x for i, x in enumerate(traced)), **named)

        if context.get().tracing:
            return call(body, *moving)
        key = _core.type_of(moving), *((type(args[i]), args[i]) for i in static if i < len(args))
        if key not in programs:
            programs[key] = build(body, moving)
        return programs[key].call(*moving)

    return jitted


def switch(key: Any, branches: Mapping[Any, Body] | Sequence[Body], /, *args: Any) -> Any:
    """Runs the one branch that `key` names, on `args`. An unknown key is a `KeyError`. Branches in
    a list go by number, and a number outside it takes the nearest."""
    bodies = list(branches.values() if isinstance(branches, Mapping) else branches)
    programs = [_program(body, args) for body in bodies]
    if not all(isinstance(body, IR) for body in bodies):
        wanted: Type | None = _core.type_of(programs[0].out_ir_tree)
        for program in programs[1:]:
            wanted = wanted and _unified(wanted, program.out_ir_tree)
        programs = [_giving(program, wanted, args) if wanted else program for program in programs]
    keyed = None
    if isinstance(branches, Mapping):
        key, keyed = (
            as_field(key),
            dict(zip(builtins.map(as_field, branches), programs, strict=True)),
        )
    return bind(built_in("switch"), (key, args), {"branches": keyed or tuple(programs)})


def cond(flag: Any, if_true: Body, if_false: Body, /, *args: Any) -> Any:
    """Runs one of two functions on `args`."""
    if _core.tag(flag) != BOOL:
        flag = apply("ne", flag, 0)
    return switch(flag, (if_false, if_true), *args)


def _settled(step: Callable[..., Any], state: Any, *rows: Any) -> tuple[IR, Any]:
    """Traces `step(state, *rows) -> (state, more)` until the state's type holds from one step to
    the next. Gives the program, and the first state as that type."""
    current: Type = _core.type_of(state)
    for _ in builtins.range(_WIDENINGS):
        wider: Type | None = None

        def body(*args: Any, before: Type = current) -> Any:
            nonlocal wider
            after, more = step(*args)
            wider = _unified(before, after)
            return _converted(after, before) if wider == before else after, more

        ir = build(body, (expanded(current), *rows))
        if wider is None:
            raise TypeError(
                f"a loop's state goes in as {current!r}, "
                f"and comes out as {_core.type_of(ir.out_ir_tree[0])!r}"
            )
        if wider == current:
            return ir, _converted(state, current)
        current = wider
    raise TypeError(f"the type of a loop's state grows at every step: {current!r}")


def while_loop(cond_ir: Body, body_ir: Body, init_val: Any, *, max_iters: int | None = None) -> Any:
    """Applies the body to the state while the condition holds, at most `max_iters` times."""
    if not isinstance(body_ir, IR):
        function = _callable(body_ir)
        pair, init_val = _settled(lambda state: (function(state), None), init_val)
        body_ir = build(lambda state: pair.call(state)[0], pair.in_ir_tree)
    params = {"cond_ir": _program(cond_ir, body_ir.in_ir_tree), "body_ir": body_ir}
    return bind(built_in("while_loop"), init_val, params | {"max_iters": max_iters})


def row_type(items: Any) -> Type:
    """The type of the items of a list or an array."""
    tag, detail = _core.tag(items), _core.detail(items)
    if tag == ARRAY and len(detail) > 1:
        return new_type(ARRAY, (detail[0], *detail[2:]))
    if tag == TREE and isinstance(detail, (list, tuple)):
        detail = (
            _core.detail(_core.unify(list(detail), new_type(LIST, detail[0]))) if detail else None
        )
        return detail or new_type(ANY)
    if tag == LIST:
        row: Type = detail
        return row
    if tag == ANY:
        return new_type(ANY)
    raise TypeError(f"expected a list or an array, got {_core.type_of(items)!r}")


def _one_value(tree: Any) -> Any:
    """A tree as one traced value, so that a list of them is not a tree of lists."""
    return (
        bind(built_in("pack"), tree, {})
        if _core.tag(tree) == TREE and not isinstance(tree, Tracer)
        else tree
    )


def map(function: Body, items: Any, /, *more: Any) -> Any:
    """A list of `function(item)` for each item of a list, all at once. With more lists, which must
    be as long, it takes an item of each."""
    lists, each = (items, *more), _callable(function)
    if not context.get().tracing and not any(len(rows) for rows in lists):
        return []
    rows = tuple(row_type(rows) for rows in lists)
    body = build(lambda *row: _one_value(each(*builtins.map(opened, row))), rows)
    return bind(built_in("map"), lists, {"body": body})


def scan_leaves(
    step: Callable[..., Any], init: Any, lists: list[Any], length: int | None, reverse: bool
) -> tuple[Any, Any]:
    """Scans `step(carry, rows)`, and gives the carry and a tree of stacked leaves."""
    body, init = _settled(step, init, [row_type(rows) for rows in lists])
    params = {"body": body, "carries": len(_core.leaves(body.in_ir_tree[0]))}
    carry, stacked = bind(
        built_in("scan"), (init, lists), params | {"length": length, "reverse": reverse}
    )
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
    """Goes through a list with `carry, y = function(carry, item)`. Gives the last carry and a list
    of each `y`. Without a list, it takes `length` steps, and the item is None."""
    each = _callable(function)
    if items is None and length is None:
        raise ValueError("scan needs a list or a length")

    def step(carry: Any, rows: list[Any]) -> tuple[Any, Any]:
        carry, y = each(carry, None if items is None else opened(rows[0]))
        return carry, _one_value(y)

    rows = bind(built_in("range"), length, {}) if items is None else items
    return scan_leaves(step, init, [rows], None, reverse)


class Attempt(NamedTuple):
    """What `attempt` gives. After a failure, `value` has blanks: "", 0, empty lists."""

    ok: Any
    error: Any  #: the failure's message, or ""
    value: Any


def attempt(function: Body, /, *args: Any) -> Attempt:
    """Calls a function, and gives its failure as a value to branch on. A spent budget, a
    cancellation and a fault of the whole run are not caught."""
    return Attempt(*bind(built_in("attempt"), args, {"body": _program(function, args)}))


def check(condition: Any, message: Any) -> Any:
    """Fails, with an `AssertionError` that has this message, unless the condition holds. A model
    call waits for it only if its operands `depends` on the result."""
    return apply("check", condition, message)
