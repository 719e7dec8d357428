"""An MCP server for the tests. With the argument `http` it prints its port, and serves there."""

import asyncio
import os
import socket
import sys

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server = MCPServer("harbour", log_level="CRITICAL")
booked = []
pairs = asyncio.Barrier(2)


class Ship(BaseModel):
    name: str
    length: float | int = 10


@server.tool(name="book-berth")
def book_berth(ship: Ship) -> str:
    """Books a berth."""
    if ship.length > 100:
        raise ToolError("no berth is that long")
    booked.append(ship.name)
    return f"{ship.name} has berth {len(booked)}"


@server.tool()
async def meet() -> int:
    """Waits for a second call, and gives the server's process id."""
    await pairs.wait()
    return os.getpid()


@server.tool()
def token(context: Context) -> str:
    """Refuses the caller's token."""
    raise ToolError(f"{context.request_context.request.headers['authorization']} has expired")


@server.tool()
def sink() -> str:
    """Ends the server."""
    os._exit(0)


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    config = uvicorn.Config(server.streamable_http_app(), log_level="critical")
    uvicorn.Server(config).run([listener])
else:
    server.run()
