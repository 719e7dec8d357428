"""Custom functions: one equation with a traced body, and rules of their own."""

from __future__ import annotations

from collections.abc import Callable
from functools import update_wrapper
from typing import Any, TypeVar

from . import _core
from ._binding import BATCH, CUSTOM, PULL_BWD, PUSH, Prim, bind, context
from ._program import IR, build

Hook = TypeVar("Hook", bound=Callable[..., Any])


class custom:
    """Makes a traceable function one boundary in the IR. A transform that it has no rule for uses
    its body. Each rule takes `(in_tree, /, *, call)`, where `call` is the plain function."""

    def __init__(self, func: Callable[..., Any], /) -> None:
        update_wrapper(self, func)
        self.func = func
        self.prim = Prim(getattr(func, "__name__", "custom"))._mark(CUSTOM)

    def __call__(self, *args: Any) -> Any:
        if not context.get().tracing:
            return self.func(*args)
        return bind(self.prim, args, {"body": build(self.func, args)})

    def _set(self, role: int, twin: str, hook: Hook) -> Hook:
        if not callable(hook):
            raise TypeError(f"a rule must be a function, not {hook!r}")

        def rule(tree: Any, body: IR) -> Any:
            """Only the traced body knows this program's params, and what it closes over."""
            closes = len(body.invars) > len(_core.leaves(body.in_ir_tree))
            return hook(tree, call=body.call if closes else self.func)

        setattr(self.prim._rule(role), twin, rule)
        return hook

    def set_pushforward(self, rule: Hook, /) -> Hook:
        """`(primals, tangents) -> (output, tangent)`"""
        return self._set(PUSH, "synchronous", rule)

    def set_pullback(self, rule: Hook, /) -> Hook:
        """`((primals, output), feedback) -> feedback on the primals`"""
        return self._set(PULL_BWD, "synchronous", rule)

    def set_batch(self, rule: Hook, /) -> Hook:
        """`(size, axes, values) -> (output, output axes)`"""
        return self._set(BATCH, "synchronous", rule)

    def aset_pushforward(self, rule: Hook, /) -> Hook:
        """The async twin of `set_pushforward`, which wins under `acall`."""
        return self._set(PUSH, "asynchronous", rule)

    def aset_pullback(self, rule: Hook, /) -> Hook:
        """The async twin of `set_pullback`."""
        return self._set(PULL_BWD, "asynchronous", rule)

    def aset_batch(self, rule: Hook, /) -> Hook:
        """The async twin of `set_batch`."""
        return self._set(BATCH, "asynchronous", rule)
