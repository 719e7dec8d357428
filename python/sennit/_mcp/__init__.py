"""The tools of an MCP server. Only `connection` imports the package `mcp`."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Collection, Mapping, Sequence
from typing import Self

from .._ops.tool import Tool
from .tools import ServedTool


class MCPServer:
    """A connection to an MCP server, whose `tools` agents and programs can call.

    `server` is a URL for streamable HTTP, to which `headers` are sent. Or it is a command as a list
    of words, which is started with `env` added to a few safe variables. `needs_approval` names the
    tools that need approval, or is True for all. `timeout` is the seconds for one request.

    It connects at once, and raises `Stopped` if it cannot. All rows, threads and tasks share the
    connection. Use it as a `with` or an `async with` block, or `close` it, or leave that to the end
    of the process. It needs the extra `sennit[mcp]`.
    """

    def __init__(
        self,
        server: str | Sequence[str | os.PathLike[str]],
        /,
        *,
        needs_approval: bool | Collection[str] = False,
        headers: Mapping[str, str] | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float = 300,
    ) -> None:
        try:
            from .connection import Connection
        except ImportError as error:
            raise ImportError("MCPServer needs mcp: pip install 'sennit[mcp]'") from error

        self._connection = Connection(server, dict(headers or {}), dict(env or {}), timeout)
        try:
            #: The server's tools, in its order.
            self.tools: list[Tool] = self._make_tools(needs_approval)
        except BaseException:
            self.close()
            raise

    def _make_tools(self, needs_approval: bool | Collection[str]) -> list[Tool]:
        listed = self._connection.listed_tools
        names = [each.name for each in listed]
        if isinstance(needs_approval, bool):
            needs_approval = names if needs_approval else []
        elif isinstance(needs_approval, str):
            needs_approval = [needs_approval]

        # A misspelt name would leave its tool unguarded.
        for name in needs_approval:
            if name not in names:
                raise ValueError(f"the server has no tool {name}; its tools are {', '.join(names)}")
        return [ServedTool(self._connection, each, each.name in needs_approval) for each in listed]

    def close(self) -> None:
        """Ends the session, and the server's process if there is one. Later calls fail."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def __repr__(self) -> str:
        return f"MCPServer({self._connection.shown_name!r})"
