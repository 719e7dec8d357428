"""The keywords that public functions pass on to others, for type checkers and for `help`."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

if TYPE_CHECKING:
    from ._driver.hook import Call

Function = TypeVar("Function", bound=Callable[..., Any])


class WorkerSettings(TypedDict, total=False):
    """The keywords of `Runtime` that the workers of a cluster can share."""

    concurrency: int | None
    timeout: float | None
    retries: int | None
    rpm: float | None
    tpm: float | None
    max_cost: float | None
    price: tuple[float, float] | tuple[float, float, float, float] | None
    base_url: str | None
    api_key: str | None
    fresh: bool
    offline: bool
    dry_run: bool
    models: dict[str, dict[str, Any]] | None
    on_call: Callable[[Call], object] | None
    batch_api: bool
    headers: Mapping[str, str | None] | None


class SearchSettings(WorkerSettings, total=False):
    """Those of `Runtime` but `max_calls`, which `optimize` takes as its own budget."""

    journal: str | os.PathLike[str] | None


class RuntimeSettings(SearchSettings, total=False):
    """All the keywords of `Runtime`."""

    max_calls: int | None


class ClusterSettings(WorkerSettings, total=False):
    """Those of `Runtime` but `journal`, since each block of a dataset has its own."""

    max_calls: int | None


class _Chosen:
    """Stands in a signature for a default that the function works out."""

    def __repr__(self) -> str:
        return "..."


def passes_keywords_to(
    target: Callable[..., Any], *, without: tuple[str, ...] = (), chosen: tuple[str, ...] = ()
) -> Callable[[Function], Function]:
    """Returns a decorator that shows the keywords of `target` in place of a function's `**`.

    The function itself is unchanged, so it can still tell which keywords were given. It does not
    take those in `without`, and it has defaults of its own for those in `chosen`.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        passed = [
            each.replace(default=_Chosen()) if name in chosen else each
            for name, each in inspect.signature(target).parameters.items()
            if each.kind == each.KEYWORD_ONLY and name not in (*signature.parameters, *without)
        ]
        vars(function)["__signature__"] = signature.replace(parameters=[*own, *passed])
        return function

    return decorate
