"""Python's operators and its test of truth, for values that may be traced."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from .. import _core
from .._ops import kinds
from .._primitive import apply
from .._tracer import Operand, Tracer, as_field
from . import indexing, lowering, paths, prelude, texts
from .failures import Failure, fallible, plainly, throw
from .objects import class_member, special_method
from .state import current, is_frozen, own, will_change
from .values import Encoded, Lazy, Run, class_of, fields_of, holds_traced, is_open, refuse

Binary = Callable[[Any, Any], Any]

_NUMBERS = (bool, int, float)
_BUILT_IN = (*_NUMBERS, str, list, tuple, dict, type(None))
_DIVISIONS = (operator.truediv, operator.floordiv, operator.mod)
_MAY_FAIL = (*_DIVISIONS, operator.pow)
_ORDERS = (operator.lt, operator.le, operator.gt, operator.ge)


def negated(flag: Any) -> Any:
    """Returns `not flag`, for a bool that may be traced."""
    return apply("not", flag) if isinstance(flag, Tracer) else not flag


def length(value: Any) -> Any:
    """Returns `len(value)`."""
    if isinstance(value, Encoded) and value.cls is dict:
        return indexing.length_of(value.held)
    if isinstance(value, Encoded):
        value = value.items
    if is_open(value):
        counts = [indexing.length_of(item.items) for item in value if type(item) is Run]
        known = len(value) - len(counts)
        return functools.reduce(operator.add, [*counts, known] if known else counts)
    if isinstance(value, Tracer) and class_of(value) is str:
        return indexing.length_of(value)
    if isinstance(value, Tracer) and class_of(value) is Tracer:
        return len(value)
    method = special_method(value, "__len__")
    return plainly(len, stand_in(value)) if method is None else current.get().call(method)


def stand_in(value: Any) -> Any:
    """Returns a plain value of a traced one's class, on which Python raises its own errors."""
    is_scalar = isinstance(value, Tracer) and class_of(value) is not Tracer
    return class_of(value)(1) if is_scalar else value


def _truth(value: Any) -> Any:
    if isinstance(value, Encoded):
        if hasattr(value.cls, "__len__"):
            return length(value) > 0
        return _compare(operator.ne, value, 0) if hasattr(value.cls, "__bool__") else True
    if isinstance(value, Tracer):
        if class_of(value) is Tracer:
            refuse(f"a traced {_core.type_of(value)!r} is neither true nor false; compare it")
        return value if class_of(value) is bool else value != class_of(value)()
    if is_open(value):
        return any(type(item) is not Run for item in value) or length(value) > 0
    method = special_method(value, "__bool__") or special_method(value, "__len__")
    if method is not None:
        return truth(current.get().call(method))
    return isinstance(value, Lazy) or plainly(bool, value)


def truth(value: Any) -> Any:
    """Returns `bool(value)`."""
    return paths.split(_truth, value)


def require_true(value: Any) -> None:
    """Goes on where a value is true, with the options that this leaves of a choice."""
    paths.split(lambda settled: paths.require(_truth(settled)), value)


# ---- Comparing ----


def _all_equal(lefts: Any, rights: Any) -> Any:
    flags = [truth(compare(operator.eq, *pair)) for pair in zip(lefts, rights, strict=True)]
    if any(flag is False for flag in flags):
        return False
    traced = [flag for flag in flags if flag is not True]
    return functools.reduce(operator.and_, traced) if traced else True


def _compares_by_identity(value: Any) -> bool:
    return class_member(type(value), "__eq__") is class_member(object, "__eq__")


def _equal_leaves(left: Any, right: Any) -> Any:
    classes = {class_of(left), class_of(right)}
    if Tracer in classes:
        return lowering.lower(left) == lowering.lower(right)
    if classes <= set(_NUMBERS) or classes == {str}:
        return left == right
    if classes <= set(_BUILT_IN):
        return False
    traced, other = (left, right) if isinstance(left, Tracer) else (right, left)
    # A program holds an enum's member, a date or a Decimal as a text or a number.
    plain = as_field(other)
    if isinstance(plain, (str, int, float)):
        kinds.warn_of_instance(other)
        is_text = isinstance(plain, str)
        return traced == plain if is_text == (class_of(traced) is str) else False
    if _compares_by_identity(other) or hasattr(other, "__dataclass_fields__"):
        return False
    return traced == other


def _equal(left: Any, right: Any) -> Any:
    if isinstance(left, Operand) or isinstance(right, Operand):
        return _equal_leaves(left, right)
    if type(left) is list and type(right) is list and (is_open(left) or is_open(right)):
        return current.get().call(prelude.lists_equal, left, right)
    for cls in (list, tuple, dict):
        if isinstance(left, cls) != isinstance(right, cls):
            return False
    if isinstance(left, (list, tuple)):
        return len(left) == len(right) and _all_equal(left, right)
    if isinstance(left, dict):
        return left.keys() == right.keys() and _all_equal(left.values(), [right[k] for k in left])
    if type(left) is not type(right) or _compares_by_identity(left):
        return identical(left, right)
    if hasattr(left, "model_fields") or hasattr(left, "__dataclass_fields__"):
        declared = getattr(left, "__dataclass_fields__", None) or type(left).model_fields
        names = [name for name, each in declared.items() if getattr(each, "compare", True)]
        return _all_equal(*([fields_of(each)[name] for name in names] for each in (left, right)))
    refuse(f"two of {type(left).__name__} with traced values cannot be compared; compare fields")


