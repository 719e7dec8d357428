"""`sennit.evaluate`, `sennit.optimize` and `sennit.report`, and what each returns."""

from __future__ import annotations

import contextlib
import html
import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

from . import _core
from ._driver.runtime import Runtime
from ._job import Path, Program, program_from, runtime_for, study_hooks, telling_how_to_resume
from ._primitive import Prim
from ._program import IR, build
from ._program.transforms import list_of_names
from ._progress import say
from ._rows import records_of
from ._signatures import RuntimeSettings, SearchSettings, passes_keywords_to
from ._state.context import context
from ._state.types import new_type
from ._tables.columns import WantedColumns
from ._tables.kinds import is_workbook, open_table
from .metrics import Metric, _with_plain_labels

Rows = Path | Iterable[Mapping[str, Any]] | Any
Scorer = Metric | IR | Callable[[Any, Any], Any]

# ---- Results. The engine gives a record with exactly these fields. ----


@dataclass(frozen=True, repr=False)
class _Result:
    summary: str
    calls: int
    replayed: int
    input_tokens: int
    output_tokens: int
    cost: float

    def __repr__(self) -> str:
        return self.summary


@dataclass(frozen=True, repr=False)
class Evaluation(_Result):
    """What `evaluate` has found. It prints as its `summary`.

    - `score` is the mean score, and `interval` has its bounds.
    - `scores` and `outputs` go by row, without the rows that were left out. The score of an
      unscored row is `None`.
    - `misses` has the `row` (from 1), `input`, `output`, `score` and `note` of each miss.
    - `failures` and `skipped` have the `row` and the `error` of each such row.
    - `unscored` has the `row`, `input`, `output` and `error` of each row whose judge failed.
    - `fields[path]` is the score of each labelled field, and of each one nested in it.
    - `classes[field][name]` has the `precision`, `recall`, `f1` and `support` of each class.
    - `confusion[field][label][output]` is a count, for each field with one class to a row.
    - `against` is the other program's evaluation, if there was one. `comparison` then has the
      `difference`, its `interval`, the `rows` compared, `wins`, `losses` and `within_noise`.
    - `calls`, `replayed`, `input_tokens`, `output_tokens` and `cost` are as in `Runtime.stats`.
    """

    score: float
    interval: tuple[float, float]
    scores: list[float | None]
    outputs: list[Any]
    misses: list[dict[str, Any]]
    failures: list[dict[str, Any]]
    skipped: list[dict[str, Any]]
    confusion: dict[str, dict[str, dict[str, int]]]
    against: Evaluation | None
    comparison: dict[str, Any] | None
    unscored: list[dict[str, Any]] = field(default_factory=list)
    fields: dict[str, float] = field(default_factory=dict)
    classes: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)


@dataclass(frozen=True, repr=False)
class Optimization(_Result):
    """What `optimize` has found. It prints as its `summary`.

    - `program` is the winner, and `changes` has the params in which it differs from the one given.
    - `score` is the winner's and `baseline` the given program's, on the `val_rows` validation rows.
      `comparison` compares the two, as in an `Evaluation`.
    - `candidates` has a dict for each candidate, which docs/optimising.md describes. `winner` is
      the winner's number.
    - `rules` has the `param`, `text`, `replaces`, `gain` and `rows` of each rule that the winner
      has added to a prompt, edited or removed.
    - `spent` is the number of distinct calls, `max_calls` is the budget, and `stopped` says why the
      search has ended.
    - `calls`, `replayed`, `input_tokens`, `output_tokens` and `cost` are as in `Runtime.stats`.
    """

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
    rules: list[dict[str, Any]] = field(default_factory=list)


# ---- Settings ----

# The engine takes a metric as a program. This calls a plain function from one, on real values.
_metric_p = Prim("metric")
_metric_p._rule(_core.RULE_ABSTRACT).synchronous = lambda _, function: new_type(_core.TYPE_ANY)
_metric_p._rule(_core.RULE_IMPL).synchronous = lambda args, function: function(*args)


