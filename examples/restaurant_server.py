"""The MCP server for concierge.py. It keeps one evening's tables in memory."""

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("restaurant", log_level="CRITICAL")
free = ["18:00", "20:30"]


@server.tool()
def free_times() -> str:
    """Lists the times at which a table is free tonight."""
    return f"Free tonight: {', '.join(free) or 'nothing'}."


@server.tool()
def book_table(time: str, name: str) -> str:
    """Books a table tonight, at a time such as 19:00."""
    if time not in free:
        raise ToolError(f"no table is free at {time}. {free_times()}")
    free.remove(time)
    return f"Booked for {name} at {time}. The reference is R{41 + len(free)}."


if __name__ == "__main__":
    server.run()
