"""The model call."""

from __future__ import annotations

from .. import _core
from .._primitive import bind, built_in
from .._tracer import Tracer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Literal, TypeVar, Unpack, overload

    from .specs import Spec

lm_call_p = built_in("lm_call")

# The overloads are hidden at run time, so that a short script need not load `typing`.
if TYPE_CHECKING:
    from .model_settings import DetailedSettings, HeldSchema, ModelSettings

    Answer = TypeVar("Answer")

if TYPE_CHECKING:

    @overload
    def lm_call(
        messages: Any,
        *,
        model: Any,
        schema: None = ...,
        tools: None = ...,
        details: Literal[False] = ...,
        logprobs: Literal[False] | None = ...,
        top_logprobs: None = ...,
        instructions: Any = ...,
        **settings: Unpack[ModelSettings],
    ) -> str: ...
    @overload
    def lm_call(
        messages: Any,
        *,
        model: Any,
        schema: HeldSchema,
        tools: None = ...,
        details: Literal[False] = ...,
        logprobs: Literal[False] | None = ...,
        top_logprobs: None = ...,
        instructions: Any = ...,
        **settings: Unpack[ModelSettings],
    ) -> Any: ...
    @overload
    def lm_call(
        messages: Any,
        *,
        model: Any,
        schema: type[Answer],
        tools: None = ...,
        details: Literal[False] = ...,
        logprobs: Literal[False] | None = ...,
        top_logprobs: None = ...,
        instructions: Any = ...,
        **settings: Unpack[ModelSettings],
    ) -> Answer: ...
    @overload
    def lm_call(
        messages: Any,
        *,
        model: Any,
        schema: Any = ...,
        tools: Iterable[Any] | None = ...,
        instructions: Any = ...,
        **settings: Unpack[DetailedSettings],
    ) -> Any: ...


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
    top_logprobs: int | None = None,
    instructions: Any = None,
    validation_context: Any = None,
) -> Any:
    """Asks a model, such as "openai/gpt-5.4-mini", and returns the text of its reply.

    `messages` is a list of `{"role": ..., "content": ...}`, or one text from the user. Content is a
    text, or a list of texts and `Image`s. `instructions` is a system message to go first.

    `temperature`, `max_tokens`, `top_p`, `seed` and `stop` are sent only if they are given, and may
    be traced. `extra` has more fields for the request's body. With a `schema`, the result is a
    value of that shape: see `lm_schema_call`. `name` names the call for `provenance`, the journal
    and the optimiser. Pydantic's validators get `validation_context`, which may be traced, as
    `info.context`. The model does not see it.

    With `details`, it returns a dict of the `value`, the `text`, the `finish` reason, the `usage`
    (`input` and `output` tokens), the `tool_calls` (`id`, `name`, `arguments`) and, unless
    `logprobs` is false, the `logprobs` (`token`, `logprob`). `tools` offers the model some tools.
    That implies `details`, and so does a true `logprobs`. `top_logprobs` implies both, and adds a
    field of that name with so many likely tokens for each place: see `label_probabilities`.

    A reply that is cut off or refused raises `ModelError`.
    """
    messages = as_messages(messages, instructions)
    if _core.type_tag(stop) == _core.TYPE_TEXT:
        stop = [stop]
    if top_logprobs is not None:
        logprobs = True
    wants_logprobs = details if logprobs is None else logprobs

    # The order of these fields is part of a request's text, by which a journal finds its reply.
    settings = {
        "temperature": temperature,
        "max_tokens": max_tokens,
        "top_p": top_p,
        "seed": seed,
        "stop": stop,
        "logprobs": wants_logprobs or None,
        "extra": extra,
        "top_logprobs": top_logprobs,
    }
    request = {"messages": messages, "model": model}
    for key, value in settings.items():
        if value is not None:
            request[key] = value

    params: dict[str, Any] = {}
    if name is not None:
        params["name"] = name
    spec = None
    if schema is not None:
        from .schema import schema_params, spec_of

        spec = spec_of(schema)
        params |= schema_params(spec)
    if tools is not None:
        tools = list(tools)
        params["tools"] = [getattr(tool, "definition", tool) for tool in tools]
    if details or logprobs or tools is not None:
        params["details"] = True
    if spec is not None or tools is not None:
        params |= _former_params(params, spec, tools)

    if spec is None:
        return bind(lm_call_p, request, params)
    return _typed_reply(spec, request, params, validation_context)


