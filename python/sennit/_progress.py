"""What a job tells its user on standard error: notices, a progress line and a summary."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

from . import _core
from ._state.errors import inert

_REDRAW_SECONDS = 0.2
_CLEAR_LINE = "\r\033[K"
_BAR_WIDTH = 20
_GAP = "  "  # Between the parts of a progress line.
_DEFAULT_TERMINAL_WIDTH = 80


def say(message: str) -> None:
    """Prints a line, in place of any progress line. What it quotes cannot steer a terminal."""
    prefix = _CLEAR_LINE if sys.stderr.isatty() else ""
    print(prefix + inert(message), file=sys.stderr, flush=True)


def say_notice(message: str) -> None:
    """Prints something that the engine wants the user to know."""
    say(f"sennit: {message}")


def _can_redraw() -> bool:
    in_notebook = "ipykernel" in sys.modules
    return sys.stderr.isatty() or in_notebook


def _fitted(line: str) -> str:
    """Drops a line's last parts until it fits a terminal. One that wraps cannot be drawn over."""
    try:
        width = os.get_terminal_size(sys.stderr.fileno()).columns or _DEFAULT_TERMINAL_WIDTH
    except (AttributeError, OSError):
        return line
    while len(line) >= width and _GAP in line:
        line = line.rpartition(_GAP)[0]
    return line[: width - 1]


def _growth(now: Any, before: Any) -> Any:
    """Returns a runtime's counts, with each number less what it was before."""
    if isinstance(now, dict) and isinstance(before, dict):
        return {key: _growth(value, before.get(key)) for key, value in now.items()}
    if type(now) in (int, float) and before is not None:
        return now - before
    return now


class Progress:
    """The counts of one job, from the moment when this is made."""

    def __init__(self, job: _core.Job, runtime: _core.RuntimeHandle | None) -> None:
        self._job = job
        self._runtime = runtime
        self._started_at = time.monotonic()
        self._drawn_at = self._started_at
        self._stats_at_start = _core.runtime_stats(runtime)
        self._said_batches: set[str] = set()
        self._drawn_width = 0
        # The last counts at which each answer had come from the journal.
        self._end_of_replay: dict[str, Any] = {"rows": 0, "seconds": 0}

    def counts(self) -> dict[str, Any]:
        """Returns the job's progress, the seconds so far, and the runtime's counts since then."""
        counts: dict[str, Any] = _growth(_core.runtime_stats(self._runtime), self._stats_at_start)
        counts |= _core.job_progress(self._job)
        counts["seconds"] = time.monotonic() - self._started_at
        return counts

    def draw(self, prefix: str) -> None:
        """Draws the progress line anew, if someone can see it and it is time to."""
        if time.monotonic() - self._drawn_at < _REDRAW_SECONDS:
            return
        self._drawn_at = time.monotonic()
        counts = self.counts()
        self._say_new_batches(counts)
        if _can_redraw():
            line = _progress_line(counts, self._measure_rate(counts))
            self._draw_over(_fitted(inert(prefix) + line))

    def clear(self) -> None:
        """Erases the progress line, so that whatever is printed next has a line to itself."""
        if self._drawn_width:
            self._draw_over("")
            print(end="\r", file=sys.stderr, flush=True)

    def _measure_rate(self, counts: dict[str, Any]) -> float:
        """Returns the rows a second. Those that were replayed say nothing of the time left."""
        if counts["replayed"] and not counts["answered"]:
            self._end_of_replay = counts
        rows = counts["rows"] - self._end_of_replay["rows"]
        seconds = counts["seconds"] - self._end_of_replay["seconds"]
        return float(rows / seconds) if rows else 0

    def _draw_over(self, line: str) -> None:
        # Spaces cover the last line, since a notebook knows no code for erasing one.
        print("\r" + line.ljust(self._drawn_width), end="", file=sys.stderr, flush=True)
        self._drawn_width = len(line)

    def _say_new_batches(self, counts: dict[str, Any]) -> None:
        for batch in _awaited_batches(counts):
            if batch["id"] not in self._said_batches:
                self._said_batches.add(batch["id"])
                say_notice(
                    f"waiting for the batch {batch['id']} of {batch['requests']} calls, which may"
                    " take a day; Ctrl-C is safe, and the same job goes on from here"
                )


def _awaited_batches(counts: dict[str, Any]) -> list[dict[str, Any]]:
    return [batch for batch in counts["batches"] if batch["id"] and batch["wanted"]]


def _progress_line(counts: dict[str, Any], rate: float) -> str:
    done = counts["rows"]
    total = counts["total"]
    tokens = counts["input_tokens"] + counts["output_tokens"]

    batches = _awaited_batches(counts)
    if batches:
        finished = sum(batch["finished"] for batch in batches)
        requests = sum(batch["requests"] for batch in batches)
        in_batches = f"in batches: {finished}/{requests} calls"
        return f"{done}/{total or '?'} rows  {in_batches}  Ctrl-C is safe"

    rows = f"{done}/{total or '?'} rows"
    if total:
        filled = "#" * (done * _BAR_WIDTH // total)
        rows = f"[{filled:.<{_BAR_WIDTH}}] {rows}"
    # The clock shows that the job is alive while no row ends.
    parts = [rows, f"{counts['seconds']:.0f} s", f"{rate:.1f}/s"]
    if rate and total:
        parts.append(f"{(total - done) / rate:.0f} s left")
    parts.append(f"{counts['failed']} failed")
    parts.append(f"{tokens} tokens")
    return _GAP.join(parts)


def _describe_range(least: int, most: int | None) -> str:
    if most == least:
        return str(least)
    if most is None:
        return f"at least {least}"
    return f"{least} to {most}"


def _describe_forecast(forecast: dict[str, Any] | None) -> str:
    """Returns a sentence on the cost of a dry run's calls, after a space, or else nothing."""
    if forecast is None:
        return ""
    if forecast["unpriced_model"]:
        return f" The price of {forecast['unpriced_model']} is unknown."
    return (
        f" The first {forecast['calls']} would cost about {forecast['prompts']:.3g},"
        f" and {100 * forecast['reply_token']:.3g} more for each 100 tokens in a reply."
    )


def _describe_cost(counts: dict[str, Any]) -> str:
    """Returns what a summary says of the cost, which may be nothing."""
    said = ""
    if counts["cost"]:
        said = f"; cost {counts['cost']:.4g}"
        if counts["unpriced"]:
            said += f", and unknown for {counts['unpriced']} of the calls"
    elif counts["unpriced"]:
        said = "; cost unknown"
    if counts["saved"]:
        said += f"; batches saved {counts['saved']:.4g}"
    return said


def summary(counts: dict[str, Any], journal: str | None) -> str:
    """Returns the line that ends a job, from its last counts."""
    if counts["expected"]:
        least, most = counts["expected"]
        calls = _describe_range(least, most)
        cost = _describe_forecast(counts["withheld_cost"])
        return f"{counts['rows']} rows; expect {calls} calls.{cost} Nothing was sent."

    line = f"{counts['rows']} rows in {counts['seconds']:.1f} s"
    if counts["failed"]:
        line += f", {counts['failed']} failed (the first: {counts['first_error']})"
    if "stood_in" in counts:
        line += f", {counts['stood_in']} by a stand-in"
    line += f"; {counts['calls']} calls"
    if journal:
        line += f", {counts['replayed']} answered from the journal {journal}"
    line += _describe_cost(counts)
    if counts["batches"]:
        open_count = len(counts["batches"])
        subject = "1 batch is" if open_count == 1 else f"{open_count} batches are"
        line += f"; {subject} open, and a later run collects the results"
    return line
