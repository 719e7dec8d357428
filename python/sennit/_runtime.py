"""Connections, limits, a budget and a journal, shared by the runs that use them."""

from __future__ import annotations

import os
import warnings
from typing import Any, Self

from . import _core
from ._binding import context


class Runtime:
    """Use it as a `with` block, or pass it as `runtime=`. docs/runtime.md has the settings.

    Without one, calls share the process's own, which has the defaults and no journal.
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
        price: tuple[float, float] | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        fresh: bool = False,
        offline: bool = False,
        dry_run: bool = False,
        models: dict[str, dict[str, Any]] | None = None,
    ) -> None:
        settings = {name: value for name, value in locals().items() if name != "self"}
        self.journal = None if journal is None else os.path.abspath(journal)
        self._dry_run = dry_run
        self._handle: _core.Handle = _core.runtime_new(settings | {"journal": self.journal})
        self._tokens: list[Any] = []
        self._noticed = 0

    @property
    def stats(self) -> dict[str, Any]:
        """Counts of calls, replays, retries, tokens and cost so far."""
        return dict(_core.runtime_stats(self._handle))

    def close(self) -> None:
        """Waits for the replies on their way to the journal, and closes it. Later calls fail."""
        try:
            while self.journal and not _core.runtime_drain(self._handle, 100):
                pass
        finally:
            self._close_now()

    def _close_now(self) -> None:
        _core.runtime_close(self._handle)
        for notice in self.stats["notices"][self._noticed :]:
            self._noticed += 1
            warnings.warn(notice, stacklevel=3)

    def __enter__(self) -> Self:
        self._tokens.append(context.set(context.get().but(runtime=self._handle)))
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        context.reset(self._tokens.pop())
        if not self._tokens:
            hurried = kind and issubclass(kind, (KeyboardInterrupt, TimeoutError))
            self._close_now() if hurried else self.close()

    def __repr__(self) -> str:
        return f"Runtime(journal={self.journal!r}, calls={self.stats['calls']})"
