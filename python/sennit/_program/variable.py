"""The variables of programs, as Python sees them.

The engine shows a variable as a hole, which has only a number and a type. An `IRVar` also knows its
program, so that equations from several programs can be put together without confusing their
variables.
"""

from __future__ import annotations

from _weakref import ref

from .. import _core
from .._state.errors import ArgumentTypeError
from .._state.trees import map_leaves
from .._state.types import AVal, Hole, aval_of_type, type_of_aval

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A program numbers its variables in 32 bits, so no new variable has the id of one of those.
_new_ids = iter(range(2**32, 2**63))


class IRVar:
    """A variable of a program. Two variables of one program are equal if their `id` is.

    `IRVar(aval=...)` makes a new one, which is equal to no other, for a program that you build with
    `IR`. Its `source` is None, or the variable that it takes the place of. It raises `TypeError`
    unless `aval` is an `AVal`.
    """

    __slots__ = ("__weakref__", "_aval", "_id", "_place", "_source", "_stand_in", "_variable_type")

    def __init__(self, /, *, aval: AVal, source: IRVar | None = None) -> None:
        if not isinstance(aval, AVal):
            raise ArgumentTypeError(f"a variable's aval must be an AVal, not {aval!r}")
        if source is not None and not isinstance(source, IRVar):
            raise ArgumentTypeError(f"a variable's source must be an IRVar, not {source!r}")

        self._id = next(_new_ids)
        self._aval: AVal | None = aval
        self._variable_type = type_of_aval(aval)
        self._source = source
        #: The program that the variable, or its source, is part of, and its number there.
        self._place: tuple[_core.Handle, int] | None = None
        #: What `stand_in_for` gives, with the builder that keeps it usable.
        self._stand_in: tuple[_core.Handle, _core.Builder] | None = None
        if source is not None and source.aval == aval:
            # An aval does not tell feedback from what it is about.
            self._variable_type = source._variable_type
            self._place = source._place

    @classmethod
    def fresh(cls, *, aval: AVal, source: IRVar | None = None) -> IRVar:
        """Returns a new variable, as `IRVar(aval=..., source=...)` does."""
        return cls(aval=aval, source=source)

    @property
    def id(self) -> int:
        """The variable's number within its program."""
        return self._id

    @property
    def aval(self) -> AVal:
        """The abstract value, which says what is known of the variable's values."""
        if self._aval is None:
            self._aval = aval_of_type(self._variable_type)
        return self._aval

    @property
    def source(self) -> IRVar | None:
        """The variable that this one was made to take the place of, or None."""
        return self._source

    def __class_getitem__(cls, _: object) -> type:
        return cls

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IRVar) and self._id == other._id

    def __hash__(self) -> int:
        return self._id

    def __repr__(self) -> str:
        return f"IRVar({self._id}: {self._variable_type!r})"


class Variables:
    """Gives the one `IRVar` for each variable of a program."""

    __slots__ = ("_by_number", "program")

    def __init__(self, program: _core.Handle | None) -> None:
        #: It is None where the engine has handed out an equation without its program.
        self.program = program
        self._by_number: dict[int, IRVar] = {}

    def show(self, tree: Any) -> Any:
        """Returns a tree from the engine, with an `IRVar` in place of each hole."""
        if isinstance(tree, Hole):
            return self.show_atom(tree)
        return map_leaves(self.show_atom, tree)

    def show_atom(self, atom: Any) -> Any:
        """Returns the `IRVar` for a hole. Any other value is returned as it is."""
        if not isinstance(atom, Hole):
            return atom
        number = _core.hole_number(atom)
        known = self._by_number.get(number)
        if known is not None:
            return known

        variable = object.__new__(IRVar)
        variable._id = number
        variable._aval = None
        variable._variable_type = _core.type_of(atom)
        variable._source = None
        variable._place = None if self.program is None else (self.program, number)
        variable._stand_in = None
        return self._by_number.setdefault(number, variable)  # Another thread may have come first.


# ---- Stand-ins ----
#
# A sub-program that is taken out of its equation may use variables of the program around it. It
# then closes over a traced value that stands in for each. So it can be transformed and rebuilt as
# any program can, and it refuses to run until it is part of a program that defines them.

# By the identity of its stand-in, each variable that has one.
_stood_in_for: dict[int, ref[IRVar]] = {}


def stand_in_for(variable: IRVar) -> _core.Handle:
    """Returns the traced value that stands in for a variable."""
    if variable._stand_in is None:
        builder = _core.builder_new()
        tracer = _core.builder_input(builder, None, variable._variable_type, False)
        identity = _core.identity_hash(tracer)
        _stood_in_for[identity] = ref(variable, lambda _: _stood_in_for.pop(identity, None))
        variable._stand_in = (tracer, builder)
    tracer, _ = variable._stand_in
    return tracer


def variable_behind(value: object) -> IRVar | None:
    """Returns the variable that a value stands in for, or None if it is no stand-in."""
    if not isinstance(value, _core.Handle):
        return None
    reference = _stood_in_for.get(_core.identity_hash(value))
    return None if reference is None else reference()
