"""Threads a context through a traced program: docs/interpreters.md.

A handler is `(interpreter, ctx, eqn, invals) -> HandlerResult`. It runs once for each place in the
program, on traced values.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self, overload

from . import _core
from ._binding import Prim, context
from ._contexts import tag
from ._errors import UNSUPPORTED, VALUE, exception
from ._program import IR, IREqn, build
from ._values import Operand
from .lax import ALIASES


class HandlerResult(NamedTuple):
    """The new context, and a value for each of the equation's `outvars`."""

    ctx: Any
    outvals: Sequence[Any]


Handler = Callable[["Interpreter", Any, IREqn, list[Any]], HandlerResult]
MatchingRule = Callable[[Any, IREqn, list[Any]], bool]


class InterpreterContext:
    """A base for contexts. Register a subclass as a tree: its data fields are computed by the
    program, and its meta fields are known while it is built."""

    def push(self) -> Self:
        """The context that a loop starts from."""
        return self

    def pop(self) -> Self:
        """The context after a loop."""
        return self


class InterpreterPolicy(enum.Enum):
    """What to do about an equation that a rule matches and no handler takes, and about branches
    whose contexts differ."""

    RAISE = "raise"
    WARN = "warn"
    IGNORE = "ignore"


def contains_subjaxprs(*args: Any) -> bool:
    """Whether an equation has sub-programs. It takes that, or a matching rule's arguments."""
    eqn = next(arg for arg in args if isinstance(arg, IREqn))
    return any(isinstance(leaf, IR) for leaf in _core.leaves(eqn.params))


def _name(key: Prim | str) -> str:
    return key.name if isinstance(key, Prim) else ALIASES.get(key, key)


class Dispatcher:
    """Finds an equation's handler: by its primitive, by that one's name, or by a rule."""

    def __init__(self, handlers: Mapping[Prim | str, Handler] | None = None) -> None:
        self._handlers: dict[Prim | str, Handler] = {}
        self._rules: list[tuple[MatchingRule, Handler | None]] = []
        for key, handler in (handlers or {}).items():
            self.register_handler(key, handler)

    @staticmethod
    def _key(key: Prim | str) -> Prim | str:
        """Two of the host's primitives may have one name."""
        return key if isinstance(key, Prim) and key._rules is not None else _name(key)

    def register_handler(self, key: Prim | str, handler: Handler) -> Self:
        """Sets the handler of a primitive or a name."""
        self._handlers[self._key(key)] = handler
        return self

    def unregister_handler(self, key: Prim | str) -> Self:
        """Removes it, or raises `KeyError`."""
        del self._handlers[self._key(key) if self._key(key) in self._handlers else _name(key)]
        return self

    def is_registered(self, key: Prim | str) -> bool:
        """Whether a primitive or a name has a handler."""
        return self._key(key) in self._handlers or _name(key) in self._handlers

    def register_custom_matching_rule(
        self, rule: MatchingRule, handler: Handler | None = None
    ) -> Self:
        """An equation with no handler of its own, for which `rule(ctx, eqn, invals)` is true, goes
        to `handler`. Without one, the interpreter's policy decides."""
        self._rules.append((rule, handler))
        return self

    def _find(self, ctx: Any, eqn: IREqn, invals: list[Any]) -> Handler | bool:
        """The handler, or else whether a rule matches."""
        prim = eqn.prim
        if own := self._handlers.get(prim) or self._handlers.get(prim.name):
            return own
        matched = [handler for rule, handler in self._rules if rule(ctx, eqn, invals)]
        return next((handler for handler in matched if handler), bool(matched))


def _builder() -> _core.Handle:
    tracing = context.get().tracing
    if not tracing:
        raise TypeError("this is for a handler to call, while reinterpret runs it")
    return tracing.builder


def _method(name: str) -> Callable[[tuple[Any], object], Any]:
    def call(args: tuple[Any], _: object) -> Any:
        return getattr(args[0], name)() if isinstance(args[0], InterpreterContext) else args[0]

    return call


