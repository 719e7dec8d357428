"""Builds a new program that threads a context through an old one. See docs/interpreters.md.

A handler is `(interpreter, ctx, eqn, invals) -> HandlerResult`. It runs once for each place in the
program, on traced values.
"""

from __future__ import annotations

import enum
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self, overload

from . import _core
from ._primitive import Prim
from ._program import IR, IREqn, build, equation_at
from ._state.context import context as _context
from ._state.context import tag
from ._state.errors import exception_for, warn_user
from ._tracer import Operand
from .lax import ALIASES


class HandlerResult(NamedTuple):
    """What a handler returns.

    `ctx` is the new context, and `outvals` has a value for each of the equation's `outvars`.
    """

    ctx: Any
    outvals: Sequence[Any]


Handler = Callable[["Interpreter", Any, IREqn, list[Any]], HandlerResult]
MatchingRule = Callable[[Any, IREqn, list[Any]], bool]


class InterpreterContext:
    """A base class for contexts.

    Register a subclass as a tree. Its data fields are computed by the program, and its meta fields
    are known while the program is built.
    """

    def push(self) -> Self:
        """Returns the context that a loop starts from. By default, that is this one."""
        return self

    def pop(self) -> Self:
        """Returns the context that holds after a loop. By default, that is this one."""
        return self


class InterpreterPolicy(enum.Enum):
    """Says whether an interpreter raises, warns or goes on in silence when something is amiss.

    It applies to an equation that a rule matches and no handler takes, and to branches whose
    contexts differ.
    """

    RAISE = "raise"
    WARN = "warn"
    IGNORE = "ignore"


def contains_subjaxprs(*args: Any) -> bool:
    """Returns whether an equation has sub-programs.

    It takes the equation, or the arguments of a matching rule, so that it can serve as one.
    """
    eqn = next(arg for arg in args if isinstance(arg, IREqn))
    return any(isinstance(leaf, IR) for leaf in _core.leaves(eqn.params))


# ---- Choosing a handler ----


def _name_of(key: Prim | str) -> str:
    if isinstance(key, Prim):
        return key.name
    return ALIASES.get(key, key)


def _table_key(key: Prim | str) -> Prim | str:
    """A built-in primitive goes by its name. A host's cannot, since two may have the same."""
    if isinstance(key, Prim) and not key._is_built_in:
        return key
    return _name_of(key)


class _Match(NamedTuple):
    """What a dispatcher has found for an equation."""

    handler: Handler | None
    is_claimed: bool  #: Whether there is a handler, or a rule that says that there should be one.


_NO_MATCH = _Match(None, is_claimed=False)


class Dispatcher:
    """Finds an equation's handler: by its primitive, by that one's name, or by a matching rule.

    `handlers` maps primitives or their names to the handlers that it starts with.
    """

    def __init__(self, handlers: Mapping[Prim | str, Handler] | None = None) -> None:
        self._handlers: dict[Prim | str, Handler] = {}
        self._rules: list[tuple[MatchingRule, Handler | None]] = []
        for key, handler in (handlers or {}).items():
            self.register_handler(key, handler)

    def register_handler(self, key: Prim | str, handler: Handler) -> Self:
        """Sets the handler of a primitive or of a name, and returns the dispatcher."""
        self._handlers[_table_key(key)] = handler
        return self

    def unregister_handler(self, key: Prim | str) -> Self:
        """Removes the handler of a primitive or of a name, and returns the dispatcher.

        It raises `KeyError` if there is none.
        """
        if _table_key(key) in self._handlers:
            del self._handlers[_table_key(key)]
        else:
            del self._handlers[_name_of(key)]
        return self

    def is_registered(self, key: Prim | str) -> bool:
        """Returns whether a primitive or a name has a handler."""
        return _table_key(key) in self._handlers or _name_of(key) in self._handlers

    def register_custom_matching_rule(
        self, rule: MatchingRule, handler: Handler | None = None
    ) -> Self:
        """Adds a rule for the equations with no handler of their own, and returns the dispatcher.

        One for which `rule(ctx, eqn, invals)` is true goes to `handler`. Without a handler, the
        interpreter's policy decides what becomes of it.
        """
        self._rules.append((rule, handler))
        return self

    def _match(self, ctx: Any, eqn: IREqn, invals: list[Any]) -> _Match:
        prim = eqn.prim
        own_handler = self._handlers.get(prim) or self._handlers.get(prim.name)
        if own_handler is not None:
            return _Match(own_handler, is_claimed=True)

        matched = [handler for rule, handler in self._rules if rule(ctx, eqn, invals)]
        if not matched:
            return _NO_MATCH
        first_handler = next((handler for handler in matched if handler is not None), None)
        return _Match(first_handler, is_claimed=True)


# ---- Interpreting ----


def _current_builder() -> _core.Builder:
    tracing = _context.get().tracing
    if tracing is None:
        raise TypeError("this is for a handler to call, while reinterpret runs it")
    return tracing.builder


def _push(ctx: Any) -> Any:
    return ctx.push() if isinstance(ctx, InterpreterContext) else ctx


def _pop(ctx: Any) -> Any:
    return ctx.pop() if isinstance(ctx, InterpreterContext) else ctx


def _is_handler_result(result: object) -> bool:
    """A plain pair will do."""
    if not isinstance(result, tuple) or len(result) != 2:
        return False
    _, outvals = result
    return isinstance(outvals, (list, tuple))


