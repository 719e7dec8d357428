"""Looking into JAX's programs, and running them as they are."""

from __future__ import annotations

import re
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import jax
from jax.extend import core, source_info_util
from jax.extend.core import JaxprEqn, Literal, Primitive

from .._state.errors import PACKAGE_FOLDER
from .versions import ClosedJaxpr, as_closed, bind, param_values

# This keeps JAX from giving one of our lines as the source of an equation.
source_info_util.register_exclusion(PACKAGE_FOLDER)

_PROGRAM_CLASSES = (core.Jaxpr, core.ClosedJaxpr)
_FILE_AND_LINE = re.compile(r".*?:\d+(?=[: ])")

# The function in these is a fixed part of the primitive, and not of the user's program.
_FIXED_SCATTERS = ("scatter-add", "scatter-sub", "scatter-mul", "scatter-min", "scatter-max")


def keep(eqn: JaxprEqn, invals: Sequence[Any]) -> list[Any]:
    """Applies an equation as it is, and returns its results."""
    result = bind(eqn, invals)
    return list(result) if eqn.primitive.multiple_results else [result]


def run(program: ClosedJaxpr, args: Sequence[Any]) -> list[Any]:
    """Applies all the equations of a program as they are, and returns its results."""
    return list(jax.core.eval_jaxpr(program.jaxpr, program.consts, *args))


def source_of(eqn: JaxprEqn) -> str:
    """Returns the line where an equation was traced, as "file:line", or "" if it is not known."""
    found = _FILE_AND_LINE.match(source_info_util.summarize(eqn.source_info))
    return found.group() if found else ""


def describe(eqn: JaxprEqn) -> str:
    """Returns what a message calls an equation, with its function and line where known."""
    words = str(eqn.primitive)
    if "call_jaxpr" in eqn.params:
        words += f" of {as_closed(eqn.params['call_jaxpr']).jaxpr.debug_info.func_name}"
    source = source_of(eqn)
    return f"{words} (traced at {source})" if source else words


def _programs_among(params: Iterable[Any]) -> list[ClosedJaxpr]:
    found = []
    for param in params:
        if isinstance(param, _PROGRAM_CLASSES):
            found.append(as_closed(param))
        elif isinstance(param, (tuple, list)):
            found += _programs_among(param)
        elif isinstance(param, dict):
            found += _programs_among(param.values())
    return found


def sub_programs(eqn: JaxprEqn) -> list[ClosedJaxpr]:
    if not eqn.params:
        return []
    return _programs_among(param_values(eqn))


def all_equations(program: ClosedJaxpr) -> Iterator[JaxprEqn]:
    """Yields the equations of a program, at any depth."""
    for eqn in program.eqns:
        yield eqn
        yield from inner_equations(eqn)


def inner_equations(eqn: JaxprEqn) -> Iterator[JaxprEqn]:
    """Yields the equations of an equation's sub-programs, at any depth."""
    if eqn.primitive.name not in _FIXED_SCATTERS:
        for program in sub_programs(eqn):
            yield from all_equations(program)


def stand_ins(eqn: JaxprEqn) -> list[Any]:
    """Returns what is known of an equation's operands: a constant's value, and otherwise a type."""
    return [atom.val if isinstance(atom, Literal) else atom.aval for atom in eqn.invars]


_primitives_by_jaxpr: weakref.WeakKeyDictionary[Any, set[Primitive]] = weakref.WeakKeyDictionary()


def primitives_in(program: ClosedJaxpr) -> set[Primitive]:
    """Returns the primitives of a program, at any depth. Each program is searched only once."""
    found = _primitives_by_jaxpr.get(program.jaxpr)
    if found is not None:
        return found

    found = set()
    for eqn in program.eqns:
        found.add(eqn.primitive)
        for sub_program in sub_programs(eqn):
            found |= primitives_in(sub_program)
    _primitives_by_jaxpr[program.jaxpr] = found
    return found
