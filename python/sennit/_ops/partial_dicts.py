"""Traced dicts that may lack some of their keys, and whose type therefore says nothing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .. import _core
from .._primitive import apply, bind
from .._program import IR
from .._program.readers import Reader
from .._state.types import new_type
from .._tracer import Tracer, unpack, unpack_p
from .bodies import keys_of_partial_result
from .control import check, cond
from .specs import Spec


class _TracedPartialDict(Tracer):
    """It knows the spec of each key. What needs all the keys fails the row if one is missing."""

    __slots__ = ()
    _specs: dict[str, Spec]

    def __getitem__(self, key: Any) -> Any:
        item = super().__getitem__(key)
        if type(key) is not str or key not in self._specs:
            return item
        spec = self._specs[key]
        typed = unpack(bind(unpack_p, item, {"types": _core.type_of(spec.types)}))
        return Reader(spec._decode, spec._hint).read_or_note(typed)

    def _has(self, key: str) -> Any:
        return apply("contains", self, key, by_key=True)

    def _whole(self) -> dict[str, Any]:
        for key in self._specs:
            check(self._has(key), f"the program takes all the keys of a dict that lacks {key!r}")
        return {key: self[key] for key in self._specs}

    def keys(self) -> Any:
        return self._whole().keys()

    def values(self) -> Any:
        return self._whole().values()

    def items(self) -> Any:
        return self._whole().items()

    def __iter__(self) -> Iterator[str]:
        return iter(self._whole())

    def __or__(self, other: Any) -> Any:
        return {**self, **other}

    def __ror__(self, other: Any) -> Any:
        return {**other, **self}

    def _cell(self, key: str) -> Any:
        of = _core.type_of(self._specs[key].types)
        if _core.type_tag(of) not in (_core.TYPE_OPTIONAL, _core.TYPE_ANY):
            of = new_type(_core.TYPE_OPTIONAL, of)
        return cond(
            cond(apply("match", self, None), lambda: False, lambda: self._has(key)),
            lambda: bind(unpack_p, Tracer.__getitem__(self, key), {"types": of}),
            lambda: bind(unpack_p, None, {"types": of}),
        )


def kind_for_fields(specs: dict[str, Spec]) -> type[Tracer]:
    """Returns the class of the traced dicts that may have these keys."""
    return type("Tracer", (_TracedPartialDict,), {"__slots__": (), "_specs": specs})


def with_a_column_for_each_key(ir: IR) -> IR:
    """Returns a program that gives None for each key that its result lacks, if that may happen."""

    def spread(*args: Any) -> Any:
        result = ir.call(*args)
        if not isinstance(result, _TracedPartialDict):
            return result
        return {key: result._cell(key) for key in result._specs}

    return ir if keys_of_partial_result(ir) is None else ir.retrace(spread)
