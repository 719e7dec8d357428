"""One call of a tool in a run: its result comes from the journal, or is computed and stored."""

from __future__ import annotations

import asyncio
import contextlib
import hashlib
import inspect
import json
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from .. import _core
from .._driver.calls import Call
from .._state.context import context
from .._state.errors import exception_for, fault_of, message_of
from .._tracer import unpack_p
from .specs import Spec

# No `attempt` catches these, so no program goes on from them.
_UNCAUGHT_FAULTS = (
    _core.FAULT_WITHHELD,
    _core.FAULT_CONFIG,
    _core.FAULT_STOPPED,
    _core.FAULT_CANCELLED,
)


def _source_of(function: Callable[..., Any]) -> str:
    """Returns a function's source or, where there is none to be had, a text of its bytecode."""
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):
        pass

    code = getattr(function, "__code__", None)
    if code is None:
        return repr(None)
    # The repr of a nested function's code has its address, which differs between processes.
    constants = [constant for constant in code.co_consts if not inspect.iscode(constant)]
    return repr((code.co_code, code.co_names, constants))


def fingerprint_of(function: Callable[..., Any]) -> str:
    """Returns the digest by which a journal knows a tool. A change here orphans stored results."""
    source = _source_of(function)
    # The values that it closes over tell apart the tools that one factory makes.
    for cell in getattr(function, "__closure__", None) or ():
        with contextlib.suppress(TypeError, ValueError):
            source += json.dumps(cell.cell_contents)
    return hashlib.sha256(source.encode(errors="replace")).hexdigest()


class ToolRunner:
    """What all the calls of one tool share."""

    def __init__(
        self,
        name: str,
        function: Callable[[dict[str, Any]], Any],
        result: Spec,
        *,
        is_async: bool,
        is_serial: bool,
        fingerprint: str | None,
    ) -> None:
        self.name = name
        self.function = function  #: It takes the arguments as the engine holds them.
        self.result = result
        self.is_async = is_async
        self.is_serial = is_serial
        self.fingerprint = fingerprint  #: It is None for a tool whose results are not kept.
        self._thread_lock = threading.RLock()
        self._locks_by_loop: weakref.WeakKeyDictionary[object, asyncio.Lock] = (
            weakref.WeakKeyDictionary()
        )

    def call_for(self, request: _core.Request, *, in_event_loop: bool) -> Call:
        """Returns the call that answers a request. The driver asks for it."""
        call = _ToolCall(self, request)
        if self.is_async:
            return Call(asynchronous=call.arun)
        # A serial tool runs on the caller's thread, unless that would block an event loop.
        return Call(synchronous=call.run, on_thread=in_event_loop or not self.is_serial)

    def lock(self) -> contextlib.AbstractContextManager[Any]:
        """Returns what a sync call holds while the function runs."""
        return self._thread_lock if self.is_serial else contextlib.nullcontext()

    def async_lock(self) -> contextlib.AbstractAsyncContextManager[Any]:
        """Returns what an async call holds while the function runs."""
        if not self.is_serial:
            return contextlib.nullcontext()
        return self._locks_by_loop.setdefault(asyncio.get_running_loop(), asyncio.Lock())

    def as_result_type(self, value: Any) -> Any:
        """Returns a value as one of the tool's type of result, or raises."""
        params = {"types": _core.type_of(self.result.types)}
        return _core.prim_compute(unpack_p._reference, value, params)


class _ToolCall:
    """One call. Its methods run in the context of the request, which has the run's runtime."""

    def __init__(self, tool: ToolRunner, request: _core.Request) -> None:
        self._tool = tool
        self._args = request.args
        self._flags = request.flags
        self._address = _core.request_address(request.reference)

    def run(self) -> Any:
        """Returns the result of a sync tool."""
        stored = self._recall()
        if stored is not _core.MISSING:
            return stored
        with self._tool.lock(), self._storing_failure():
            result = self._tool.function(self._args)
        return self._store(result)

    async def arun(self) -> Any:
        """Returns the result of an async tool."""
        stored = self._recall()
        if stored is not _core.MISSING:
            return stored
        async with self._tool.async_lock():
            with self._storing_failure():
                result = await self._tool.function(self._args)
        return self._store(result)

    def _recall(self) -> Any:
        """Returns the journal's result, or `_core.MISSING` if the tool is to be called."""
        tool = self._tool
        if tool.fingerprint is None:
            if self._flags & _core.RUN_REPLAY:
                message = f"{tool.name} has journal=False, so it cannot be replayed"
                raise exception_for(_core.FAULT_WITHHELD, message)
            return _core.MISSING

        runtime = context.get().runtime
        stored = _core.tool_recall(
            runtime, self._address, tool.name, tool.fingerprint, self._args, self._flags
        )
        if stored is _core.MISSING:
            return stored
        return tool.as_result_type(stored)

    def _store(self, result: Any) -> Any:
        """Returns the function's result as the engine holds it, and puts that in the journal."""
        tool = self._tool
        result = tool.result._encode(result)
        try:
            tool.as_result_type(result)
        except (TypeError, ValueError):
            return result  # It is not stored, and the engine says what is wrong with it.

        if tool.fingerprint is not None:
            runtime = context.get().runtime
            _core.tool_store(
                runtime, self._address, tool.name, tool.fingerprint, self._args, result
            )
        return result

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
            if tool.fingerprint is not None and is_caught:
                runtime = context.get().runtime
                message = message_of(error)
                _core.tool_store_failure(
                    runtime, self._address, tool.name, tool.fingerprint, self._args, message
                )
            raise
