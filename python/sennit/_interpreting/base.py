"""What an interpreter does at an equation of either library: call its handler, or complain."""

from __future__ import annotations

import enum
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic

from .. import _core
from .._state.errors import exception_for, warn_user
from .contexts import Context
from .dispatcher import Dispatcher, Handler


class InterpreterPolicy(enum.Enum):
    """Says whether an interpreter raises, warns or goes on in silence when something is amiss.

    It applies to an equation that a rule matches and no handler takes, and to branches whose
    contexts differ. `IGNORE` also turns off the warnings about handlers that cannot run.
    """

    RAISE = "raise"
    WARN = "warn"
    IGNORE = "ignore"


class InterpreterBase(Generic[Context]):
    """The part of `Interpreter` that the walk over a program calls."""

    def __init__(
        self,
        dispatcher: Dispatcher[Context],
        policy: InterpreterPolicy = InterpreterPolicy.RAISE,
        label: str = "",
    ) -> None:
        self.dispatcher = dispatcher
        self.policy = policy
        self.label = label

    # ---- Handlers ----

    def _find_handler(self, ctx: Context, eqn: Any, invals: list[Any]) -> Handler[Context] | None:
        """Returns the equation's handler, or None if it is to be kept."""
        handler, is_claimed = self.dispatcher._match(ctx, eqn, invals)
        if handler is None and is_claimed:
            message = f"a rule matches {eqn.primitive}, which has no handler"
            self._apply_policy(_core.FAULT_UNSUPPORTED, message)
        return handler

    def _call_handler(
        self, handler: Handler[Context], ctx: Context, eqn: Any, invals: list[Any]
    ) -> tuple[Context, list[Any]]:
        result = handler(self, ctx, eqn, invals)
        if isinstance(result, tuple) and len(result) == 2:  # A plain pair will do.
            ctx, outvals = result
            if isinstance(outvals, (list, tuple)):
                return ctx, list(outvals)
        raise TypeError(f"the handler of {eqn.primitive} must give HandlerResult(ctx, [values])")

    # ---- What is amiss ----

    def _labelled(self, message: str) -> str:
        return f"{self.label}: {message}" if self.label else message

    def _apply_policy(self, fault: int, message: str) -> None:
        if self.policy is InterpreterPolicy.RAISE:
            raise exception_for(fault, self._labelled(message))
        self._warn(message)

    def _warn(self, message: str) -> None:
        if self.policy is not InterpreterPolicy.IGNORE:
            warn_user(self._labelled(message))

    def _report_mismatch(self, message: str) -> None:
        """Returns if the walk is to go on with the context from before the branches."""
        self._apply_policy(_core.FAULT_VALUE, message)

    def _check_keys(self, library: str, is_known: Callable[[Hashable], bool]) -> None:
        """Warns of each key of the dispatcher that no program of the library can match."""
        if self.policy is InterpreterPolicy.IGNORE:
            return
        for key in self.dispatcher._handlers:
            if not is_known(key):
                self._warn(
                    f"this is a program of {library}, and the dispatcher's key {key!r} stands for "
                    f"no primitive of {library}, so its handler never runs"
                )

    def _check_hidden(
        self,
        ctx: Context,
        outer: Any,
        hidden: Iterable[tuple[Any, list[Any]]],
        describe_outer: Callable[[], str],
    ) -> None:
        """Warns if a handler wants an equation inside `outer`, which cannot be entered.

        `hidden` has those equations, each with stand-ins for its operands.
        """
        if self.policy is InterpreterPolicy.IGNORE:
            return
        for eqn, stand_ins in hidden:
            if self.dispatcher._might_claim(ctx, eqn, stand_ins):
                self._warn(
                    f"{describe_outer()} cannot be entered, so no handler sees the "
                    f"{eqn.primitive} inside it; give {outer.primitive} a handler of its own"
                )
                return