def identical(left: Any, right: Any) -> Any:
    """Returns `left is right`, for values that are no choices."""
    if not isinstance(left, Tracer) and not isinstance(right, Tracer):
        if left is not right and is_frozen(left) and is_frozen(right):
            refuse("only the run knows whether these are one object; compare them with ==")
        return left is right

    traced, other = (left, right) if isinstance(left, Tracer) else (right, left)
    if other is None:
        return apply("match", traced, None) if _core.type_tag(traced) == _core.TYPE_ANY else False
    if class_of(other) is bool and class_of(traced) is not Tracer:
        return class_of(traced) is bool and traced == other
    if isinstance(other, Enum):
        return _equal_leaves(traced, other)
    if class_of(other) is class_of(traced) or class_of(traced) is Tracer:
        refuse("a traced value has no identity; compare it with ==")
    return False


def _ordered(order: Binary, left: Any, right: Any) -> Any:
    classes = {class_of(left), class_of(right)}
    if classes == {str}:
        if order in (operator.lt, operator.ge):
            precedes = apply("precedes", left, right)
        else:
            precedes = apply("precedes", right, left)
        return precedes if order in (operator.lt, operator.gt) else negated(precedes)
    if classes == {list} or (isinstance(left, tuple) and isinstance(right, tuple)):
        return current.get().call(prelude.sequences_ordered, order, left, right)
    return _arithmetic(order, left, right)


_REFLECTED = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


def _by_users_method(operation: Binary, left: Any, right: Any) -> Any:
    """Returns what an operator of the user's own gives, or `NotImplemented`."""
    name = operation.__name__.rstrip("_")
    reflected = _REFLECTED.get(name, "r" + name)
    for owner, method_name, other in ((left, name, right), (right, reflected, left)):
        method = special_method(owner, f"__{method_name}__")
        result = NotImplemented if method is None else current.get().call(method, other)
        if result is not NotImplemented:
            return result
    return NotImplemented


def _compare_encoded(operation: Binary, left: Any, right: Any) -> Any:
    encoded, other = (left, right) if isinstance(left, Encoded) else (right, left)
    kind = kinds.kind_of(encoded.cls)
    other_class = other.cls if isinstance(other, Encoded) else class_of(other)
    sides = [each.held if isinstance(each, Encoded) else each for each in (left, right)]
    if kind is not None and kind is kinds.kind_of(other_class):
        return fallible(lambda: kind.compare(operation, *sides))
    if encoded.cls is Decimal and other_class is int:
        return _compare(operation, *(current.get().call(float, side) for side in sides))
    if operation in _ORDERS:
        encoded.refuse()
    if other is None:
        return operation is operator.ne
    if other_class is not encoded.cls or not issubclass(other_class, (UUID, PurePath)):
        encoded.refuse()
    return _compare(operation, *map(as_field, sides))


def _compare(operation: Binary, left: Any, right: Any) -> Any:
    if isinstance(left, Encoded) or isinstance(right, Encoded):
        return _compare_encoded(operation, left, right)
    result = _by_users_method(operation, left, right)
    if result is not NotImplemented:
        return result
    if not holds_traced(left) and not holds_traced(right):
        return plainly(operation, left, right)
    if operation in _ORDERS:
        return _ordered(operation, left, right)
    if operation is operator.eq:
        return _equal(left, right)
    return paths.split(negated, _compare(operator.eq, left, right))


def compare(operation: Binary, left: Any, right: Any) -> Any:
    """Applies `==`, `!=` or an order."""
    return paths.split(functools.partial(_compare, operation), left, right)


def _contains(whole: Any, part: Any) -> Any:
    if isinstance(whole, Encoded) and whole.cls is dict:
        return apply("contains", whole.held, lowering.lower(part), by_key=True)
    if isinstance(whole, Encoded):
        whole = whole.items
    method = special_method(whole, "__contains__")
    if method is not None:
        return truth(current.get().call(method, part))
    is_keyed = isinstance(whole, (dict, set, frozenset, type({}.keys())))
    if not holds_traced(part) and (is_keyed or not holds_traced(whole)):
        return plainly(operator.contains, whole, part)
    if issubclass(class_of(whole), str) and issubclass(class_of(part), (str, Tracer)):
        return apply("contains", whole, part)
    if issubclass(class_of(whole), (*_NUMBERS, str, type(None))):
        throw(TypeError(f"`in` cannot look for {class_of(part)} in {class_of(whole)}"))
    if type(whole) is range and class_of(part) is int:
        low, high = (whole[0], whole[-1]) if whole else (1, 0)
        is_within = (part >= min(low, high)) & (part <= max(low, high)) if whole else False
        return is_within & ((part - whole.start) % whole.step == 0)

    if is_keyed:
        whole = sorted(whole, key=repr)  # A set's own order differs from process to process.
    if type(whole) in (list, tuple) and class_of(part) in (str, int):
        wanted = _core.type_of(part)
        if all(_type_of_item(item) == wanted for item in whole):
            return apply("contains", lowering.lower(whole), part) if whole else False
    return current.get().call(prelude.contains, whole, part)


