"""The keywords that public functions pass on to others, for type checkers and for `help`."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, cast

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


def _unknown_keyword(function_name: str, keyword: str, known: Iterable[str]) -> TypeError:
    import difflib

    message = f"{function_name}() got an unexpected keyword argument {keyword!r}"
    if keyword == "model":  # The nearest name is `models`, which does something else.
        return TypeError(f"{message}; to ask another model, use the program's with_model")
    nearest = difflib.get_close_matches(keyword, known, n=1)
    if nearest:
        return TypeError(f"{message}; did you mean {nearest[0]!r}?")
    return TypeError(message)


def passes_keywords_to(
    target: Callable[..., Any], *, without: tuple[str, ...] = (), chosen: tuple[str, ...] = ()
) -> Callable[[Function], Function]:
    """Returns a decorator that shows the keywords of `target` in place of a function's `**`.

    The function gets only the keywords that were given, so it can still tell which those are. It
    does not take those in `without`, and it has defaults of its own for those in `chosen`. An
    unknown keyword raises `TypeError` in the function's name, since its caller never saw `target`.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        passed = [
            each.replace(default=_Chosen()) if name in chosen else each
            for name, each in inspect.signature(target).parameters.items()
            if each.kind == each.KEYWORD_ONLY and name not in (*signature.parameters, *without)
        ]
        shown = signature.replace(parameters=[*own, *passed])

        @functools.wraps(function)
        def checked(*args: Any, **keywords: Any) -> Any:
            for keyword in keywords:
                if keyword not in shown.parameters and keyword not in without:
                    raise _unknown_keyword(function.__name__, keyword, shown.parameters)
            return function(*args, **keywords)

        vars(checked)["__signature__"] = shown
        return cast(Function, checked)

    return decorate
