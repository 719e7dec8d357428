"""Keeps the pickles of version 0.1.0 loadable.

A pickle names each class and function by the module that defined it. For each such module that has
moved, `sys.modules` gets a stand-in, which finds a name in its new home when it is asked for it.
"""

from __future__ import annotations

import sys

from . import _core
from ._state.errors import exception_for

# The modules of version 0.1.0, and those that define their names.
_NEW_HOMES = {
    "_arrays": ("_tracer.arrays",),
    "_binding": ("_primitive",),
    "_contexts": ("_program.contexts", "_ops.markers", "_state.context"),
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


class _MovedModule(type(sys)):  # type: ignore[misc]
    """Stands for a module that has moved. Its base is `types.ModuleType`, without that import."""

    def __getattr__(self, name: str) -> object:
        # Tools that search sys.modules ask for `__file__` and the like, which must load nothing.
        if not name.startswith("_"):
            old_name = str(self.__name__).removeprefix("sennit.")
            for home in _NEW_HOMES[old_name]:
                module = __import__(home, globals(), fromlist=["__name__"], level=1)
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")


def exception(fault: int, message: str, cause: object, source: str) -> BaseException:
    """Unpickles an error of version 0.1.0, where only the message tells a division by zero."""
    reason = _core.REASON_ZERO_DIVISION if "by zero" in message else _core.REASON_OTHER
    return exception_for(fault, message, cause, source, reason)


def register() -> None:
    """Puts the stand-ins in `sys.modules`."""
    for old_name in _NEW_HOMES:
        full_name = f"sennit.{old_name}"
        sys.modules[full_name] = _MovedModule(full_name)
