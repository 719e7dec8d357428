"""The engine's types, the abstract values (avals) that stand for them in `sennit.extend`, and the
tables of the types that users register."""

from __future__ import annotations

from .. import _core
from .errors import UntraceableError
from .trees import map_leaves

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")

#: The tags of the types that `sennit.numpy` works on.
NUMBER_TAGS = (_core.TYPE_BOOL, _core.TYPE_INT, _core.TYPE_FLOAT, _core.TYPE_ARRAY)


class Type(_core.Handle):
    """One of the engine's types."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and _core.equal(self, other)

    def __hash__(self) -> int:
        return _core.identity_hash(self)

    def __repr__(self) -> str:
        return _core.show(self).removeprefix("type ")

    def __reduce__(self) -> tuple[Any, ...]:
        return new_type, (_core.type_tag(self), _core.type_detail(self))


def new_type(tag: int, detail: object = None) -> Type:
    """Returns the type with that tag and detail, which include/sennit/value.h describes."""
    made: Type = _core.type_new(tag, detail)
    return made


class Hole(_core.Handle):
    """A variable as the engine shows it."""

    __slots__ = ()


def with_types_for_variables(tree: Any) -> Any:
    """Returns the tree with its type in place of each `IRVar`, a class that may not be loaded."""

    def is_variable(leaf: object) -> bool:
        return hasattr(type(leaf), "_variable_type")

    if not any(map(is_variable, _core.leaves(tree))):
        return tree
    return map_leaves(lambda leaf: leaf._variable_type if is_variable(leaf) else leaf, tree)


def expand_tree_type(engine_type: Type) -> Any:
    """Turns the type of a tree into a tree of types, none of which is that of a tree."""
    if _core.type_tag(engine_type) != _core.TYPE_TREE:
        return engine_type
    return map_leaves(expand_tree_type, _core.type_detail(engine_type))


# ---- Abstract values ----


class AVal:
    """An abstract value: what is known of a value while a function is traced.

    Subclass it to describe a new type of value, and see `register_trace_type`. Unless the subclass
    has an `__eq__` of its own, all its instances are equal.
    """

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class StrAVal(AVal):
    """The abstract value of a text."""

    __slots__ = ()


class IntAVal(AVal):
    """The abstract value of an integer of 64 bits."""

    __slots__ = ()


class FloatAVal(AVal):
    """The abstract value of a float of 64 bits."""

    __slots__ = ()


class BoolAVal(AVal):
    """The abstract value of a bool."""

    __slots__ = ()


class OtherAVal(AVal):
    """The abstract value of a list, an array, an optional, or any other type of the engine's."""

    __slots__ = ("type",)

    def __init__(self, engine_type: Type) -> None:
        self.type = engine_type

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OtherAVal) and self.type == other.type

    def __hash__(self) -> int:
        return hash(self.type)

    def __repr__(self) -> str:
        return f"AVal({self.type!r})"


_SCALAR_AVALS: dict[int, AVal] = {
    _core.TYPE_BOOL: BoolAVal(),
    _core.TYPE_INT: IntAVal(),
    _core.TYPE_FLOAT: FloatAVal(),
    _core.TYPE_TEXT: StrAVal(),
}

# ---- What users have registered through sennit.extend ----

#: By the class of a value: the function that gives its aval.
aval_rules: dict[type, Callable[[Any], AVal]] = {}
#: By the class of an aval: the function that gives the value which its zero stands for.
zero_rules: dict[type, Callable[[Any], Any]] = {}
#: By the class of an aval: the function that joins a list of feedback.
join_rules: dict[type, Callable[[list[Any], Any], Any]] = {}
#: By the name of an operator's primitive, and then by the class of an aval: what it means.
operator_rules: dict[str, dict[type, Callable[[Any, Any], Any]]] = {}
#: The names of those operators that have a rule for a text, an int, a float or a bool.
scalar_operators: set[str] = set()


def find_rule(rules: dict[type, T], cls: type) -> T | None:
    """Returns the rule for a class or its nearest base, or None."""
    for base in cls.__mro__:
        if base in rules:
            return rules[base]
    return None


def is_trace_type(cls: type) -> bool:
    """Tells whether `register_trace_type` has been given the class or a base of it."""
    return find_rule(aval_rules, cls) is not None


# ---- Between avals and types ----

# Types are never freed, so all avals of one class and one state share one.
_host_types: dict[tuple[type, str], Type] = {}


def type_of_aval(aval: AVal) -> Type:
    """Returns the engine's type for an aval."""
    if isinstance(aval, OtherAVal):
        return aval.type
    for tag, scalar in _SCALAR_AVALS.items():
        if isinstance(aval, type(scalar)):
            return new_type(tag)

    key = (type(aval), repr(aval.__getstate__()))
    if key not in _host_types:
        _host_types[key] = new_type(_core.TYPE_HOST, (type(aval).__name__, aval))
    return _host_types[key]


def type_of_host_object(value: object) -> Type:
    """Returns the type of an object that the engine cannot look into."""
    rule = find_rule(aval_rules, type(value))
    if rule is None:
        return new_type(_core.TYPE_HOST, (type(value).__name__, None))
    return type_of_aval(rule(value))


def aval_of_type(value: object) -> AVal:
    """Returns the aval for a type, or for the type of a traced value, a zero or a variable."""
    tag = _core.type_tag(value)
    if tag in _SCALAR_AVALS:
        return _SCALAR_AVALS[tag]

    detail = _core.type_detail(value)
    if tag == _core.TYPE_HOST:
        _, description = detail
        if isinstance(description, AVal):
            return description
    return OtherAVal(new_type(tag, detail))


def refuse_untraceable(value: object) -> None:
    """Raises if the value's type is that of a class which no one has registered."""
    if _core.type_tag(value) != _core.TYPE_HOST:
        return
    class_name, description = _core.type_detail(value)
    if description is not None:
        return

    if class_name in ("int", "str"):
        raise UntraceableError("an int must fit 64 bits, and a text have no lone surrogate")
    raise UntraceableError(
        f"a value of class {class_name} cannot be traced: mark it static, make its class a tree "
        "with sennit.tree_util.register_dataclass, or a type with sennit.extend.register_trace_type"
    )


def avalof(value: object, /) -> AVal:
    """Returns the abstract value of a concrete or a traced value.

    It raises `TypeError` for a value that cannot be traced.
    """
    rule = find_rule(aval_rules, type(value))
    if rule is not None:
        return rule(value)
    refuse_untraceable(value)
    return aval_of_type(value)
