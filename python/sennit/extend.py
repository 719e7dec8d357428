"""New primitives, their rules, new types of value, and interpreters. See docs/primitives.md.

Each name that ends in `_rules` is a registry of one kind of rule. `set(prim, rule)` gives a
primitive its rule, and needs `replace=True` if it already has one. `get(prim)` returns the rule.
`aset` and `aget` do the same for async rules. Each name that ends in `_p` is a built-in primitive.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from . import _core
from ._primitive import Interpreter, Prim, active_interpreter, built_in, evaluator
from ._program import IR
from ._program.contexts import serial_fanout, using_interpreter
from ._program.equation import IREqn
from ._program.variable import IRVar
from ._state import types as _types
from ._state.context import active_client, active_tags
from ._state.errors import ArgumentTypeError, exception_for
from ._state.trees import child_keys, children_by_key, flatten_like, with_children
from ._state.types import AVal, BoolAVal, FloatAVal, IntAVal, StrAVal
from ._tracer import Zero

if TYPE_CHECKING:
    from ._primitive import Twin

Function = TypeVar("Function", bound=Callable[..., Any])

# ---- Rules ----


class Registry:
    """Holds one kind of rule for each primitive, as a sync and an async twin.

    Either twin alone serves both `call` and `acall`.
    """

    def __init__(self, name: str, role: int) -> None:
        self._name = name
        self._role = role

    def set(self, prim: Prim, rule: Function, /, *, replace: bool = False) -> Function:
        """Sets a primitive's sync rule, and returns the rule.

        It raises `AssertionError` if the primitive is built in, or if it already has such a rule
        and `replace` is false.
        """
        return self._set(prim, "synchronous", rule, replace)

    def aset(self, prim: Prim, rule: Function, /, *, replace: bool = False) -> Function:
        """Sets a primitive's async rule, which wins under `acall`. It is otherwise like `set`."""
        return self._set(prim, "asynchronous", rule, replace)

    def get(self, prim: Prim, /) -> Callable[..., Any]:
        """Returns a primitive's sync rule, or raises `KeyError` if it has none in Python."""
        if self._is_built_in_impl(prim):
            return lambda tree, **params: evaluator.interpret(prim, tree, **params)
        return self._get(prim, "synchronous")

    def aget(self, prim: Prim, /) -> Callable[..., Any]:
        """Returns a primitive's async rule, or raises `KeyError` if it has none in Python."""
        if self._is_built_in_impl(prim):
            return lambda tree, **params: evaluator.ainterpret(prim, tree, **params)
        return self._get(prim, "asynchronous")

    def _is_built_in_impl(self, prim: Prim) -> bool:
        """Of a built-in primitive's rules, this is the only one that Python can call."""
        if not isinstance(prim, Prim):
            message = f"expected a Prim, got {prim!r}"
            raise exception_for(_core.FAULT_KEY, message, reason=_core.REASON_NO_ATTRIBUTE)
        return prim._is_built_in and self._role == _core.RULE_IMPL

    def _set(self, prim: Prim, twin: Twin, function: Function, replace: bool) -> Function:
        if not isinstance(prim, Prim) or not callable(function):
            raise ArgumentTypeError(
                f"expected a Prim and a function, got {prim!r} and {function!r}"
            )
        if prim._is_built_in:
            raise AssertionError(f"{prim} already has its {self._name} rule, which is built in")

        rule = prim._rule(self._role)
        if getattr(rule, twin) is not None and not replace:
            raise AssertionError(f"{prim} already has its {self._name} rule; pass replace=True")
        setattr(rule, twin, function)
        return function

    def _get(self, prim: Prim, twin: Twin) -> Callable[..., Any]:
        rule = prim._rules.get(self._role)
        function: Callable[..., Any] | None = None if rule is None else getattr(rule, twin)
        if function is None:
            raise KeyError(f"{prim} has no {twin} {self._name} rule in Python")
        return function


#: Each rule is `tree -> result`, and is called while a program runs.
impl_rules = Registry("impl", _core.RULE_IMPL)
#: Each rule takes the tree with an `AVal` for each traced leaf, and gives a tree of `AVal`s.
abstract_rules = Registry("abstract", _core.RULE_ABSTRACT)
#: Each rule is `(size, axes, values) -> (result, axes)`.
batch_rules = Registry("batch", _core.RULE_BATCH)
#: Each rule is `(tree, tangents) -> (result, tangent)`.
push_rules = Registry("push", _core.RULE_PUSH)
#: Each rule is `tree -> (result, residual)`.
pull_fwd_rules = Registry("pull_fwd", _core.RULE_PULL_FWD)
#: Each rule is `(residual, feedback) -> feedback on the tree`.
pull_bwd_rules = Registry("pull_bwd", _core.RULE_PULL_BWD)


