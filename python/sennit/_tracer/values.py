"""Traced values and concrete arrays, and the primitive that each of Python's operators binds."""

from __future__ import annotations

from .. import _core
from .._core import TYPE_ANY, TYPE_ARRAY, TYPE_HOST, TYPE_LIST, TYPE_OPTIONAL, TYPE_TEXT, TYPE_TREE
from .._primitive import apply, bind, built_in
from .._state.types import NUMBER_TAGS, aval_of_type, find_rule, operator_rules, scalar_operators
from .base import Operand, as_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, NoReturn

concat_p = built_in("concat")
match_p = built_in("match")

# ---- Binary operators. Each `name` is that of the primitive which the operator is on numbers. ----


def _operate(name: str, left: Any, right: Any) -> Any:
    """Binds what an operator means for the types of its operands."""
    tags = (_core.type_tag(left), _core.type_tag(right))
    if TYPE_HOST in tags or scalar_operators:
        if TYPE_HOST in tags:
            from .moments import as_comparable

            left, right = as_comparable(name, left, right)
            left = as_field(left)
            right = as_field(right)
            tags = (_core.type_tag(left), _core.type_tag(right))
        result = _apply_registered_operator(name, left, right)
        if result is not _core.MISSING:
            return result
    if name == "add" and TYPE_TEXT in tags and TYPE_HOST not in tags:
        return bind(concat_p, (left, right), {})

    # A list beside an array stands for an array. None has the type of a tree too, but does not.
    has_none = left is None or right is None
    is_list_beside_array = TYPE_ARRAY in tags and TYPE_TREE in tags and not has_none
    if is_list_beside_array:
        return _operate_on_arrays(name, left, right)
    if name in ("eq", "ne") and not all(tag in NUMBER_TAGS for tag in tags):
        equal = bind(match_p, (left, right), {})
        return equal if name == "eq" else apply("not", equal)
    if name == "add" and TYPE_LIST in tags:
        return apply("extend", left, right)
    if name == "matmul":
        return _operate_on_arrays(name, left, right)
    return bind(built_in(name), (left, right), {})


def _apply_registered_operator(name: str, left: Any, right: Any) -> Any:
    """Applies a user's rule for the type of either operand, or else returns `_core.MISSING`."""
    if name == "ne":
        equal = _apply_registered_operator("eq", left, right)
        return equal if equal is _core.MISSING else apply("not", equal)

    rules = operator_rules.get(name)
    if rules is None:
        return _core.MISSING
    for operand in (left, right):
        # A rule for ints is not meant for every operator that has a constant int beside it.
        is_scalar_tracer = name in scalar_operators and isinstance(operand, Tracer)
        if not is_scalar_tracer and _core.type_tag(operand) != TYPE_HOST:
            continue
        rule = find_rule(rules, type(aval_of_type(operand)))
        if rule is not None:
            return rule(left, right)
    return _core.MISSING


def _operate_on_arrays(name: str, left: Any, right: Any) -> Any:
    from .array_math import matmul
    from .arrays import asarray

    left = asarray(left)
    right = asarray(right)
    if name == "matmul":
        return matmul(left, right)
    return apply(name, left, right)


def _operator(name: str) -> Callable[[Any, Any], Any]:
    return lambda self, other: _operate(name, self, other)


def _reflected_operator(name: str) -> Callable[[Any, Any], Any]:
    return lambda self, other: _operate(name, other, self)


class _Operators(Operand):
    """What traced values and arrays share: Python's operators, and an array's attributes."""

    __slots__ = ()
    __array_ufunc__ = None  # This makes NumPy leave its operators to ours.

    __add__ = _operator("add")
    __sub__ = _operator("sub")
    __mul__ = _operator("mul")
    __truediv__ = _operator("div")
    __floordiv__ = _operator("floordiv")
    __mod__ = _operator("rem")
    __pow__ = _operator("pow")
    __matmul__ = _operator("matmul")
    __and__ = _operator("and")
    __or__ = _operator("or")
    __xor__ = _operator("xor")
    __lt__ = _operator("lt")
    __le__ = _operator("le")
    __gt__ = _operator("gt")
    __ge__ = _operator("ge")

    __radd__ = _reflected_operator("add")
    __rsub__ = _reflected_operator("sub")
    __rmul__ = _reflected_operator("mul")
    __rtruediv__ = _reflected_operator("div")
    __rfloordiv__ = _reflected_operator("floordiv")
    __rmod__ = _reflected_operator("rem")
    __rpow__ = _reflected_operator("pow")
    __rmatmul__ = _reflected_operator("matmul")
    __rand__ = _reflected_operator("and")
    __ror__ = _reflected_operator("or")
    __rxor__ = _reflected_operator("xor")

    def __eq__(self, other: object) -> Any:
        return _operate("eq", self, other)

    def __ne__(self, other: object) -> Any:
        return _operate("ne", self, other)

    def __hash__(self) -> int:
        return _core.identity_hash(self)

    def __neg__(self) -> Any:
        return apply("neg", self)

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return apply("abs", self)

    def __invert__(self) -> Any:
        return apply("not", self)

    def __getitem__(self, index: Any) -> Any:
        from .indexing import index_array

        return index_array(self, index)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of no axes has no length")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getattr__(self, name: str) -> Any:
        if _core.type_tag(self) in NUMBER_TAGS and not name.startswith("_"):
            from . import array_math

            if name in array_math.PROPERTIES:
                return array_math.PROPERTIES[name](self)
            if name in array_math.METHODS:
                return array_math.METHODS[name].__get__(self)
        raise AttributeError(f"a value of type {_core.type_of(self)!r} has no attribute {name!r}")


