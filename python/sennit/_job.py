"""`sennit.run`: a program over a data set, with a journal and a progress bar."""

from __future__ import annotations

import math
import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from typing import Any

from . import _core
from ._binding import context
from ._driver import Driver, Run
from ._errors import describe
from ._program import IR, load
from ._runtime import Runtime

Path = str | os.PathLike[str]


def say(message: str) -> None:
    print(("\r\033[K" if sys.stderr.isatty() else "") + message, file=sys.stderr, flush=True)


def program_from(program: IR | Path) -> IR:
    if not isinstance(program, (IR, str, os.PathLike)):
        raise TypeError(f"give a program from sennit.trace(f)(...), or its path, not {program!r}")
    return program if isinstance(program, IR) else load(program)


def _is_frame(rows: object) -> bool:
    return hasattr(rows, "itertuples") and hasattr(rows, "columns")


def _cell(value: Any) -> Any:
    missing = type(value).__name__ in ("NAType", "NaTType")
    return None if missing or (isinstance(value, float) and math.isnan(value)) else value


def records_of(rows: Any) -> Iterator[dict[str, Any]]:
    if _is_frame(rows):
        names = list(rows.columns)
        rows = (dict(zip(names, row, strict=True)) for row in rows.itertuples(False, None))
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise TypeError(f"row {number} should be a mapping from columns to values: {row!r}")
        yield {str(name): _cell(value) for name, value in row.items()}


class _Progress:
    def __init__(self, session: _core.Handle, runtime: _core.Handle | None, shown: bool) -> None:
        self.session, self.runtime, self.shown = session, runtime, shown
        self.start = self.drawn = time.monotonic()
        self.before = _core.runtime_stats(runtime)

    def counts(self) -> dict[str, Any]:
        now = _core.runtime_stats(self.runtime)
        since = {
            key: x - self.before[key] if type(x) in (int, float) else x for key, x in now.items()
        }
        return (
            since
            | dict(_core.job_progress(self.session))
            | {"seconds": time.monotonic() - self.start}
        )

    def draw(self, doing: str) -> None:
        live = self.shown and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        if not live or time.monotonic() - self.drawn < 0.2:
            return
        self.drawn, c = time.monotonic(), self.counts()
        rate = c["rows"] / c["seconds"]
        left = f"  {(c['total'] - c['rows']) / rate:.0f} s left" if rate and c["total"] else ""
        line = f"{c['rows']}/{c['total'] or '?'} rows  {rate:.1f}/s{left}  {c['failed']} failed"
        print(
            f"\r{doing}{line}  {c['input_tokens'] + c['output_tokens']} tokens  ",
            end="",
            file=sys.stderr,
            flush=True,
        )


def _summary(counts: dict[str, Any], journal: str | None) -> str:
    if counts["expected"]:
        least, most = counts["expected"]
        span = (
            least
            if most == least
            else f"at least {least}"
            if most is None
            else f"{least} to {most}"
        )
        return f"{counts['rows']} rows; expect {span} calls. Nothing was sent."
    failed = (
        f", {counts['failed']} failed (the first: {counts['first_error']})"
        if counts["failed"]
        else ""
    )
    kept = f", {counts['replayed']} answered from the journal {journal}" if journal else ""
    return (
        f"{counts['rows']} rows in {counts['seconds']:.1f} s{failed}; {counts['calls']} calls{kept}"
    )


def _added(result: Any, failed: bool, keys: list[Any] | None) -> list[Any]:
    """A row's new cells: its fields, or its lone value, and its error."""
    if failed:
        return [None] * (1 if keys is None else len(keys)) + [describe(result)[1]]
    if keys is None:
        return [result, None]
    return [result.get(k) if isinstance(result, dict) else getattr(result, k) for k in keys] + [
        None
    ]


def _fields(ir: IR) -> list[Any] | None:
    from ._annotations import children
    from ._trees import as_node
    from ._types import expanded

    tree = expanded(_core.type_of(ir.out_ir_tree))
    return (
        list(tree)
        if isinstance(tree, dict)
        else None
        if as_node(tree) is None
        else list(children(tree))
    )


def drive(job: _core.Handle, run: Run, shown: bool, doing: str = "") -> dict[str, Any]:
    """Works until a job is over, and gives its counts. `run` has the contexts for its rows."""
    driver = Driver(job, run.context.runtime)
    driver.job_run = run
    try:
        progress = _Progress(job, run.context.runtime, shown)
        while not _core.job_is_over(job):
            driver.step(done=lambda: bool(_core.job_is_over(job)))
            progress.draw(doing)
        run.report()
        return progress.counts()
    finally:
        driver.close()


@contextmanager
def runtime_for(
    given: Runtime | None, settings: dict[str, Any], journal: str
) -> Iterator[Runtime | None]:
    """The runtime that is given, None for the active one, or else a new one with a journal."""
    if given is None and context.get().runtime is None:
        settings.setdefault("journal", journal)
        with Runtime(**settings) as own:
            yield own
    elif settings:
        raise TypeError(f"give {', '.join(settings)} to the Runtime that is in use")
    else:
        yield given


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

    Columns feed the program's arguments by name; `inputs` maps an argument to another column. Each
    row gains the program's outputs and an `error`. A frame comes back as a frame. Otherwise, with
    `output` the rows go to that file and the counts come back; without, a list of dicts does.

    The other keywords are `Runtime`'s. The journal is `output` + ".journal", or "sennit.journal";
    `journal=None` keeps none. A `runtime` that is given, or active, is used as it is. `feedback`
    names a column of notes on an earlier run, which are pulled back to the params.
    """
    ir = program_from(program)
    if limit is not None and limit < 1:
        raise ValueError("limit must be at least 1")
    path = os.fsdecode(rows) if isinstance(rows, (str, os.PathLike)) else None
    output = None if output is None else os.fsdecode(output)
    records, finished = iter(()) if path else records_of(rows), {}
    keys = list(ir.params) if feedback else _fields(ir)

    def keep(report: tuple[int, dict[str, Any], bool, Any], _: object) -> None:
        finished[report[0]] = report[1], _added(report[3], report[2], keys)

    options: dict[str, Any] = {
        "input": path,
        "encoding": encoding,
        "limit": limit,
        "output": output,
        "raw_cells": raw_cells,
        "count": len(rows) if isinstance(rows, Sized) and not path else 0,
        "feedback": feedback,
        "columns": dict(inputs) if inputs else None,
        "read": lambda *_: next(records, None),
        "notice": lambda said, _: say(f"sennit: {said[0]}"),
        "finished": keep if _is_frame(rows) or not output else None,
    }
    beside = path if feedback else output
    with runtime_for(runtime, settings, f"{beside or 'sennit'}.journal") as runtime:
        each = Run(ir, (), runtime)
        now = each.context
        options |= {"flags": each.flags, "memo": now.memo, "parent": now.parent}
        options["dry_run"] = bool(runtime and runtime._dry_run)
        counts = drive(_core.job_new(now.runtime, ir, options), each, progress)
    if progress:
        say(_summary(counts, runtime.journal if runtime else None))
    if options["dry_run"] or not options["finished"]:
        return counts
    ordered = [finished[index] for index in range(len(finished))]
    if not _is_frame(rows):
        return [row | dict(zip(counts["columns"], added, strict=True)) for row, added in ordered]
    frame = rows.iloc[: len(ordered)].copy()  # type: ignore[union-attr]
    for i, name in enumerate(counts["columns"]):
        frame[name] = [added[i] for _, added in ordered]
    return frame