def register_non_dce(prim: Prim, /) -> Prim:
    """Makes `dce` keep a primitive's equations though nothing uses their results. Returns it."""
    prim._add_flags(_core.PRIM_KEPT)
    return prim


def register_non_memoizable(prim: Prim, /) -> Prim:
    """Makes a primitive run each time that it is reached, even under `memoize`. Returns it."""
    prim._add_flags(_core.PRIM_NO_MEMO)
    return prim


# ---- New types of value ----


def register_trace_type(cls: type, rule: Function, /) -> Function:
    """Lets the instances of `cls` be traced. `rule(value)` gives their `AVal`. Returns `rule`."""
    _types.aval_rules[cls] = rule
    return rule


def register_zero(aval_class: type[AVal], rule: Function, /) -> Function:
    """Sets what `materialize` makes of the zero of a type: `rule(aval)`. Returns `rule`."""
    _types.zero_rules[aval_class] = rule
    return rule


def register_cotangent_accumulator(aval_class: type[AVal], rule: Function, /) -> Function:
    """Sets how the feedback that meets at one value of a type is joined. Returns `rule`.

    `rule(feedback, aval)` takes a list of feedback, and gives one piece for all of it.
    """
    _types.join_rules[aval_class] = rule
    return rule


def _operator_registrar(name: str, symbol: str) -> Callable[[type[AVal], Function], Function]:
    def register(aval_class: type[AVal], rule: Function, /) -> Function:
        rules = _types.operator_rules.setdefault(name, {})
        is_built_in = aval_class is StrAVal and name in ("add", "eq")
        if is_built_in or rules.get(aval_class, rule) != rule:
            raise AssertionError(f"{aval_class.__name__} already has a rule for {symbol}")

        rules[aval_class] = rule
        if aval_class in (StrAVal, IntAVal, FloatAVal, BoolAVal):
            _types.scalar_operators.add(name)
        return rule

    register.__doc__ = (
        f"Makes `a {symbol} b` mean `rule(a, b)` for traced values of a type. Returns `rule`.\n\n"
        "It raises `AssertionError` if the type already has another rule for that."
    )
    return register


register_add = _operator_registrar("add", "+")
register_sub = _operator_registrar("sub", "-")
register_mul = _operator_registrar("mul", "*")
register_div = _operator_registrar("div", "/")
register_matmul = _operator_registrar("matmul", "@")
register_eq = _operator_registrar("eq", "==")

# ---- Zeros and variables ----


def avalof(value: object, /) -> AVal:
    """Returns the abstract value of a concrete value, a traced value, a zero or a variable.

    It raises `TypeError` for a value that cannot be traced.
    """
    if isinstance(value, IRVar):
        return value.aval
    return _types.avalof(value)


def zeroof(value: Any, /) -> Zero:
    """Returns the `Zero` of a value's type."""
    return Zero(avalof(value))


def is_zero(value: object, /) -> bool:
    """Returns whether a value is a `Zero`, which stands for no feedback or no change."""
    return isinstance(value, Zero)


def materialize(tree: Any, /) -> Any:
    """Returns the tree with each zero replaced by a value of its type: "", 0 or an empty list."""
    return _core.materialize(tree)


def is_irvar(atom: object, /) -> bool:
    """Returns whether a leaf of one of a program's trees is a variable, and not a constant."""
    return isinstance(atom, IRVar)


def ir_aval(atom: Any, /) -> Any:
    """Returns a variable's `AVal`. For a constant, it returns the constant."""
    return atom.aval if isinstance(atom, IRVar) else atom


# ---- Help for batch rules ----


def _rows_in(container: Any) -> list[Any]:
    if isinstance(container, dict):
        return list(container.values())
    if child_keys(container) is not None:
        return list(children_by_key(container).values())
    return list(container)


def _pair_with_axes(values: Any, axes: Any) -> Iterator[tuple[Any, bool]]:
    """Yields what `values` has at each leaf of `axes`, with that leaf."""
    return zip(flatten_like(axes, values), _core.leaves(axes), strict=True)


