"""`sennit.run`: a program over a data set, with a journal and a progress line."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Mapping, Sized
from typing import Any, NamedTuple

from . import _core
from ._driver import Driver, Run
from ._driver.runtime import Runtime, runtime_of_one_job
from ._driver.strays import warn_of_stray_job
from ._program import IR, load
from ._progress import Progress, say, say_notice, summary
from ._rows import RecordReader, is_data_frame
from ._state.context import context
from ._state.errors import message_of
from ._state.trees import as_node, children_by_key
from ._state.types import expand_tree_type

Path = str | os.PathLike[str]

# ---- What jobs and studies share ----


def program_from(program: IR | Path) -> IR:
    """Returns a program, which is loaded if it is given by its path."""
    if isinstance(program, IR):
        return program
    if not isinstance(program, (str, os.PathLike)):
        raise TypeError(f"give a program from sennit.trace(f)(...), or its path, not {program!r}")
    return load(program)


def runtime_for(
    given: Runtime | None, settings: dict[str, Any], default_journal: str
) -> contextlib.AbstractContextManager[Runtime | None]:
    """Returns a `with` block that gives the runtime for a job.

    That is the one given, or None for the active one. If there is neither, it is a new one with
    the settings, which the block closes.
    """
    if given is None and context.get().runtime is None:
        warn_of_stray_job()
        return runtime_of_one_job({"journal": default_journal, **settings})
    if settings:
        raise TypeError(f"give {', '.join(settings)} to the Runtime that is in use")
    return contextlib.nullcontext(given)


def drive(job: _core.Job, contexts: Run, show_progress: bool, prefix: str = "") -> dict[str, Any]:
    """Works until a job is over, closes it, and returns its counts.

    The host code of each row runs in the contexts of the run `contexts`, which is never started.
    `prefix` goes before the progress line.
    """
    runtime = contexts.context.runtime
    driver = Driver(job, runtime)
    driver.serve_job(contexts)

    def is_over() -> bool:
        return _core.job_is_over(job)

    try:
        progress = Progress(job, runtime)
        while not is_over():
            driver.step(is_over=is_over)
            if show_progress:
                progress.draw(prefix)
        contexts.deliver_checkpoints()
        return progress.counts()
    finally:
        driver.close()


# ---- Giving the rows back to Python ----


def _output_fields(ir: IR) -> list[Any] | None:
    """Lists the fields of a program's result, or returns None if that is no record."""
    types = expand_tree_type(_core.type_of(_core.ir_outputs(ir)))
    if isinstance(types, dict):
        return list(types)
    if as_node(types) is not None:
        return list(children_by_key(types))
    return None


class _FinishedRow(NamedTuple):
    given: dict[str, Any]
    added: list[Any]  #: A cell for each column that the job adds, of which the last is the error.


class _FinishedRows:
    """Keeps a job's rows, which finish in any order."""

    def __init__(self, fields: list[Any] | None) -> None:
        self._fields = fields  # With None, a result takes one column whatever it is.
        self._by_index: dict[int, _FinishedRow] = {}

    def add(self, index: int, row: dict[str, Any], failed: bool, result: Any) -> None:
        """Keeps one row. `result` is an exception if the row has failed."""
        if failed:
            blank_count = 1 if self._fields is None else len(self._fields)
            added = [*[None] * blank_count, message_of(result)]
        else:
            added = [*self._cells_of(result), None]
        self._by_index[index] = _FinishedRow(row, added)

    def _cells_of(self, result: Any) -> list[Any]:
        if self._fields is None:
            return [result]
        if isinstance(result, dict):
            return [result.get(field) for field in self._fields]
        return [getattr(result, field) for field in self._fields]

    def _in_order(self) -> list[_FinishedRow]:
        return [self._by_index[index] for index in range(len(self._by_index))]

    def as_dicts(self, columns: list[str]) -> list[dict[str, Any]]:
        """Returns the rows, each with the added columns."""
        return [row.given | dict(zip(columns, row.added, strict=True)) for row in self._in_order()]

    def as_frame(self, columns: list[str], given_frame: Any) -> Any:
        """Returns a copy of the part of the frame that was run, with the added columns."""
        rows = self._in_order()
        frame = given_frame.iloc[: len(rows)].copy()
        for i, column in enumerate(columns):
            frame[column] = [row.added[i] for row in rows]
        return frame


