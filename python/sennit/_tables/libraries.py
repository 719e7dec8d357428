"""The optional libraries that tables need."""

import importlib


def require(library: str, extra: str, purpose: str) -> None:
    """Raises an `ImportError` with the command that installs a library, unless it is there."""
    try:
        importlib.import_module(library)
    except ImportError as error:
        message = f"{purpose} needs {library}: pip install 'sennit[{extra}]'"
        raise ModuleNotFoundError(message, name=library) from error
