"""Going through a program under a trace, so that Python sees each of its equations."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .. import _core
from .._primitive import Prim
from .._state.trees import flatten_like
from .equation import HeldEquation

if TYPE_CHECKING:
    from .._state.context import Trace


def bind_again(eqn: HeldEquation, tree: Any, params: dict[str, Any]) -> Any:
    """Answers an equation by binding it, so that the active interpreters see it."""
    return eqn.bind(tree, **params)


class _Replayed:
    """An equation of a program that is being replayed, with the values for its operands."""

    def __init__(self, eqn: HeldEquation, operands: list[Any]) -> None:
        self.eqn = eqn
        self.operands = operands
        self.tree, self.params = eqn.arguments(operands)

    def find_original(
        self, prim: Prim, tree: Any, params: dict[str, Any]
    ) -> tuple[_core.Reference, list[Any]] | None:
        if not self._is_bound_as(prim, tree, params):
            return None
        return self.eqn._reference, self.operands

    def _is_bound_as(self, prim: Prim, tree: Any, params: dict[str, Any]) -> bool:
        """Tells whether this is the equation, which no interpreter has changed on its way."""
        if prim is not self.eqn.prim or params.keys() != self.params.keys():
            return False
        if any(value is not self.params[name] for name, value in params.items()):
            return False
        own_tree, _ = self.eqn.arguments(self.operands)  # A list may have been changed in place.
        return _core.equal(tree, own_tree)


def replay(
    tracing: Trace,
    ir: _core.Handle,
    args: tuple[Any, ...],
    answer: Callable[[HeldEquation, Any, dict[str, Any]], Any],
) -> Any:
    """Goes through a program, with `answer(eqn, tree, params)` as each equation's result."""

    def handle(
        no_context: None, equation: tuple[_core.Reference, _core.Handle], operands: list[Any]
    ) -> tuple[None, list[Any]]:
        replayed = _Replayed(HeldEquation(*equation), operands)
        find_outer = tracing.find_original
        tracing.find_original = replayed.find_original
        try:
            result = answer(replayed.eqn, replayed.tree, replayed.params)
        finally:
            tracing.find_original = find_outer
        return no_context, flatten_like(_core.eqn_outputs(replayed.eqn._reference), result)

    result, _ = _core.interpret(tracing.builder, {"handle": handle}, None, ir, args)
    return result
