"""Drives the engine's runs: it takes the requests that are Python's to answer, and waits."""

from __future__ import annotations

import time
from contextvars import copy_context

from . import _core
from ._binding import (
    Evaluator,
    Prim,
    active_client,
    active_interpreter,
    checkpoint_p,
    context,
    refuse_folded,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._runtime import Runtime
    from ._serving import Server

MODEL, HOST, EQUATION, TICK, DONE = range(5)  # sn_request_kind
# sn_run_flag
(
    KEEP,
    SERIAL,
    OWN_MODELS,
    CHECKPOINTS,
    EQUATIONS,
    INNER,
    SEQUENTIAL,
    ROW_BY_ROW,
    REPLAY,
    ATTEMPTED,
) = (1 << bit for bit in range(10))
_WAIT_MS = 100  # a signal may go to another thread, and then ends no wait


class Run:
    """One call of a program, with the contexts that were active when it began."""

    def __init__(
        self, ir: Any, args: Any, runtime: Runtime | None = None, on_error: str = "raise"
    ) -> None:
        if on_error not in ("raise", "keep"):
            raise ValueError(f'on_error must be "raise" or "keep", not {on_error!r}')
        now, top = context.get(), active_interpreter.get()
        refuse_folded(now, args)
        self.ir, self.args = ir, args
        self.interpreter = None if isinstance(top, Evaluator) else top
        self.client = active_client.get()
        #: What its own `collect` blocks see. Those around an outer run wait for that to end.
        self.sightings: dict[Any, list[Any]] = {
            w: [] for w in now.watchers if w.seen is not None and w not in now.sightings
        }
        if runtime or self.sightings:
            handle = runtime._handle if runtime else now.runtime
            now = now.but(runtime=handle, sightings=now.sightings | self.sightings)
        self.context, self.variables = now, copy_context()
        self.flags = (
            KEEP * (on_error == "keep")
            | SERIAL * now.serial
            | now.inherited_flags
            | OWN_MODELS * (self.client is not None)
            | CHECKPOINTS * bool(now.watchers)
            | SEQUENTIAL * any(w.planned for w in now.watchers)
            | (EQUATIONS | SEQUENTIAL) * (self.interpreter is not None)
        )
        self.address = 0
        self.outcome: tuple[bool, Any] | None = None  # whether it failed, and its result
        self.on_end: Callable[[], object] | None = None
        self.tasks: set[Any] = set()

    def result(self) -> Any:
        self.report()
        assert self.outcome
        failed, value = self.outcome
        self.outcome = None  # an exception's traceback holds this run
        if failed:
            raise value
        return value

    def report(self) -> None:
        for watcher, sightings in self.sightings.items():
            for _, key, value in sorted(sightings, key=lambda sighting: sighting[0]):
                watcher.seen[key].append(value)

    def call(self, timeout: float | None = None) -> Any:
        turn = self.context.turn
        if turn and timeout is None and turn.can_wait_for(self):
            turn.wait_for(self)
            return self.result()
        deadline = float("inf") if timeout is None else time.monotonic() + timeout
        driver = Driver(_core.session_new(self.context.runtime), self.context.runtime)
        try:
            driver.start(self)
            while not self.outcome:
                if time.monotonic() > deadline:
                    raise TimeoutError(f"the call took longer than {timeout} seconds")
                driver.step(deadline - time.monotonic())
        finally:
            driver.close()
        return self.result()

    async def acall(self, timeout: float | None = None) -> Any:
        from ._asyncio import finish

        await finish(self, timeout)
        return self.result()


def run_primitive(prim: Prim, tree: Any, params: dict[str, Any]) -> Run:
    """A run of one equation, which an interpreter that is active has already seen."""
    run = Run(_core.program_of(prim._address, tree, params), ())
    run.flags |= INNER
    run.interpreter = None if prim is checkpoint_p else run.interpreter
    return run


class Driver:
    """A session, for a caller that blocks."""

    def __init__(self, session: _core.Handle, runtime: _core.Handle | None) -> None:
        self.session, self.runtime = session, runtime
        self.runs: dict[int, Run] = {}
        self.job_run: Run | None = None  # stands for the runs that a job starts
        self.posted: list[Callable[[], object]] = []
        self.server: Server | None = None
        self.loop: Any = None
        self.pauses = 0

    def start(self, run: Run) -> None:
        now = run.context
        run.address = _core.start(
            self.session, run.ir, run.args, id(run), run.flags, now.memo, now.parent
        )
        self.runs[id(run)] = run

    def pump(self) -> bool:
        """Serves one request. False if there is none for now."""
        request = _core.next_request(self.session)
        if request is None or request[0] == TICK:
            self.pauses += request is not None
            return request is not None
        run = self.runs.get(request[1], self.job_run)
        assert run
        if request[0] == DONE:
            del self.runs[id(run)]
            run.outcome = request[2:]
            if run.on_end:
                run.on_end()
            return True
        if not self.server:
            from ._serving import Server

            self.server = Server(self)
        self.server.serve(run, request)
        return True

    def step(self, patience: float = 1, done: Callable[[], bool] = bool) -> None:
        while self.posted:
            self.posted.pop(0)()
        if not self.pump() and not self.posted and not done():
            _core.session_wait(self.session, int(max(1, min(_WAIT_MS, patience * 1000))))

    def post(self, action: Callable[[], object]) -> None:
        """Has the driver's own thread do something. Any thread may call this."""
        self.posted.append(action)
        _core.session_wake(self.session)

    def close(self) -> None:
        try:
            if self.server:
                self.server.close()
        finally:
            _core.session_close(self.session)
            self.server = None
