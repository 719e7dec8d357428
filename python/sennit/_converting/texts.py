"""Making texts from values that may be traced: f-strings, `str`, `format` and `%`."""

from __future__ import annotations

import operator
import re
from datetime import date
from decimal import Decimal
from string import Formatter
from typing import Any
from uuid import UUID

from .._ops.text import concat
from .._ops.text import format as format_text
from .._tracer import Tracer
from . import lowering, paths
from .failures import Failure, fallible, plainly
from .objects import special_method
from .state import current
from .values import Encoded, class_of, holds_traced, is_instance_with_fields, parts_of, refuse

_CONVERSIONS = {"s": str, "r": repr, "a": ascii}
_PERCENT_FIELD = re.compile(r"%(?:\((?P<key>\w+)\))?(?P<spec>0?\d*(?:\.\d+)?)(?P<letter>.?)")


def _escaped(literal: str) -> str:
    return literal.replace("{", "{{").replace("}", "}}")


def joined(pieces: list[Any]) -> Any:
    """Returns texts end to end, as one template with a field for each that is traced."""
    traced = [piece for piece in pieces if isinstance(piece, Tracer)]
    if not traced:
        return "".join(pieces)
    if len(pieces) == 1:
        return pieces[0]
    template = "".join("{}" if isinstance(each, Tracer) else _escaped(each) for each in pieces)
    return format_text(template, *traced)


def _exception_text(error: BaseException) -> Any:
    if type(error).__str__ not in (BaseException.__str__, KeyError.__str__, OSError.__str__):
        if len(error.args) != 1:
            refuse(f"the text of a {type(error).__name__} cannot be made from traced values")
    elif len(error.args) != 1:
        return field(error.args, "s") if error.args else ""
    return field(error.args[0], "r" if isinstance(error, KeyError) else "s")


def _with_separators(pieces: list[Any]) -> list[Any]:
    return [each for piece in pieces for each in (", ", piece)][1:]


def _repr_by_parts(value: Any) -> Any:
    """Returns the repr of a container, whose parts may be of any kind."""
    call = current.get().call
    if type(value) is list:
        return concat("[", call(str.join, ", ", call(map, repr, value)), "]")
    if type(value) is dict:
        items = [joined([repr(key), ": ", field(part, "r")]) for key, part in value.items()]
        return joined(["{", *_with_separators(items), "}"])
    if type(value) is tuple:
        items = _with_separators([field(part, "r") for part in value])
        return joined(["(", *items, ",)" if len(value) == 1 else ")"])

    cls = type(value)
    declared = getattr(cls, "__dataclass_fields__", None) or getattr(cls, "model_fields", {})
    names = [name for name, each in declared.items() if each.repr] or getattr(cls, "_fields", None)
    if names is None:
        refuse(f"a {cls.__name__} with traced values has no text here; format its fields instead")
    items = [joined([f"{name}=", field(getattr(value, name), "r")]) for name in names]
    name = cls.__qualname__ if hasattr(cls, "__dataclass_fields__") else cls.__name__
    return joined([name, "(", *_with_separators(items), ")"])


def _converted(value: Any, conversion: str) -> Any:
    """Returns `str(value)` or `repr(value)`, for a container or an instance."""
    names = ("__str__", "__repr__") if conversion == "s" else ("__repr__",)
    if conversion == "a" or (isinstance(value, Failure) and conversion == "r"):
        refuse("this value's text cannot be made by a program; write str(value)")
    if isinstance(value, Failure):
        return value.text()
    if isinstance(value, BaseException) and conversion == "s":
        names = ("__str__",)
    for name in names:
        method = special_method(value, name)
        if method is not None:
            return current.get().call(method)
        if name == "__str__" and hasattr(type(value), "model_fields"):
            shown = [name for name, each in type(value).model_fields.items() if each.repr]
            items = [[" ", f"{name}=", field(getattr(value, name), "r")] for name in shown]
            return joined([piece for item in items for piece in item][1:])
    if isinstance(value, BaseException) and conversion == "s":
        return _exception_text(value)
    return _repr_by_parts(value)


