"""Trace a program of language-model calls, transform it, and run it.

ir = sennit.trace(function)("an example")
answers = sennit.batch(ir).call(rows)
"""

from __future__ import annotations

from . import _core, _hooks
from ._contexts import checkpoint, collect, fold, inject, lm_client, memoize, tag
from ._errors import ConfigError, Error, ModelError, Stopped
from ._model import lm_call, lm_schema_call
from ._program import IR, load, loads, param, trace
from ._text import concat, depends, factor, format, match, stop_gradient
from ._transforms import batch, cost, dce, pullback, pushforward, sched, vjp, weighted
from ._values import Array, Image

__version__ = _core.VERSION
PYTREE_NAMESPACE = "sennit"

_core.set_hooks(_hooks)
_core.set_folder(__file__.removesuffix("__init__.py"))

# The rest is imported on first use, so that a short script starts fast.
_LATER = {
    "_agent": "agent",
    "_analysis": "provenance usage",
    "_control": "Attempt attempt call check cond jit map scan switch while_loop",
    "_custom": "custom",
    "_job": "run",
    "_lists": "append contains extract filter is_none join length most_common or_default range sum"
    " to_json",
    "_runtime": "Runtime",
    "_schema": "Bool Doc Enum Float Int List Optional Str parse",
    "_study": "Evaluation Optimization Report evaluate optimize report",
    "_tool": "Tool tool",
}
_MODULES = (
    "extend", "handlers", "interpreter", "lax", "metrics", "numpy", "prob", "ray", "tree",
    "tree_util",
)  # fmt: skip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import extend, handlers, interpreter, lax, metrics, numpy, prob, tree, tree_util
    from ._agent import agent
    from ._analysis import provenance, usage
    from ._control import Attempt, attempt, call, check, cond, jit, map, scan, switch, while_loop
    from ._custom import custom
    from ._job import run
    from ._lists import (
        append,
        contains,
        extract,
        filter,
        is_none,
        join,
        length,
        most_common,
        or_default,
        range,
        sum,
        to_json,
    )
    from ._runtime import Runtime
    from ._schema import Bool, Doc, Enum, Float, Int, List, Optional, Str, parse
    from ._study import Evaluation, Optimization, Report, evaluate, optimize, report
    from ._tool import Tool, tool
else:

    def __getattr__(name: str) -> object:
        home = next((module for module, names in _LATER.items() if name in names.split()), name)
        if home not in _LATER and home not in _MODULES:
            raise AttributeError(f"module 'sennit' has no attribute {name!r}")
        module = __import__(home, globals(), level=1)
        globals()[name] = module if home == name else getattr(module, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Array", "Attempt", "Bool", "ConfigError", "Doc", "Enum", "Error", "Evaluation", "Float", "IR",
    "Image", "Int", "List", "ModelError", "Optimization", "Optional", "PYTREE_NAMESPACE", "Report",
    "Runtime", "Stopped", "Str", "Tool", "agent", "append", "attempt", "batch", "call", "check",
    "checkpoint", "collect", "concat", "cond", "contains", "cost", "custom", "dce", "depends",
    "evaluate", "extend", "extract", "factor", "filter", "fold", "format", "handlers", "inject",
    "interpreter", "is_none", "jit", "join", "lax", "length", "lm_call", "lm_client",
    "lm_schema_call", "load", "loads", "map", "match", "memoize", "metrics", "most_common", "numpy",
    "optimize", "or_default", "param", "parse", "prob", "provenance", "pullback", "pushforward",
    "range", "report", "run", "scan", "sched", "stop_gradient", "sum", "switch", "tag", "to_json",
    "tool", "trace", "tree", "tree_util", "usage", "vjp", "weighted", "while_loop",
]  # fmt: skip
