"""All that is asked of Pydantic itself, which is imported only when a schema needs it."""

from __future__ import annotations

import datetime
import functools
import json
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from .._tracer import AttachedFloat
from .containers import Rejection
from .scalars import text_spec
from .specs import Spec

_FIRST_VERSION_WITH_BY_NAME = (2, 11)

#: What validators get as `info.context`, however deep in the schema their class is.
validation_context: ContextVar[Any] = ContextVar("validation_context", default=None)


def _adapter_for(hint: Any) -> Any:
    try:
        from pydantic import TypeAdapter
    except ImportError:
        raise TypeError(f"{hint!r} has a rule that only Pydantic can apply; install it") from None
    return TypeAdapter(hint)


def _with_quoted_decimals(data: Any) -> Any:
    """Pydantic reads a JSON number as a float, and keeps the digits only of a string."""
    if isinstance(data, dict):
        return {key: _with_quoted_decimals(item) for key, item in data.items()}
    if isinstance(data, (list, tuple)):
        return [_with_quoted_decimals(item) for item in data]
    return data.attachment if isinstance(data, AttachedFloat) else data


@functools.cache
def _validation_options() -> dict[str, bool]:
    """A journal of the first release has a field under its name, even if it has an alias."""
    from pydantic import VERSION

    version = tuple(int(number) for number in VERSION.split(".")[:2])
    return {"by_name": True} if version >= _FIRST_VERSION_WITH_BY_NAME else {}


def judge_for(hint: Any) -> Callable[[Any], Any]:
    """Returns the function by which Pydantic makes a value of a type from JSON, or rejects that."""
    adapter = functools.cache(lambda: _adapter_for(hint))

    def judge(data: Any) -> Any:
        validate_json = adapter().validate_json
        from pydantic import ValidationError

        text = json.dumps(_with_quoted_decimals(data))
        try:
            return validate_json(text, context=validation_context.get(), **_validation_options())
        except ValidationError as error:
            raise Rejection([(fault["loc"], fault["msg"]) for fault in error.errors()]) from None

    return judge


# What providers know. Any other format is told in words, so that the schema stays strict.
_KNOWN_FORMATS = ("date-time", "time", "date", "duration", "email", "ipv4", "ipv6", "uuid")
_CLASSES_BY_FORMAT = {"date-time": datetime.datetime, "date": datetime.date}


def foreign_spec(cls: type) -> Spec | None:
    """Returns the spec for a class that Pydantic writes as a text, such as a URL, or else None."""
    if not hasattr(cls, "__get_pydantic_core_schema__") and cls.__module__ != "ipaddress":
        return None
    adapter = _adapter_for(cls)
    described = adapter.json_schema()
    if described.get("type") != "string":
        return None

    def write(value: Any) -> Any:
        if hasattr(value, "get_secret_value"):  # Pydantic would write asterisks.
            return value.get_secret_value()
        return adapter.dump_python(value, mode="json")

    keywords = {}
    if described.get("format") in _KNOWN_FORMATS:
        keywords["format"] = described["format"]
    elif "format" in described:
        keywords["x-doc"] = f"Format: {described['format']}"

    # Some such classes, as `AwareDatetime`, only stand for the class of their values.
    values = _CLASSES_BY_FORMAT.get(described.get("format"), cls)
    spec = text_spec(keywords, values, adapter.validate_python, write)
    spec._judge = judge_for(cls)
    spec._validators = (cls,)
    return spec