def _field(value: Any, conversion: str, spec: Any) -> Any:
    if isinstance(value, Encoded):
        is_str = conversion == "s" or (not conversion and type(spec) is str and not spec)
        if value.cls not in (date, Decimal, UUID) or not is_str:
            value.refuse()
        value = value.held
    if not isinstance(value, Failure) and not holds_traced(value) and not holds_traced(spec):
        converted = plainly(_CONVERSIONS[conversion], value) if conversion else value
        return plainly(format, converted, spec)

    if not isinstance(value, Tracer) and holds_traced(value):
        method = None if conversion else special_method(value, "__format__")
        if method is not None:
            return current.get().call(method, spec)
        if not conversion and (isinstance(spec, Tracer) or spec):
            refuse(f"a {type(value).__name__} takes no format; write !s before the colon")
        return _field(_converted(value, conversion or "s"), "", spec)

    if parts_of(value) or is_instance_with_fields(value):
        value, conversion = _field(value, conversion, ""), ""
    mark = f"!{conversion}" if conversion else ""
    if isinstance(spec, Tracer):
        return fallible(lambda: format_text("{0" + mark + ":{1}}", value, spec))
    if spec:
        return format_text("{" + mark + ":" + spec + "}", value)
    if class_of(value) is str and conversion in ("", "s"):
        return value
    return format_text("{" + mark + "}", value)


def field(value: Any, conversion: str = "", spec: Any = "") -> Any:
    """Returns the text of `f"{value!conversion:spec}"`."""
    return paths.split(lambda settled: _field(settled, conversion, spec), value)


def format_method(template: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Returns `template.format(*args, **kwargs)`."""
    if isinstance(template, Tracer):
        values, named = lowering.lower((args, kwargs))
        return fallible(lambda: format_text(template, *values, **named))

    call = current.get().call
    automatic = iter(range(len(template)))

    def look_up(path: str) -> Any:
        name, *steps = re.findall(r"^[^.\[]*|\.[^.\[]+|\[[^\]]+\]", path)
        if name and not name.isdecimal():
            value = plainly(kwargs.__getitem__, name)
        else:
            value = plainly(args.__getitem__, int(name) if name else next(automatic))
        for step in steps:
            key = step.strip("[]")
            if step.startswith("."):
                value = call(getattr, value, step[1:])
            else:
                value = call(operator.getitem, value, int(key) if key.isdecimal() else key)
        return value

    def expand(text: str) -> Any:
        pieces = []
        for literal, path, spec, conversion in plainly(list, Formatter().parse(text)):
            pieces.append(literal)
            if path is not None:
                value = look_up(path)
                pieces.append(field(value, conversion or "", expand(spec)))
        return joined(pieces)

    return expand(template)


def percent(template: Any, values: Any) -> Any:
    """Returns `template % values`, for the fields %s, %r, %d and %f."""
    advice = "write an f-string"
    if isinstance(template, Tracer):
        refuse(f"a traced text cannot be the template of %; {advice}, or use its `format`")
    waiting = list(values) if isinstance(values, tuple) else [values]
    pieces = []
    end = 0
    for found in _PERCENT_FIELD.finditer(template):
        pieces.append(template[end : found.start()])
        end = found.end()
        if found[0] == "%%":
            pieces.append("%")
            continue
        if not waiting or (found["key"] and type(values) is not dict):
            refuse("this template has more fields than there are values")
        value = plainly(values.__getitem__, found["key"]) if found["key"] else waiting.pop(0)
        letter, spec = found["letter"], found["spec"]
        if letter in ("s", "r") and not spec:
            pieces.append(field(value, letter))
        elif letter == "f" or (letter == "d" and "." not in spec):
            number = current.get().call(
                int if letter == "d" else float, current.get().call(operator.pos, value)
            )
            pieces.append(field(number, "", spec + letter))
        else:
            refuse(f"the field {found[0]} is not converted; {advice}")
    if waiting and type(values) is not dict:
        refuse("this template has fewer fields than there are values")
    return joined([*pieces, template[end:]])
