"""The interpreter that records each primitive as an equation."""

from __future__ import annotations

from .. import _core
from .._primitive import (
    Interpreter,
    active_interpreter,
    checkpoint_p,
    evaluator,
    factor_p,
    refusal_by,
)
from .._state.context import context, sorted_tags
from .._state.errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .._primitive import Prim
    from .._state.context import Context

    #: From a primitive, its tree and its params, to the engine's equation that they repeat and the
    #: values of its operands, or None.
    FindOriginal = Callable[[Prim, Any, dict[str, Any]], tuple[_core.Reference, list[Any]] | None]


def is_memoizable(prim: Prim) -> bool:
    """Tells whether a memo may answer for a primitive. Checkpoints and factors count each time."""
    if prim is checkpoint_p or prim is factor_p:
        return False
    return not prim._flags & _core.PRIM_NO_MEMO


class Tracing(Interpreter):
    """A trace in progress, which records into one builder."""

    def __init__(self, builder: _core.Builder) -> None:
        self.builder = builder
        #: The user's line for the primitive that is on its way here, if `bind` has found it.
        self.bound_at: tuple[str, int] | None = None
        # For each `memoize` block, the results so far. They are traced, and so of use only here.
        self._memos: dict[_core.Memo, _core.Memo] = {}
        #: How some traced values are to be read if they become results. See `readers`.
        self.readers: dict[int, Any] = {}
        #: `replay` sets this while it waits for the answer to an equation.
        self.find_original: FindOriginal | None = None

    def __enter__(self) -> None:
        """Has primitives recorded here. Only one such block may be open at a time."""
        inner = context.get().replace(tracing=self, folding=False, watchers=(), memo=None)
        self._interpreter_token = active_interpreter.set(self)
        self._context_token = context.set(inner)

    def __exit__(self, *_: object) -> None:
        context.reset(self._context_token)
        active_interpreter.reset(self._interpreter_token)

    def interpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        now = context.get()
        if now.folding:
            return evaluator.interpret(prim, in_tree, **params)
        if prim is checkpoint_p:
            return self._pass_checkpoint(now, in_tree, params)
        if now.memo is not None and is_memoizable(prim):
            return self._record_once(now.memo, prim, in_tree, params)
        return self._record(prim, in_tree, params)

    def _pass_checkpoint(self, now: Context, tree: Any, params: dict[str, Any]) -> Any:
        value = now.take_replacement(params)
        if value is _core.MISSING:
            value = self._record(checkpoint_p, tree, params)
        for watcher in now.collectors(params):
            assert watcher.collected is not None
            watcher.collected[params.get("key")].append(value)
        return value

    def _record(self, prim: Prim, tree: Any, params: dict[str, Any]) -> Any:
        original = self.find_original and self.find_original(prim, tree, params)
        if original is not None:
            # A new equation would lack this one's line, and the types that a transform gave it.
            _core.builder_locate(self.builder, sorted_tags(), None)
            reference, operands = original
            return _core.builder_repeat(self.builder, reference, operands, None)

        try:
            return _core.builder_bind(
                self.builder, prim._reference, tree, params, sorted_tags(), self.bound_at
            )
        except Error as error:
            raise refusal_by(prim, params, error) from None

    def _record_once(self, block: _core.Memo, prim: Prim, tree: Any, params: dict[str, Any]) -> Any:
        if block not in self._memos:
            self._memos[block] = _core.memo_new()
        memo = self._memos[block]

        key = params
        if prim._flags & _core.PRIM_CUSTOM:
            # Each call traces the body anew, and two programs are never equal.
            key = {
                "body": _core.ir_print(params["body"]),
                "extras": _core.ir_extras(params["body"]),
            }

        result = _core.memo_lookup(memo, prim._reference, tree, key)
        if result is _core.MISSING:
            result = self._record(prim, tree, params)
            _core.memo_store(memo, prim._reference, tree, key, result)
        return result

    def is_unwatched(self) -> bool:
        """Tells whether nothing in Python needs to see the primitives that are bound now."""
        now = context.get()
        return active_interpreter.get() is self and now.memo is None and not now.watchers
