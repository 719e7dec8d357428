"""Answers the engine's requests by calling users' code.

Sync code runs on the driver's thread, in a greenlet: when it calls a program, that becomes another
run of the same session, and the driver goes on with other rows meanwhile. Code that may overlap
runs on a thread, and async code as a task.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Awaitable, Callable
from contextvars import Context
from typing import TYPE_CHECKING, Any

from greenlet import GreenletExit, getcurrent, greenlet

from . import _core
from ._binding import PULL_FWD, Rule, checkpoint_p, context, prim_at
from ._driver import ATTEMPTED, EQUATION, HOST, MODEL, REPLAY, Driver, Run
from ._errors import Stopped

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

THREADS = 64  # for each session
_loops: dict[int, AbstractEventLoop] = {}
_loop_lock = threading.Lock()


def _background_loop() -> AbstractEventLoop:
    """Where async code runs when the caller blocks."""
    import asyncio

    with _loop_lock:
        if os.getpid() not in _loops:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="sennit", daemon=True).start()
        return _loops[os.getpid()]


class Call:
    """What answers one request. Either twin may be missing."""

    def __init__(
        self,
        synchronous: Callable[[], Any] | None,
        asynchronous: Callable[[], Awaitable[Any]] | None,
        threaded: bool = False,
        finish: Callable[[Any], Any] = lambda result: result,
    ) -> None:
        self.synchronous, self.asynchronous = synchronous, asynchronous
        self.threaded, self.finish = threaded, finish


def _with_opaque_residual(pair: Any) -> Any:
    is_pair = isinstance(pair, (tuple, list)) and len(pair) == 2
    return (pair[0], _core.opaque(pair[1])) if is_pair else pair


def _rule_call(rule: Rule, tree: Any, params: dict[str, Any], overlaps: bool) -> Call:
    one, other = rule.synchronous, rule.asynchronous
    call = Call(
        (lambda: one(tree, **params)) if one else None,
        (lambda: other(tree, **params)) if other else None,
        overlaps,
    )
    call.finish = _with_opaque_residual if rule.role == PULL_FWD else call.finish
    return call


def _client_call(client: Any, request: dict[str, Any], overlaps: bool) -> Call:
    from ._client import keywords, reply

    return Call(
        (lambda: client.completion(**keywords(request))) if hasattr(client, "completion") else None,
        (lambda: client.acompletion(**keywords(request)))
        if hasattr(client, "acompletion")
        else None,
        overlaps,
        reply,
    )


def _watched(run: Run, request: int, value: Any, params: dict[str, Any]) -> Any:
    for watcher in reversed(run.context.watchers):
        if found := watcher.replacement(params):
            value = found[0]
            break
    for watcher, sightings in run.context.sightings.items():
        if watcher.watches(params):
            sightings.append((_core.request_order(request).data, params.get("key"), value))
    return value


class Turn:
    """A sync call in progress."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.greenlet: greenlet | None = None

    def can_wait_for(self, run: Run) -> bool:
        return getcurrent() is self.greenlet and run.context.runtime is self.server.driver.runtime

    def wait_for(self, run: Run) -> None:
        waiting = getcurrent()
        run.on_end = lambda: self.server.resume(waiting)
        self.server.driver.start(run)
        assert waiting.parent is not None
        waiting.parent.switch()


class Server:
    def __init__(self, driver: Driver) -> None:
        self.driver = driver
        self.waiting: set[greenlet] = set()
        self.tasks: set[Any] = set()
        self.threads: Any = None

    def serve(self, run: Run, request: tuple[Any, ...]) -> None:
        kind, _, address, prim, rule, tree, params, flags, overlaps, scope = request
        if kind == EQUATION and not run.interpreter:
            assert prim == checkpoint_p._address
            return self.reply(address, _watched(run, address, tree, params))
        if kind == MODEL:
            call = _client_call(run.client, tree, overlaps)
        elif kind == EQUATION:
            interpreter: Any = run.interpreter
            call = Call(
                lambda: interpreter.interpret(prim_at(prim), tree, **params),
                lambda: interpreter.ainterpret(prim_at(prim), tree, **params),
            )
        elif rule.tool:
            place = _core.request_address(address)
            call = rule.tool._call(tree, place, flags, bool(self.driver.loop))
        else:
            call = _rule_call(rule, tree, params, overlaps)
        turn, variables = Turn(self), run.variables.copy()
        inherited = flags & (REPLAY | ATTEMPTED)
        yielding = None if kind == HOST and rule.tool else turn  # a serial tool keeps the thread
        inside = run.context.but(parent=scope, turn=yielding, inherited_flags=inherited)
        variables.run(context.set, inside)
        if call.asynchronous and (self.driver.loop or not call.synchronous):
            self.as_task(run, address, call, variables)
        elif call.threaded:
            self.on_thread(run, address, call, variables)
        else:
            turn.greenlet = greenlet(lambda: self.here(address, call))
            turn.greenlet.gr_context = variables
            self.resume(turn.greenlet)

    def reply(self, address: int, value: object, raised: bool = False) -> None:
        _core.reply(self.driver.session, address, _core.opaque(value), raised)

    def here(self, address: int, call: Call) -> None:
        assert call.synchronous
        try:
            result = call.finish(call.synchronous())
        except Exception as error:
            self.reply(address, error, raised=True)
        else:
            self.reply(address, result)

    def resume(self, waiting: greenlet) -> None:
        self.waiting.add(waiting)
        waiting.parent = getcurrent()
        waiting.switch()
        if waiting.dead:
            self.waiting.discard(waiting)

    def when_done(self, run: Run, address: int, future: Any) -> None:
        def settle() -> None:
            self.tasks.discard(future)
            run.tasks.discard(future)
            error = Stopped("the call was cancelled") if future.cancelled() else future.exception()
            self.reply(address, future.result() if error is None else error, error is not None)

        self.tasks.add(future)
        run.tasks.add(future)
        future.add_done_callback(lambda _: self.driver.post(settle))

    def on_thread(self, run: Run, address: int, call: Call, variables: Context) -> None:
        from concurrent.futures import ThreadPoolExecutor

        _core.session_fd(self.driver.session)  # so that the thread can wake the driver
        self.threads = self.threads or ThreadPoolExecutor(THREADS, "sennit")
        work = call.synchronous
        assert work
        self.when_done(
            run, address, self.threads.submit(variables.run, lambda: call.finish(work()))
        )

    def as_task(self, run: Run, address: int, call: Call, variables: Context) -> None:
        import asyncio

        async def work() -> Any:
            assert call.asynchronous
            return call.finish(await call.asynchronous())

        _core.session_fd(self.driver.session)
        if self.driver.loop:
            future = self.driver.loop.create_task(work(), context=variables)
        else:
            future = variables.run(asyncio.run_coroutine_threadsafe, work(), _background_loop())
        self.when_done(run, address, future)

    def close(self) -> None:
        for task in list(self.tasks):
            task.cancel()
        if self.threads:
            self.threads.shutdown(wait=False)
        while self.waiting:
            if waiting := self.waiting.pop():
                waiting.parent = getcurrent()
                waiting.throw(GreenletExit)
