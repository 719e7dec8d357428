"""`sennit.run`: a program over a data set, with a journal and a progress line."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, Unpack

from . import _core
from ._driver import Driver, Run
from ._driver.runtime import Runtime, runtime_of_one_job
from ._driver.strays import warn_of_stray_job
from ._program import IR, load
from ._program.transforms import as_program
from ._progress import Progress, say, say_notice, summary
from ._rows import FirstRecordsReader, RecordReader, records_of
from ._signatures import RuntimeSettings, passes_keywords_to
from ._state.context import context
from ._state.errors import message_of
from ._tables.columns import WantedColumns
from ._tables.finished import FinishedRows, FinishedRowsOnDisk, Frame
from ._tables.kinds import check_replaceable, open_table, writer_for
from ._tables.table import Table

Path = str | os.PathLike[str]
Program = IR | Path | Callable[..., Any]

# ---- What jobs and studies share ----


def program_from(program: Program) -> IR:
    """Returns the program for a data set. A path is loaded, and a function is traced."""
    if callable(program):
        program = as_program(program)
    if isinstance(program, IR) and hasattr(program, "_reader"):
        from ._ops.partial_dicts import with_a_column_for_each_key

        return with_a_column_for_each_key(program)
    if isinstance(program, IR):
        return program
    if isinstance(getattr(program, "program", None), IR):
        raise TypeError(f"give the .program of this {type(program).__name__}")
    if not isinstance(program, (str, os.PathLike)):
        raise TypeError(f"give a program from sennit.trace(f)(...), or its path, not {program!r}")
    return load(program)


def runtime_for(
    given: Runtime | None, settings: Mapping[str, Any], default_journal: str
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


@contextlib.contextmanager
def telling_how_to_resume(runtime: Runtime | None, show_progress: bool) -> Iterator[None]:
    """Says after Ctrl-C that the answers are kept, which a traceback alone leaves in doubt."""
    try:
        yield
    except KeyboardInterrupt:
        if show_progress and runtime is not None and runtime.journal:
            kept = f"the answers so far are in {runtime.journal}"
            say_notice(f"{kept}; run this again to ask only for the rest")
        raise


def drive(
    job: _core.Job,
    contexts: Run,
    show_progress: bool,
    prefix: str = "",
    prepare: Callable[[], None] | None = None,
) -> dict[str, Any]:
    """Works until a job is over, closes it, and returns its counts.

    The host code of each row runs in the contexts of the run `contexts`, which is never started.
    `prefix` goes before the progress line. `prepare` is called first, and its calls count too.
    """
    runtime = contexts.context.runtime
    driver = Driver(job, runtime)
    driver.serve_job(contexts)

    def is_over() -> bool:
        return _core.job_is_over(job)

    with contextlib.ExitStack() as at_end:
        at_end.callback(driver.close)
        progress = Progress(job, runtime)
        at_end.callback(progress.clear)
        if prepare is not None:
            prepare()
        while not is_over():
            driver.step(is_over=is_over)
            if show_progress:
                progress.draw(prefix)
        contexts.deliver_checkpoints()
        return progress.counts()


def study_hooks(ir: IR, runtime: Runtime | None, show_progress: bool) -> _core.StudyHooks:
    """Returns the hooks through which Python works on each job that a study of `ir` starts."""

    def work(job: _core.Job, job_runtime: _core.RuntimeHandle | None, doing: str) -> None:
        contexts = Run(ir, (), runtime)
        contexts.context = contexts.context.replace(runtime=job_runtime, memo=None)
        drive(job, contexts, show_progress, f"{doing}: ")

    def report_step(line: str) -> None:
        if show_progress:
            say(line)

    return {"work": work, "notice": say_notice, "step": report_step, "flags": Run(ir, ()).flags}


# ---- A job ----


@contextlib.contextmanager
def _naming_the_table(table: Table | None) -> Iterator[None]:
    """Adds a table's place to the error for a missing column, since the engine sees only rows."""
    try:
        yield
    except KeyError as error:
        if table is not None:
            error.args = (f"{table.place}: {message_of(error)}",)
        raise


def _path_or_none(given: object) -> str | None:
    return os.fsdecode(given) if isinstance(given, (str, os.PathLike)) else None


def _rereadable(
    rows: Iterable[dict[str, Any]], is_kept_anyway: bool, to_close: contextlib.ExitStack
) -> Collection[dict[str, Any]]:
    """Returns an iterator's rows as a collection, of which a random sample can be drawn."""
    if is_kept_anyway:
        return list(rows)
    from ._spool import SpooledRows

    return to_close.enter_context(contextlib.closing(SpooledRows(rows)))


