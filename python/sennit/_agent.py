"""An agent: an ordinary traced loop, which you can copy and change.

In a copy, import what it uses from `sennit` and `sennit.extend`, and leave out the overloads.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, overload

from ._ops.call_record import RESUMABLE
from ._ops.control import attempt, call, check, cond, map, scan, switch, while_loop
from ._ops.lists import append, contains, length, to_json
from ._ops.model import as_messages, lm_call
from ._ops.model_settings import DetailedSettings
from ._ops.schema import as_declared, spec_of
from ._ops.text import format
from ._ops.tool import Tool
from ._primitive import bind, built_in
from ._signatures import passes_keywords_to
from ._state.blocks import tag
from ._state.errors import warn_user
from .extend import StrAVal, avalof

if TYPE_CHECKING:
    from ._ops.model_settings import HeldSchema

Record = dict[str, Any]
Answer = TypeVar("Answer")


def _is_text(value: Any) -> bool:
    return avalof(value) == StrAVal()


# ---- Running the tools ----


def _run_tool(tool: Tool, arguments_json: Any) -> Any:
    """Returns a tool's result as a text, for the model to read."""
    result = tool(**tool.arguments(arguments_json))
    return result if _is_text(result) else to_json(result)


def _dispatch(tools: dict[str, Tool], tool_call: Record) -> Any:
    """Runs the tool that the model has called. It fails if there is no such tool."""
    unknown = format("there is no tool {}; the tools are {}", tool_call["name"], ", ".join(tools))
    check(contains(list(tools), tool_call["name"]), unknown)
    branches = {name: functools.partial(_run_tool, tool) for name, tool in tools.items()}
    return switch(tool_call["name"], branches, tool_call["arguments"])


def _result_message(tools: dict[str, Tool], tool_call: Record) -> Record:
    """Returns the message that tells the model what has come of one call."""
    outcome = attempt(functools.partial(_dispatch, tools), tool_call)
    content = cond(outcome.ok, lambda: outcome.value, lambda: "Error: " + outcome.error)
    return {"role": "tool", "tool_call_id": tool_call["id"], "content": content}


def _result_messages(tools: dict[str, Tool], calls: Any) -> Any:
    """Returns the messages for all the calls of one reply."""
    if not any(tool.needs_approval for tool in tools.values()):
        return map(functools.partial(_result_message, tools), calls)

    # A call that waits ends the run, which would lose the results of any that ran beside it.
    with tag(RESUMABLE):
        _, messages = scan(lambda _, each: (None, _result_message(tools, each)), None, calls)
    return messages


def _by_name(tools: list[Tool]) -> dict[str, Tool]:
    by_name: dict[str, Tool] = {}
    for tool in tools:
        if by_name.get(tool.name, tool) is not tool:
            warn_user(f"two tools are named {tool.name}, and the agent gets only the last")
        by_name[tool.name] = tool
    return by_name


# ---- The conversation ----


def _call_in_history(tool_call: Record) -> Record:
    """Returns a call in the form that it has in an assistant's message."""
    function = {"name": tool_call["name"], "arguments": tool_call["arguments"]}
    return {"id": tool_call["id"], "type": "function", "function": function}


def _calls_tools(state: Record) -> Any:
    return length(state["calls"]) > 0


def _converse(
    tools: dict[str, Tool], max_steps: int, settings: dict[str, Any], messages: Any
) -> Record:
    """Returns the state in which the model has answered."""

    def ask(messages: Any) -> Record:
        """Returns the loop's state: the messages, and what the model has replied to them."""
        if tools:
            reply = lm_call(messages, tools=tools.values(), **settings)
        else:
            reply = lm_call(messages, **{"details": True, "logprobs": False, **settings})
        state = {"messages": messages, "text": reply["text"], "calls": reply["tool_calls"]}
        if settings["schema"] is not None:
            state["value"] = reply["value"]
        return state

    def step(state: Record) -> Record:
        calls = map(_call_in_history, state["calls"])
        reply = {"role": "assistant", "content": state["text"], "tool_calls": calls}
        messages = append(state["messages"], reply)
        return ask(messages + _result_messages(tools, state["calls"]))

    last = ask(messages)
    if tools:
        last = while_loop(_calls_tools, step, last, max_iters=max_steps - 1)
    has_answered = ~_calls_tools(last)
    check(has_answered, f"the agent gave no answer in {max_steps} steps; raise max_steps")
    return last


def _answer_in(state: Record) -> Any:
    return state.get("value", state["text"])


def _typed(answer: Any, schema: Any) -> Any:
    return answer if schema is None else as_declared(spec_of(schema), answer)