def _type_of_item(item: Any) -> Any:
    if type(item) is Run:
        return _core.type_detail(item.items) if item.hint in (None, str, int) else None
    return _core.type_of(item) if class_of(item) in (str, int) else None


def contains(whole: Any, part: Any) -> Any:
    """Returns `part in whole`."""
    return paths.split(_contains, whole, part)


# ---- Arithmetic ----


def _arithmetic(operation: Binary, left: Any, right: Any) -> Any:
    for operand in (left, right):
        if isinstance(operand, Encoded):
            operand.refuse()
    classes = {class_of(left), class_of(right)}
    is_defined = classes <= set(_NUMBERS) or (classes == {str} and operation is operator.add)
    if classes <= set(_BUILT_IN) and not is_defined:
        plainly(operation, stand_in(left), stand_in(right))
        refuse(f"{operation.__name__} is not converted for these traced values; write a loop")
    if isinstance(left, Failure) or isinstance(right, Failure):
        throw(TypeError("an exception has no such operator"))
    if operation in _MAY_FAIL or not is_defined:
        return fallible(lambda: operation(lowering.lower(left), lowering.lower(right)))
    return operation(left, right)


def _power(base: Any, exponent: Any) -> Any:
    """The engine's ints have no negative powers, and its floats give NaN where Python raises."""

    def on_floats() -> Any:
        result = (base * 1.0) ** exponent
        return current.get().call(prelude.checked_power, base, exponent, result)

    if float in (class_of(base), class_of(exponent)):
        return on_floats()
    return paths.cond(exponent < 0, on_floats, lambda: _arithmetic(operator.pow, base, exponent))


def _fresh(value: Any, *operands: Any) -> Any:
    is_new = type(value) in (list, dict, set) and not any(value is each for each in operands)
    return own(value) if is_new else value


def _binary(operation: Binary, left: Any, right: Any) -> Any:
    result = _by_users_method(operation, left, right)
    if result is not NotImplemented:
        return result
    if operation is operator.mod and class_of(left) is str and holds_traced((left, right)):
        return texts.percent(left, right)
    if not isinstance(left, Tracer) and not isinstance(right, Tracer):
        return _fresh(plainly(operation, left, right), left, right)

    if operation is operator.pow and {class_of(left), class_of(right)} <= set(_NUMBERS):
        return _power(left, right)
    if operation in _DIVISIONS and class_of(left) in _NUMBERS and class_of(right) is float:
        # The engine gives an infinity or NaN for a divisor of 0.0, where Python raises.
        right = current.get().call(prelude.checked_divisor, right)
    if operation is operator.mul:
        for repeated, count in ((left, right), (right, left)):
            if class_of(repeated) in (str, list) and class_of(count) in (bool, int):
                return current.get().call(prelude.repeated, repeated, count)
    return _arithmetic(operation, left, right)


def binary(operation: Binary, left: Any, right: Any) -> Any:
    """Applies an operator such as `+`."""
    return paths.split(functools.partial(_binary, operation), left, right)


def _in_place(operation: Binary, left: Any, right: Any) -> Any:
    name = "i" + operation.__name__.rstrip("_")
    call = current.get().call
    method = special_method(left, f"__{name}__")
    if method is not None:
        return call(method, right)
    if not hasattr(class_of(left), f"__{name}__"):
        return _binary(operation, left, right)

    if type(left) is list and operation is operator.add:
        call(list.extend, left, right)
    elif type(left) is dict:
        call(dict.update, left, right)
    elif isinstance(right, Tracer):
        refuse(f"a traced value cannot change a {type(left).__name__} in place; assign a new one")
    else:
        will_change(left, right)
        return plainly(getattr(operator, name), left, right)
    return left


def in_place(operation: Binary, left: Any, right: Any) -> Any:
    """Applies an operator such as `+=`."""
    return paths.split(functools.partial(_in_place, operation), left, right)


def _unary(operation: Callable[[Any], Any], value: Any) -> Any:
    method = special_method(value, f"__{operation.__name__}__")
    if method is not None:
        return current.get().call(method)
    if not isinstance(value, Tracer) or class_of(value) is str:
        return plainly(operation, stand_in(value))
    if class_of(value) is bool and operation is operator.invert:
        refuse("to Python, ~ on a bool gives -1 or -2; write `not`")
    return operation(value + 0 if class_of(value) is bool else value)


def unary(operation: Callable[[Any], Any], value: Any) -> Any:
    """Applies `-`, `+`, `~` or `abs`."""
    return paths.split(functools.partial(_unary, operation), value)
