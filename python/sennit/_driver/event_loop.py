"""Drives runs inside an asyncio loop. Those of one loop and one runtime share a session."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from .. import _core
from .run import Run
from .session import Driver, timeout_error

# After so many requests, the loop's other tasks get their turn.
_REQUESTS_AT_A_TIME = 64

# The drivers that are open, by their loop and their runtime.
_drivers: dict[tuple[asyncio.AbstractEventLoop, _core.RuntimeHandle | None], LoopDriver] = {}


class LoopDriver(Driver):
    """A driver that never waits: the loop calls it back. It closes when its last run is done."""

    loop: asyncio.AbstractEventLoop

    def __init__(
        self, loop: asyncio.AbstractEventLoop, runtime: _core.RuntimeHandle | None
    ) -> None:
        super().__init__(_core.session_new(runtime), runtime)
        self.loop = loop
        self._watched_descriptor: int | None = None
        self._is_scheduled = False
        self._is_closed = False

    def schedule(self) -> None:
        """Has the loop call the driver soon, unless it is already going to."""
        if not self._is_scheduled:
            self._is_scheduled = True
            self.loop.call_soon(self._work)

    def _work(self) -> None:
        """What the loop calls. No one could catch an exception here, so it goes to the runs."""
        self._is_scheduled = False
        try:
            self._advance()
        except BaseException as error:
            self._abort(error)
            if not isinstance(error, Exception):
                raise

    def _advance(self) -> None:
        if self._is_closed:
            return
        if self._serve_some():
            self.schedule()
        elif not self.runs:
            self.close()
        elif self._watched_descriptor is None:
            self._watched_descriptor = _core.session_descriptor(self.session)
            self.loop.add_reader(self._watched_descriptor, self._work)

    def _serve_some(self) -> bool:
        """Serves requests for a short while. Returns whether there may be more without a wait."""
        ticks_before = self.ticks
        for _ in range(_REQUESTS_AT_A_TIME):
            if not self.serve_next():
                return False
            if self.ticks > ticks_before:
                return True
        return True

    def post(self, action: Callable[[], object]) -> None:
        def act() -> None:
            action()
            self.schedule()

        try:
            self.loop.call_soon_threadsafe(act)
        except RuntimeError:
            pass  # The loop has closed, so no one waits for the action any more.

    def cancel(self, run: Run) -> None:
        """Stops a run that is not done, and the tasks that are at work for it."""
        assert run.reference is not None
        _core.cancel_run(self.session, run.reference)
        for future in list(run.futures):
            future.cancel()
        if not self._is_scheduled:
            self._work()

    def _abort(self, error: BaseException) -> None:
        self.close()
        for run in self.runs.values():
            run.finish(error, failed=True)

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        del _drivers[self.loop, self.runtime]
        if self._watched_descriptor is not None and not self.loop.is_closed():
            self.loop.remove_reader(self._watched_descriptor)
        super().close()


def _close_drivers_of_closed_loops() -> None:
    for driver in list(_drivers.values()):
        if driver.loop.is_closed():
            driver.close()


def _driver_for(loop: asyncio.AbstractEventLoop, runtime: _core.RuntimeHandle | None) -> LoopDriver:
    if (loop, runtime) not in _drivers:
        _close_drivers_of_closed_loops()
        _drivers[loop, runtime] = LoopDriver(loop, runtime)
    return _drivers[loop, runtime]


async def wait_until_done(run: Run, timeout: float | None) -> None:
    """Starts a run and waits for it. If the time is up or the task is cancelled, so is the run."""
    loop = asyncio.get_running_loop()
    driver = _driver_for(loop, run.context.runtime)
    done = loop.create_future()

    def wake_waiter() -> None:
        if not done.done():
            done.set_result(None)

    run.on_done = wake_waiter
    driver.schedule()  # This comes first, so that a new driver closes even if the start raises.
    driver.start(run)
    try:
        async with asyncio.timeout(timeout):
            await done
    except BaseException as error:
        if not run.is_done and not loop.is_closed():
            driver.cancel(run)
        if isinstance(error, TimeoutError):
            raise timeout_error(timeout) from None
        raise