def _split_instructions(messages: Any) -> tuple[list[Any], list[Any]]:
    """Returns the opening system messages, which belong to no history, and the others."""
    if not isinstance(messages, (list, tuple)):
        raise TypeError("with a history, give a text or a Python list of messages")
    count = 0
    for message in messages:
        role = message["role"]
        if not isinstance(role, str) or role not in ("system", "developer"):
            break
        count += 1
    return list(messages[:count]), list(messages[count:])


@overload
def agent(
    messages: Any,
    /,
    *,
    tools: Iterable[Tool] = ...,
    model: Any,
    max_steps: int = ...,
    instructions: Any = ...,
    schema: None = ...,
    history: None = ...,
    **settings: Unpack[DetailedSettings],
) -> str: ...
@overload
def agent(
    messages: Any,
    /,
    *,
    tools: Iterable[Tool] = ...,
    model: Any,
    max_steps: int = ...,
    instructions: Any = ...,
    schema: HeldSchema,
    history: None = ...,
    **settings: Unpack[DetailedSettings],
) -> Any: ...
@overload
def agent(
    messages: Any,
    /,
    *,
    tools: Iterable[Tool] = ...,
    model: Any,
    max_steps: int = ...,
    instructions: Any = ...,
    schema: type[Answer],
    history: None = ...,
    **settings: Unpack[DetailedSettings],
) -> Answer: ...
@overload
def agent(
    messages: Any,
    /,
    *,
    tools: Iterable[Tool] = ...,
    model: Any,
    max_steps: int = ...,
    instructions: Any = ...,
    schema: None = ...,
    history: str,
    **settings: Unpack[DetailedSettings],
) -> tuple[str, str]: ...
@overload
def agent(
    messages: Any,
    /,
    *,
    tools: Iterable[Tool] = ...,
    model: Any,
    max_steps: int = ...,
    instructions: Any = ...,
    schema: HeldSchema,
    history: str,
    **settings: Unpack[DetailedSettings],
) -> tuple[Any, str]: ...
@overload
def agent(
    messages: Any,
    /,
    *,
    tools: Iterable[Tool] = ...,
    model: Any,
    max_steps: int = ...,
    instructions: Any = ...,
    schema: type[Answer],
    history: str,
    **settings: Unpack[DetailedSettings],
) -> tuple[Answer, str]: ...
@overload
def agent(
    messages: Any,
    /,
    *,
    tools: Iterable[Tool] = ...,
    model: Any,
    max_steps: int = ...,
    instructions: Any = ...,
    schema: Any = ...,
    history: Any = ...,
    **settings: Unpack[DetailedSettings],
) -> Any: ...
@passes_keywords_to(lm_call)
def agent(
    messages: Any,
    /,
    *,
    tools: Iterable[Tool] = (),
    model: Any,
    max_steps: int = 10,
    instructions: Any = None,
    schema: Any = None,
    history: Any = None,
    **settings: Unpack[DetailedSettings],
) -> Any:
    """Lets a model call tools until it answers, and returns the answer.

    `messages`, `model` and the settings are those of `lm_call`, and `instructions` is a system
    message to go first. The answer is a text, or a value of the `schema`. The tool calls of one
    reply run together, unless a tool needs approval. The model is told of any that fails.

    With a `history`, it returns the answer and the history for the next turn. A history is JSON
    text, and "" starts one. It goes after the opening system messages, and does not include them.

    It fails with an `AssertionError` if `max_steps` model calls bring no answer. It raises
    `ValueError` unless there is at least one step, and a history or tools made by `sennit.tool`.
    """
    tools = list(tools)
    has_work = bool(tools) or history is not None
    if not has_work or max_steps < 1 or not all(isinstance(tool, Tool) for tool in tools):
        raise ValueError("an agent needs at least one step, and tools made with @sennit.tool")
    call_settings = {**settings, "model": model, "schema": schema}
    converse = functools.partial(_converse, _by_name(tools), max_steps, call_settings)

    messages = as_messages(messages, instructions)
    if history is None:
        return _typed(call(lambda messages: _answer_in(converse(messages)), messages), schema)

    if isinstance(history, (list, tuple, dict)) or not _is_text(history):
        raise TypeError('a history is JSON text, and "" starts one; json.dumps makes it of a list')
    opening, news = _split_instructions(messages)

    def take_turn(opening: list[Any], history: Any, news: list[Any]) -> tuple[Any, Any]:
        last = converse(opening + bind(built_in("read_history"), history, {}) + news)
        said = append(last["messages"], {"role": "assistant", "content": last["text"]})
        return _answer_in(last), bind(built_in("write_history"), said[len(opening) :], {})

    answer, history = call(take_turn, opening, history, news)
    return _typed(answer, schema), history
