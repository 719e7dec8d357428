"""Types as `sennit.extend` shows them, and the host types that users register."""

from __future__ import annotations

from . import _core
from ._errors import UntraceableError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

ANY, BOOL, INT, FLOAT, TEXT, BYTES, ARRAY, LIST, OPTIONAL, FEEDBACK, TREE, HOST = range(12)


class Type(_core.Handle):
    """One of the engine's types."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and _core.equal(self, other)

    def __hash__(self) -> int:
        return hash(_core.identity(self))

    def __repr__(self) -> str:
        return str(_core.shown(self)).removeprefix("type ")


class AVal:
    """What is known of a value while tracing. Subclass it for a new type of value.

    Without an `__eq__` of its own, two of one class are equal.
    """

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class StrAVal(AVal):
    """Text."""

    __slots__ = ()


class IntAVal(AVal):
    """An integer of 64 bits."""

    __slots__ = ()


class FloatAVal(AVal):
    """A float of 64 bits."""

    __slots__ = ()


class BoolAVal(AVal):
    """True or false."""

    __slots__ = ()


class OtherAVal(AVal):
    """A list, an array, an optional, or anything else that the engine has a type for."""

    __slots__ = ("type",)

    def __init__(self, engine_type: Type) -> None:
        self.type = engine_type

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OtherAVal) and self.type == other.type

    def __hash__(self) -> int:
        return hash(self.type)

    def __repr__(self) -> str:
        return f"AVal({self.type!r})"


_SCALARS: dict[int, AVal] = {BOOL: BoolAVal(), INT: IntAVal(), FLOAT: FloatAVal(), TEXT: StrAVal()}
trace_types: dict[type, Callable[[Any], AVal]] = {}
zeros: dict[type, Callable[[Any], Any]] = {}
joins: dict[type, Callable[[list[Any], Any], Any]] = {}
operators: dict[tuple[str, type], Callable[[Any, Any], Any]] = {}
_described: dict[tuple[type, str], Type] = {}


def new_type(tag: int, detail: object = None) -> Type:
    made: Type = _core.type_new(tag, detail)
    return made


def registered(table: dict[type, Any], cls: type) -> Any:
    """The entry for a class or its nearest base, or None."""
    for base in cls.__mro__:
        if base in table:
            return table[base]
    return None


def type_of_aval(aval: AVal) -> Type:
    """Types are never freed, so avals that hold the same get one."""
    if isinstance(aval, OtherAVal):
        return aval.type
    for tag, scalar in _SCALARS.items():
        if isinstance(aval, type(scalar)):
            return new_type(tag)
    key = type(aval), repr(aval.__getstate__())
    if key not in _described:
        _described[key] = new_type(HOST, (type(aval).__name__, aval))
    return _described[key]


def type_of_host(value: object) -> Type:
    rule = registered(trace_types, type(value))
    return type_of_aval(rule(value)) if rule else new_type(HOST, (type(value).__name__, None))


def aval_of(value: object) -> AVal:
    """The aval of an engine's type, a traced value or a variable."""
    tag, detail = _core.tag(value), _core.detail(value)
    if tag == HOST and isinstance(detail[1], AVal):
        return detail[1]
    return _SCALARS.get(tag) or OtherAVal(new_type(tag, detail))


def avalof(value: object, /) -> AVal:
    """The abstract value of a concrete or a traced one."""
    if rule := registered(trace_types, type(value)):
        aval: AVal = rule(value)
        return aval
    if _core.tag(value) == HOST and _core.detail(value)[1] is None:
        raise untraceable(_core.detail(value)[0])
    return aval_of(value)


def untraceable(class_name: str) -> UntraceableError:
    if class_name in ("int", "str"):
        return UntraceableError("an int must fit 64 bits, and a text have no lone surrogate")
    return UntraceableError(
        f"a {class_name} cannot be traced: mark it static, make its class a tree with "
        "sennit.tree_util.register_dataclass, or a type with sennit.extend.register_trace_type"
    )


def expanded(engine_type: Type) -> Any:
    """A tree of types, none of which is a tree's."""
    if _core.tag(engine_type) != TREE:
        return engine_type
    return tree_map(expanded, _core.detail(engine_type))


def tree_map(function: Callable[[Any], Any], tree: Any) -> Any:
    return _core.unflatten(_core.shape(tree), [function(leaf) for leaf in _core.leaves(tree)])
