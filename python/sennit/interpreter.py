"""Builds a new program that threads a context through an old one, which may be sennit's or JAX's.

A handler is `(interpreter, ctx, eqn, invals) -> HandlerResult`. It runs once for each place in the
program. See docs/interpreters.md and docs/jax.md.

For annotations, `Interpreter`, `Dispatcher`, `HandlerResult`, `Handler` and `MatchingRule` take the
context's class, as in `Interpreter[Tally]`. `TracerValue` stands for an operand or a result, and
`JaxprEqn`, which imports JAX, for one of JAX's equations.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, overload

from . import _libraries
from ._interpreting import engine
from ._interpreting.base import InterpreterBase, InterpreterPolicy
from ._interpreting.contexts import Context, InterpreterContext
from ._interpreting.dispatcher import Dispatcher, Handler, HandlerResult, MatchingRule
from ._program import IR
from ._program.equation import IREqn

TracerValue = Any

if TYPE_CHECKING:
    from ._jax import JaxprEqn as JaxprEqn
else:
    # A type checker must not see this, or it would accept any name.
    def __getattr__(name: str) -> object:
        if name != "JaxprEqn":
            raise AttributeError(f"module 'sennit.interpreter' has no attribute {name!r}")
        from ._jax import JaxprEqn

        return JaxprEqn


def contains_subjaxprs(*args: Any) -> bool:
    """Returns whether an equation has sub-programs.

    It takes the equation, or the arguments of a matching rule, so that it can serve as one.
    """
    for arg in args:
        if isinstance(arg, IREqn):
            return bool(engine.sub_programs(arg))

    from . import _jax

    eqn = next(arg for arg in args if isinstance(arg, _jax.JaxprEqn))
    return bool(_jax.sub_programs(eqn))


class Interpreter(InterpreterBase[Context]):
    """Says what `reinterpret` does with each equation.

    The `dispatcher` finds the handlers. An equation without one is kept, and its sub-programs are
    entered. The `policy` says what to do when something is amiss, and such a message starts with
    the `label`.
    """

    def interpret(self, ctx: Context, program: Any, *args: Any) -> tuple[Any, Context]:
        """Records a program on `args` through this interpreter, and returns `(result, ctx)`.

        It is for a handler to call. For an `IR` it raises `TypeError` outside a trace. A jaxpr
        takes a flat list of arguments, and its result is a list.
        """
        if not type(program).__module__.startswith("jax."):
            return engine.interpret(self, ctx, program, args)

        from . import _jax

        return _jax.interpret(self, ctx, program, args)

    def __call__(self, jaxpr: Any, ctx: Context, *args: Any) -> tuple[Any, Context]:
        """Does what `interpret` does, with the program first, as in slub."""
        return self.interpret(ctx, jaxpr, *args)


def _signature_with_context(function: Callable[..., Any]) -> inspect.Signature | None:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return None
    name = "ctx"
    while name in signature.parameters:
        name += "_"
    context = inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY)
    return inspect.Signature([context, *signature.parameters.values()])


def _reinterpret_function(
    function: Callable[..., Any], interpreter: Interpreter
) -> Callable[..., Any]:
    @functools.wraps(function)
    def reinterpreted(ctx: Any, /, *args: Any, **kwargs: Any) -> Any:
        traced = _libraries.trace(_libraries.Call(function, args, kwargs), interpreter, ctx)
        return traced.reinterpret(interpreter, ctx)

    # `jax.jit` and its kin find the places of named arguments by the signature.
    reinterpreted.__signature__ = _signature_with_context(function)  # type: ignore[attr-defined]
    return reinterpreted


@overload
def reinterpret(fn: IR, interpreter: Interpreter, *, context: Any) -> IR: ...
@overload
def reinterpret(fn: Callable[..., Any] | IR, interpreter: Interpreter) -> Callable[..., Any]: ...
def reinterpret(fn: Any, interpreter: Interpreter, *, context: Any = ...) -> Any:
    """Turns `args -> result` into `(ctx, *args) -> (result, ctx)`, by the interpreter's handlers.

    For an `IR` with an example `context`, it returns an `IR`. For an `IR` without one, it returns a
    function. For a function it returns a function too, which traces its array arguments and leaves
    the others as they are. That function may be written with sennit or with JAX.
    """
    if not isinstance(fn, IR):
        return _reinterpret_function(fn, interpreter)
    if context is not ...:
        return engine.reinterpret(interpreter, fn, context)

    def reinterpreted(ctx: Any, *args: Any) -> Any:
        return reinterpret(fn, interpreter, context=ctx).call(ctx, *args)

    return reinterpreted


__all__ = [
    "Dispatcher", "Handler", "HandlerResult", "Interpreter", "InterpreterContext",
    "InterpreterPolicy", "MatchingRule", "TracerValue", "contains_subjaxprs", "reinterpret",
]  # fmt: skip