def batch_index(values: Any, axes: Any, index: int, /) -> Any:
    """Returns the row at `index` of a batch rule's `values`.

    Where `axes` is false, the value is the same for all rows, and is returned as it is.
    """
    if axes is True:
        can_be_indexed = hasattr(values, "__getitem__") and not isinstance(values, dict)
        rows = values if can_be_indexed else _rows_in(values)
        return rows[index]

    # Plain containers are walked here, since the engine would convert all the rows for each one.
    if isinstance(axes, dict):
        return {key: batch_index(values[key], axes[key], index) for key in values}
    if type(axes) in (tuple, list):
        pairs = zip(values, axes, strict=True)
        return type(axes)(batch_index(value, axis, index) for value, axis in pairs)
    if not axes:
        return values

    row = [batch_index(value, axis, index) for value, axis in _pair_with_axes(values, axes)]
    return _core.unflatten(_core.shape(axes), row)


class BatchSpec:
    """The container that a batch came in. `num_children` and `num_leaves` both count its rows."""

    def __init__(self, container: Any) -> None:
        self._container = container
        self.num_children = len(_rows_in(container))
        self.num_leaves = self.num_children

    def unflatten(self, rows: Iterable[Any]) -> Any:
        """Returns other rows in a container like it: a list, a tuple, or a dict with its keys."""
        rows = list(rows)
        if len(rows) != self.num_children:
            raise ValueError(f"expected {self.num_children} rows, got {len(rows)}")

        if isinstance(self._container, dict):
            return dict(zip(self._container, rows, strict=True))
        if child_keys(self._container) is not None:
            return with_children(self._container, rows)
        if isinstance(self._container, tuple):
            return tuple(rows)
        return rows


def batch_spec(values: Any, axes: Any, /) -> BatchSpec | None:
    """Returns what kind of container a batch rule's rows are in, or None if no operand has rows.

    Its `unflatten(rows)` puts other rows in such a container. It raises `AssertionError` if the
    operands differ in their number of rows.
    """
    specs = [BatchSpec(value) for value, has_rows in _pair_with_axes(values, axes) if has_rows]
    counts = [spec.num_children for spec in specs]
    if len(set(counts)) > 1:
        raise AssertionError(f"the operands differ in their number of rows: {counts}")
    return specs[0] if specs else None


def batch_transpose(size: int, axes: Any, rows: Iterable[Any], /) -> Any:
    """Turns a tree for each row into one tree, like `axes`, with a list of rows at each leaf.

    It raises `ValueError` unless there are `size` rows.
    """
    shape = _core.shape(axes)
    flat_rows = [_core.flatten_as(shape, row) for row in rows]
    if len(flat_rows) != size:
        message = f"expected {size} rows, got {len(flat_rows)}"
        raise exception_for(_core.FAULT_VALUE, message, reason=_core.REASON_WRONG_TYPE)

    leaf_count = len(_core.leaves(axes))
    columns = [[row[i] for row in flat_rows] for i in range(leaf_count)]
    return _core.unflatten(shape, columns)


# ---- Primitives, to compare an equation's with ----

format_p = built_in("format")
concat_p = built_in("concat")
match_p = built_in("match")
lm_call_p = built_in("lm_call")
lm_schema_call_p = lm_call_p
checkpoint_p = built_in("checkpoint")
stop_gradient_p = built_in("stop_gradient")
depends_p = built_in("depends")
factor_p = built_in("factor")
switch_p = built_in("switch")
while_loop_p = built_in("while_loop")

# Transforms are staged, so no program holds these. They are here for code that compares with them.
gather_p = Prim("gather")
batch_call_p = Prim("batch_call")
pushforward_call_p = Prim("pushforward_call")
pullback_call_p = Prim("pullback_call")
weighted_call_p = Prim("weighted_call")

__all__ = [
    "AVal", "BoolAVal", "FloatAVal", "IR", "IREqn", "IRVar", "IntAVal", "Interpreter", "Prim",
    "StrAVal", "Zero", "abstract_rules", "active_client", "active_interpreter", "active_tags",
    "avalof", "batch_call_p", "batch_index", "batch_rules", "batch_spec", "batch_transpose",
    "checkpoint_p", "concat_p", "depends_p", "factor_p", "format_p", "gather_p", "impl_rules",
    "ir_aval", "is_irvar", "is_zero", "lm_call_p", "lm_schema_call_p", "match_p", "materialize",
    "pull_bwd_rules", "pull_fwd_rules", "pullback_call_p", "push_rules", "pushforward_call_p",
    "register_add", "register_cotangent_accumulator", "register_div", "register_eq",
    "register_matmul", "register_mul", "register_non_dce", "register_non_memoizable",
    "register_sub", "register_trace_type", "register_zero", "serial_fanout", "stop_gradient_p",
    "switch_p", "using_interpreter", "weighted_call_p", "while_loop_p", "zeroof",
]  # fmt: skip
