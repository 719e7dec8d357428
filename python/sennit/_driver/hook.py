"""A runtime's `on_call` hook, and the `sennit.Call` that it is given."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextvars import Context, ContextVar
from dataclasses import dataclass
from typing import Any, Literal

from .. import _core
from .._state.errors import exception_for

_in_hook: ContextVar[bool] = ContextVar("in_hook", default=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """A call of a model or a tool that has ended, as a runtime's `on_call` hook is given it.

    docs/observing.md describes the fields.
    """

    kind: Literal["model", "tool"]
    call: str
    name: str | None
    row: int | None
    model: str | None
    provider: str | None
    request: dict[str, Any]
    reply: Any
    error: BaseException | None
    usage: dict[str, int]
    cost: float | None
    started: float
    seconds: float
    attempts: int
    replayed: bool


class Hook:
    """The user's function, and what is known of its failures."""

    def __init__(self, function: Callable[[Call], object]) -> None:
        if not callable(function):
            kind = type(function).__name__
            raise exception_for(_core.FAULT_CONFIG, f"on_call must be a function, not a {kind}")
        if any(map(inspect.iscoroutinefunction, (function, type(function).__call__))):
            message = "on_call must not be async, since nothing would await it; let it start a task"
            raise exception_for(_core.FAULT_CONFIG, message)
        self._function = function
        self._logged_errors: set[type[Exception]] = set()

    def tell(self, variables: Context, record: dict[str, Any], error: BaseException | None) -> None:
        """Calls the function with one of the engine's records, in a copy of its run's variables."""
        # A hook that asks a model would otherwise be told of that, and ask again without end.
        if variables.get(_in_hook):
            return
        variables.copy().run(self._call, Call(error=error, **record))

    def _call(self, call: Call) -> None:
        _in_hook.set(True)
        try:
            self._function(call)
        except Exception as error:
            self._log(error)

    def _log(self, error: Exception) -> None:
        """A warning would not do, since a filter may make it an error that ends the run."""
        if type(error) in self._logged_errors:
            return
        self._logged_errors.add(type(error))

        import logging

        message = "the on_call hook has raised %s; the run goes on, and this is logged only once"
        logging.getLogger("sennit").error(message, type(error).__name__, exc_info=error)
