"""The equations of programs: those that users make, and those that the engine holds."""

from __future__ import annotations

from .. import _core
from .._primitive import Prim, bind, prim_for
from .._state.blocks import tag
from .._state.errors import ArgumentTypeError, exception_for
from .closures import extras_of, map_extras
from .variable import IRVar, Variables, stand_in_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable
    from typing import Any

    from .closures import Extra

# The params that the equation of a built-in primitive may lack, and that `using` may add to it.
_OPTIONAL_PARAMS = frozenset({
    "adj_iters", "collection", "details", "key", "length", "max_iters",
    "name", "result", "reverse", "schema", "tools",
})  # fmt: skip


class IREqn:
    """An equation, which is one step of a program: a primitive, its operands and its results.

    Take equations from `IR.ir_eqns` or `IR.walk`, or make new ones for `IR` to build a program
    from. `in_ir_tree` and `out_ir_tree` are trees of variables and constants. It raises
    `TypeError` unless `prim` is a `Prim`, `params` a dict and `tags` a set.
    """

    __slots__ = ("_in_ir_tree", "_line", "_out_ir_tree", "_params", "_prim", "_tags")

    #: For an equation that the engine holds: the engine's own.
    _reference: _core.Reference

    def __init__(
        self,
        prim: Prim,
        in_ir_tree: Any,
        out_ir_tree: Any,
        params: dict[str, Any] | None = None,
        tags: frozenset[Hashable] = frozenset(),
    ) -> None:
        if not isinstance(prim, Prim):
            raise ArgumentTypeError(f"an equation's prim must be a Prim, not {prim!r}")
        if params is not None and not isinstance(params, dict):
            raise ArgumentTypeError(f"an equation's params must be a dict, not {params!r}")
        if not isinstance(tags, (set, frozenset)):
            raise ArgumentTypeError(f"an equation's tags must be a frozenset, not {tags!r}")

        self._prim = prim
        self._in_ir_tree = in_ir_tree
        self._out_ir_tree = out_ir_tree
        self._params = dict(params or {})
        self._tags = frozenset(tags)
        self._line = _core.current_user_line()

    @property
    def prim(self) -> Prim:
        """The primitive that the equation applies. `prim` and `primitive` are the same."""
        return self._prim

    @property
    def primitive(self) -> Prim:
        """The primitive that the equation applies. `prim` and `primitive` are the same."""
        return self.prim

    @property
    def in_ir_tree(self) -> Any:
        """The operands, as a tree of variables and constants."""
        return self._in_ir_tree

    @property
    def out_ir_tree(self) -> Any:
        """The results, as a tree of variables."""
        return self._out_ir_tree

    @property
    def invars(self) -> list[Any]:
        """A flat list of the operands, and then of the values that sub-programs close over."""
        return _core.leaves(self.in_ir_tree)

    @property
    def outvars(self) -> list[IRVar]:
        """A flat list of the results."""
        return _core.leaves(self.out_ir_tree)

    @property
    def params(self) -> dict[str, Any]:
        """The static parameters by name, sub-programs included."""
        return dict(self._params)

    @property
    def tags(self) -> frozenset[Hashable]:
        """The tags that were active when the equation was traced."""
        return self._tags

    @property
    def source(self) -> str | None:
        """The line where the equation was traced, as "file:line", or None if that is not known."""
        if self._line is None:
            return None
        file, line = self._line
        return f"{file}:{line}"

    def using(self, **params: Any) -> IREqn:
        """Returns an equation like this one, with these static params set and the others kept."""
        changed = IREqn(
            self.prim, self.in_ir_tree, self.out_ir_tree, self.params | params, self.tags
        )
        changed._line = self._line
        return changed

    def arguments(self, invals: Iterable[Any]) -> tuple[Any, dict[str, Any]]:
        """Returns the tree and the params that `bind` takes, given a value for each of `invars`."""
        return _core.unflatten(_core.shape(self.in_ir_tree), list(invals)), self.params

    def bind(self, in_tree: Any, /, **params: Any) -> Any:
        """Applies the equation's primitive to a tree, under its tags, and returns the result."""
        with tag(*self.tags):
            return bind(self.prim, in_tree, params)

    async def abind(self, in_tree: Any, /, **params: Any) -> Any:
        """Does what `bind` does, as a coroutine that does not block the event loop."""
        with tag(*self.tags):
            return await self.prim.abind(in_tree, **params)

    def __repr__(self) -> str:
        return f"{self.out_ir_tree} = {self.prim}({self.in_ir_tree!r})"