def _program_that_calls(function: Callable[[Any, Any], Any]) -> IR:
    def score(row: Any, output: Any) -> Any:
        return _metric_p.bind((row, output), function=function)

    anything = new_type(_core.TYPE_ANY)
    return build(score, (anything, anything))


def _scoring_settings(metric: Scorer | None, label: Any) -> dict[str, Any]:
    """Returns the engine's settings "metric" and "label"."""
    if isinstance(label, Mapping):
        label = dict(label)
    if isinstance(label, (list, tuple)) and label and all(isinstance(each, str) for each in label):
        label = label[0] if len(label) == 1 else {column: column for column in label}
    if isinstance(metric, Metric):
        return {"metric": metric._settings["metric"], "label": metric._settings["label"] or label}

    if getattr(metric, "__module__", None) == Metric.__module__:
        raise TypeError("call the metric to make one, as in sennit.metrics.exact()")
    if inspect.iscoroutinefunction(metric):
        raise TypeError("a metric is a plain function; the model calls in it overlap all the same")
    if callable(metric):
        return {"metric": _program_that_calls(metric), "label": label}
    if metric is not None and not isinstance(metric, IR):
        raise TypeError(f"a metric is a function of a row and an output, not {metric!r}")
    return {"metric": metric, "label": label}


def _label_columns(label: Any) -> list[str]:
    columns = label.values() if isinstance(label, dict) else [label]
    return [column for column in columns if isinstance(column, str)]


def _rows_setting(
    rows: Rows, sheet: str | None, wanted: WantedColumns, label: Any = None
) -> str | list[dict[str, Any]]:
    """Returns rows as the engine takes them: the path of a text file, or a list of records.

    Rows beyond a limit are listed too, so that no new row takes a reply that the journal keeps for
    one of them.
    """
    table = open_table(rows, sheet, wanted)
    if table is not None:
        with contextlib.closing(table):
            return [_with_plain_labels(row, label) for row in table.records(wanted)]
    if isinstance(rows, (str, os.PathLike)):
        return os.fsdecode(rows)
    return [_with_plain_labels(row, label) for row in records_of(rows, wanted)]


def _reading_settings(
    inputs: Mapping[str, str] | None, limit: int | None, encoding: str | None
) -> dict[str, Any]:
    """Returns the engine's settings for how the rows are read."""
    return {"inputs": inputs and dict(inputs), "limit": limit, "encoding": encoding}


# ---- Studies ----


def _run_study(
    study: Callable[..., dict[str, Any]],
    ir: IR,
    study_settings: dict[str, Any],
    progress: bool,
    runtime: Runtime | None,
    runtime_settings: Mapping[str, Any],
) -> dict[str, Any]:
    """Calls a study such as `_core.evaluate`, and works on each job that it starts."""
    hooks = study_hooks(ir, runtime, progress)
    with runtime_for(runtime, runtime_settings, "sennit.journal") as runtime:
        handle = context.get().runtime if runtime is None else runtime._handle
        with telling_how_to_resume(runtime, progress):
            result = study(handle, ir, study_settings, hooks)
    if progress and runtime is not None and runtime.journal:
        say(f"The calls are in the journal {runtime.journal}")
    return result


