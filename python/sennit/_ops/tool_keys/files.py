"""Finds the files that a function reads, as far as it names them itself."""

from __future__ import annotations

import functools
import os
import pathlib
import types
from typing import Any

from .bytecode import WRITING_MODES, Import, Scope, texts_in, uses_of
from .libraries import Libraries
from .variables import UNSET, Variable, access_of, defaults_of

_PATHS_REMEMBERED = 1024
_LONGEST_PATH = 4096

# A large file is read once in a run only if it is the same object each time.
_path_for = functools.lru_cache(_PATHS_REMEMBERED)(pathlib.Path)


def _names_file(value: Any) -> bool:
    """A path names a file even while that is missing, but a text may mean anything then."""
    if isinstance(value, pathlib.Path):
        return not os.path.isdir(value)
    return isinstance(value, str) and len(value) <= _LONGEST_PATH and os.path.isfile(value)


def files_named_by(
    function: types.FunctionType, receiver: Any, libraries: Libraries
) -> list[Variable]:
    """Returns a path for each text or path, in its code or its variables, that names a file."""
    code = function.__code__
    values = [*texts_in(code), *(default.value for default in defaults_of(function))]
    for use in uses_of(code):
        if isinstance(use, Import) or (use.scope is Scope.RECEIVER and receiver is UNSET):
            continue
        variable, only_writes = access_of(use, function, receiver, libraries)
        if not only_writes and use.argument not in WRITING_MODES:
            values.append(variable.value)

    names = dict.fromkeys(os.fspath(value) for value in values if _names_file(value))
    return [Variable(pathlib.Path, f"the file {name}", _path_for(name)) for name in names]
