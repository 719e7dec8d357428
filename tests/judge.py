"""Holds requests and replies to the types of the providers' own packages, `openai` and `anthropic`.

No hosted service is asked in a test, so those types stand for what the services take and give.
The packages do not check a request themselves, and would send any key. This check is strict.
"""

from __future__ import annotations

import functools
import types
from collections import abc
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin

import anthropic.types
import openai.types.chat
import openai.types.responses
from anthropic.types.message_create_params import MessageCreateParams
from openai.types.chat.completion_create_params import CompletionCreateParams
from openai.types.responses.response_create_params import ResponseCreateParams
from typing_extensions import get_type_hints, is_typeddict

# By the end of an endpoint's path. Each type of request is a union of the streamed and the whole.
REQUEST_TYPES: dict[str, Any] = {
    "/chat/completions": CompletionCreateParams,
    "/responses": ResponseCreateParams,
    "/messages": MessageCreateParams,
    "/embeddings": openai.types.EmbeddingCreateParams,
}
REPLY_TYPES: dict[str, Any] = {
    "/chat/completions": openai.types.chat.ChatCompletion,
    "/responses": openai.types.responses.Response,
    "/messages": anthropic.types.Message,
}

_PLAIN_TYPES = {str: (str,), bool: (bool,), int: (int,), float: (int, float)}


@functools.cache
def _fields_of(typed_dict: Any) -> dict[str, Any]:
    return get_type_hints(typed_dict, include_extras=True)


def _is_required(hint: Any) -> bool:
    if get_origin(hint) is Annotated:
        return _is_required(get_args(hint)[0])
    return get_origin(hint) is Required


def _object_problems(value: Any, typed_dict: Any, place: str) -> list[str]:
    if not isinstance(value, dict):
        return [f"{place} is no object"]
    fields = _fields_of(typed_dict)
    found = [f"{place}.{name} is unknown" for name in value if name not in fields]
    for name, hint in fields.items():
        if name in value:
            found += problems(value[name], hint, f"{place}.{name}")
        elif _is_required(hint):
            found.append(f"{place}.{name} is missing")
    return found


def _union_problems(value: Any, choices: tuple[Any, ...], place: str) -> list[str]:
    """If no choice fits, the one that got furthest into the value says most."""
    verdicts = []
    for choice in choices:
        verdict = problems(value, choice, place)
        if not verdict:
            return []
        verdicts.append(verdict)
    return max(verdicts, key=lambda verdict: (min(p.count(".") for p in verdict), -len(verdict)))


def _item_problems(items: abc.Iterable[tuple[Any, Any]], hint: Any, place: str) -> list[str]:
    return [found for key, item in items for found in problems(item, hint, f"{place}.{key}")]


def problems(value: Any, hint: Any, place: str = "body") -> list[str]:
    """Returns each way in which some JSON does not have a type. An unknown key is one."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in (object, Any):
        return []
    if origin in (Required, NotRequired, Annotated):
        return problems(value, arguments[0], place)
    if origin in (Union, types.UnionType):
        return _union_problems(value, arguments, place)
    if is_typeddict(hint):
        return _object_problems(value, hint, place)

    is_mapping = origin in (dict, abc.Mapping)
    if is_mapping and isinstance(value, dict):
        return _item_problems(value.items(), arguments[1], place)
    if origin not in (None, Literal) and not is_mapping and isinstance(value, list):
        return _item_problems(enumerate(value), arguments[0], place)

    if origin is Literal:
        fits = any(type(value) is type(choice) and value == choice for choice in arguments)
    else:
        fits = type(value) in _PLAIN_TYPES.get(hint, (hint,))
    return [] if fits else [f"{place} cannot be {value!r}"]


def _for_path(table: dict[str, Any], path: str) -> Any:
    [found] = [hint for end, hint in table.items() if path.partition("?")[0].endswith(end)]
    return found


def request_problems(path: str, body: Any) -> list[str]:
    """Returns what is wrong with a body that was posted to a path."""
    return problems(body, _for_path(REQUEST_TYPES, path))


def check_requests(server: Any) -> None:
    """Fails unless a stand-in has had requests, and all of them were valid."""
    assert server.requests
    for path, body in zip(server.paths, server.requests, strict=True):
        assert request_problems(path, body) == [], body


def check_reply(path: str, body: Any) -> None:
    """Raises unless a body is a valid reply from a path."""
    _for_path(REPLY_TYPES, path).model_validate(body, strict=True)
