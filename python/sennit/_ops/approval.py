"""Asking whether a call of a tool may run."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Any

from .. import _core
from .._driver import background
from .._state.blocks import Block
from .._state.errors import Error, Stopped, exception_for, message_of

#: True approves, False denies, a text denies with that reason, and None leaves the call waiting.
Decision = bool | str | None


@dataclass(frozen=True, slots=True)
class WaitingCall:
    """A call of the tool `name` that waits for a decision.

    `id` stands for this one call with these `arguments`, and is the same in each process.
    `may_have_run` tells that it was approved and started before, and never came to an end.
    """

    id: str
    name: str
    arguments: dict[str, Any]
    may_have_run: bool = False


class ApprovalNeeded(Error, RuntimeError):
    """A row has stopped before a tool that needs approval. `call` is the `WaitingCall`.

    No `attempt` catches it. To go on, run the program again inside `approvals`.
    """

    __module__ = "sennit"
    _fault = _core.FAULT_WITHHELD

    def __init__(self, call: WaitingCall) -> None:
        arguments = ", ".join(f"{name}={value!r}" for name, value in call.arguments.items())
        message = f"{call.name}({arguments}) waits for approval"
        if call.may_have_run:
            message += " again, since it was started before and may have run"
        super().__init__(
            f"{message}; to go on, run the program again with a new Runtime on the same journal, "
            f'inside sennit.approvals({{"{call.id}": True}}), or False to deny it'
        )
        self.call = call

    def __reduce__(self) -> tuple[object, ...]:
        return ApprovalNeeded, (self.call,)


Decider = Callable[[WaitingCall], Decision | Awaitable[Decision]]

# Those of the blocks that the running code is inside, the innermost first.
_deciders: ContextVar[tuple[Decider, ...]] = ContextVar("deciders", default=())


def _each_once(decisions: Mapping[str, Decision]) -> Decider:
    for call_id, decision in decisions.items():
        if not isinstance(call_id, str) or not isinstance(decision, Decision):
            raise TypeError(
                f"give True, False or a reason for a call's id, not {decision!r} for {call_id!r}"
            )
    left = dict(decisions)
    return lambda call: left.pop(call.id, None)


def _one_at_a_time(decide: Decider) -> Decider:
    """Rows ask from threads of their own, and a person can answer only one at a time."""
    lock = threading.Lock()

    def in_turn(call: WaitingCall) -> Decision | Awaitable[Decision]:
        with lock:
            return decide(call)

    return in_turn


def approvals(decide: Mapping[str, Decision] | Decider, /) -> Block[None]:
    """Returns a `with` block that decides on the calls of tools that need approval.

    `decide` is a sync or async function of a `WaitingCall`, or a dict of decisions by the ids of
    calls. True approves a call. False denies it, and so does a text, which the model is told as the
    reason. None leaves it to the blocks further out, and then to `ApprovalNeeded`.

    If the function raises, or returns anything else, the run ends with `Stopped`.
    """
    if isinstance(decide, Mapping):
        decider = _each_once(decide)
    elif callable(decide):
        decider = _one_at_a_time(decide)
    else:
        raise TypeError(f"approvals takes a function or a dict of decisions, not {decide!r}")
    return Block(None, (_deciders, lambda outer: (decider, *outer)))


@contextlib.contextmanager
def _stopping_on_error(call: WaitingCall) -> Iterator[None]:
    """An agent would take the error for the tool's own, and go on."""
    try:
        yield
    except Exception as error:
        raise Stopped(f"deciding on a call of {call.name} failed: {message_of(error)}") from error


def _is_approval(call: WaitingCall, decision: object) -> bool:
    """Returns False for no decision, and raises for a denial."""
    if not isinstance(decision, Decision):
        raise Stopped(f"a decision must be True, False, a reason or None, not {decision!r}")
    if decision is None or decision is True:
        return decision is True

    # This is part of requests, so a change to it makes users pay again.
    message = f"the call of {call.name} was denied, and has not run"
    if decision:
        message += f": {decision}"
    raise exception_for(_core.FAULT_HOST, message)


async def _awaited(decision: Awaitable[Decision]) -> Decision:
    return await decision


def require_approval(call: WaitingCall, loop: asyncio.AbstractEventLoop | None) -> None:
    """Returns if a call is approved. An async decider runs in `loop`, which is the caller's."""
    for decide in _deciders.get():
        with _stopping_on_error(call):
            decision = decide(call)
            if inspect.isawaitable(decision):
                loop = loop or background.loop_for(copy_context())
                decision = asyncio.run_coroutine_threadsafe(_awaited(decision), loop).result()
        if _is_approval(call, decision):
            return
    raise ApprovalNeeded(call)


async def arequire_approval(call: WaitingCall) -> None:
    """Does the same inside an event loop, which a sync decider does not hold up."""
    for decide in _deciders.get():
        with _stopping_on_error(call):
            decision = await asyncio.to_thread(decide, call)
            if inspect.isawaitable(decision):
                decision = await decision
        if _is_approval(call, decision):
            return
    raise ApprovalNeeded(call)
