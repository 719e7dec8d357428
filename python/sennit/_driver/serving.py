"""Answers the engine's requests by running users' code: in a greenlet, on a thread or as a task.

Sync code runs on the driver's thread, in a greenlet. When it calls a program, that becomes another
run of the same session, and the driver goes on with other rows meanwhile. Code that may overlap
runs on a thread, and async code as a task. Only the driver's thread replies.
"""

from __future__ import annotations

import contextvars
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from greenlet import GreenletExit, getcurrent, greenlet

from .. import _core
from .._primitive import checkpoint_p
from .._state.context import active_tags, context
from .._state.errors import Stopped
from . import background
from .calls import Call, call_for, is_for_tool
from .run import Run, SeenCheckpoint

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from concurrent.futures import ThreadPoolExecutor

_THREADS_PER_SESSION = 64

# The flags of a request that hold for the runs which its host code starts.
_INHERITED_FLAGS = _core.RUN_REPLAY | _core.RUN_ATTEMPTED


def _pass_checkpoint(run: Run, request: _core.Request) -> Any:
    """Returns a checkpoint's value, which `inject` may replace, and logs it for `collect`."""
    assert request.prim == checkpoint_p._reference
    value = run.context.take_replacement(request.params)
    if value is _core.MISSING:
        value = request.args

    for watcher in run.context.collectors(request.params):
        order = _core.request_order(request.reference).data
        seen = SeenCheckpoint(order, request.params.get("key"), value)
        run.context.checkpoint_logs[watcher].append(seen)
    return value


class _Exit(NamedTuple):
    """The result of a task whose code has raised `SystemExit` or `KeyboardInterrupt`."""

    error: BaseException


async def _run_in_task(call: Call) -> Any:
    """asyncio lets these two exceptions end the whole loop, so they would never reach a caller."""
    try:
        return await call.arun()
    except (SystemExit, KeyboardInterrupt) as error:
        return _Exit(error)


class DriverInterface(Protocol):
    """What a server needs of its driver. `session.Driver` implements and describes it."""

    session: _core.Session
    runtime: _core.RuntimeHandle | None
    loop: AbstractEventLoop | None

    def start(self, run: Run) -> None: ...
    def prepare_for_posts(self) -> None: ...
    def post(self, action: Callable[[], object]) -> None: ...


class SyncCall:
    """Host code in progress, which can give the thread back to the driver while it waits."""

    def __init__(self, server: Server) -> None:
        self._server = server
        #: The code's greenlet. It stays None if the code runs on a thread or as a task.
        self.greenlet: greenlet | None = None

    def can_wait_for(self, run: Run) -> bool:
        """Tells whether a run that the code has made can join the session of the code's own."""
        in_own_greenlet = getcurrent() is self.greenlet
        return in_own_greenlet and run.context.runtime is self._server.driver.runtime

    def wait_for(self, run: Run) -> None:
        """Starts the run in that session, and returns when it is done."""
        waiting = getcurrent()
        run.on_done = lambda: self._server.resume(waiting)
        self._server.driver.start(run)
        assert waiting.parent is not None
        waiting.parent.switch()


class Server:
    """The host code that is at work for one driver."""

    def __init__(self, driver: DriverInterface) -> None:
        self.driver = driver
        self._greenlets: set[greenlet] = set()
        self._futures: set[Any] = set()
        self._thread_pool: ThreadPoolExecutor | None = None

    def serve(self, run: Run, request: _core.Request) -> None:
        """Starts the code that answers a request. The reply is made when that has finished."""
        if request.kind == _core.REQUEST_EQUATION and run.interpreter is None:
            _core.reply(self.driver.session, request.reference, _pass_checkpoint(run, request))
            return

        in_event_loop = self.driver.loop is not None
        call = call_for(run, request, in_event_loop=in_event_loop)

        # A serial tool holds a lock while it runs, so a tool keeps the thread even while it waits.
        sync_call = SyncCall(self)
        inside = run.context.replace(
            parent=request.scope,
            caller=None if is_for_tool(request) else sync_call,
            inherited_flags=request.flags & _INHERITED_FLAGS,
        )
        if inside.checkpoint_logs:
            inside = inside.replace(order=_core.request_order(request.reference).data)
        variables = run.variables.copy()
        variables.run(context.set, inside)
        if not in_event_loop:
            background.avoid_blocked_loop(variables)
        if request.tags:
            variables.run(active_tags.set, variables.run(active_tags.get).union(request.tags))

        if call.asynchronous is not None and (in_event_loop or call.synchronous is None):
            self._reply_when_done(run, request.reference, self._start_task(call, variables))
        elif call.on_thread:
            self._reply_when_done(run, request.reference, self._start_thread(call, variables))
        else:
            sync_call.greenlet = greenlet(lambda: self._run_and_reply(request.reference, call))
            sync_call.greenlet.gr_context = variables
            self.resume(sync_call.greenlet)

    def close(self) -> None:
        """Cancels the tasks, leaves the threads to finish, and unwinds the waiting greenlets."""
        for future in list(self._futures):
            future.cancel()
        if self._thread_pool is not None:
            self._thread_pool.shutdown(wait=False)
        while self._greenlets:
            waiting = self._greenlets.pop()
            if waiting:  # A greenlet is true from its start to its end.
                waiting.parent = getcurrent()
                waiting.throw(GreenletExit)

    # ---- On the driver's thread ----

    def resume(self, waiting: greenlet) -> None:
        """Runs a greenlet until it ends, or waits for a run."""
        self._greenlets.add(waiting)
        waiting.parent = getcurrent()
        waiting.switch()
        if waiting.dead:
            self._greenlets.discard(waiting)

    def _run_and_reply(self, request: _core.Reference, call: Call) -> None:
        try:
            reply = call.run()
        except Exception as error:
            _core.reply_error(self.driver.session, request, error)
        else:
            _core.reply(self.driver.session, request, reply)

    # ---- On threads and as tasks. A future is either asyncio's or that of concurrent.futures. ----

    def _start_thread(self, call: Call, variables: contextvars.Context) -> Any:
        from concurrent.futures import ThreadPoolExecutor

        self.driver.prepare_for_posts()
        if self._thread_pool is None:
            self._thread_pool = ThreadPoolExecutor(_THREADS_PER_SESSION, "sennit")
        return self._thread_pool.submit(variables.run, call.run)

    def _start_task(self, call: Call, variables: contextvars.Context) -> Any:
        import asyncio

        self.driver.prepare_for_posts()
        if self.driver.loop is not None:
            return self.driver.loop.create_task(_run_in_task(call), context=variables)
        loop = background.loop_for(variables)
        return variables.run(asyncio.run_coroutine_threadsafe, _run_in_task(call), loop)

    def _reply_when_done(self, run: Run, request: _core.Reference, future: Any) -> None:
        # If this closed over the future, the cycle would keep the run's program alive.
        def reply(done: Any) -> None:
            self._futures.discard(done)
            run.futures.discard(done)
            self._reply_from(done, request)

        self._futures.add(future)
        run.futures.add(future)
        future.add_done_callback(lambda done: self.driver.post(lambda: reply(done)))

    def _reply_from(self, future: Any, request: _core.Reference) -> None:
        session = self.driver.session
        if future.cancelled():
            _core.reply_error(session, request, Stopped("the call was cancelled"))
        elif future.exception() is not None:
            _core.reply_error(session, request, future.exception())
        elif isinstance(future.result(), _Exit):
            _core.reply_error(session, request, future.result().error)
        else:
            _core.reply(session, request, future.result())
