"""Custom functions: each is one equation with a traced body, and may have rules of its own."""

from __future__ import annotations

from collections.abc import Callable
from functools import update_wrapper
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from .. import _core
from .._primitive import Prim, bind
from .._program import IR, build
from .._state.context import context
from .._state.errors import ArgumentTypeError
from .type_variables import Parameters, Result

if TYPE_CHECKING:
    from .._primitive import Twin

Function = TypeVar("Function", bound=Callable[..., Any])


class custom(Generic[Parameters, Result]):
    """Makes a traceable function one equation, which can have its own rules for the transforms.

    Use it as a decorator. A transform that it has no rule for uses the function's body. Each rule
    takes `(in_tree, /, *, call)`, where `call` is the plain function. Each method that sets a rule
    returns it, so that it serves as a decorator too, and raises `TypeError` if it is no function.
    """

    def __init__(self, func: Callable[Parameters, Result], /) -> None:
        if not callable(func):
            raise ArgumentTypeError(f"custom takes a function, not {func!r}")
        update_wrapper(self, func)
        self.func = func
        self.prim = Prim(getattr(func, "__name__", "custom"))
        self.prim._add_flags(_core.PRIM_CUSTOM)

    def __call__(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        if kwargs:
            raise TypeError(f"give {', '.join(kwargs)} to a custom function by position")
        if context.get().tracing is None:
            return self.func(*args, **kwargs)
        result: Result = bind(self.prim, args, {"body": build(self.func, args)})
        return result

    def _set_rule(self, role: int, twin: Twin, users_rule: Function) -> Function:
        if not callable(users_rule):
            raise ArgumentTypeError(f"a rule must be a function, not {users_rule!r}")

        def rule(tree: Any, body: IR) -> Any:
            # Only the traced body knows this program's params, and the values that it closes over.
            has_extra_inputs = len(_core.ir_extras(body)) > 0
            return users_rule(tree, call=body.call if has_extra_inputs else self.func)

        setattr(self.prim._rule(role), twin, rule)
        return users_rule

    def set_pushforward(self, rule: Function, /) -> Function:
        """Sets the rule for `pushforward`: `(primals, tangents) -> (output, tangent)`."""
        return self._set_rule(_core.RULE_PUSH, "synchronous", rule)

    def set_pullback(self, rule: Function, /) -> Function:
        """Sets the rule for `pullback`: `((primals, output), feedback) -> feedback on primals`."""
        return self._set_rule(_core.RULE_PULL_BWD, "synchronous", rule)

    def set_batch(self, rule: Function, /) -> Function:
        """Sets the rule for `batch`: `(size, axes, values) -> (output, the output's axes)`."""
        return self._set_rule(_core.RULE_BATCH, "synchronous", rule)

    def aset_pushforward(self, rule: Function, /) -> Function:
        """Sets an async rule for `pushforward`, which wins over the sync one under `acall`."""
        return self._set_rule(_core.RULE_PUSH, "asynchronous", rule)

    def aset_pullback(self, rule: Function, /) -> Function:
        """Sets an async rule for `pullback`, which wins over the sync one under `acall`."""
        return self._set_rule(_core.RULE_PULL_BWD, "asynchronous", rule)

    def aset_batch(self, rule: Function, /) -> Function:
        """Sets an async rule for `batch`, which wins over the sync one under `acall`."""
        return self._set_rule(_core.RULE_BATCH, "asynchronous", rule)
