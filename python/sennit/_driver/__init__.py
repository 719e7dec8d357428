"""Runs programs: it takes the requests that are Python's to answer, and calls users' code for them.

`run` and `session` are loaded with the package, and are all that a program without host code needs.
"""

from __future__ import annotations

from .._primitive import evaluator
from .run import Run, run_of_primitive
from .session import Driver, complete

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .._primitive import Prim

__all__ = ["Driver", "Run", "acomplete", "complete"]


async def acomplete(run: Run, timeout: float | None = None) -> Any:
    """Does what `complete` does, without blocking the running event loop."""
    from .event_loop import wait_until_done

    await wait_until_done(run, timeout)
    return run.take_result()


def _run_primitive(prim: Prim, tree: Any, params: dict[str, Any]) -> Any:
    return complete(run_of_primitive(prim, tree, params))


async def _arun_primitive(prim: Prim, tree: Any, params: dict[str, Any]) -> Any:
    return await acomplete(run_of_primitive(prim, tree, params))


evaluator.run = _run_primitive
evaluator.arun = _arun_primitive
