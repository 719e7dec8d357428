"""Drives a run from a generator of its events.

The run has a session of its own, which moves only while the caller asks for an event. So a caller
that is slow holds up no other run, and its own run does not get far ahead of it.
"""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import AsyncGenerator, Generator, Iterator
from typing import TYPE_CHECKING, Any

from .. import _core
from .._state.context import context
from .events import Event, Result, event_from_record
from .run import Run
from .session import Driver, timeout_error

if TYPE_CHECKING:
    from .runtime import Runtime

# After so many requests, an event loop's other tasks get their turn.
_REQUESTS_AT_A_TIME = 64


def run_with_events(
    ir: _core.Handle, args: tuple[Any, ...], runtime: Runtime | None, on_error: str
) -> Run:
    """Returns a run to stream. It takes its contexts now, and not at its first event."""
    if context.get().tracing is not None:
        raise TypeError("a traced function cannot stream a program; use `call` there")
    run = Run(ir, args, runtime, on_error)
    run.flags |= _core.RUN_EVENTS
    return run


class _Deadline:
    """The end of the time that a run may take."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self._end = math.inf if timeout is None else time.monotonic() + timeout

    def seconds_left(self) -> float:
        """Returns the time that is left, or raises `TimeoutError` if none is."""
        seconds = self._end - time.monotonic()
        if seconds < 0:
            raise timeout_error(self._timeout)
        return seconds


@contextlib.contextmanager
def _driving(run: Run) -> Iterator[Driver]:
    """Starts a run in a new session. Leaving the block cancels it, unless it is done."""
    runtime = run.context.runtime
    with contextlib.closing(Driver(_core.session_new(runtime), runtime)) as driver:
        driver.start(run)
        yield driver


def stream(run: Run, timeout: float | None) -> Generator[Event, None, None]:
    """Yields the events of a run, and blocks while there is none."""
    deadline = _Deadline(timeout)
    with _driving(run) as driver:
        while not run.is_done:
            driver.step(deadline.seconds_left())
            if driver.events:
                yield event_from_record(driver.events.pop())
    yield Result(run.take_result())


async def _wait_for_news(driver: Driver, seconds: float) -> None:
    """Returns when the driver may be able to advance, or when the time is up."""
    import asyncio

    loop = asyncio.get_running_loop()
    has_news = asyncio.Event()
    descriptor = _core.session_descriptor(driver.session)
    loop.add_reader(descriptor, has_news.set)
    try:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds if math.isfinite(seconds) else None):
                await has_news.wait()
    finally:
        loop.remove_reader(descriptor)


async def astream(run: Run, timeout: float | None) -> AsyncGenerator[Event, None]:
    """Yields the events of a run, and lets the event loop work while there is none."""
    import asyncio

    deadline = _Deadline(timeout)
    with _driving(run) as driver:
        driver.loop = asyncio.get_running_loop()
        served_count = 0
        while not run.is_done:
            seconds_left = deadline.seconds_left()
            ticks_before = driver.ticks
            served_count += 1
            if not driver.advance():
                await _wait_for_news(driver, seconds_left)
            elif driver.events:
                yield event_from_record(driver.events.pop())
            if driver.ticks > ticks_before or served_count % _REQUESTS_AT_A_TIME == 0:
                await asyncio.sleep(0)
    yield Result(run.take_result())
