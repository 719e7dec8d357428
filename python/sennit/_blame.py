"""`sennit.blame`, and what it returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from . import _core
from ._driver.runtime import Runtime
from ._job import Program, program_from
from ._signatures import SearchSettings, passes_keywords_to
from ._study import (
    Rows,
    Scorer,
    _label_columns,
    _reading_settings,
    _Result,
    _rows_setting,
    _run_study,
    _scoring_settings,
)
from ._tables.columns import WantedColumns


@dataclass(frozen=True, repr=False)
class Blame(_Result):
    """What `blame` has found. It prints as its `summary`.

    - `step` is the name of the step to blame, or `None` if no step can be named.
    - `suspects` names the other steps that it may be, and `finding` says both in words.
    - `steps` has a dict for each step, which docs/blame.md describes.
    - `score` is the program's on the `rows` that were run, and `misses` is the number of those on
      which the experiments were made.
    - `spent` is the number of distinct calls, and `max_calls` is the budget or `None`.
    - `calls`, `replayed`, `input_tokens`, `output_tokens` and `cost` are as in `Runtime.stats`.
    """

    step: str | None
    suspects: list[str]
    finding: str
    steps: list[dict[str, Any]]
    score: float
    rows: int
    misses: int
    spent: int
    max_calls: int | None


@passes_keywords_to(Runtime, chosen=("journal",))
def blame(
    program: Program,
    rows: Rows,
    metric: Scorer | None = None,
    *,
    label: str | Sequence[str] | Mapping[str, str] | None = None,
    teacher: str | None = None,
    step_labels: Mapping[str, str] | None = None,
    max_calls: int | None = None,
    seed: int = 0,
    inputs: Mapping[str, str] | None = None,
    limit: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    progress: bool = True,
    runtime: Runtime | None = None,
    **settings: Unpack[SearchSettings],
) -> Blame:
    """Finds the step of a program that makes rows go wrong, by experiment.

    A step is the model calls of one name. On rows that the program gets wrong, it puts other
    outputs in the place of each step and replays the rest, tools included.

    `teacher` is a stronger model to try in each step's place. `step_labels` maps a step's name, or
    "step.field", to the column that has its right answer. It makes at most `max_calls` distinct
    calls, and `seed` fixes the choice of rows. The other arguments are those of `evaluate`.

    It returns a `Blame`, and raises as `evaluate` does.
    """
    scoring = _scoring_settings(metric, label)
    ir = program_from(program)
    if isinstance(step_labels, Mapping):
        step_labels = dict(step_labels)
    columns = _label_columns(scoring["label"]) + _label_columns(step_labels)
    wanted = WantedColumns([ir], inputs, columns)
    study_settings = scoring | {
        "rows": _rows_setting(rows, sheet, wanted, scoring["label"]),
        "teacher": teacher,
        "step_labels": step_labels,
        "max_calls": max_calls,
        "seed": seed,
        **_reading_settings(inputs, limit, encoding),
    }
    result = _run_study(_core.blame, ir, study_settings, progress, runtime, settings)
    return Blame(**result)
