"""`memoize`, `collect` and `inject`, for a block that lies inside a user's interpreter.

The engine applies those blocks after any interpreter has had its turn. A block that is entered
inside an interpreter must come before it, and so becomes an interpreter that passes the rest on.
"""

from __future__ import annotations

from typing import Any

from .. import _core
from .._driver.run import SeenCheckpoint
from .._primitive import Interpreter, Prim, checkpoint_p
from .._state.context import Watcher, context
from .ir import IR
from .tracing import is_memoizable


class _Layer(Interpreter):
    """Answers what it can, and takes note of what the interpreter around it answers."""

    def __init__(self, outer: Interpreter) -> None:
        self._outer = outer

    def _answer(self, prim: Prim, tree: Any, params: dict[str, Any]) -> Any:
        """Returns the result, or `_core.MISSING` to have the outer interpreter asked."""
        raise NotImplementedError

    def _note(self, prim: Prim, tree: Any, params: dict[str, Any], result: Any) -> None:
        """Is told what the outer interpreter has answered."""
        raise NotImplementedError

    def interpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        result = self._answer(prim, in_tree, params)
        if result is _core.MISSING:
            result = self._outer.interpret(prim, in_tree, **params)
            self._note(prim, in_tree, params, result)
        return result

    async def ainterpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        result = self._answer(prim, in_tree, params)
        if result is _core.MISSING:
            result = await self._outer.ainterpret(prim, in_tree, **params)
            self._note(prim, in_tree, params, result)
        return result


def _can_be_skipped(prim: Prim, params: dict[str, Any]) -> bool:
    """Tells whether a repeat has no effect that counts, in its sub-programs either."""
    if not is_memoizable(prim):
        return False
    sub_programs = [leaf for leaf in _core.leaves(params) if isinstance(leaf, IR)]
    return all(_can_be_skipped(eqn.prim, eqn.params) for ir in sub_programs for eqn in ir.ir_eqns)


class MemoLayer(_Layer):
    """A `memoize` block."""

    def __init__(self, outer: Interpreter) -> None:
        super().__init__(outer)
        self._memo = _core.memo_new()

    def _answer(self, prim: Prim, tree: Any, params: dict[str, Any]) -> Any:
        return _core.memo_lookup(self._memo, prim._reference, tree, params)

    def _note(self, prim: Prim, tree: Any, params: dict[str, Any], result: Any) -> None:
        if _can_be_skipped(prim, params):
            _core.memo_store(self._memo, prim._reference, tree, params, result)


def _list_checkpoint(watcher: Watcher, params: dict[str, Any], value: Any) -> None:
    if watcher.collected is None or not watcher.watches(params):
        return
    now = context.get()
    key = params.get("key")
    if watcher in now.checkpoint_logs:
        now.checkpoint_logs[watcher].append(SeenCheckpoint(now.order, key, value))
    else:
        watcher.collected[key].append(value)


class WatchLayer(_Layer):
    """A `collect` or an `inject` block."""

    def __init__(self, outer: Interpreter, watcher: Watcher) -> None:
        super().__init__(outer)
        self._watcher = watcher

    def _answer(self, prim: Prim, tree: Any, params: dict[str, Any]) -> Any:
        if prim is not checkpoint_p:
            return _core.MISSING
        value = self._watcher.take_replacement(params)
        watchers = context.get().watchers
        if value is not _core.MISSING and self._watcher in watchers:
            # The checkpoint goes no further out, and the blocks there must list it all the same.
            for outer in watchers[: watchers.index(self._watcher)]:
                _list_checkpoint(outer, params, value)
        return value

    def _note(self, prim: Prim, tree: Any, params: dict[str, Any], result: Any) -> None:
        if prim is checkpoint_p:
            _list_checkpoint(self._watcher, params, result)
