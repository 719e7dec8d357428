"""Tell the user what is happening, and why a child process failed."""

import sys
from pathlib import Path
from typing import Self

BAR_WIDTH = 20
PERCENT_BETWEEN_LINES = 5


def say(message: str) -> None:
    print(f"local_model: {message}", file=sys.stderr, flush=True)


class Bar:
    """The progress of a slow step, inside a `with` block. Outside a terminal it is plain lines.

    scripts/set_up_demo.py reads those lines.
    """

    def __init__(self, doing: str) -> None:
        self._doing = doing
        self._in_terminal = sys.stderr.isatty()
        self._percent = 0

    def __enter__(self) -> Self:
        self._draw()
        return self

    def __exit__(self, *_: object) -> None:
        if self._in_terminal:
            print(file=sys.stderr)

    def show(self, done: float, total: float) -> None:
        """Move the bar forward. It never moves back."""
        percent = int(100 * done / total)
        if not self._in_terminal:
            percent -= percent % PERCENT_BETWEEN_LINES
        if percent > self._percent:
            self._percent = percent
            self._draw()

    def _draw(self) -> None:
        if not self._in_terminal:
            say(f"{self._doing}: {self._percent}%")
            return
        filled = "#" * (self._percent * BAR_WIDTH // 100)
        line = f"{self._doing} [{filled:.<{BAR_WIDTH}}] {self._percent}%"
        print(f"\r{line}", end="", file=sys.stderr, flush=True)


def failure(message: str, log: Path) -> RuntimeError:
    """Return an error to raise, which quotes the end of the process's log."""
    lines = log.read_text(errors="replace").splitlines()
    tail = "\n".join(lines[-20:])
    return RuntimeError(f"{message}. The end of {log}:\n{tail}")
