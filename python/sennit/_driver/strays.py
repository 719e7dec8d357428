"""Warns of a call that goes past a block which another thread has open.

A new thread starts with empty context variables, and so outside every `with` block. Nothing tells
a thread that works for a block from one that serves someone else. So a call is never drawn into
another thread's block, and it does not pass one in silence either.
"""

from __future__ import annotations

from collections.abc import Iterable
from threading import get_ident

from .. import _core
from .._state.context import (
    Entry,
    active_client,
    hosting_runtimes,
    open_runtimes,
    open_stand_ins,
    own_entries,
)
from .._state.errors import warn_user

_CARRY_BLOCKS = "run the thread's work through contextvars.copy_context().run"
_PAST_RUNTIME = (
    "a thread is making calls outside the Runtime that another thread is using, so that runtime's "
    f"caps, journal and `offline` do not hold for them; pass runtime=, or {_CARRY_BLOCKS}"
)
_PAST_STAND_IN = (
    "a thread is making calls outside the {} block that another thread has open, so they go to a "
    f"runtime and its provider; enter a block in this thread too, or {_CARRY_BLOCKS}"
)


def _of_other_threads(entries: Iterable[Entry]) -> list[Entry]:
    """The entries are copied in one step, since other threads may change them."""
    thread = get_ident()
    return [entry for entry in tuple(entries) if entry.thread != thread]


def _stand_ins_passed(runtime: _core.RuntimeHandle | None) -> list[Entry]:
    """Lists the other threads' clients and interpreters that a call may have been meant for."""
    if any(entry.runtime is None for entry in own_entries.get()):
        return []
    passed = _of_other_threads(open_stand_ins)
    if runtime is None:
        return passed

    # A thread with a runtime of its own has said where its calls go. One that shares the runtime of
    # the stand-in's thread is at work for that thread.
    sharing = {entry.thread for entry in tuple(open_runtimes) if entry.runtime is runtime}
    return [entry for entry in passed if entry.thread in sharing]


def _warnings(runtime: _core.RuntimeHandle | None, runtimes_in_use: Iterable[Entry]) -> list[str]:
    if active_client.get() is not None:
        return []
    names = sorted({entry.name for entry in _stand_ins_passed(runtime)})
    messages = [_PAST_STAND_IN.format(name) for name in names]
    if runtime is None and _of_other_threads(runtimes_in_use):
        messages.append(_PAST_RUNTIME)
    return messages


def warn_of_stray_run(ir: _core.Handle, runtime: _core.RuntimeHandle | None) -> None:
    """Warns if a program that is about to run has calls that would pass another thread's block."""
    messages = _warnings(runtime, open_runtimes | hosting_runtimes)
    if messages and _core.ir_makes_calls(ir):
        for message in messages:
            warn_user(message)


def warn_of_stray_job() -> None:
    """Does the same for a job that is about to make a runtime of its own.

    Jobs often run side by side, so only the blocks that the user has opened count.
    """
    for message in _warnings(None, open_runtimes):
        warn_user(message)