# ---- Concrete arrays ----


class _ArrayClass(type):
    """Makes `isinstance(value, Array)` true of all that `sennit.numpy` takes as an array."""

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, (Operand, int, float)) and _core.type_tag(value) in NUMBER_TAGS


class Array(_Operators, metaclass=_ArrayClass):
    """A dense array of bools, ints or floats. `sennit.numpy` has the functions that make one.

    It has NumPy's operators and indexing, attributes such as `shape` and `dtype`, and methods such
    as `sum` and `reshape`. To `isinstance`, a lone number and a traced one count as arrays too.
    """

    __slots__ = ()

    def tolist(self) -> Any:
        """Returns the numbers in nested lists, or the lone number of an array without axes."""
        return memoryview(self).tolist()

    def item(self) -> Any:
        """Returns the one number that the array holds, or raises `ValueError`."""
        view = memoryview(self)
        if view.nbytes != view.itemsize:
            raise ValueError(f"an array of shape {view.shape} is not one number")
        # A view can be cast to one axis only by way of its bytes.
        cells = view.cast("B").cast(view.format)  # type: ignore[call-overload]
        return cells[0]

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __index__(self) -> int:
        if self.shape or self.dtype == "float64":
            raise TypeError(f"{self!r} is not an integer")
        return int(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.tolist(), spec)

    def __str__(self) -> str:
        return str(self.tolist())

    def __repr__(self) -> str:
        return f"Array({self.tolist()}, dtype={self.dtype})"

    def __reduce__(self) -> tuple[Any, ...]:
        from .arrays import asarray

        return asarray, (self.tolist(), str(self.dtype))


# ---- Traced values ----


def _needs_a_run(what: str, advice: str) -> TypeError:
    return TypeError(
        f"a traced value has no {what} until the program runs; "
        f"decorate the function with sennit.program, or {advice}"
    )


def _refusing(what: str, advice: str) -> Callable[..., NoReturn]:
    """Makes a special method for something that Python wants to know at once."""

    def refuse(*_: object) -> NoReturn:
        raise _needs_a_run(what, advice)

    return refuse


class _NoBytesError(TypeError, BufferError):
    """Python itself raises either class for what has no bytes."""


class Tracer(_Operators):
    """Stands for a value while a function is traced."""

    __slots__ = ()

    __bool__ = _refusing(
        "truth", "for `if` write sennit.cond(flag, f, g), and for and, or, not write &, |, ~"
    )
    __str__ = __format__ = _refusing(
        "text", 'for an f-string or str() write sennit.format("... {}", value)'
    )
    __int__ = __float__ = __index__ = _refusing("number", "use its operators, or sennit.numpy")
    __hash__ = _refusing("hash", "for a dict or a set write sennit.switch or sennit.contains")
    __contains__ = _refusing("items", "for `in` write sennit.contains(whole, part)")

    def __bytes__(self) -> NoReturn:
        raise _NoBytesError("a traced value has no bytes until the program runs; use a tool")

    def __repr__(self) -> str:
        # By the invisible U+2063, python/native/builders.c refuses a text that this is pasted into.
        return f"Tracer\u2063({_core.type_of(self)!r})"

    def __len__(self) -> int:
        tag = _core.type_tag(self)
        if tag == TYPE_TREE:
            return len(_core.type_detail(self))
        if tag == TYPE_ARRAY:
            return super().__len__()
        advice = "write sennit.length(value), and sennit.map(f, items) for `for`"
        raise _needs_a_run("length", advice)

    def __getitem__(self, index: Any) -> Any:
        if _core.type_tag(self) in NUMBER_TAGS:
            return super().__getitem__(index)
        from .members import subscript

        return subscript(self, index)

    def __getattr__(self, name: str) -> Any:
        tag = _core.type_tag(self)
        if name == "aval" and tag not in (TYPE_TREE, TYPE_ANY):  # Those may have such a field.
            return aval_of_type(self)
        if tag in (TYPE_TREE, TYPE_OPTIONAL, TYPE_ANY, TYPE_TEXT) and not name.startswith("_"):
            from . import members

            if tag in (TYPE_TEXT, TYPE_ANY) and name in members.TEXT_METHODS:
                return members.TEXT_METHODS[name].__get__(self)
            if tag != TYPE_TEXT:
                return members.field(self, name)
        return super().__getattr__(name)