class HeldEquation(IREqn):
    """An equation that the engine holds, perhaps with some of its params changed."""

    __slots__ = ("_changes", "_owner", "_reference", "_variables")

    def __init__(
        self, reference: _core.Reference, owner: _core.Handle, variables: Variables | None = None
    ) -> None:
        self._reference = reference
        self._owner = owner  # It keeps the equation alive, which the reference does not.
        self._variables = variables
        #: The params that `using` has set, or None.
        self._changes: dict[str, Any] | None = None

    def _get_variables(self) -> Variables:
        if self._variables is None:
            self._variables = Variables(None)
        return self._variables

    @property
    def prim(self) -> Prim:
        return prim_for(_core.eqn_prim(self._reference))

    primitive = prim

    @property
    def in_ir_tree(self) -> Any:
        return self._get_variables().show(_core.eqn_inputs(self._reference))

    @property
    def out_ir_tree(self) -> Any:
        return self._get_variables().show(_core.eqn_outputs(self._reference))

    @property
    def invars(self) -> list[Any]:
        variables = self._get_variables()
        return [variables.show_atom(atom) for atom in _core.eqn_operands(self._reference)]

    @property
    def params(self) -> dict[str, Any]:
        return self._own_params() | (self._changes or {})

    def _own_params(self) -> dict[str, Any]:
        variables = self._variables
        if variables is None or variables.program is None:
            return _core.eqn_params(self._reference)

        # They are kept, so that each sub-program has the same variables whenever it is asked for.
        if not hasattr(self, "_params"):
            operands = list(_core.eqn_operands(self._reference))
            _, params = _core.eqn_arguments(self._reference, operands)
            self._params = map_extras(lambda extra: _outer_value(extra, variables), params)
        return self._params

    @property
    def tags(self) -> frozenset[Hashable]:
        return frozenset(_core.eqn_tags(self._reference))

    @property
    def source(self) -> str | None:
        return _core.eqn_source(self._reference)

    def using(self, **params: Any) -> IREqn:
        changed = HeldEquation(self._reference, self._owner, self._variables)
        changed._changes = (self._changes or {}) | params
        return changed

    def arguments(self, invals: Iterable[Any]) -> tuple[Any, dict[str, Any]]:
        tree, params = _core.eqn_arguments(self._reference, list(invals))
        if self._changes:
            self._refuse_unknown_changes(params)
            params |= self._changes
        return tree, params

    def _refuse_unknown_changes(self, params: dict[str, Any]) -> None:
        """The engine passes over a param that it does not know, so the change would be lost."""
        if not self.prim._is_built_in:
            return
        for name in self._changes or {}:
            if name not in params and name not in _OPTIONAL_PARAMS:
                message = f"{self.prim} has no static param {name!r}; this one has {list(params)}"
                raise exception_for(_core.FAULT_TYPE, message, source=self.source or "")

    def __eq__(self, other: object) -> bool:
        """The engine hands out another object each time, as when a program is walked."""
        if not isinstance(other, HeldEquation) or self._reference != other._reference:
            return False
        return self._changes is other._changes

    def __hash__(self) -> int:
        return hash(self._reference)


def _outer_value(extra: Extra, outer: Variables) -> Any:
    """Returns the value for an extra of a sub-program, which has the equation's operand so far."""
    operand = outer.show_atom(extra.value)
    if not isinstance(operand, IRVar):
        return operand

    if extra.name is not None and outer.program is not None:
        outer_extra = extras_of(outer.program).get(operand.id)
        if outer_extra is not None and outer_extra.name == extra.name:
            return outer_extra.value
    return stand_in_for(operand)
