"""The digest of a value and of all that it leads to, which is the same in every process.

The user's functions count by their code and by the variables that they read, and the user's
objects by their class and their state. A library's code counts by its name.
"""

from __future__ import annotations

import contextlib
import copyreg
import functools
import gc
import hashlib
import importlib
import io
import marshal
import os
import pathlib
import pickle
import re
import types
from collections.abc import Callable, Hashable, Iterator
from typing import Any, Protocol

from ... import _core
from ..._primitive import Prim
from ..._program import IR
from ..specs import Spec
from .bytecode import Import, Scope, Use, reads_files, uses_of
from .files import files_named_by
from .libraries import Libraries, full_name, is_inert, is_value_class, versioned
from .variables import (
    UNSET,
    Variable,
    access_of,
    cache_of,
    cell_variable,
    defaults_of,
    is_environment,
    leads_to_any_module,
)

# Later versions write a value in two ways, depending on what else refers to it.
_MARSHAL_VERSION = 2
_PICKLE_PROTOCOL = 5
# A value is large if it takes more steps than this to walk. One step is an object, or some bytes.
_MOST_STEPS = 256
_BYTES_PER_STEP = 64
_CODES_REMEMBERED = 4096
# A longer file counts by its size and its time of change.
_LONGEST_FILE_READ = 16 << 20

_ATOMS = frozenset((type(None), type(...), bool, int, float, complex, str, bytes))
_PLAIN_COLLECTIONS = frozenset((list, tuple, dict))
# These bounds keep cycles, and items that are shared many times, away from `marshal`.
_DEEPEST_PLAIN_DATA = 6
_WIDEST_PLAIN_DATA = 1 << 23

_BUILT_INS_THAT_READ_ANYTHING = ("eval", "exec", "globals", "__import__")
# A new key to an account is no reason to run a tool again, and a replay must work without one.
_SECRET_NAME = re.compile("(KEY|TOKEN|SECRET|PASSWORD)(?![A-Z])", re.IGNORECASE)
# Of the data that Python and its libraries keep in a class, only these say what the class does.
_DEFINING_MEMBERS = ("__annotations__", "__pydantic_fields__", "_member_map_")


class Observer(Protocol):
    """What a walk tells of its findings. `reading.Reading` implements and describes it."""

    def known_digest(self, variable: Variable) -> bytes | None: ...
    def settle(self, variable: Variable, digest: bytes, *, is_large: bool) -> bytes: ...
    def note_empty_cache(self, cache: Variable) -> None: ...
    def is_computed(self, cache: Variable, digest: bytes) -> bool: ...
    def note_write(self, variable: Variable) -> None: ...
    def raise_doubt(self, reason: str) -> None: ...
    def note_function(self, function: types.FunctionType) -> None: ...


def _join(kind: str, *digests: bytes) -> bytes:
    return hashlib.sha256(b"".join((kind.encode(errors="replace"), b"\0", *digests))).digest()


def _constant_digest(constant: Any) -> bytes:
    if isinstance(constant, types.CodeType):
        return _code_digest(constant)
    if isinstance(constant, tuple):
        return _join("tuple", *map(_constant_digest, constant))
    if isinstance(constant, frozenset):
        return _join("frozenset", *sorted(map(_constant_digest, constant)))
    return _join("constant", ascii(constant).encode())


@functools.lru_cache(_CODES_REMEMBERED)
def _code_digest(code: types.CodeType) -> bytes:
    """It leaves out the file and the lines, so that code may be moved."""
    names = (code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars)
    counts = (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags)
    return _constant_digest((code.co_code, code.co_exceptiontable, code.co_consts, names, counts))


def _is_plain_data(collection: Any) -> bool:
    """Tells whether `marshal` may write a collection at once, which is much faster than a walk."""
    level = [collection]
    for _ in range(_DEEPEST_PLAIN_DATA):
        items = gc.get_referents(*level)
        classes = set(map(type, items)) - _ATOMS
        if not classes:
            return True
        if not classes <= _PLAIN_COLLECTIONS:
            return False
        level = [item for item in items if type(item) in classes]
        if sum(map(len, level)) > _WIDEST_PLAIN_DATA:
            return False
    return False


def _is_special(name: str) -> bool:
    return name.startswith("_") and name.endswith("_")


