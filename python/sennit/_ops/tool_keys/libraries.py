"""Tells installed libraries, which count by name and version, from the user's own code."""

from __future__ import annotations

import functools
import importlib.util
import os
import sys
from types import FunctionType, ModuleType
from typing import Any

from ..._state.errors import PACKAGE_FOLDER

_STANDARD_FOLDER = os.path.dirname(os.__file__) + os.sep
_INSTALL_FOLDERS = frozenset(("site-packages", "dist-packages"))

# The objects of these packages are plain values: what they would pickle is all that they are. Any
# other library's object may stand for something outside the process, as a client does.
_VALUE_PACKAGES = frozenset((
    "annotated_types", "argparse", "array", "builtins", "collections", "configparser",
    "dataclasses", "datetime", "decimal", "enum", "fractions", "functools", "ipaddress", "jax",
    "jaxlib", "numpy", "operator", "pandas", "pathlib", "polars", "pyarrow", "pydantic",
    "pydantic_core", "pytz", "re", "scipy", "string", "struct", "types", "typing",
    "typing_extensions", "urllib", "uuid", "zoneinfo",
))  # fmt: skip

# The instances of these classes do nothing that shows in a result.
_INERT_CLASSES = frozenset((
    "_thread.lock", "_thread.RLock", "threading.Barrier", "threading.Semaphore",
    "asyncio.locks.Lock", "asyncio.locks.Semaphore", "concurrent.futures._base.Executor",
    "logging.Logger", "logging.LoggerAdapter", "sennit._driver.runtime.Runtime",
))  # fmt: skip


def package_of(module_name: str) -> str:
    """Returns the name of the top-level package that a module is in."""
    return module_name.partition(".")[0]


@functools.cache
def _is_installed(path: str) -> bool:
    if path.startswith((_STANDARD_FOLDER, PACKAGE_FOLDER, "<frozen ")):
        return True
    return not _INSTALL_FOLDERS.isdisjoint(path.split(os.sep))


def _location_of(package: str) -> str:
    """Returns where a package is, without importing it. That is "" if it is in no file."""
    module = sys.modules.get(package)
    if module is None:
        spec = importlib.util.find_spec(package)
    elif getattr(module, "__file__", None):
        return str(module.__file__)
    else:
        spec = getattr(module, "__spec__", None)
    if spec is None:
        return ""
    return spec.origin or next(iter(spec.submodule_search_locations or ()), "")


class Libraries:
    """What is a library to one tool. Its own package is none, even if that is installed."""

    def __init__(self, tool_module: str) -> None:
        self._own_package = package_of(tool_module)
        if self._own_package in sys.stdlib_module_names:
            self._own_package = "__main__"

    def has_module(self, name: str) -> bool:
        """Tells whether the module of that name belongs to a library."""
        package = package_of(name)
        if package in (self._own_package, "__main__", ""):
            return False
        location = _location_of(package)
        return location in ("built-in", "frozen") or _is_installed(location)

    def has_function(self, function: FunctionType) -> bool:
        """Tells whether a function's code is a library's. `functools.wraps` does not mislead it."""
        package = package_of(function.__globals__.get("__name__", ""))
        return package != self._own_package and _is_installed(function.__code__.co_filename)

    def has_class(self, cls: type) -> bool:
        """Tells whether a class is a library's."""
        if not self.has_module(cls.__module__):
            return False
        if self.name_of(cls) is not None:
            return True
        # A class that `exec` or `make_dataclass` has made claims to be of the standard library.
        members = list(vars(cls).values())
        return all(self.has_function(each) for each in members if isinstance(each, FunctionType))

    def name_of(self, value: Any) -> str | None:
        """Returns the full name and the version of what a library defines, or else None."""
        if isinstance(value, ModuleType):
            return versioned(value.__name__) if self.has_module(value.__name__) else None
        if not callable(value):
            return None

        name = getattr(value, "__name__", None)
        # A library's function may be a method of one of its objects, as `random.random` is.
        owner = getattr(value, "__self__", value)
        module = getattr(value, "__module__", None) or type(owner).__module__
        if not isinstance(name, str) or module not in sys.modules:
            return None
        if vars(sys.modules[module]).get(name) is not value or not self.has_module(module):
            return None
        return f"{versioned(module)} {name}"


def versioned(module_name: str) -> str:
    """Returns a module's name, with its package's version if that is loaded and states one."""
    package = package_of(module_name)
    if package == "sennit" or package in sys.stdlib_module_names or package not in sys.modules:
        return module_name
    return f"{module_name} {vars(sys.modules[package]).get('__version__', '')}"


def full_name(cls: type) -> str:
    """Returns the name of a class, with that of its module."""
    return f"{cls.__module__}.{cls.__qualname__}"


def is_inert(cls: type) -> bool:
    """Tells whether a class is one of locks, loggers and the like."""
    return any(full_name(base) in _INERT_CLASSES for base in cls.__mro__)


def is_value_class(cls: type) -> bool:
    """Tells whether the instances of a library's class are plain values."""
    if hasattr(cls, "__next__") or ".random" in cls.__module__:
        return False
    is_record = hasattr(cls, "__dataclass_fields__") or hasattr(cls, "__pydantic_fields_set__")
    if is_record or issubclass(cls, (str, int, float, tuple)) or hasattr(cls, "_member_map_"):
        return True
    return package_of(cls.__module__).lstrip("_") in _VALUE_PACKAGES
