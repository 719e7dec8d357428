"""Runs inside an asyncio loop. Those of one loop and one runtime share a session."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from . import _core
from ._driver import Driver, Run

_REQUESTS_AT_A_TIME = 64  # then the loop's other tasks get their turn
_drivers: dict[tuple[object, object], LoopDriver] = {}


class LoopDriver(Driver):
    def __init__(self, loop: asyncio.AbstractEventLoop, runtime: _core.Handle | None) -> None:
        super().__init__(_core.session_new(runtime), runtime)
        self.loop, self.descriptor = loop, -1
        self.due = self.closed = False

    def soon(self) -> None:
        if not self.due:
            self.due = True
            self.loop.call_soon(self.work)

    def work(self) -> None:
        self.due = False
        try:
            self.advance()
        except BaseException as error:
            self.abort(error)
            if not isinstance(error, Exception):
                raise

    def advance(self) -> None:
        if self.closed:
            return
        pauses = self.pauses
        for _ in range(_REQUESTS_AT_A_TIME):
            if not self.pump():
                break
            if self.pauses > pauses:
                return self.soon()
        else:
            return self.soon()
        if not self.runs:
            self.close()
        elif self.descriptor < 0:
            self.descriptor = _core.session_fd(self.session)
            self.loop.add_reader(self.descriptor, self.work)

    def post(self, action: Callable[[], object]) -> None:
        def act() -> None:
            action()
            self.soon()

        try:
            self.loop.call_soon_threadsafe(act)
        except RuntimeError:  # the loop has closed, and no one waits any more
            pass

    def cancel(self, run: Run) -> None:
        _core.cancel(self.session, run.address)
        for task in list(run.tasks):
            task.cancel()
        self.work() if not self.due else None

    def abort(self, error: BaseException) -> None:
        self.close()
        for run in self.runs.values():
            run.outcome = True, error
            if run.on_end:
                run.on_end()

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            del _drivers[self.loop, self.runtime]
            if self.descriptor >= 0 and not self.loop.is_closed():
                self.loop.remove_reader(self.descriptor)
            super().close()


async def finish(run: Run, timeout: float | None) -> None:
    loop = asyncio.get_running_loop()
    key = loop, run.context.runtime
    if key not in _drivers:
        for stale in [d for d in list(_drivers.values()) if d.loop.is_closed()]:
            stale.close()
        _drivers[key] = LoopDriver(*key)
    driver, ended = _drivers[key], loop.create_future()
    run.on_end = lambda: None if ended.done() else ended.set_result(None)
    driver.soon()
    driver.start(run)
    try:
        async with asyncio.timeout(timeout):
            await ended
    except BaseException as error:
        if not run.outcome and not loop.is_closed():
            driver.cancel(run)
        if isinstance(error, TimeoutError):
            raise TimeoutError(f"the call took longer than {timeout} seconds") from None
        raise
