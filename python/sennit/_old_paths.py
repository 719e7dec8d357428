"""Keeps the pickles of version 0.1.0 loadable.

A pickle names each class and function by the module that defined it. For each such module that has
moved, an import gives a stand-in, which finds a name in its new home when it is asked for it.
"""

from __future__ import annotations

from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType

from . import _core
from ._state.errors import exception_for

# The modules of version 0.1.0, and those that define their names.
_NEW_HOMES = {
    "_arrays": ("_tracer.arrays",),
    "_binding": ("_primitive",),
    "_contexts": ("_program.contexts", "_ops.markers", "_state.context", "_state.blocks"),
    "_control": ("_ops.control",),
    "_custom": ("_ops.custom",),
    "_errors": ("_state.errors", "_old_paths"),
    "_lists": ("_ops.lists",),
    "_model": ("_ops.model",),
    "_runtime": ("_driver.runtime",),
    "_schema": ("_ops.schema", "_ops.specs"),
    "_text": ("_ops.text", "_ops.markers"),
    "_tool": ("_ops.tool",),
    "_transforms": ("_program.transforms",),
    "_types": ("_state.types",),
    "_values": ("_tracer",),
}


class _MovedModule(ModuleType):
    """Stands for a module that has moved."""

    def __getattr__(self, name: str) -> object:
        # Tools that search sys.modules ask for `__file__` and the like, which must load nothing.
        if not name.startswith("_"):
            old_name = self.__name__.removeprefix("sennit.")
            for home in _NEW_HOMES[old_name]:
                module = __import__(home, globals(), fromlist=["__name__"], level=1)
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")


def exception(fault: int, message: str, cause: object, source: str) -> BaseException:
    """Unpickles an error of version 0.1.0, where only the message tells a division by zero."""
    reason = _core.REASON_ZERO_DIVISION if "by zero" in message else _core.REASON_OTHER
    return exception_for(fault, message, cause, source, reason)


class _Loader(Loader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _MovedModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """A stand-in has no code."""


def spec_for(name: str) -> ModuleSpec | None:
    """Returns what imports the stand-in for a module, or None if no module of that name moved."""
    if name.removeprefix("sennit.") not in _NEW_HOMES:
        return None
    return ModuleSpec(name, _Loader())
