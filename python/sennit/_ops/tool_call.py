"""One call of a tool in a run: its result comes from the journal, or is computed and stored."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

from .. import _core
from .._driver.calls import Call
from .._driver.run import Run
from .._state.context import active_tags
from .._state.errors import Error, exception_for, fault_of, message_of, name_tool_in
from .._tracer import unpack_p
from .approval import arequire_approval, require_approval
from .call_record import RESUMABLE, CallRecord
from .specs import Spec
from .tool_keys import ToolKeys

# No `attempt` catches these, so no program goes on from them.
_UNCAUGHT_FAULTS = (
    _core.FAULT_WITHHELD,
    _core.FAULT_CONFIG,
    _core.FAULT_STOPPED,
    _core.FAULT_CANCELLED,
)


class _Turns:
    """The locks by which the calls of a serial tool come one at a time."""

    def __init__(self) -> None:
        # A forked child needs its own, since a thread of its parent may hold the parent's.
        self._locks_by_process: dict[int, threading.RLock] = {}
        self._locks_by_loop: weakref.WeakKeyDictionary[object, asyncio.Lock] = (
            weakref.WeakKeyDictionary()
        )

    def thread_lock(self) -> threading.RLock:
        """Returns what a sync call holds while the function runs."""
        return self._locks_by_process.setdefault(os.getpid(), threading.RLock())

    def task_lock(self) -> asyncio.Lock:
        """Returns what an async call holds while the function runs."""
        return self._locks_by_loop.setdefault(asyncio.get_running_loop(), asyncio.Lock())


# For each serial tool that the running code is inside a call of, the turns of its further calls.
_nested_turns: ContextVar[dict[ToolRunner, _Turns]] = ContextVar("nested_turns")


class ToolRunner:
    """What all the calls of one tool share."""

    def __init__(
        self,
        name: str,
        function: Callable[[dict[str, Any]], Any],
        result: Spec,
        keys: ToolKeys,
        *,
        is_async: bool,
        is_serial: bool,
        is_journalled: bool,
        needs_approval: bool,
    ) -> None:
        self.name = name
        self.function = function  #: It takes the arguments as the engine holds them.
        self.result = result
        self.keys = keys
        self.is_async = is_async
        self.is_serial = is_serial
        self.is_journalled = is_journalled
        self.needs_approval = needs_approval
        self._turns = _Turns()

    def call_for(self, run: Run, request: _core.Request, *, in_event_loop: bool) -> Call:
        """Returns the call that answers a request of a run. The driver asks for it."""
        call = _ToolCall(self, run, request, asyncio.get_running_loop() if in_event_loop else None)
        if self.is_async:
            return Call(asynchronous=call.arun)
        # A serial tool runs on the caller's thread, unless that would block an event loop.
        return Call(synchronous=call.run, on_thread=in_event_loop or not self.is_serial)

    def call(self, args: dict[str, Any]) -> Any:
        """Calls a sync function, when its turn has come."""
        if not self.is_serial:
            return self.function(args)
        with self._turns_here().thread_lock(), self._new_turns_inside():
            return self.function(args)

    async def acall(self, args: dict[str, Any]) -> Any:
        """Calls an async function, when its turn has come."""
        if not self.is_serial:
            return await self.function(args)
        async with self._turns_here().task_lock():
            with self._new_turns_inside():
                return await self.function(args)

    def _turns_here(self) -> _Turns:
        return _nested_turns.get({}).get(self, self._turns)

    @contextlib.contextmanager
    def _new_turns_inside(self) -> Iterator[None]:
        """The calls that a call leads to cannot wait for its end, and wait only for each other."""
        token = _nested_turns.set(_nested_turns.get({}) | {self: _Turns()})
        try:
            yield
        finally:
            _nested_turns.reset(token)

    def as_result_type(self, value: Any) -> Any:
        """Returns a value as one of the tool's type of result, or raises."""
        params = {"types": _core.type_of(self.result.types)}
        return _core.prim_compute(unpack_p._reference, value, params)


