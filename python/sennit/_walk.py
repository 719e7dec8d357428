"""`IR.walk`: the caller answers for each equation."""

from __future__ import annotations

from collections.abc import Generator
from contextvars import copy_context
from typing import Any

from greenlet import getcurrent, greenlet

from . import _core
from ._binding import Tracing, context
from ._driver import DONE, EQUATIONS, ROW_BY_ROW, SEQUENTIAL, TICK
from ._program import IR, IREqn

Steps = Generator[tuple[IREqn | None, Any], Any, None]


class Step(IREqn):
    """An equation whose sub-programs are closed over this run's values."""

    __slots__ = ("_params",)

    def __init__(self, eqn: tuple[int, _core.Handle], params: dict[str, Any]) -> None:
        super().__init__(*eqn)
        self._params = params

    @property
    def params(self) -> dict[str, Any]:
        return self._params


def _while_tracing(tracing: Tracing, ir: IR, args: tuple[Any, ...]) -> Steps:
    def ask(eqn: IREqn, tree: Any, params: dict[str, Any]) -> Any:
        assert walker.parent is not None
        return walker.parent.switch(Step((eqn._address, eqn._owner), params), tree)

    walker = greenlet(lambda: (None, tracing.replay(ir, args, ask)))
    walker.gr_context = copy_context()
    step = walker.switch()
    while not walker.dead:
        answer = yield step
        walker.parent = getcurrent()
        step = walker.switch(answer)
    yield step


def walk(ir: IR, args: tuple[Any, ...]) -> Steps:
    if tracing := context.get().tracing:
        yield from _while_tracing(tracing, ir, args)
        return
    session = _core.session_new(None)
    try:
        _core.start(session, ir, args, 0, EQUATIONS | SEQUENTIAL | ROW_BY_ROW, None, None)
        while (request := _core.next_request(session))[0] != DONE:
            if request[0] != TICK:
                answer = yield Step(_core.request_equation(request[2]), request[6]), request[5]
                _core.reply(session, request[2], _core.opaque(answer), False)
    finally:
        _core.session_close(session)
    if request[2]:
        raise request[3]
    yield None, request[3]
