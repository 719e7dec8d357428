"""Drives one of the engine's sessions for a caller that blocks."""

from __future__ import annotations

import os
import time

from .. import _core
from .._state.context import Entry, context, hosting_runtimes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from collections.abc import Callable
    from typing import Any, TypeVar

    from .run import Run
    from .serving import Server

    Result = TypeVar("Result")

# A signal may go to another thread, and then ends no wait. So no wait is longer than this.
_LONGEST_WAIT_MS = 100


class Driver:
    """Starts runs in a session, takes their requests, and waits when there is none."""

    def __init__(self, session: _core.Session, runtime: _core.RuntimeHandle | None) -> None:
        self.session = session
        self.runtime = runtime
        #: The runs that were started here and are not done.
        self.runs: dict[_core.Reference, Run] = {}
        #: The caller's event loop, if it has one. `event_loop.LoopDriver` sets it.
        self.loop: AbstractEventLoop | None = None
        #: How often the engine has paused in a long computation.
        self.ticks = 0
        #: The records of the events that have come, if a run has asked for any.
        self.events: list[dict[str, Any]] = []
        self._job_run: Run | None = None
        self._has_hook = False
        self._posted: list[Callable[[], object]] = []
        self._server: Server | None = None
        self._hosting: Entry | None = None

    def start(self, run: Run) -> None:
        """Starts a run, which moves on as `serve_next` is called."""
        now = run.context
        run.reference = _core.start_run(
            self.session, run.ir, run.args, run.flags, now.memo, now.parent
        )
        self.runs[run.reference] = run
        if now.hook is not None:
            self._has_hook = True

    def serve_job(self, contexts: Run) -> None:
        """Gives the runs that the session's job starts the contexts of a run that never starts."""
        self._job_run = contexts
        self._has_hook = contexts.context.hook is not None

    def _run_for(self, reference: _core.Reference) -> Run:
        run = self.runs.get(reference, self._job_run)
        assert run is not None
        return run

    def _telling_hook(self, work: Callable[[_core.Session], Result]) -> Result:
        """Has the engine work on the session, and tells the hook of the calls that end in that."""
        result, ended_calls = _core.with_ended_calls(work, self.session)
        for reference, record, error in ended_calls:
            self._run_for(reference).tell_hook(record, error)
        return result

    def serve_next(self) -> bool:
        """Deals with one request. Returns False if there is none for now."""
        if self._has_hook:
            request = self._telling_hook(_core.next_request)
        else:
            request = _core.next_request(self.session)
        if request is None:
            return False

        if request.kind == _core.REQUEST_TICK:
            self.ticks += 1
        elif request.kind == _core.REQUEST_EVENT:
            self.events.append(request.args)
        elif request.kind == _core.REQUEST_DONE:
            finished = self.runs.pop(request.run)
            finished.finish(request.args, failed=request.failed)
        else:
            self._get_server().serve(self._run_for(request.run), request)
        return True

    def _get_server(self) -> Server:
        if self._server is None:
            from .serving import Server

            self._server = Server(self)
            if self.runtime is not None:
                self._hosting = Entry("Runtime", self.runtime)
                hosting_runtimes.add(self._hosting)
        return self._server

    def advance(self) -> bool:
        """Does what has been posted, and deals with one request. Returns False if it must wait."""
        while self._posted:
            action = self._posted.pop(0)
            action()
        return self.serve_next() or bool(self._posted)

    def step(self, seconds_left: float = 1, is_over: Callable[[], bool] | None = None) -> None:
        """Advances, or else waits a moment, unless `is_over` says that no request will come."""
        if self.advance():
            return
        if is_over is not None and is_over():
            return
        milliseconds = min(_LONGEST_WAIT_MS, seconds_left * 1000)
        _core.session_wait(self.session, int(max(1, milliseconds)))

    def prepare_for_posts(self) -> None:
        """Makes the descriptor by which `post` wakes the driver, if there is none yet."""
        _core.session_descriptor(self.session)

    def post(self, action: Callable[[], object]) -> None:
        """Has the driver's own thread do something. Any thread may call this."""
        self._posted.append(action)
        _core.session_wake(self.session)

    def close(self) -> None:
        """Stops the host code that is at work, and frees the session."""
        if self._hosting is not None:
            hosting_runtimes.discard(self._hosting)
        try:
            if self._server is not None:
                self._server.close()
        finally:
            self._server = None
            if self._has_hook:
                self._telling_hook(_core.session_close)
            else:
                _core.session_close(self.session)


def timeout_error(timeout: float | None) -> TimeoutError:
    """Returns the exception for a call whose time is up."""
    return TimeoutError(f"the call took longer than {timeout} seconds")


def complete(run: Run, timeout: float | None = None) -> Any:
    """Blocks until a run is done, and returns its result or raises its exception."""
    caller = run.context.caller
    if caller is not None and timeout is None and caller.can_wait_for(run):
        caller.wait_for(run)
    else:
        _drive_in_own_session(run, timeout)
    return run.take_result()


def _leave_parents_session() -> None:
    """A child that host code has forked must not go on with the other rows of its parent."""
    context.set(context.get().replace(caller=None))


os.register_at_fork(after_in_child=_leave_parents_session)


def _drive_in_own_session(run: Run, timeout: float | None) -> None:
    deadline = float("inf") if timeout is None else time.monotonic() + timeout
    runtime = run.context.runtime
    driver = Driver(_core.session_new(runtime), runtime)
    try:
        driver.start(run)
        while not run.is_done:
            seconds_left = deadline - time.monotonic()
            if seconds_left < 0:
                raise timeout_error(timeout)
            driver.step(seconds_left)
    finally:
        driver.close()
