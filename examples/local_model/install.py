"""Find llama-server on PATH, or else get it from conda-forge, or else build it."""

import shutil
from pathlib import Path

from . import cache, source_build
from .progress import say


def llama_server() -> Path:
    """Return the path of the program, which is installed into the cache if need be."""
    on_path = shutil.which("llama-server")
    if on_path:
        return Path(on_path)
    return cache.get("llama-server", _install).resolve()


def _install(target: Path) -> None:
    # Imported late: it is slow to load, and only the first run needs it.
    from . import conda_forge

    try:
        conda_forge.install(target)
    except conda_forge.Unavailable as error:
        say(f"llama-server could not be had from conda-forge: {error}")
        source_build.install(target)
