"""The interpreter that records each primitive as an equation."""

from __future__ import annotations

from .. import _core
from .._primitive import Interpreter, active_interpreter, checkpoint_p, factor_p
from .._state.context import Block, context, sorted_tags
from .._state.trees import flatten_like
from .equation import IREqn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .._primitive import Prim
    from .._state.context import Context


def _is_memoizable(prim: Prim) -> bool:
    """A checkpoint and a factor count each time that they are reached."""
    if prim is checkpoint_p or prim is factor_p:
        return False
    return not prim._flags & _core.PRIM_NO_MEMO


def _bind_again(eqn: IREqn, tree: Any, params: dict[str, Any]) -> Any:
    return eqn.bind(tree, **params)


class Tracing(Interpreter):
    """A trace in progress, which records into one builder."""

    def __init__(self, builder: _core.Builder) -> None:
        self.builder = builder
        #: The user's line for the primitive that is on its way here, if `bind` has found it.
        self.bound_at: tuple[str, int] | None = None
        # For each `memoize` block, the results so far. They are traced, and so of use only here.
        self._memos: dict[_core.Memo, _core.Memo] = {}

    def activate(self) -> Block[None]:
        """Returns a `with` block in which primitives are recorded here."""

        def with_trace(outer: Context) -> Context:
            return outer.replace(tracing=self, folding=False, watchers=(), memo=None)

        return Block(None, (active_interpreter, lambda _: self), (context, with_trace))

    def interpret(self, prim: Prim, in_tree: Any, /, **params: Any) -> Any:
        now = context.get()
        if prim is checkpoint_p:
            replacement = now.take_replacement(params)
            if replacement is not _core.MISSING:
                return replacement

        if now.memo is not None and _is_memoizable(prim):
            return self._record_once(now.memo, prim, in_tree, params)
        return self._record(prim, in_tree, params)

    def _record(self, prim: Prim, tree: Any, params: dict[str, Any]) -> Any:
        return _core.builder_bind(
            self.builder, prim._reference, tree, params, sorted_tags(), self.bound_at
        )

    def _record_once(self, block: _core.Memo, prim: Prim, tree: Any, params: dict[str, Any]) -> Any:
        if block not in self._memos:
            self._memos[block] = _core.memo_new()
        memo = self._memos[block]

        result = _core.memo_lookup(memo, prim._reference, tree, params)
        if result is _core.MISSING:
            result = self._record(prim, tree, params)
            _core.memo_store(memo, prim._reference, tree, params, result)
        return result

    def inline(self, ir: _core.Handle, args: tuple[Any, ...]) -> Any:
        """Records a program's equations as if they were bound here, and returns its result."""
        now = context.get()
        if active_interpreter.get() is self and now.memo is None and not now.watchers:
            # Nothing in Python needs to see them, so the engine copies them all at once.
            return _core.builder_inline(self.builder, ir, args, sorted_tags())
        return self.replay(ir, args, _bind_again)

    def replay(
        self,
        ir: _core.Handle,
        args: tuple[Any, ...],
        answer: Callable[[IREqn, Any, dict[str, Any]], Any],
    ) -> Any:
        """Goes through a program, with `answer(eqn, tree, params)` as each equation's result."""

        def handle(
            no_context: None, equation: tuple[_core.Reference, _core.Handle], operands: list[Any]
        ) -> tuple[None, list[Any]]:
            eqn = IREqn(*equation)
            tree, params = eqn.arguments(operands)
            result = answer(eqn, tree, params)
            return no_context, flatten_like(eqn.out_ir_tree, result)

        result, _ = _core.interpret(self.builder, {"handle": handle}, None, ir, args)
        return result