class Interpreter:
    """A dispatcher with a policy. An equation with no handler is kept, and control flow entered."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        policy: InterpreterPolicy = InterpreterPolicy.RAISE,
        label: str = "",
    ) -> None:
        self.dispatcher, self.policy, self.label = dispatcher, policy, label

    def interpret(self, ctx: Any, program: IR, *args: Any) -> tuple[Any, Any]:
        """Inside a handler: records a program through this interpreter. Gives `(result, ctx)`."""
        result, ctx = _core.interpret(_builder(), self._functions(), ctx, program, args)
        return result, ctx

    def _functions(self) -> tuple[Any, ...]:
        return self._handle, _method("push"), _method("pop"), self._mismatch

    def _object(self, fault: int, message: str) -> None:
        message = f"{self.label}: {message}" if self.label else message
        if self.policy is InterpreterPolicy.RAISE:
            raise exception(fault, message, None, "")
        if self.policy is InterpreterPolicy.WARN:
            warnings.warn(message, stacklevel=2)

    def _mismatch(self, args: tuple[str], _: object) -> None:
        self._object(VALUE, args[0])

    def _handle(self, invocation: tuple[Any, Any, list[Any]], _: object) -> object:
        ctx, eqn, invals = invocation[0], IREqn(*invocation[1]), invocation[2]
        handler = self.dispatcher._find(ctx, eqn, invals)
        if handler is True:
            self._object(UNSUPPORTED, f"a rule matches {eqn.prim}, which has no handler")
        if isinstance(handler, bool):
            return None
        with tag(*tags) if (tags := eqn.tags) else contextlib.nullcontext():
            result = handler(self, ctx, eqn, invals)
        if (
            not isinstance(result, tuple)
            or len(result) != 2
            or not isinstance(result[1], (list, tuple))
        ):
            raise TypeError(f"the handler of {eqn.prim} must give HandlerResult(ctx, [values])")
        return result[0], list(result[1])

    def _copy(self, eqn: IREqn, invals: Sequence[Any]) -> list[Any]:
        """For an equation with no sub-program, which needs neither context nor handlers."""
        nothing = (None,) * 4
        pair = _core.interpret_equation(_builder(), (), None, eqn._address, list(invals), *nothing)
        return list(pair[1])

    def _enter(self, ctx: Any, eqn: IREqn, invals: Sequence[Any], *threading: Any) -> HandlerResult:
        options = threading or (None,) * 4
        ctx, outvals = _core.interpret_equation(
            _builder(), self._functions(), ctx, eqn._address, list(invals), *options
        )
        return HandlerResult(ctx, list(outvals))


@overload
def reinterpret(fn: IR, interpreter: Interpreter, *, context: Any) -> IR: ...
@overload
def reinterpret(fn: Callable[..., Any] | IR, interpreter: Interpreter) -> Callable[..., Any]: ...
def reinterpret(fn: Any, interpreter: Interpreter, *, context: Any = ...) -> Any:
    """From `args -> result` to `(ctx, *args) -> (result, ctx)`.

    An IR with an example `context` gives an IR. A function gives a function, which traces its array
    arguments and leaves the others as they are; so does an IR without an example.
    """
    if isinstance(fn, IR) and context is not ...:
        ir: IR = _core.reinterpret(fn, interpreter._functions(), context)
        return ir
    if isinstance(fn, IR):
        return lambda ctx, *args: reinterpret(fn, interpreter, context=ctx).call(ctx, *args)

    @functools.wraps(fn)
    def reinterpreted(ctx: Any, /, *args: Any, **kwargs: Any) -> Any:
        shape, leaves = _core.shape((args, kwargs)), _core.leaves((args, kwargs))
        arrays = tuple(leaf for leaf in leaves if isinstance(leaf, Operand))

        def of_arrays(*traced: Any) -> Any:
            rest = iter(traced)
            own, named = _core.unflatten(
                shape, [next(rest) if isinstance(x, Operand) else x for x in leaves]
            )
            return fn(*own, **named)

        program = build(of_arrays, arrays)
        return build(lambda *traced: interpreter.interpret(ctx, program, *traced), arrays).call(
            *arrays
        )

    return reinterpreted


__all__ = [
    "Dispatcher", "HandlerResult", "Interpreter", "InterpreterContext", "InterpreterPolicy",
    "contains_subjaxprs", "reinterpret",
]  # fmt: skip
