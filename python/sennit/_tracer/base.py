"""What the operators build on: the base class of their operands, zeros and images."""

from __future__ import annotations

from .. import _core
from .._primitive import bind, built_in
from .._state.errors import ArgumentTypeError
from .._state.types import AVal, Type, aval_of_type, is_trace_type, with_types_for_variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike
    from typing import Any

unpack_p = built_in("unpack")


class Operand(_core.Handle):
    """A traced value or a concrete array. `values` defines both, with their operators."""

    __slots__ = ()


def unpack(value: Any) -> Any:
    """Turns a traced record or tuple into a dict or a tuple of traced values.

    Any other value is returned as it is.
    """
    if isinstance(value, Operand) and _core.type_tag(value) == _core.TYPE_TREE:
        return bind(unpack_p, value, {})
    return value


def as_field(value: Any) -> Any:
    """Turns an enum member, a date or the like into what a program holds for such a field.

    Any other value is returned as it is.
    """
    cls = type(value)
    if isinstance(value, Operand) or is_trace_type(cls):
        return value

    # These go by attribute and by name, so that their modules need not be imported.
    if hasattr(cls, "__members__"):
        return value.value
    if cls.__module__ == "datetime" and cls.__name__ == "date":
        return value.isoformat()
    if cls.__module__ == "decimal" and cls.__name__ == "Decimal":
        return float(value)
    if cls.__module__.partition(".")[0] in ("uuid", "pathlib") or cls.__name__.endswith("Url"):
        return str(value)
    return value


class Zero(_core.Handle):
    """Stands for no feedback, or no change, on a value of some type.

    `Zero(aval)` makes the one for an abstract value. A zero is false, and `materialize` turns it
    into a value of its type.
    """

    __slots__ = ()

    def __new__(cls, aval: AVal) -> Zero:
        described = with_types_for_variables(aval)
        has_variables = described is not aval
        is_abstract = isinstance(aval, (AVal, Type)) or hasattr(aval, "_engine_type")
        if not is_abstract and not has_variables:
            raise ArgumentTypeError(f"Zero takes an AVal, not {aval!r}; for a value, use zeroof")
        zero: Zero = _core.zero_of(described)
        return zero

    @property
    def aval(self) -> AVal:
        """The abstract value that this is the zero of."""
        return aval_of_type(self)

    def __class_getitem__(cls, _: object) -> type:
        return cls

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


_MEDIA_TYPES_BY_SIGNATURE = {
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"RIFF": "image/webp",
    b"%PDF-": "application/pdf",
}


class AttachedText(str):
    """A text that carries a second one unseen, as a tool call's id carries the model's reasoning.

    Copying and pickling keep the attachment. See `sn_attach` in include/sennit/value.h.
    """

    attachment: str

    def __new__(cls, text: str, attachment: str = "") -> AttachedText:
        self = super().__new__(cls, text)
        self.attachment = attachment
        return self

    def __str__(self) -> str:
        return self  # So `str(call["id"])` loses nothing.


class AttachedFloat(float):
    """A float that carries the digits of a decimal number, as a program holds a `Decimal`."""

    attachment: str

    def __new__(cls, digits: str) -> AttachedFloat:
        self = super().__new__(cls, digits)
        self.attachment = digits
        return self

    def __repr__(self) -> str:
        return self.attachment

    def __reduce__(self) -> tuple[Any, ...]:
        return AttachedFloat, (self.attachment,)


def _detect_media_type(data: bytes) -> str:
    for signature, media_type in _MEDIA_TYPES_BY_SIGNATURE.items():
        if data.startswith(signature):
            return media_type
    raise ValueError("this is no PNG, JPEG, GIF or WebP image, and no PDF; give its media_type")


class Image(_core.Handle):
    """An image or a PDF, for the content of a message.

    `Image(source, media_type=None)` takes the image's bytes, or the path of its file. Without a
    `media_type`, the bytes must be those of a PNG, JPEG, GIF or WebP image or of a PDF, or
    `ValueError` is raised.
    """

    __slots__ = ()

    def __new__(cls, source: bytes | str | PathLike[str], media_type: str | None = None) -> Image:
        if isinstance(source, (bytes, bytearray)):
            data = bytes(source)
        else:
            with open(source, "rb") as file:
                data = file.read()
        image: Image = _core.bytes_new(data, media_type or _detect_media_type(data))
        return image

    @property
    def data(self) -> bytes:
        """The image's bytes."""
        return _core.bytes_data(self)

    @property
    def media_type(self) -> str:
        """The image's media type, such as "image/png"."""
        return _core.bytes_media_type(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Image) and _core.equal(self, other)

    def __hash__(self) -> int:
        return hash(self.data)

    def __repr__(self) -> str:
        return f"Image({self.media_type}, {len(self.data)} bytes)"

    def __reduce__(self) -> tuple[Any, ...]:
        return Image, (self.data, self.media_type)
