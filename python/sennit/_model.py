"""The model call."""

from __future__ import annotations

from . import _core
from ._binding import bind, built_in
from ._types import TEXT
from ._values import Tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

lm_call_p = built_in("lm_call")


def lm_call(
    messages: Any,
    *,
    model: Any,
    temperature: Any = None,
    max_tokens: Any = None,
    top_p: Any = None,
    seed: Any = None,
    stop: Any = None,
    extra: dict[str, Any] | None = None,
    schema: Any = None,
    tools: Iterable[Any] | None = None,
    details: bool = False,
    logprobs: bool | None = None,
    name: str | None = None,
) -> Any:
    """Asks a model, such as "openai/gpt-4.1-mini", and gives the text of its reply.

    `messages` is a list of `{"role": ..., "content": ...}`, or one text from the user. Content is
    text, or a list of texts and `Image`s. `extra` has more fields for the request's body. A reply
    that is cut off or refused is a `ModelError`.

    With `details`, it gives a dict of the `value`, the `text`, the `finish` reason, the `usage`
    (`input` and `output` tokens), the `tool_calls` (`id`, `name`, `arguments`) and, unless
    `logprobs` is false, the `logprobs` (`token`, `logprob`). `tools` implies `details`.
    """
    if isinstance(messages, (str, Tracer)) and _core.tag(messages) == TEXT:
        messages = [{"role": "user", "content": messages}]
    settings = {
        "temperature": temperature,
        "max_tokens": max_tokens,
        "top_p": top_p,
        "seed": seed,
        "stop": [stop] if _core.tag(stop) == TEXT else stop,
        "logprobs": (details if logprobs is None else logprobs) or None,
        "extra": extra,
    }
    request = {"messages": messages, "model": model}
    request.update((key, value) for key, value in settings.items() if value is not None)
    params: dict[str, Any] = {} if name is None else {"name": name}
    if schema is not None:
        from ._schema import schema_params

        params |= schema_params(schema)
    if tools is not None:
        params["tools"] = [getattr(tool, "definition", tool) for tool in tools]
    if details or logprobs or tools is not None:
        params["details"] = True
    return bind(lm_call_p, request, params)


def lm_schema_call(messages: Any, *, model: Any, schema: Any, **settings: Any) -> Any:
    """Asks a model for an answer that follows `schema`, and gives it as a value of that shape.

    A schema is a tree of `Str`, `Int`, `Float`, `Bool`, `Enum`, `List` and `Optional`, or a
    dataclass or Pydantic model. An answer outside it is asked for again, and then a `ValueError`.
    The settings are those of `lm_call`.
    """
    if schema is None:
        raise TypeError("lm_schema_call needs a schema; lm_call gives plain text")
    return lm_call(messages, model=model, schema=schema, **settings)
