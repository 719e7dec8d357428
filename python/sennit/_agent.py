"""An agent: an ordinary traced loop, written with sennit's public names so that you can copy it.

In a copy, import those names from `sennit` and `sennit.extend`.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from ._ops.control import attempt, call, check, cond, map, switch, while_loop
from ._ops.lists import append, contains, length, to_json
from ._ops.model import lm_call
from ._ops.text import format
from ._ops.tool import Tool
from .extend import StrAVal, avalof

Record = dict[str, Any]


def _is_text(value: Any) -> bool:
    return avalof(value) == StrAVal()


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


def _call_in_history(tool_call: Record) -> Record:
    """Returns a call in the form that it has in an assistant's message."""
    function = {"name": tool_call["name"], "arguments": tool_call["arguments"]}
    return {"id": tool_call["id"], "type": "function", "function": function}


def _calls_tools(state: Record) -> Any:
    return length(state["calls"]) > 0


def agent(
    messages: Any, /, *, tools: Iterable[Tool], model: Any, max_steps: int = 10, **settings: Any
) -> Any:
    """Lets a model call tools until it answers, and returns the answer's text.

    `messages`, `model` and the settings are those of `lm_call`. The tool calls of one reply run
    together, and one that fails goes back to the model as a message.

    It fails with an `AssertionError` if `max_steps` model calls bring no answer. It raises
    `ValueError` unless there is at least one step, and `tools` has tools made by `sennit.tool`.
    """
    tools = list(tools)
    if not tools or max_steps < 1 or not all(isinstance(tool, Tool) for tool in tools):
        raise ValueError("an agent needs at least one step, and tools made with @sennit.tool")
    tools_by_name = {tool.name: tool for tool in tools}

    def ask(history: Any) -> Record:
        """Returns the loop's state: the history, and the text and the calls of the reply to it."""
        reply = lm_call(history, model=model, tools=tools_by_name.values(), **settings)
        return {"history": history, "text": reply["text"], "calls": reply["tool_calls"]}

    def step(state: Record) -> Record:
        calls = map(_call_in_history, state["calls"])
        reply = {"role": "assistant", "content": state["text"], "tool_calls": calls}
        history = append(state["history"], reply)
        results = map(functools.partial(_result_message, tools_by_name), state["calls"])
        return ask(history + results)

    def converse(history: Any) -> Any:
        last = while_loop(_calls_tools, step, ask(history), max_iters=max_steps - 1)
        has_answered = ~_calls_tools(last)
        check(has_answered, f"the agent gave no answer in {max_steps} steps; raise max_steps")
        return last["text"]

    if not isinstance(messages, (list, tuple)) and _is_text(messages):
        messages = [{"role": "user", "content": messages}]
    return call(converse, messages)
