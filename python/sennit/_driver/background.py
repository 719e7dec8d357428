"""The event loops in which async host code runs while its caller blocks.

One loop serves the whole process, so that a client which is bound to a loop works in every call.
Code in that loop may itself make a blocking call of a program, and the loop then stands still. So
the async code of that program runs in a second loop, and so on for each level of nesting.
"""

from __future__ import annotations

import contextlib
import contextvars
import os
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

# The first level whose loop is not blocked in waiting for the code that is running.
_free_level: contextvars.ContextVar[int] = contextvars.ContextVar("free_level", default=0)


class _LoopThread(threading.Thread):
    """A thread that runs one loop for as long as the process lives."""

    def __init__(self, level: int) -> None:
        import asyncio

        super().__init__(name="sennit", daemon=True)
        self.level = level
        self.loop = asyncio.new_event_loop()

    def run(self) -> None:
        while True:
            # These end a loop if they are raised in any task. Whoever awaits it gets them too.
            with contextlib.suppress(SystemExit, KeyboardInterrupt):
                self.loop.run_forever()


_threads_by_level: dict[int, _LoopThread] = {}
_lock = threading.Lock()


def _forget_threads() -> None:
    """A forked child has none of its parent's other threads, and one of them may hold the lock."""
    global _lock
    _lock = threading.Lock()
    _threads_by_level.clear()


os.register_at_fork(after_in_child=_forget_threads)


def avoid_blocked_loop(variables: contextvars.Context) -> None:
    """Keeps the code that runs in `variables` out of this thread's loop, which waits for it."""
    thread = threading.current_thread()
    if isinstance(thread, _LoopThread):
        variables.run(_free_level.set, thread.level + 1)


def loop_for(variables: contextvars.Context) -> AbstractEventLoop:
    """Returns the loop for the async code that is to run in `variables`."""
    level = variables.get(_free_level, 0)
    with _lock:
        if level not in _threads_by_level:
            thread = _LoopThread(level)
            thread.start()
            _threads_by_level[level] = thread
        return _threads_by_level[level].loop