def _typed_reply(spec: Spec, request: dict[str, Any], params: dict[str, Any], context: Any) -> Any:
    from .schema import as_declared

    if spec._validators:
        from .validation import ask_until_valid

        reply = ask_until_valid(spec, request, params, context)
    else:
        reply = bind(lm_call_p, request, params)
    if "details" in params:
        return reply | {"value": as_declared(spec, reply["value"])}
    return as_declared(spec, reply)


def as_messages(given: Any, instructions: Any) -> Any:
    """Returns the messages for a text or a list of them, after any instructions."""
    if isinstance(given, (str, Tracer)) and _core.type_tag(given) == _core.TYPE_TEXT:
        given = [{"role": "user", "content": given}]
    if instructions is None:
        return given
    opening = [{"role": "system", "content": instructions}]
    return opening + (list(given) if isinstance(given, tuple) else given)


def _former_params(
    params: dict[str, Any], spec: Spec | None, tools: Iterable[Any] | None
) -> dict[str, Any]:
    """Returns the param by which a journal of the first release is searched, if one is needed."""
    former: dict[str, Any] = {}
    if spec is not None and params["schema"] is not spec._schema:
        from .schema_forms import former_schema

        former["schema"] = former_schema(spec._schema)
    if tools is not None:
        pairs = zip(tools, params["tools"], strict=True)
        former["tools"] = [getattr(tool, "_former_definition", sent) for tool, sent in pairs]
    changed = {key: value for key, value in former.items() if value != params[key]}
    return {"former": changed} if changed else {}


if TYPE_CHECKING:

    @overload
    def lm_schema_call(
        messages: Any,
        *,
        model: Any,
        schema: HeldSchema,
        tools: None = ...,
        details: Literal[False] = ...,
        logprobs: Literal[False] | None = ...,
        top_logprobs: None = ...,
        instructions: Any = ...,
        **settings: Unpack[ModelSettings],
    ) -> Any: ...
    @overload
    def lm_schema_call(
        messages: Any,
        *,
        model: Any,
        schema: type[Answer],
        tools: None = ...,
        details: Literal[False] = ...,
        logprobs: Literal[False] | None = ...,
        top_logprobs: None = ...,
        instructions: Any = ...,
        **settings: Unpack[ModelSettings],
    ) -> Answer: ...
    @overload
    def lm_schema_call(
        messages: Any,
        *,
        model: Any,
        schema: Any,
        tools: Iterable[Any] | None = ...,
        instructions: Any = ...,
        **settings: Unpack[DetailedSettings],
    ) -> Any: ...


def lm_schema_call(
    messages: Any,
    *,
    model: Any,
    schema: Any,
    temperature: Any = None,
    max_tokens: Any = None,
    top_p: Any = None,
    seed: Any = None,
    stop: Any = None,
    extra: dict[str, Any] | None = None,
    tools: Iterable[Any] | None = None,
    details: bool = False,
    logprobs: bool | None = None,
    name: str | None = None,
    top_logprobs: int | None = None,
    instructions: Any = None,
    validation_context: Any = None,
) -> Any:
    """Asks a model for an answer that follows `schema`, and returns it as a value of that shape.

    A schema is a tree of `Str`, `Int`, `Float`, `Bool`, `Enum`, `List` and `Optional`, or a type
    such as a dataclass or a Pydantic model, or a `JsonSchema`. The other arguments are those of
    `lm_call`.

    An answer that is outside the schema, or that a validator rejects, is asked for again, and in
    the end raises `ValueError`.
    """
    if schema is None:
        raise TypeError("lm_schema_call needs a schema; lm_call gives plain text")
    return lm_call(
        messages,
        model=model,
        schema=schema,
        temperature=temperature,
        max_tokens=max_tokens,
        top_p=top_p,
        seed=seed,
        stop=stop,
        extra=extra,
        tools=tools,
        details=details,
        logprobs=logprobs,
        name=name,
        top_logprobs=top_logprobs,
        instructions=instructions,
        validation_context=validation_context,
    )
