"""`sennit.Runtime`: connections, limits, a budget and a journal, which runs share."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from .. import _core
from .._state.blocks import RoutingBlock
from .._state.context import Context, Entry, context, open_runtimes
from .._state.errors import warn_user

if TYPE_CHECKING:
    from collections.abc import Callable

    from .hook import Call, Hook

# `close` waits in steps of this length, so that Ctrl-C can come between them.
_DRAIN_STEP_MS = 100

# A cancelled task holds up its event loop this long at most, for the replies that are on their way.
_CANCELLED_DRAIN_MS = 2000


def _is_cancellation(kind: type[BaseException] | None) -> bool:
    asyncio = sys.modules.get("asyncio")
    return asyncio is not None and kind is not None and issubclass(kind, asyncio.CancelledError)


def _hook_for(on_call: Callable[[Call], object] | None) -> Hook | None:
    if on_call is None:
        return None
    from .hook import Hook

    return Hook(on_call)


def _block_of(fields: dict[str, Any], listed_in: set[Entry]) -> RoutingBlock[None]:
    def use_runtime(outer: Context) -> Context:
        return outer.replace(**fields)

    return RoutingBlock(None, (context, use_runtime), "Runtime", listed_in, fields["runtime"])


class Runtime:
    """Holds the connections, limits, budget and journal that its runs share.

    Use it as a `with` block, which closes it at the end, or pass it to calls as `runtime=`. Calls
    without one share the process's own, which has the defaults and no journal.

    Any thread or task may use a runtime or enter it, and the last to leave closes it. A new thread
    is outside the block that started it, so give its calls `runtime=`. Without that they warn.

    A setting that is None keeps its default, and one that will not do raises `ConfigError`.
    docs/runtime.md gives the defaults.

    - `journal` is the path of a file that stores each reply, so that it is paid for only once.
    - `concurrency` is the most requests in flight.
    - `timeout` is the seconds for one attempt at a request.
    - `retries` is how many further attempts may follow a transient failure.
    - `rpm` and `tpm` limit the requests and the tokens a minute.
    - `max_calls` limits the requests sent, retries included.
    - `max_cost` limits the cost, which is in dollars at the list price unless `price` is given.
    - `price` is that of a million input and output tokens, and perhaps of cache reads and writes.
    - `base_url` and `api_key` take the place of those in the environment.
    - `fresh` asks again even what the journal holds.
    - `offline` only replays the journal, and a call that it lacks fails its row.
    - `dry_run` is like `offline`, but the journal may be missing.
    - `batch_api` sends the calls in batches, which cost half and may take a day.
    - `models` maps a model's name to its own limits, price, URL, key and headers.
    - `on_call` is given a `Call` for each call of a model or a tool, when that has ended.
    - `headers` are sent with each request, and their values are kept as secret as keys.
    """

    def __init__(
        self,
        *,
        journal: str | os.PathLike[str] | None = None,
        concurrency: int | None = None,
        timeout: float | None = None,
        retries: int | None = None,
        rpm: float | None = None,
        tpm: float | None = None,
        max_calls: int | None = None,
        max_cost: float | None = None,
        price: tuple[float, float] | tuple[float, float, float, float] | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        fresh: bool = False,
        offline: bool = False,
        dry_run: bool = False,
        models: dict[str, dict[str, Any]] | None = None,
        on_call: Callable[[Call], object] | None = None,
        batch_api: bool = False,
        headers: Mapping[str, str | None] | None = None,
    ) -> None:
        hook = _hook_for(on_call)
        self.journal = None if journal is None else os.path.abspath(journal)
        settings = {
            "journal": self.journal,
            "concurrency": concurrency,
            "timeout": timeout,
            "retries": retries,
            "rpm": rpm,
            "tpm": tpm,
            "max_calls": max_calls,
            "max_cost": max_cost,
            "price": price,
            "base_url": base_url,
            "api_key": api_key,
            "fresh": fresh,
            "offline": offline,
            "dry_run": dry_run,
            "models": models,
            "headers": dict(headers) if isinstance(headers, Mapping) else headers,
            "batch_api": batch_api,
        }
        self._handle = _core.runtime_new(settings)
        if hook is not None:
            _core.runtime_gather_calls(self._handle)
        #: The fields of the `Context` of whatever uses this runtime.
        self._context_fields = {"runtime": self._handle, "hook": hook, "dry_run": bool(dry_run)}
        self._block = _block_of(self._context_fields, open_runtimes)
        self._notices_shown = 0

    @property
    def stats(self) -> dict[str, Any]:
        """A dict of the calls, replays, retries, tokens and cost so far: see docs/runtime.md."""
        return _core.runtime_stats(self._handle)

    def close(self) -> None:
        """Waits for the replies that are on their way to the journal, and closes the runtime.

        Later calls fail. Each of the notices in `stats` is issued as a warning.
        """
        try:
            if self.journal:
                self._drain()
        finally:
            self._close_at_once()

    def _drain(self) -> None:
        while not _core.runtime_drain(self._handle, _DRAIN_STEP_MS):
            pass

    def _close_at_once(self) -> None:
        _core.runtime_close(self._handle)
        for notice in self.stats["notices"][self._notices_shown :]:
            self._notices_shown += 1
            warn_user(notice)

    def _close_without_long_wait(self) -> None:
        """Leaves it to a thread to wait for slow replies. The process waits for that at its end."""
        if not self.journal or _core.runtime_drain(self._handle, _CANCELLED_DRAIN_MS):
            self._close_at_once()
            return
        import threading

        threading.Thread(target=self.close, name="sennit").start()

    def __enter__(self) -> Self:
        self._block.__enter__()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._block.__exit__()
        if self._block.entries:
            return

        # Whoever has interrupted the block, or given it a time limit, does not want to wait.
        if kind is not None and issubclass(kind, (KeyboardInterrupt, TimeoutError)):
            self._close_at_once()
        elif _is_cancellation(kind):
            self._close_without_long_wait()
        else:
            self.close()

    def __repr__(self) -> str:
        return f"Runtime(journal={self.journal!r}, calls={self.stats['calls']})"


def runtime_of_one_job(settings: dict[str, Any]) -> Runtime:
    """Returns a runtime whose block is no concern of other threads, since no user has opened it."""
    runtime = Runtime(**settings)
    runtime._block = _block_of(runtime._context_fields, set())
    return runtime