class _ToolCall:
    """One call. Its methods run in the context of the request, which has the run's runtime."""

    def __init__(
        self,
        tool: ToolRunner,
        run: Run,
        request: _core.Request,
        loop: asyncio.AbstractEventLoop | None,
    ) -> None:
        self._loop = loop  # The caller's, if it has one.
        self._tool = tool
        self._run = run
        self._runtime = run.context.runtime
        self._args = request.args
        self._flags = request.flags
        self._address = _core.request_address(request.reference)
        self._has_journal = _core.runtime_has_journal(self._runtime)
        self._is_kept = tool.is_journalled and self._has_journal

    @functools.cached_property
    def _record(self) -> CallRecord:
        return CallRecord(self._runtime, self._address, self._tool.name, self._args)

    def _is_recorded(self) -> bool:
        """Tells whether the run may resume, and must then not make this call again."""
        return self._has_journal and (self._tool.needs_approval or RESUMABLE in active_tags.get())

    def run(self) -> Any:
        """Returns the result of a sync tool."""
        stored = self._recall()
        if stored is not _core.MISSING:
            return stored
        with self._storing_failure():
            if self._tool.needs_approval:
                waiting = self._record.waiting_call()
                require_approval(waiting, self._loop)
                self._record.note_start(waiting)
            result = self._tool.call(self._args)
        return self._store(result)

    async def arun(self) -> Any:
        """Returns the result of an async tool."""
        stored = self._recall()
        if stored is not _core.MISSING:
            return stored
        with self._storing_failure():
            if self._tool.needs_approval:
                waiting = self._record.waiting_call()
                await arequire_approval(waiting)
                self._record.note_start(waiting)
            result = await self._tool.acall(self._args)
        return self._store(result)

    def _recall(self) -> Any:
        """Returns the journal's result, or `_core.MISSING` if the tool is to be called."""
        tool = self._tool
        is_replay = bool(self._flags & _core.RUN_REPLAY)
        # Feedback runs another program, whose calls have other addresses and so no records.
        if self._is_recorded() and not is_replay:
            stored = self._look_up(self._record.key)
            if stored is not _core.MISSING:
                return tool.as_result_type(stored)

        if tool.needs_approval and not is_replay:
            # The result of another call would tell of an act that has not been done for this one.
            if _core.runtime_is_offline(self._runtime):
                raise self._not_in_journal()
            return _core.MISSING

        if not tool.is_journalled:
            if is_replay:
                message = f"{tool.name} has journal=False, so it cannot be replayed"
                raise exception_for(_core.FAULT_WITHHELD, message)
            return _core.MISSING

        replay_only = is_replay or _core.runtime_is_offline(self._runtime)
        keys = tool.keys.to_recall(self._run, replay_only=replay_only) if self._is_kept else []
        for key in keys:
            stored = self._look_up(key)
            if stored is not _core.MISSING:
                tool.keys.note_replay(self._run, key)
                # JSON has lost the classes in a union or a dict, and has a decimal as a text.
                return tool.as_result_type(tool.result._encode(tool.result._decode(stored)))

        if replay_only:
            raise self._not_in_journal()
        return _core.MISSING

    def _not_in_journal(self) -> BaseException:
        message = f"the journal has no result of this call of {self._tool.name}"
        return exception_for(_core.FAULT_WITHHELD, message)

    def _look_up(self, key: str) -> Any:
        """Returns the result under one key, or `_core.MISSING`. It raises a stored failure."""
        name = self._tool.name
        try:
            stored = _core.tool_recall(
                self._runtime, self._address, name, key, self._args, self._flags
            )
        except Error as error:
            if fault_of(error) == _core.FAULT_WITHHELD:
                return _core.MISSING
            if fault_of(error) not in _UNCAUGHT_FAULTS:
                self._note_replay()
            raise
        if stored is not _core.MISSING:
            self._note_replay()
        return stored

    def _note_replay(self) -> None:
        if self._run.context.hook is not None:
            self._run.replayed_tools.add(self._address)

    def _store(self, result: Any) -> Any:
        """Returns the function's result as the engine holds it, and puts that in the journal."""
        tool = self._tool
        result = tool.result._encode(result)
        try:
            tool.as_result_type(result)
        except (TypeError, ValueError):
            return result  # It is not stored, and the engine says what is wrong with it.

        for key, is_certain in self._keys_to_store():
            store = _core.tool_store if is_certain else _core.tool_replace
            store(self._runtime, self._address, tool.name, key, self._args, result)
        return result

    def _keys_to_store(self) -> list[tuple[str, bool]]:
        """Returns the keys for what has come of the call, and whether each is certain."""
        keys = [self._tool.keys.to_store(self._run)] if self._is_kept else []
        will_replay = not self._tool.needs_approval and any(is_certain for _, is_certain in keys)
        if self._is_recorded() and not will_replay:
            return [(self._record.key, True), *keys]
        return keys

    @contextlib.contextmanager
    def _storing_failure(self) -> Iterator[None]:
        """Stores a failure that an `attempt` goes on from, since a replay must go the same way."""
        try:
            yield
        except Exception as error:
            tool = self._tool
            is_caught = (
                self._flags & _core.RUN_ATTEMPTED and fault_of(error) not in _UNCAUGHT_FAULTS
            )
            if not is_caught:
                # A caught failure may go into a prompt, so its message stays as it is.
                name_tool_in(error, tool.name)
                raise
            for key, is_certain in self._keys_to_store():
                store = _core.tool_store_failure if is_certain else _core.tool_replace_by_failure
                store(self._runtime, self._address, tool.name, key, self._args, message_of(error))
            raise