class Interpreter:
    """Says what `reinterpret` does with each equation.

    The `dispatcher` finds the handlers. An equation without one is kept, and its sub-programs are
    entered. The `policy` says what to do when something is amiss, and such a message starts with
    the `label`.
    """

    def __init__(
        self,
        dispatcher: Dispatcher,
        policy: InterpreterPolicy = InterpreterPolicy.RAISE,
        label: str = "",
    ) -> None:
        self.dispatcher = dispatcher
        self.policy = policy
        self.label = label

    def interpret(self, ctx: Any, program: IR, *args: Any) -> tuple[Any, Any]:
        """Records a program on `args` through this interpreter, and returns `(result, ctx)`.

        It is for a handler to call, and raises `TypeError` outside a trace.
        """
        return _core.interpret(_current_builder(), self._callbacks(), ctx, program, args)

    # ---- For the default handlers ----

    def _copy_equation(self, eqn: IREqn, invals: Sequence[Any]) -> list[Any]:
        """Records an equation with no sub-program, which needs neither context nor handlers."""
        builder = _current_builder()
        _, outvals = _core.interpret_equation(
            builder, None, None, eqn._reference, list(invals), None
        )
        return list(outvals)

    def _enter_equation(
        self, ctx: Any, eqn: IREqn, invals: Sequence[Any], threading: _core.Threading | None = None
    ) -> HandlerResult:
        """Records an equation, and takes the context through its sub-programs."""
        builder = _current_builder()
        ctx, outvals = _core.interpret_equation(
            builder, self._callbacks(), ctx, eqn._reference, list(invals), threading
        )
        return HandlerResult(ctx, list(outvals))

    # ---- For the engine ----

    def _callbacks(self) -> _core.InterpreterCallbacks:
        return {"handle": self._handle, "push": _push, "pop": _pop, "mismatch": self._mismatch}

    def _handle(
        self, ctx: Any, equation: tuple[_core.Reference, _core.Handle], invals: list[Any]
    ) -> tuple[Any, list[Any]] | None:
        """Returns what the equation's handler gives, or None to have the equation kept."""
        eqn = equation_at(*equation)
        handler, is_claimed = self.dispatcher._match(ctx, eqn, invals)
        if handler is None:
            if is_claimed:
                message = f"a rule matches {eqn.prim}, which has no handler"
                self._apply_policy(_core.FAULT_UNSUPPORTED, message)
            return None

        tags = eqn.tags
        if tags:  # Most equations have none, and a block takes time.
            with tag(*tags):
                result = handler(self, ctx, eqn, invals)
        else:
            result = handler(self, ctx, eqn, invals)

        if not _is_handler_result(result):
            raise TypeError(f"the handler of {eqn.prim} must give HandlerResult(ctx, [values])")
        ctx, outvals = result
        return ctx, list(outvals)

    def _mismatch(self, message: str) -> None:
        self._apply_policy(_core.FAULT_VALUE, message)

    def _apply_policy(self, fault: int, message: str) -> None:
        if self.label:
            message = f"{self.label}: {message}"
        if self.policy is InterpreterPolicy.RAISE:
            raise exception_for(fault, message)
        if self.policy is InterpreterPolicy.WARN:
            warn_user(message)


def _reinterpret_function(
    function: Callable[..., Any], interpreter: Interpreter
) -> Callable[..., Any]:
    @functools.wraps(function)
    def reinterpreted(ctx: Any, /, *args: Any, **kwargs: Any) -> Any:
        shape = _core.shape((args, kwargs))
        leaves = _core.leaves((args, kwargs))
        arrays = tuple(leaf for leaf in leaves if isinstance(leaf, Operand))

        def call_on_arrays(*traced: Any) -> Any:
            remaining = iter(traced)
            merged = [next(remaining) if isinstance(leaf, Operand) else leaf for leaf in leaves]
            traced_args, traced_kwargs = _core.unflatten(shape, merged)
            return function(*traced_args, **traced_kwargs)

        plain = build(call_on_arrays, arrays)
        threaded = build(lambda *traced: interpreter.interpret(ctx, plain, *traced), arrays)
        return threaded.call(*arrays)

    return reinterpreted


@overload
def reinterpret(fn: IR, interpreter: Interpreter, *, context: Any) -> IR: ...
@overload
def reinterpret(fn: Callable[..., Any] | IR, interpreter: Interpreter) -> Callable[..., Any]: ...
def reinterpret(fn: Any, interpreter: Interpreter, *, context: Any = ...) -> Any:
    """Turns `args -> result` into `(ctx, *args) -> (result, ctx)`, by the interpreter's handlers.

    For an `IR` with an example `context`, it returns an `IR`. For an `IR` without one, it returns a
    function. For a function it returns a function too, which traces its array arguments and leaves
    the others as they are.
    """
    if not isinstance(fn, IR):
        return _reinterpret_function(fn, interpreter)
    if context is not ...:
        return _core.reinterpret(fn, interpreter._callbacks(), context)

    def reinterpreted(ctx: Any, *args: Any) -> Any:
        return reinterpret(fn, interpreter, context=ctx).call(ctx, *args)

    return reinterpreted


__all__ = [
    "Dispatcher", "HandlerResult", "Interpreter", "InterpreterContext", "InterpreterPolicy",
    "contains_subjaxprs", "reinterpret",
]  # fmt: skip
