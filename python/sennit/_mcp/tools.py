"""A tool of an MCP server, as a `Tool`."""

from __future__ import annotations

import hashlib
import json
from typing import TYPE_CHECKING, Any

from .. import _core
from .._ops.schema import parse
from .._ops.specs import Spec
from .._ops.tool import Tool
from .._ops.tool_keys import ToolKeys
from .._primitive import Prim, bind
from .._state.errors import exception_for
from .._state.types import new_type

if TYPE_CHECKING:
    import mcp

    from .connection import Connection

# Which arguments a model has given is known only in the run, so they go as one, under this name.
_ALL_ARGUMENTS = "**"


def _part_as_text(part: Any) -> str:
    """A tool's message can hold only text, so the model is told what it cannot be shown."""
    content = getattr(part, "resource", part)
    if hasattr(content, "text"):
        return str(content.text)
    if part.type == "resource_link":
        return f"[{part.name}: {part.uri}]"
    return f"[{part.type} of the type {content.mime_type}, which cannot be shown]"


def _result_as_text(result: mcp.types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(_part_as_text(part) for part in result.content)


class _ServedKeys(ToolKeys):
    """What a server's answers depend on is unknown, so they serve only runs that call no tool."""

    def __init__(self, definition: dict[str, Any]) -> None:
        digest = hashlib.sha256(json.dumps(definition, sort_keys=True).encode()).hexdigest()
        self._key = f"uncertain {digest}"

    def to_recall(self, run: object, *, replay_only: bool) -> list[str]:
        # Nothing is under the second key. Asking finds trouble with the journal before the call.
        return [self._key] if replay_only else ["uncertain "]

    def to_store(self, run: object) -> tuple[str, bool]:
        return self._key, False

    def note_replay(self, run: object, key: str) -> None:
        """There is only one key, so there is nothing to warn of."""


class ServedTool(Tool):
    """It takes keywords, which the server checks, and gives a text."""

    def __init__(self, connection: Connection, listed: mcp.Tool, needs_approval: bool) -> None:
        async def call(**arguments: Any) -> str:
            result = await connection.call_tool(listed.name, arguments)
            text = _result_as_text(result)
            if result.is_error:
                raise exception_for(_core.FAULT_HOST, connection.masked(text))
            return text

        self.function = call
        self.name = listed.name
        self.needs_approval = needs_approval
        self.schema = Spec(listed.input_schema, new_type(_core.TYPE_ANY))
        self._result_spec = Spec({"type": "string"}, new_type(_core.TYPE_TEXT))
        self.definition = {
            "type": "function",
            "function": {
                "name": listed.name,
                "description": listed.description or "",
                "parameters": listed.input_schema,
            },
        }
        self.prim: Prim = self._make_primitive(
            _ServedKeys(self.definition), serial=False, journal=True
        )
        # Any of them may act on the world.
        self.prim._add_flags(_core.PRIM_ACTS | _core.PRIM_KEPT | _core.PRIM_NO_MEMO)

    def __call__(self, /, **arguments: Any) -> Any:
        return bind(self.prim, arguments.get(_ALL_ARGUMENTS, arguments), {})

    def arguments(self, text: Any) -> dict[str, Any]:
        return {_ALL_ARGUMENTS: parse(text, Spec({"type": "object"}, new_type(_core.TYPE_ANY)))}

    def __repr__(self) -> str:
        return f"Tool({self.name})"

    def _call_function(self, tree: dict[str, Any]) -> Any:
        return self.function(**tree)
