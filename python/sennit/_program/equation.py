"""The parts of a program: its variables and its equations."""

from __future__ import annotations

from .. import _core
from .._primitive import bind, prim_for
from .._state.context import tag
from .._state.types import aval_of_type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable, Iterable
    from typing import Any

    from .._primitive import Prim
    from .._state.types import AVal


class IRVar(_core.Handle):
    """A variable of a program. Two variables of one program are equal if their `id` is."""

    __slots__ = ()

    @property
    def id(self) -> int:
        """The variable's number within its program."""
        return _core.hole_number(self)

    @property
    def aval(self) -> AVal:
        """The abstract value, which says what is known of the variable's values."""
        return aval_of_type(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IRVar) and self.id == other.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"IRVar({self.id}: {_core.type_of(self)!r})"


class IREqn:
    """An equation, which is one step of a program: a primitive, its operands and its results.

    Take equations from `IR.ir_eqns` or `IR.walk`. The constructor's arguments are the engine's.
    """

    __slots__ = ("_owner", "_reference")

    def __init__(self, address: _core.Reference, owner: _core.Handle) -> None:
        self._reference = address
        self._owner = owner  # It keeps the equation alive, which the reference does not.

    @property
    def prim(self) -> Prim:
        """The primitive that the equation applies. `prim` and `primitive` are the same."""
        return prim_for(_core.eqn_prim(self._reference))

    primitive = prim

    @property
    def in_ir_tree(self) -> Any:
        """The operands, as a tree of variables and constants."""
        return _core.eqn_inputs(self._reference)

    @property
    def out_ir_tree(self) -> Any:
        """The results, as a tree of variables."""
        return _core.eqn_outputs(self._reference)

    @property
    def invars(self) -> list[Any]:
        """A flat list of the operands, and then of the values that sub-programs close over."""
        return list(_core.eqn_operands(self._reference))

    @property
    def outvars(self) -> list[IRVar]:
        """A flat list of the results."""
        return _core.leaves(self.out_ir_tree)

    @property
    def params(self) -> dict[str, Any]:
        """The static parameters by name, sub-programs included."""
        return _core.eqn_params(self._reference)

    @property
    def tags(self) -> frozenset[Hashable]:
        """The tags that were active when the equation was traced."""
        return frozenset(_core.eqn_tags(self._reference))

    @property
    def source(self) -> str | None:
        """The line where the equation was traced, as "file:line", or None if that is not known."""
        return _core.eqn_source(self._reference)

    def arguments(self, invals: Iterable[Any]) -> tuple[Any, dict[str, Any]]:
        """Returns the tree and the params that `bind` takes, given a value for each of `invars`."""
        return _core.eqn_arguments(self._reference, list(invals))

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
