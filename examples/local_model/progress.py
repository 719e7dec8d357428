"""Tell the user what is happening, and why a child process failed."""

import sys
from pathlib import Path


def say(message: str) -> None:
    print(f"local_model: {message}", file=sys.stderr, flush=True)


def failure(message: str, log: Path) -> RuntimeError:
    """Return an error to raise, which quotes the end of the process's log."""
    lines = log.read_text(errors="replace").splitlines()
    tail = "\n".join(lines[-20:])
    return RuntimeError(f"{message}. The end of {log}:\n{tail}")
