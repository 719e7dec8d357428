"""The engine's values that Python has no twin for: traced values, arrays, zeros and images."""

from __future__ import annotations

from . import _core, _types
from ._binding import bind, built_in
from ._types import ANY, ARRAY, BOOL, FLOAT, HOST, INT, LIST, OPTIONAL, TEXT, TREE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from os import PathLike
    from typing import Any, NoReturn

NUMBERS = (BOOL, INT, FLOAT, ARRAY)
_ARRAY_METHODS = "sum prod mean min max any all argmax argmin var std dot ravel squeeze clip round"
concat_p, match_p, unpack_p = built_in("concat"), built_in("match"), built_in("unpack")


def apply(name: str, *operands: Any, **params: Any) -> Any:
    """A built-in primitive on a tuple of operands."""
    return bind(built_in(name), operands, params)


def opened(value: Any) -> Any:
    """A traced record or tuple as a dict or a tuple of traced values. Any other is as it is."""
    if isinstance(value, Tracer) and _core.tag(value) == TREE:
        return bind(unpack_p, value, {})
    return value


def as_field(value: Any) -> Any:
    """An enum member, a date or a Decimal, as a program holds a field of that class."""
    if isinstance(value, Operand) or _types.registered(_types.trace_types, type(value)):
        return value
    if hasattr(type(value), "__members__"):
        return value.value
    origin = type(value).__module__, type(value).__name__
    if origin == ("datetime", "date"):
        return value.isoformat()
    return float(value) if origin == ("decimal", "Decimal") else value


def _operate(name: str, x: Any, y: Any) -> Any:
    tags = _core.tag(x), _core.tag(y)
    if HOST in tags:
        x, y = as_field(x), as_field(y)
        tags = _core.tag(x), _core.tag(y)
    if name == "add" and TEXT in tags and HOST not in tags:
        return bind(concat_p, (x, y), {})
    for operand in (x, y) if HOST in tags else ():
        aval = _types.aval_of(operand)
        for cls in type(aval).__mro__:
            if rule := _types.operators.get(("eq" if name == "ne" else name, cls)):
                return apply("not", rule(x, y)) if name == "ne" else rule(x, y)
    with_rows = ARRAY in tags and TREE in tags and x is not None and y is not None
    if name in ("eq", "ne") and not with_rows and not all(tag in NUMBERS for tag in tags):
        equal = bind(match_p, (x, y), {})
        return equal if name == "eq" else apply("not", equal)
    if name == "add" and LIST in tags:
        return apply("extend", x, y)
    if name == "matmul" or with_rows:
        from . import numpy

        x, y = numpy.asarray(x), numpy.asarray(y)
        if name == "matmul":
            return numpy.matmul(x, y)
    return apply(name, x, y)


def _binary(name: str) -> Callable[[Any, Any], Any]:
    return lambda self, other: _operate(name, self, other)


def _reflected(name: str) -> Callable[[Any, Any], Any]:
    return lambda self, other: _operate(name, other, self)


class Operand(_core.Handle):
    """What traced values and arrays share: Python's operators, and an array's methods."""

    __slots__ = ()
    __array_ufunc__ = None  # NumPy then leaves its operators to ours

    __add__, __radd__ = _binary("add"), _reflected("add")
    __sub__, __rsub__ = _binary("sub"), _reflected("sub")
    __mul__, __rmul__ = _binary("mul"), _reflected("mul")
    __truediv__, __rtruediv__ = _binary("div"), _reflected("div")
    __floordiv__, __rfloordiv__ = _binary("floordiv"), _reflected("floordiv")
    __mod__, __rmod__ = _binary("rem"), _reflected("rem")
    __pow__, __rpow__ = _binary("pow"), _reflected("pow")
    __matmul__, __rmatmul__ = _binary("matmul"), _reflected("matmul")
    __and__, __rand__ = _binary("and"), _reflected("and")
    __or__, __ror__ = _binary("or"), _reflected("or")
    __xor__, __rxor__ = _binary("xor"), _reflected("xor")
    __lt__, __le__, __gt__, __ge__ = _binary("lt"), _binary("le"), _binary("gt"), _binary("ge")

    def __eq__(self, other: object) -> Any:
        return _operate("eq", self, other)

    def __ne__(self, other: object) -> Any:
        return _operate("ne", self, other)

    def __hash__(self) -> int:
        return hash(_core.identity(self))

    def __neg__(self) -> Any:
        return apply("neg", self)

    def __pos__(self) -> Any:
        return self

    def __abs__(self) -> Any:
        return apply("abs", self)

    def __invert__(self) -> Any:
        return apply("not", self)

    def __getitem__(self, index: Any) -> Any:
        from ._arrays import index_array

        return index_array(self, index)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of no axes has no length")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getattr__(self, name: str) -> Any:
        if _core.tag(self) in NUMBERS and not name.startswith("_"):
            from . import _arrays, numpy

            if name in _ARRAY_METHODS.split():
                return getattr(numpy, name).__get__(self)
            if name in _arrays.ATTRIBUTES:
                return _arrays.ATTRIBUTES[name](self)
        raise AttributeError(f"a value of type {_core.type_of(self)!r} has no attribute {name!r}")


