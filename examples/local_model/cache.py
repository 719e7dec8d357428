"""Keep files that are slow to make between runs."""

import os
from collections.abc import Callable
from pathlib import Path


def directory() -> Path:
    """Return sennit's folder in the user's cache, made if absent."""
    cache_home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    path = Path(cache_home).absolute() / "sennit"
    path.mkdir(parents=True, exist_ok=True)
    return path


def get(name: str, write: Callable[[Path], None]) -> Path:
    """Return the named file, made by `write` if absent. It appears complete or not at all."""
    path = directory() / name
    if path.exists():
        return path

    from filelock import FileLock

    with FileLock(path.with_name(f"{name}.lock")):
        if not path.exists():  # Another process may have made it while this one waited.
            partial = path.with_name(f"{name}.partial")
            partial.unlink(missing_ok=True)
            write(partial)
            partial.replace(path)
    return path