@passes_keywords_to(Runtime, chosen=("journal",))
def evaluate(
    program: Program,
    rows: Rows,
    metric: Scorer | None = None,
    *,
    label: str | Sequence[str] | Mapping[str, str] | None = None,
    against: Program | None = None,
    inputs: Mapping[str, str] | None = None,
    limit: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    progress: bool = True,
    runtime: Runtime | None = None,
    **settings: Unpack[RuntimeSettings],
) -> Evaluation:
    """Scores a program on a file, an iterable of mappings or a data frame.

    `label` is the column of right answers. It may also list columns that are named after fields of
    the output, or map fields to their columns. `metric` is one of `sennit.metrics`, by default
    `exact`. It may also be any function or traced program of a row and an output that gives a
    score, or a score and a note. `against` is another program, to compare with row by row. The
    other arguments are those of `sennit.run`.

    It returns an `Evaluation`. A setting, a program or data that will not do raises `ConfigError`,
    before any call is made.
    """
    scoring = _scoring_settings(metric, label)
    ir = program_from(program)
    rival = program_from(against) if against else None
    programs = [ir] if rival is None else [ir, rival]
    wanted = WantedColumns(programs, inputs, _label_columns(scoring["label"]))
    study_settings = scoring | {
        "rows": _rows_setting(rows, sheet, wanted, scoring["label"]),
        "against": rival,
        **_reading_settings(inputs, limit, encoding),
    }
    result = _run_study(_core.evaluate, ir, study_settings, progress, runtime, settings)
    if result["against"]:
        result["against"] = Evaluation(**result["against"])
    return Evaluation(**result)


@passes_keywords_to(Runtime, chosen=("journal",))
def optimize(
    program: Program,
    train: Rows,
    metric: Scorer | None = None,
    *,
    label: str | Sequence[str] | Mapping[str, str] | None = None,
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
    sheet: str | None = None,
    progress: bool = True,
    runtime: Runtime | None = None,
    embedder: str | None = None,
    **settings: Unpack[SearchSettings],
) -> Optimization:
    """Searches for the prompts, worked examples and other params with which a program does best.

    It learns from the rows of `train`, and makes at most `max_calls` distinct calls, by default
    what the active runtime has left. The rows of `val`, or else a part of `train`, choose the
    winner, which is never worse there than the program given.

    `teacher` is a model to write the feedback and the rewrites. `params` names those that may be
    changed, and `max_examples` limits a call's worked examples. `seed` fixes the random choices.

    `moves` lists any of "examples", "retrieve", "rewrite" and "sweep". "sweep" searches the params
    that have a range. "retrieve" shows each input the nearest training rows, by character n-grams
    or by the embeddings of the model `embedder`. It is used only if it is listed, or if an embedder
    is given. The other arguments are those of `evaluate`.

    It returns an `Optimization`, and raises as `evaluate` does.
    """
    scoring = _scoring_settings(metric, label)
    ir = program_from(program)
    wanted = WantedColumns([ir], inputs, _label_columns(scoring["label"]))
    train = _rows_setting(train, sheet, wanted, scoring["label"])
    if val is not None:
        val_sheet = sheet if is_workbook(val) else None
        val = _rows_setting(val, val_sheet, wanted, scoring["label"])
    study_settings = scoring | {
        "rows": train,
        "val": val,
        "max_calls": max_calls,
        "teacher": teacher,
        "moves": list_of_names(moves),
        "params": list_of_names(params),
        "max_examples": max_examples,
        "seed": seed,
        **_reading_settings(inputs, limit, encoding),
    }
    # The journal knows a search by its settings, so one that is not given must add nothing.
    if embedder is not None:
        study_settings["embedder"] = embedder
    result = _run_study(_core.optimize, ir, study_settings, progress, runtime, settings)
    result["program"]._reading_like(ir)
    return Optimization(**result)


# ---- The report ----


@dataclass(frozen=True, repr=False)
class Report:
    """What `report` returns. `html` is one self-contained page, which a notebook shows."""

    html: str

    def _repr_html_(self) -> str:
        frame = '<iframe sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0"'
        return f'{frame} srcdoc="{html.escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return f"Report({len(self.html)} characters)"


def report(
    journal: Path = "sennit.journal", output: Path | None = None, *, match: str | None = None
) -> Report:
    """Returns a page about a journal: its results explained, totals, and each row's calls.

    The page is also written to `output`, if that is given. With `match`, it shows only the rows
    with that text in a message or a reply.
    """
    output_path = None if output is None else os.fsdecode(output)
    return Report(_core.report(os.fsdecode(journal), output_path, match))