class _ArrayClass(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, (Operand, int, float)) and _core.tag(value) in NUMBERS


class Array(Operand, metaclass=_ArrayClass):
    """A dense array of bools, ints or floats; see `sennit.numpy`. To `isinstance`, a lone number
    and a traced one count as arrays too."""

    __slots__ = ()

    def tolist(self) -> Any:
        """The numbers, in nested lists."""
        return memoryview(self).tolist()

    def item(self) -> Any:
        """The one number that it holds."""
        view = memoryview(self)
        if view.nbytes != view.itemsize:
            raise ValueError(f"an array of shape {view.shape} is not one number")
        return view.cast("B").cast(view.format)[0]  # type: ignore[call-overload]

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
        from .numpy import asarray

        return asarray, (self.tolist(), str(self.dtype))


def _refusing(use: str, instead: str) -> Callable[..., NoReturn]:
    def refuse(*_: object) -> NoReturn:
        raise TypeError(f"a traced value has no {use} until the program runs; {instead}")

    return refuse


class Tracer(Operand):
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

    def __repr__(self) -> str:  # by its invisible mark, a text that it is pasted into is refused
        return f"Tracer\u2063({_core.type_of(self)!r})"

    def __len__(self) -> int:
        if _core.tag(self) == TREE:
            return len(_core.detail(self))
        if _core.tag(self) != ARRAY:
            _refusing("length", "write sennit.length(value), and sennit.map(f, items) for `for`")()
        return super().__len__()

    def __getitem__(self, index: Any) -> Any:
        if _core.tag(self) in NUMBERS:
            return super().__getitem__(index)
        from ._lists import subscript

        return subscript(self, index)

    def __getattr__(self, name: str) -> Any:
        tag = _core.tag(self)
        if tag in (TREE, OPTIONAL, ANY, TEXT) and not name.startswith("_"):
            from . import _lists

            if tag in (TEXT, ANY) and name in _lists.TEXT_METHODS:
                return _lists.TEXT_METHODS[name].__get__(self)
            if tag != TEXT:
                return _lists.field(self, name)
        return super().__getattr__(name)


class Zero(_core.Handle):
    """No feedback, or no change, on a value of a type."""

    __slots__ = ()

    def __new__(cls, aval: _types.AVal) -> Zero:
        zero: Zero = _core.zero(aval)
        return zero

    @property
    def aval(self) -> _types.AVal:
        """What it is the zero of."""
        return _types.aval_of(self)

    def __bool__(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Zero) and self.aval == other.aval

    def __hash__(self) -> int:
        return hash(type(self.aval))

    def __repr__(self) -> str:
        return f"Zero({self.aval!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Zero, (self.aval,)


class Image(_core.Handle):
    """An image for a message's content, from a file or from its bytes."""

    __slots__ = ()

    def __new__(cls, source: bytes | str | PathLike[str], media_type: str | None = None) -> Image:
        if not isinstance(source, (bytes, bytearray)):
            with open(source, "rb") as file:
                source = file.read()
        starts = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}
        found = [f"image/{kind}" for start, kind in starts.items() if source.startswith(start)]
        if not media_type and not found:
            raise ValueError("this is no PNG, JPEG, GIF or WebP image; give its media_type")
        image: Image = _core.bytes(bytes(source), media_type or found[0])
        return image

    @property
    def data(self) -> bytes:
        """Its bytes."""
        return bytes(_core.bytes_parts(self)[0])

    @property
    def media_type(self) -> str:
        """Such as "image/png"."""
        return str(_core.bytes_parts(self)[1])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Image) and _core.equal(self, other)

    def __hash__(self) -> int:
        return hash(self.data)

    def __repr__(self) -> str:
        return f"Image({self.media_type}, {len(self.data)} bytes)"

    def __reduce__(self) -> tuple[Any, ...]:
        return Image, (self.data, self.media_type)