def _primitives_of(program: IR) -> Iterator[Prim]:
    for equation in program.ir_eqns:
        yield equation.prim
        for leaf in _core.leaves(equation.params):
            if isinstance(leaf, IR):
                yield from _primitives_of(leaf)


class Walk:
    """One walk over values. They must not be taken to stay as they are after it."""

    def __init__(self, libraries: Libraries, observer: Observer) -> None:
        self._libraries = libraries
        self._observer = observer
        #: For each value that is being walked, how deep it lies.
        self._depths: dict[Hashable, int] = {}
        #: For each value that is done, its digest and the value itself, which keeps its id taken.
        self._done: dict[Hashable, tuple[bytes, Any]] = {}
        self._names: list[str] = []  # Those of the variables that are being walked.
        self._steps = 0

    def variable(self, variable: Variable) -> bytes:
        """Returns the digest of a variable's value."""
        return self._once(("variable", variable.place), variable, lambda: self._read(variable))

    def _read(self, variable: Variable) -> bytes:
        known = self._observer.known_digest(variable)
        if known is not None:
            return known

        value = variable.value
        steps_before = self._steps
        self._names.append(variable.name)
        try:
            digest = self._file(value) if isinstance(value, pathlib.Path) else self.value(value)
        except Exception as error:  # Pickling and importing run code, which may raise anything.
            self._note_unknown(f"cannot be read ({type(error).__name__})")
            digest = _join("unreadable")
        self._names.pop()

        # Code leads to other variables, each of which is to be looked at again.
        is_code = isinstance(value, (types.FunctionType, types.MethodType, types.ModuleType))
        is_large = self._steps - steps_before > _MOST_STEPS and not is_code
        if is_large:
            self._steps = steps_before
        return self._observer.settle(variable, digest, is_large=is_large)

    def _note_unknown(self, what: str) -> None:
        self._observer.raise_doubt(f"{self._names[-1]} {what}")

    def value(self, value: Any) -> bytes:
        """Returns the digest of a value."""
        if type(value) in _ATOMS:
            return self._plain(value)
        identity: Hashable = id(value)
        if type(value) is types.MethodType:
            identity = (id(value.__func__), id(value.__self__))
        return self._once(identity, value, lambda: self._by_kind(value))

    def _once(self, identity: Hashable, value: Any, compute: Callable[[], bytes]) -> bytes:
        """Computes a digest, unless this walk has done so or is doing so, as in a recursion."""
        if identity in self._done:
            return self._done[identity][0]
        if identity in self._depths:
            return _join(f"cycle of {len(self._depths) - self._depths[identity]}")

        self._steps += 1
        self._depths[identity] = len(self._depths)
        try:
            digest = compute()
        finally:
            del self._depths[identity]
        self._done[identity] = (digest, value)
        return digest

    def _all(self, kind: str, *values: Any) -> bytes:
        return _join(kind, *map(self.value, values))

    def _by_kind(self, value: Any) -> bytes:
        cls = type(value)
        if cls in (list, tuple, dict, set, frozenset):
            return self._collection(value.copy() if cls in (list, dict, set) else value)
        if value is UNSET:
            return _join("unset")

        name = self._libraries.name_of(value)
        if name is not None:
            return _join(name)
        if cls is types.FunctionType:
            return self._function(value, UNSET)
        if cls is types.MethodType:
            return self._method(value)
        if isinstance(value, types.ModuleType):
            return self._module(value)
        if isinstance(value, type):
            return self._class(value)
        if self._libraries.has_class(cls):
            return self._library_object(value)
        # The state is taken twice, since a class may leave some of it out of its pickles.
        return _join("object", self._all("", cls, object.__getstate__(value)), self._pickled(value))

    # ---- Data ----

    def _bytes(self, data: bytes | memoryview) -> bytes:
        self._steps += 1 + len(data) // _BYTES_PER_STEP
        return hashlib.sha256(data).digest()

    def _plain(self, value: Any) -> bytes:
        return self._bytes(marshal.dumps(value, _MARSHAL_VERSION))

    def _collection(self, items: Any) -> bytes:
        """Takes a collection that no other thread can change."""
        kind = type(items).__name__
        if isinstance(items, (set, frozenset)):
            if {str}.issuperset(map(type, items)):
                return _join(kind, self._plain(sorted(items)))
            return _join(kind, *sorted(map(self.value, items)))
        if _is_plain_data(items):
            return self._plain(items)
        if isinstance(items, dict):
            return self._all(kind, list(items), list(items.values()))
        return self._all(kind, *items)

    def _file(self, path: pathlib.Path) -> bytes:
        name = self._plain(str(path))
        if not os.path.isfile(path):
            return name
        status = path.stat()
        if status.st_size > _LONGEST_FILE_READ:
            return _join(f"file {status.st_size} {status.st_mtime_ns}", name)
        return _join("file", name, self._bytes(path.read_bytes()))

    def _unknown(self, value: Any) -> bytes:
        name = full_name(type(value)).removeprefix("builtins.")
        self._note_unknown(f"holds an object of the class {name}")
        return _join("unknown")

    def _pickled(self, value: Any) -> bytes:
        """Returns the digest of what `pickle` would make a copy of the value from."""
        reduce: Any = copyreg.dispatch_table.get(type(value))
        try:
            parts = reduce(value) if reduce else value.__reduce_ex__(_PICKLE_PROTOCOL)
        except (TypeError, pickle.PicklingError):
            return self._unknown(value)
        if isinstance(parts, str):
            return _join(f"global {parts}")
        # The items of a list or a dict come as iterators.
        listed = [list(part) if isinstance(part, Iterator) else part for part in parts]
        return self._all("pickled", *listed)

    def _library_object(self, value: Any) -> bytes:
        cls = type(value)
        if is_inert(cls) or (isinstance(value, io.IOBase) and not value.readable()):
            return _join("inert")
        if isinstance(value, pickle.PickleBuffer):
            return _join("buffer", self._bytes(value.raw()))
        if isinstance(value, pathlib.PurePath):
            return self._all("path", str(value))
        if isinstance(value, types.MappingProxyType):
            return self.value(dict(value))
        if isinstance(value, types.CodeType):
            return _code_digest(value)
        if isinstance(value, (staticmethod, classmethod)):
            return self._all(cls.__name__, value.__func__)
        if isinstance(value, property):
            return self._all("property", value.fget, value.fset)
        if isinstance(value, functools.cached_property):
            return self._all("property", value.func)
        if isinstance(value, Spec):
            return self._all("spec", value.json)
        if isinstance(value, IR):
            return self._all("program", repr(value), *dict.fromkeys(_primitives_of(value)))
        if isinstance(value, Prim):
            return self._primitive(value)
        if "__wrapped__" in getattr(value, "__dict__", ()) and cls is not functools.partial:
            return self._wrapper(full_name(cls), value, [])
        if is_value_class(cls):
            return self._pickled(value)
        return self._unknown(value)

    # ---- Code ----

    def _primitive(self, prim: Prim) -> bytes:
        rule = prim._rules.get(_core.RULE_IMPL)
        if rule is None:
            return _join(prim.name)
        if rule.tool is not None:
            return self._all(prim.name, rule.tool.keys.function, rule.tool.keys.version)
        return self._all(prim.name, rule.synchronous, rule.asynchronous)

    def _module(self, module: types.ModuleType) -> bytes:
        members = vars(module)
        names = [name for name in sorted(members) if not _is_special(name) or name == "__getattr__"]
        digests = [self.variable(Variable(members, name, members[name])) for name in names]
        return _join("module", self.value(names), *digests)

    def _class(self, cls: type) -> bytes:
        if self._libraries.has_class(cls):
            return _join(f"{versioned(cls.__module__)} {cls.__qualname__}")

        members = {}
        for name, member in sorted(vars(cls).items()):
            is_code = isinstance(member, (types.FunctionType, classmethod, staticmethod, property))
            is_bookkeeping = name == "_abc_impl" or (_is_special(name) and not is_code)
            if not is_bookkeeping or (name in _DEFINING_MEMBERS and member):
                members[name] = member
        # Pydantic moves the defaults of private attributes there.
        for name, private in vars(cls).get("__private_attributes__", {}).items():
            members[name] = (private.default, private.default_factory)
        return self._all("class", cls.__name__, cls.__bases__, type(cls), members)

    def _method(self, method: types.MethodType) -> bytes:
        function = method.__func__
        if not isinstance(function, types.FunctionType) or self._libraries.has_function(function):
            return self._all("method", function, method.__self__)
        if function.__code__.co_argcount == 0:  # It takes its receiver among `*args`.
            return self._all("method", function, method.__self__)
        return self._function(function, method.__self__)

    def _wrapper(self, name: str, wrapper: Any, closed_over: list[Any]) -> bytes:
        """A library's decorator counts by what it wraps and by its plain settings."""
        members = {key: item for key, item in vars(wrapper).items() if not _is_special(key)}
        settings = [item for item in (*members.values(), *closed_over) if type(item) in _ATOMS]
        # `functools.singledispatch` has its other implementations there.
        registry = members.get("registry")
        return self._all(name, wrapper.__wrapped__, settings, registry)

    def _library_function(self, function: types.FunctionType) -> bytes:
        module = function.__globals__.get("__name__", "")
        name = f"{versioned(module)} {function.__code__.co_qualname}"
        closed_over = [cell_variable(cell, "").value for cell in function.__closure__ or ()]
        if "__wrapped__" in vars(function):
            return self._wrapper(name, function, closed_over)
        return self._all(name, *closed_over)

    def _function(self, function: types.FunctionType, receiver: Any) -> bytes:
        if self._libraries.has_function(function):
            return self._library_function(function)

        self._observer.note_function(function)
        digests = [_code_digest(function.__code__)]
        for default in defaults_of(function):
            digests.append(_join(default.name, self.variable(default)))
        for use in uses_of(function.__code__):
            if isinstance(use, Import):
                digests.append(self._import(use, function))
            elif use.scope is not Scope.RECEIVER or receiver is not UNSET:
                digests.append(self._use(use, function, receiver))
        if reads_files(function.__code__):
            digests.extend(self._files(function, receiver))
        return _join("function", *digests)

    def _files(self, function: types.FunctionType, receiver: Any) -> list[bytes]:
        files = files_named_by(function, receiver, self._libraries)
        if not files:
            self._observer.raise_doubt(f"{function.__name__} opens something that is no known file")
        return [self.variable(file) for file in files]

    def _use(self, use: Use, function: types.FunctionType, receiver: Any) -> bytes:
        variable, only_writes = access_of(use, function, receiver, self._libraries)
        if only_writes:
            self._observer.note_write(variable)
            is_path = isinstance(variable.value, pathlib.Path)
            return self.value(variable.value if is_path else UNSET)
        if is_environment(variable.value) and use.argument is not None:
            if _SECRET_NAME.search(use.argument):
                return _join("secret")
            return self.variable(Variable(os.environ, use.argument, os.getenv(use.argument)))
        if variable.value is os.getenv:
            return self.variable(variable._replace(value=os.environ))
        if leads_to_any_module(variable.value):
            self._note_unknown(f"finds a module through {variable.name}")
            return _join("unknown")
        if variable.value is UNSET and use.name in _BUILT_INS_THAT_READ_ANYTHING:
            self._note_unknown(f"calls {use.name}()")
        cache = cache_of(variable)
        if cache is not None:
            return self._cached_property(variable, cache)
        return self.variable(variable)

    def _cached_property(self, method: Variable, cache: Variable) -> bytes:
        """A value that the method is known to give adds nothing, since a replay lacks it."""
        of_method = self.variable(method)
        if cache.value is UNSET:
            self._observer.note_empty_cache(cache)
            return of_method
        of_both = _join("cached", of_method, self.variable(cache))
        return of_method if self._observer.is_computed(cache, of_both) else of_both

    def _import(self, statement: Import, function: types.FunctionType) -> bytes:
        """The user's module is imported here, so that it counts the same before the first call."""
        if statement.module == "os" and {"environ", "getenv"} & set(function.__code__.co_names):
            self._note_unknown("reads the environment through an import of its own")
        if self._libraries.has_module(statement.module):
            return _join("library")
        package = function.__globals__.get("__package__")
        try:
            module = importlib.import_module(statement.module, package)
        except ImportError:
            return _join("missing")
        if not statement.names:
            return self.value(module)

        members = vars(module)
        digests = []
        for name in statement.names:
            if name not in members:
                with contextlib.suppress(ImportError):
                    importlib.import_module(f"{module.__name__}.{name}")
            digests.append(self.variable(Variable(members, name, members.get(name, module))))
        return _join("import", *digests)