def _path_or_none(given: object) -> str | None:
    return os.fsdecode(given) if isinstance(given, (str, os.PathLike)) else None


def run(
    program: IR | Path,
    rows: Path | Iterable[Mapping[str, Any]] | Any,
    output: Path | None = None,
    *,
    inputs: Mapping[str, str] | None = None,
    limit: int | None = None,
    feedback: str | None = None,
    encoding: str | None = None,
    raw_cells: bool = False,
    progress: bool = True,
    runtime: Runtime | None = None,
    **settings: Any,
) -> Any:
    """Runs a program, or a saved one, over a file, an iterable of mappings or a data frame.

    Columns feed the program's arguments by name, and `inputs` maps an argument to another column.
    `limit` runs only so many rows. `encoding` is that of the input file, where it cannot be told.
    `feedback` names a column of notes on an earlier run, which are pulled back to the params.

    Each row gains the program's outputs and an `error`. With `output`, the rows are written to that
    file, where `raw_cells` leaves unmarked what a spreadsheet would run as a formula. A frame comes
    back as a frame. Otherwise it returns a list of dicts, or with `output` a dict of counts. A dry
    run always returns the counts. `progress=False` prints no progress line and no summary.

    The other keywords are those of `Runtime`. The journal is `output` + ".journal", or else
    "sennit.journal", and `journal=None` keeps none. A `runtime` that is given, or active, is used
    as it is, and such keywords then raise `TypeError`.

    A row that fails raises nothing. A fault of the whole run raises `ConfigError` or `Stopped`. A
    missing column raises `KeyError`, and an input file that cannot be read raises `OSError`.
    """
    ir = program_from(program)
    if limit is not None and limit < 1:
        raise ValueError("limit must be at least 1")

    input_path = _path_or_none(rows)
    output_path = None if output is None else os.fsdecode(output)
    records = RecordReader(() if input_path else rows)
    row_count = len(rows) if isinstance(rows, Sized) and not input_path else 0

    returns_rows = is_data_frame(rows) or not output_path
    finished = _FinishedRows(list(ir.params) if feedback else _output_fields(ir))

    # Feedback is given on an earlier run's output file, so that run's journal lies beside it.
    beside = input_path if feedback else output_path

    # The job checks its files too, but it does not know the program's, and a new runtime may have
    # written to its journal by then.
    files = {"program": _path_or_none(program), "input": input_path, "output": output_path}
    _core.check_files(files | {"journal": _path_or_none(settings.get("journal"))})

    with runtime_for(runtime, settings, f"{beside or 'sennit'}.journal") as runtime:
        contexts = Run(ir, (), runtime)
        is_dry_run = contexts.context.dry_run
        options: _core.JobOptions = {
            "input": input_path,
            "encoding": encoding,
            "read": records.read,
            "rewind": records.rewind if records.can_rewind else None,
            "count": row_count,
            "limit": limit,
            "columns": dict(inputs) if inputs else None,
            "output": output_path,
            "raw_cells": raw_cells,
            "finished": finished.add if returns_rows else None,
            "notice": say_notice,
            "feedback": feedback,
            "dry_run": is_dry_run,
            "flags": contexts.flags,
            "memo": contexts.context.memo,
            "parent": contexts.context.parent,
        }
        job = _core.job_new(contexts.context.runtime, ir, options)
        contexts.context = contexts.context.replace(runtime=_core.job_runtime(job))
        counts = drive(job, contexts, progress)

    if progress:
        say(summary(counts, None if runtime is None else runtime.journal))
    if is_dry_run or not returns_rows:
        return counts
    if is_data_frame(rows):
        return finished.as_frame(counts["columns"], rows)
    return finished.as_dicts(counts["columns"])
