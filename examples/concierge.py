"""A chat agent with the tools of an MCP server. It asks you before it books a table.

python examples/concierge.py PROVIDER/MODEL

It needs sennit[mcp]. An empty line ends the conversation.
"""

import sys
from pathlib import Path

import sennit as sn

GUIDE = "You take a restaurant's bookings. Use the tools, and answer in one sentence."
SERVER = [sys.executable, str(Path(__file__).with_name("restaurant_server.py"))]


def approve(call: sn.WaitingCall) -> bool:
    return input(f"Allow {call.name} {call.arguments}? [y/n] ") == "y"


def chat(model: str) -> None:
    history = ""
    with sn.MCPServer(SERVER, needs_approval=["book_table"]) as server, sn.approvals(approve):
        while text := input("> "):
            answer, history = sn.agent(
                text, model=model, instructions=GUIDE, tools=server.tools, history=history
            )
            print(answer)


if __name__ == "__main__":
    chat(sys.argv[1])
