"""`IR.walk`: a generator through which the caller answers for each equation."""

from __future__ import annotations

from collections.abc import Generator
from contextvars import copy_context
from typing import TYPE_CHECKING, Any

from greenlet import getcurrent, greenlet

from .. import _core
from .._state.context import context
from .equation import HeldEquation, IREqn
from .replay import replay

if TYPE_CHECKING:
    from .._state.context import Trace

Steps = Generator[tuple[IREqn | None, Any], Any, None]

# Every equation comes as a request, one at a time, and no batch rule is called.
_WALK_FLAGS = _core.RUN_EQUATIONS | _core.RUN_SEQUENTIAL | _core.RUN_ROW_BY_ROW


class Step(HeldEquation):
    """An equation whose sub-programs are closed over this run's values."""

    __slots__ = ()

    def __init__(
        self, reference: _core.Reference, owner: _core.Handle, params: dict[str, Any]
    ) -> None:
        super().__init__(reference, owner)
        self._params = params

    def _own_params(self) -> dict[str, Any]:
        return self._params


def walk(ir: _core.Handle, args: tuple[Any, ...]) -> Steps:
    """Yields each equation with its operands and is sent its result. Last, it yields the result."""
    tracing = context.get().tracing
    if tracing is None:
        yield from _walk_values(ir, args)
    else:
        yield from _walk_traced_values(tracing, ir, args)


def _walk_values(ir: _core.Handle, args: tuple[Any, ...]) -> Steps:
    session = _core.session_new(None)
    try:
        _core.start_run(session, ir, args, _WALK_FLAGS, None, None)
        while True:
            request = _core.next_request(session)
            assert request is not None  # Nothing goes to a runtime, so there is never a wait.
            if request.kind == _core.REQUEST_DONE:
                break
            if request.kind == _core.REQUEST_TICK:
                continue
            reference, owner = _core.request_equation(request.reference)
            answer = yield Step(reference, owner, request.params), request.args
            _core.reply(session, request.reference, answer)
    finally:
        _core.session_close(session)

    if request.failed:
        raise request.args
    yield None, request.args


def _walk_traced_values(tracing: Trace, ir: _core.Handle, args: tuple[Any, ...]) -> Steps:
    """The engine asks by calling back, and a callback cannot yield. So it runs in a greenlet."""

    def ask(eqn: HeldEquation, tree: Any, params: dict[str, Any]) -> Any:
        assert walker.parent is not None
        return walker.parent.switch(Step(eqn._reference, eqn._owner, params), tree)

    def go_through() -> tuple[None, Any]:
        return None, replay(tracing, ir, args, ask)

    walker = greenlet(go_through)
    walker.gr_context = copy_context()
    step = walker.switch()
    while not walker.dead:
        answer = yield step
        walker.parent = getcurrent()
        step = walker.switch(answer)
    yield step
