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
from .._state.context import Block, context, sorted_tags
from .._state.errors import Error
from .._state.trees import flatten_like
from .equation import HeldEquation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .._primitive import Prim
    from .._state.context import Context


def is_memoizable(prim: Prim) -> bool:
    """Tells whether a memo may answer for a primitive. Checkpoints and factors count each time."""
    if prim is checkpoint_p or prim is factor_p:
        return False
    return not prim._flags & _core.PRIM_NO_MEMO


def _bind_again(eqn: HeldEquation, tree: Any, params: dict[str, Any]) -> Any:
    return eqn.bind(tree, **params)


class _Replayed:
    """An equation of a program that is being replayed, with the values for its operands."""

    def __init__(self, eqn: HeldEquation, operands: list[Any]) -> None:
        self.eqn = eqn
        self.operands = operands
        self.tree, self.params = eqn.arguments(operands)

    def is_bound_as(self, prim: Prim, tree: Any, params: dict[str, Any]) -> bool:
        """Tells whether this is the equation, which no interpreter has changed on its way."""
        if prim is not self.eqn.prim or params.keys() != self.params.keys():
            return False
        if any(value is not self.params[name] for name, value in params.items()):
            return False
        own_tree, _ = self.eqn.arguments(self.operands)  # A list may have been changed in place.
        return _core.equal(tree, own_tree)


class Tracing(Interpreter):
    """A trace in progress, which records into one builder."""

    def __init__(self, builder: _core.Builder) -> None:
        self.builder = builder
        #: The user's line for the primitive that is on its way here, if `bind` has found it.
        self.bound_at: tuple[str, int] | None = None
        # For each `memoize` block, the results so far. They are traced, and so of use only here.
        self._memos: dict[_core.Memo, _core.Memo] = {}
        # The equation that `replay` is waiting for an answer to, if there is one.
        self._replayed: _Replayed | None = None

    def activate(self) -> Block[None]:
        """Returns a `with` block in which primitives are recorded here."""

        def with_trace(outer: Context) -> Context:
            return outer.replace(tracing=self, folding=False, watchers=(), memo=None)

        return Block(None, (active_interpreter, lambda _: self), (context, with_trace))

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
        replayed = self._replayed
        if replayed is not None and replayed.is_bound_as(prim, tree, params):
            # A new equation would lack this one's line, and the types that a transform gave it.
            _core.builder_locate(self.builder, sorted_tags(), None)
            reference = replayed.eqn._reference
            return _core.builder_repeat(self.builder, reference, replayed.operands, None)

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
        answer: Callable[[HeldEquation, Any, dict[str, Any]], Any],
    ) -> Any:
        """Goes through a program, with `answer(eqn, tree, params)` as each equation's result."""
        # The engine calls back as if a new trace began, and these blocks must hold all the same.
        interpreter = active_interpreter.get()
        now = context.get()
        blocks = Block(None, (active_interpreter, lambda _: interpreter), (context, lambda _: now))

        def handle(
            no_context: None, equation: tuple[_core.Reference, _core.Handle], operands: list[Any]
        ) -> tuple[None, list[Any]]:
            replayed = _Replayed(HeldEquation(*equation), operands)
            outer_replayed = self._replayed
            self._replayed = replayed
            try:
                with blocks:
                    result = answer(replayed.eqn, replayed.tree, replayed.params)
            finally:
                self._replayed = outer_replayed
            return no_context, flatten_like(_core.eqn_outputs(replayed.eqn._reference), result)

        result, _ = _core.interpret(self.builder, {"handle": handle}, None, ir, args)
        return result
