"""`sennit.evaluate`, `sennit.optimize` and `sennit.report`."""

from __future__ import annotations

import html
import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _core
from ._binding import ABSTRACT, IMPL, Prim, context
from ._driver import Run
from ._job import Path, drive, program_from, records_of, runtime_for, say
from ._program import IR, build
from ._runtime import Runtime
from ._types import ANY, new_type
from .metrics import Metric, _with_plain_labels

Rows = Path | Iterable[Mapping[str, Any]] | Any
Scorer = Metric | IR | Callable[[Any, Any], Any]


@dataclass(frozen=True, repr=False)
class _Result:
    summary: str
    calls: int  #: requests sent; this and the next four are as in `Runtime.stats`
    replayed: int
    input_tokens: int
    output_tokens: int
    cost: float

    def __repr__(self) -> str:
        return self.summary


@dataclass(frozen=True, repr=False)
class Evaluation(_Result):
    """What `evaluate` found. It prints as a summary. docs/optimising.md describes its fields."""

    score: float
    interval: tuple[float, float]
    scores: list[float]
    outputs: list[Any]
    misses: list[dict[str, Any]]
    failures: list[dict[str, Any]]
    skipped: list[dict[str, Any]]
    confusion: dict[str, dict[str, dict[str, int]]]
    against: Evaluation | None
    comparison: dict[str, Any] | None


@dataclass(frozen=True, repr=False)
class Optimization(_Result):
    """What `optimize` found. It prints as a summary. docs/optimising.md describes its fields."""

    program: IR
    changes: dict[str, Any]
    score: float
    baseline: float
    val_rows: int
    comparison: dict[str, Any]
    candidates: list[dict[str, Any]]
    winner: int
    spent: int
    max_calls: int
    stopped: str


metric_p = Prim("metric")
metric_p._rule(ABSTRACT).synchronous = lambda _, function: new_type(ANY)
metric_p._rule(IMPL).synchronous = lambda pair, function: function(*pair)


def _scoring(metric: Scorer | None, label: Any) -> dict[str, Any]:
    label = dict(label) if isinstance(label, Mapping) else label
    if isinstance(metric, Metric):
        return metric._settings | {"label": metric._settings["label"] or label}
    if getattr(metric, "__module__", None) == Metric.__module__:
        raise TypeError("call the metric to make one, as in sennit.metrics.exact()")
    if inspect.iscoroutinefunction(metric):
        raise TypeError("a metric is a plain function; the model calls in it overlap all the same")
    if callable(function := metric):
        anything = (new_type(ANY), new_type(ANY))
        metric = build(lambda *pair: metric_p.bind(pair, function=function), anything)
    elif not (metric is None or isinstance(metric, IR)):
        raise TypeError(f"a metric is a function of a row and an output, not {metric!r}")
    return {"metric": metric, "label": label}


def _rows(rows: Rows, scoring: dict[str, Any]) -> Any:
    if isinstance(rows, (str, os.PathLike)):
        return os.fsdecode(rows)
    return [_with_plain_labels(row, scoring["label"]) for row in records_of(rows)]


def _study(
    ir: IR,
    own: dict[str, Any],
    progress: bool,
    runtime: Runtime | None,
    settings: dict[str, Any],
) -> dict[str, Any]:
    def work(stage: tuple[Any, ...], _: object) -> None:
        job, handle, doing = stage
        each = Run(ir, ())
        each.context = each.context.but(runtime=handle, memo=None)
        drive(job, each, progress, f"{doing}: ")

    hooks = {
        "work": work,
        "notice": lambda said, _: say(f"sennit: {said[0]}"),
        "step": lambda said, _: say(said[0]) if progress else None,
        "flags": Run(ir, ()).flags,
    }
    with runtime_for(runtime, settings, "sennit.journal") as runtime:
        handle = runtime._handle if runtime else context.get().runtime
        result: dict[str, Any] = _core.study(handle, ir, own, hooks, "max_calls" in own)
    if progress and runtime and runtime.journal:
        say(f"The calls are in the journal {runtime.journal}")
    return result


def evaluate(
    program: IR | Path,
    rows: Rows,
    metric: Scorer | None = None,
    *,
    label: str | Mapping[str, str] | None = None,
    against: IR | Path | None = None,
    inputs: Mapping[str, str] | None = None,
    limit: int | None = None,
    encoding: str | None = None,
    progress: bool = True,
    runtime: Runtime | None = None,
    **settings: Any,
) -> Evaluation:
    """Scores a program on a file, an iterable of mappings or a data frame.

    `label` is the column of right answers, or maps fields of the output to their columns. `metric`
    is one of `sennit.metrics` (by default `exact`), or any function or traced program of a row and
    an output that gives a score, or a score and a note. `against` is another program, to compare
    with row by row. The other arguments are those of `sennit.run`.
    """
    own = _scoring(metric, label)
    own |= {
        "rows": _rows(rows, own),
        "against": against and program_from(against),
        "inputs": inputs and dict(inputs),
        "limit": limit,
        "encoding": encoding,
    }
    result = _study(program_from(program), own, progress, runtime, settings)
    result["against"] = result["against"] and Evaluation(**result["against"])
    return Evaluation(**result)


def optimize(
    program: IR | Path,
    train: Rows,
    metric: Scorer | None = None,
    *,
    label: str | Mapping[str, str] | None = None,
    max_calls: int | None = None,
    val: Rows | None = None,
    teacher: str | None = None,
    moves: str | Iterable[str] | None = None,
    params: str | Iterable[str] | None = None,
    max_examples: int | None = None,
    seed: int = 0,
    inputs: Mapping[str, str] | None = None,
    limit: int | None = None,
    encoding: str | None = None,
    progress: bool = True,
    runtime: Runtime | None = None,
    **settings: Any,
) -> Optimization:
    """Rewrites a program's params from feedback, and gives its model calls worked examples.

    It makes at most `max_calls` distinct calls; by default, what the active runtime has left. The
    rows of `val`, or else a part of `train`, choose the winner, which is never worse there than the
    program given. `teacher` is a model to write the feedback and the rewrites. `moves` may be only
    "examples" or "rewrite", and `params` names those that may be rewritten. The other arguments are
    those of `evaluate`.
    """

    def names(given: str | Iterable[str] | None) -> list[str] | None:
        return None if given is None else [given] if isinstance(given, str) else list(given)

    own = _scoring(metric, label)
    own |= {
        "rows": _rows(train, own),
        "val": None if val is None else _rows(val, own),
        "max_calls": max_calls,
        "teacher": teacher,
        "moves": names(moves),
        "params": names(params),
        "max_examples": max_examples,
        "seed": seed,
        "inputs": inputs and dict(inputs),
        "limit": limit,
        "encoding": encoding,
    }
    return Optimization(**_study(program_from(program), own, progress, runtime, settings))


@dataclass(frozen=True, repr=False)
class Report:
    """A journal as one page of `html`. A notebook shows it."""

    html: str

    def _repr_html_(self) -> str:
        frame = '<iframe sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0"'
        return f'{frame} srcdoc="{html.escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return f"Report({len(self.html)} characters)"


def report(
    journal: Path = "sennit.journal", output: Path | None = None, *, match: str | None = None
) -> Report:
    """Makes a page of a journal: totals, a timeline, each row's calls and any optimisation.

    It is also written to `output`, if that is given. With `match`, it shows only the rows with that
    text in a message or a reply.
    """
    path = None if output is None else os.fsdecode(output)
    return Report(_core.report(os.fsdecode(journal), path, match))
