"""Trace a program of language-model calls, transform it, and run it.

This traces a function on an example, and runs the program on many rows:

    ir = sennit.trace(function)("an example")
    answers = sennit.batch(ir).call(rows)
"""

# The package is in layers, and each imports only from those before it: _core, _state, _primitive,
# _tracer, _driver, _program, _ops, and then all the other modules, which are the API.
#
# A short script must start fast. So the modules that are loaded here import no costly part of the
# standard library, such as `typing`, and define TYPE_CHECKING for themselves. They take what they
# need of `weakref` and `contextvars` from the C modules behind those. An import stands inside a
# function only for that same reason.

from __future__ import annotations

import sys

from . import _core
from ._program import IR, load, loads, param, trace
from ._program.ir import Schemas as _Schemas
from ._state.errors import ConfigError, Error, ModelError, Stopped
from ._tracer import Array, Image

__version__ = _core.VERSION

#: The namespace under which a class that is registered with optree counts as a tree.
PYTREE_NAMESPACE = "sennit"


class _OldPathFinder:
    """Finds the modules that pickles of version 0.1.0 name. Python asks it after its own."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("sennit._"):
            return None
        from ._old_paths import spec_for

        return spec_for(name)


sys.meta_path.append(_OldPathFinder)


def _spec_of_schema(schema: object) -> object:
    from ._ops.schema import spec_of

    return spec_of(schema)


_Schemas.spec_of = _spec_of_schema

# The other public names, by the module that defines them. Each is imported when it is first used.
_LAZY_NAMES = {
    "_agent": ("agent",),
    "_blame": ("Blame", "blame"),
    "_analysis": ("provenance", "usage"),
    "_cheapen": ("Cheapening", "cheapen"),
    "_driver.hook": ("Call",),
    "_converting": ("program",),
    "_driver.runtime": ("Runtime",),
    "_job": ("run",),
    "_mcp": ("MCPServer",),
    "_ops.approval": ("ApprovalNeeded", "WaitingCall", "approvals"),
    "_ops.control": (
        "Attempt", "attempt", "call", "check", "cond", "jit", "map", "scan", "switch", "while_loop",
    ),
    "_ops.custom": ("custom",),
    "_ops.embedding": ("embed",),
    "_ops.extraction": ("chunks", "label_probabilities", "sort", "top_k"),
    "_ops.fixpoint": ("fixpoint",),
    "_ops.json_schema": ("JsonSchema",),
    "_ops.lists": (
        "append", "contains", "extract", "filter", "is_none", "join", "length", "most_common",
        "or_default", "range", "sum", "to_json",
    ),
    "_ops.markers": ("checkpoint", "depends", "factor", "stop_gradient"),
    "_ops.model": ("lm_call", "lm_schema_call"),
    "_ops.schema": ("Doc", "List", "Optional", "parse", "register_schema"),
    "_ops.specs": ("Bool", "Enum", "Float", "Int", "Str"),
    "_ops.text": ("concat", "format", "match"),
    "_ops.tool": ("Tool", "tool"),
    "_program.contexts": ("collect", "fold", "inject", "lm_client", "memoize"),
    "_program.transforms": (
        "batch", "cost", "dce", "pullback", "pushforward", "sched", "vjp", "weighted",
    ),
    "_state.blocks": ("tag",),
    "_study": ("Evaluation", "Optimization", "Report", "evaluate", "optimize", "report"),
}  # fmt: skip
_LAZY_MODULES = (
    "events", "extend", "handlers", "interpreter", "lax", "metrics", "numpy", "otel", "prob", "ray",
    "tree", "tree_util",
)  # fmt: skip


def _import_public_name(name: str) -> object:
    """Imports one of the lazy names or modules, or raises `AttributeError`."""
    if name in _LAZY_MODULES:
        return __import__(name, globals(), level=1)
    for module_name, names in _LAZY_NAMES.items():
        if name in names:
            module = __import__(module_name, globals(), fromlist=[name], level=1)
            return getattr(module, name)
    raise AttributeError(f"module 'sennit' has no attribute {name!r}")


TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

    from . import events, extend, handlers, interpreter, lax, metrics, numpy, prob, tree, tree_util
    from ._agent import agent
    from ._analysis import provenance, usage
    from ._blame import Blame, blame
    from ._cheapen import Cheapening, cheapen
    from ._converting import program
    from ._driver.hook import Call
    from ._driver.runtime import Runtime
    from ._job import run
    from ._mcp import MCPServer
    from ._ops.approval import ApprovalNeeded, WaitingCall, approvals
    from ._ops.control import (
        Attempt,
        attempt,
        call,
        check,
        cond,
        jit,
        map,
        scan,
        switch,
        while_loop,
    )
    from ._ops.custom import custom
    from ._ops.embedding import embed
    from ._ops.extraction import chunks, label_probabilities, sort, top_k
    from ._ops.fixpoint import fixpoint
    from ._ops.json_schema import JsonSchema
    from ._ops.lists import (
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
    from ._ops.markers import checkpoint, depends, factor, stop_gradient
    from ._ops.model import lm_call, lm_schema_call
    from ._ops.schema import Doc, List, Optional, parse, register_schema
    from ._ops.specs import Bool, Enum, Float, Int, Str
    from ._ops.text import concat, format, match
    from ._ops.tool import Tool, tool
    from ._program.contexts import collect, fold, inject, lm_client, memoize
    from ._program.transforms import batch, cost, dce, pullback, pushforward, sched, vjp, weighted
    from ._state.blocks import tag
    from ._study import Evaluation, Optimization, Report, evaluate, optimize, report
else:
    # A type checker must not see this, or it would accept any name.
    def __getattr__(name: str) -> object:
        value = _import_public_name(name)
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "ApprovalNeeded", "Array", "Attempt", "Blame", "Bool", "Call", "Cheapening", "ConfigError",
    "Doc", "Enum", "Error", "Evaluation", "Float", "IR", "Image", "Int", "JsonSchema", "List",
    "MCPServer", "ModelError", "Optimization", "Optional", "PYTREE_NAMESPACE", "Report", "Runtime",
    "Stopped", "Str", "Tool", "WaitingCall", "agent", "append", "approvals", "attempt", "batch",
    "blame", "call", "cheapen", "check", "checkpoint", "chunks", "collect", "concat", "cond",
    "contains", "cost", "custom", "dce", "depends", "embed", "evaluate", "events", "extend",
    "extract", "factor", "filter", "fixpoint", "fold", "format", "handlers", "inject",
    "interpreter", "is_none", "jit", "join", "label_probabilities", "lax", "length", "lm_call",
    "lm_client", "lm_schema_call", "load", "loads", "map", "match", "memoize", "metrics",
    "most_common", "numpy", "optimize", "or_default", "param", "parse", "prob", "program",
    "provenance", "pullback", "pushforward", "range", "register_schema", "report", "run", "scan",
    "sched", "sort", "stop_gradient", "sum", "switch", "tag", "to_json", "tool", "top_k", "trace",
    "tree", "tree_util", "usage", "vjp", "weighted", "while_loop",
]  # fmt: skip