@passes_keywords_to(Runtime, chosen=("journal",))
def run(
    program: Program,
    rows: Path | Iterable[Mapping[str, Any]] | Any,
    output: Path | None = None,
    *,
    inputs: Mapping[str, str] | None = None,
    limit: int | None = None,
    feedback: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    raw_cells: bool = False,
    progress: bool = True,
    runtime: Runtime | None = None,
    agree: float | None = None,
    confidence: float | None = None,
    learn_calls: int | None = None,
    embedder: str | None = None,
    cheaper: str | None = None,
    seed: int = 0,
    audit: float | None = None,
    mark: bool = False,
    **settings: Unpack[RuntimeSettings],
) -> Any:
    """Runs a program, or a saved one, over a file, an iterable of mappings or a data frame.

    A file may be CSV, JSON, Parquet or a workbook, of which `sheet` names the sheet to read. A
    frame may be of pandas, Polars or Arrow. docs/files.md has the rules for each.

    Columns feed the program's arguments by name, and `inputs` maps an argument to another column.
    `limit` runs only so many rows. `encoding` is that of the input file, where it cannot be told.
    `feedback` names a column of notes on an earlier run, which are pulled back to the params.

    Each row gains the program's outputs and an `error`. With `output`, the rows are written to that
    file, where `raw_cells` leaves unmarked what a spreadsheet would run as a formula. A frame comes
    back as its kind. Otherwise it returns a list of dicts, or with `output` a dict of counts. A dry
    run always returns the counts. `progress=False` prints no progress line and no summary.

    With `agree`, it first learns stand-ins from `learn_calls` calls, as `cheapen` does with its
    `confidence`, `embedder`, `cheaper` and `seed`. Those, or the program's own, are checked for
    drift on the share `audit` of the rows. `mark` adds a column `stand_in`. See docs/audit.md.

    The other keywords are those of `Runtime`. The journal is `output` + ".journal", or else
    "sennit.journal", and `journal=None` keeps none. A `runtime` that is given, or active, is used
    as it is, and such keywords then raise `TypeError`.

    A row that fails raises nothing. A fault of the whole run raises `ConfigError` or `Stopped`. A
    missing column raises `KeyError`, and an input file that cannot be read raises `OSError`.
    """
    ir = program_from(program)
    if limit is not None and limit < 1:
        raise ValueError("limit must be at least 1")

    stand_in_settings = {
        "agree": agree,
        "confidence": confidence,
        "learn_calls": learn_calls,
        "embedder": embedder,
        "cheaper": cheaper,
        "seed": seed,
        "audit": audit,
        "mark": bool(mark),
    }
    input_path = _path_or_none(rows)
    output_path = None if output is None else os.fsdecode(output)
    # Feedback is given on an earlier run's output file, so that run's journal lies beside it.
    beside = input_path if feedback else output_path

    # The job checks its files too, but it does not know the program's, and a new runtime may have
    # written to its journal by then.
    files = {"program": _path_or_none(program), "input": input_path, "output": output_path}
    _core.check_files(files | {"journal": _path_or_none(settings.get("journal"))})

    with contextlib.ExitStack() as to_close:
        wanted = WantedColumns([ir], inputs, [feedback] if feedback else [])
        table = open_table(rows, sheet, wanted)
        if table is not None:
            to_close.callback(table.close)
            if len(table) == 0 and table.columns:
                with _naming_the_table(table):
                    wanted.check_header(table.columns)
        write = writer_for(output_path, table, limit)
        from_python = () if input_path else rows
        records = RecordReader(from_python if table is None else table, wanted)
        returns_rows = isinstance(table, Frame) or not output_path
        is_sampled = agree is not None or (audit != 0 and _core.has_stand_ins(ir))
        if is_sampled and not records.can_rewind:
            to_run = itertools.islice(records_of(rows, wanted), limit)
            taken = _rereadable(to_run, returns_rows, to_close)
            reader = FirstRecordsReader if len(taken) == limit else RecordReader
            records = reader(taken, wanted)

        keeper = FinishedRowsOnDisk if write and not returns_rows else FinishedRows
        finished = keeper(ir, table, gives_feedback=bool(feedback), marks=mark)
        to_close.callback(finished.close)

        with runtime_for(runtime, settings, f"{beside or 'sennit'}.journal") as runtime:
            journal = None if runtime is None else runtime.journal
            _core.check_files(files | {"journal": journal})
            contexts = Run(ir, (), runtime)
            is_dry_run = contexts.context.dry_run
            options: _core.JobOptions = {
                "input": input_path if table is None else None,
                "encoding": encoding,
                "read": records.read,
                "rewind": records.rewind if records.can_rewind else None,
                "count": records.count,
                "limit": limit,
                "columns": dict(inputs) if inputs else None,
                "output": None if write else output_path,
                "raw_cells": raw_cells,
                "finished": finished.add if returns_rows or write else None,
                "notice": say_notice,
                "feedback": feedback,
                "dry_run": is_dry_run,
                "flags": contexts.flags,
                "memo": contexts.context.memo,
                "parent": contexts.context.parent,
            }
            job = _core.job_new(contexts.context.runtime, ir, options)
            contexts.context = contexts.context.replace(runtime=_core.job_runtime(job))
            hooks = study_hooks(ir, runtime, progress)
            prepare = functools.partial(_core.job_cheapen, job, stand_in_settings, hooks)
            with _naming_the_table(table), telling_how_to_resume(runtime, progress):
                counts = drive(job, contexts, progress, prepare=prepare)

        finished.name_added_columns(counts["columns"])
        if write and output_path and not is_dry_run:
            from ._tables.draft import draft_of

            check_replaceable(output_path)
            with draft_of(output_path) as stream:
                write(finished, stream)
        if progress:
            say(summary(counts, journal))

        if is_dry_run or not returns_rows:
            return counts
        if isinstance(table, Frame):
            return table.with_results(finished)
        return list(finished.as_dicts())
