"""The tools of a real MCP server, over stdio and over HTTP."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest
import sennit as sn
from stand_in import Says

pytest.importorskip("mcp")

MODEL = "openai/any"
HARBOUR = [sys.executable, Path(__file__).with_name("mcp_harbour.py")]


@pytest.fixture(scope="module")
def harbour():
    with sn.MCPServer(HARBOUR) as connected:
        yield connected


def tool_of(harbour, name):
    return next(tool for tool in harbour.tools if tool.name == name)


def agent(harbour):
    return sn.trace(lambda text: sn.agent(text, tools=harbour.tools, model=MODEL))("")


def booking(**ship):
    return Says(tools=[("book-berth", {"ship": ship})])


def test_an_agent_gets_the_servers_schemas_results_and_errors(server, harbour):
    wrong = [Says(tools=[("book-berth", "[1]")]), booking(), booking(name="Ark", length=137)]
    server.script(*wrong, booking(name="Tern"))
    assert sn.loads(str(agent(harbour))).call("Book.").startswith("Tern has berth")

    sent = server.requests[0]["tools"][0]["function"]
    assert sent["description"] == "Books a berth."
    assert sent["parameters"]["properties"]["ship"] == {"$ref": "#/$defs/Ship"}
    assert all(prompt.startswith("Error: ") for prompt in server.prompts[1:4])
    assert "ship.name" in server.prompts[2] and "no berth is that long" in server.prompts[3]


def test_rows_share_one_session_and_overlap_under_call_and_acall(harbour):
    both = sn.batch(sn.trace(lambda row: tool_of(harbour, "meet")())(0))
    process_ids = both.call([1, 2], timeout=60) + asyncio.run(both.acall([1, 2], timeout=60))
    assert len(set(process_ids)) == 1


def test_a_journal_replays_a_result_only_where_no_tool_may_run(harbour):
    book = tool_of(harbour, "book-berth")
    ir = sn.trace(lambda name: book(ship={"name": name}))("")
    first, second, offline = (
        sn.run(ir, [{"name": "Tern"}], offline=is_offline)[0]["output"]
        for is_offline in (False, False, True)
    )
    assert first != second == offline


def test_a_stream_shows_the_arguments_and_feedback_passes_the_tool(server, harbour):
    server.script(booking(name="Tern"))
    events = agent(harbour).stream("Book.")
    (called,) = (event for event in events if isinstance(event, sn.events.ToolCall))
    assert called.arguments == {"ship": {"name": "Tern"}}

    server.script(booking(name="Tern"))
    answer, (feedback,) = sn.pullback(agent(harbour)).call(("Book.",), "Wrong ship.")
    assert answer.startswith("Tern has berth") and feedback


def test_approval_and_closing(server):
    with sn.MCPServer(HARBOUR, needs_approval=["book-berth"]) as harbour:
        ir = agent(harbour)
        server.script(booking(name="Tern"))
        with pytest.raises(sn.ApprovalNeeded) as stop, sn.Runtime(journal="j"):
            ir.call("Book.")
        assert stop.value.call.arguments == {"ship": {"name": "Tern"}}
        for _ in range(2):
            with sn.Runtime(journal="j"), sn.approvals({stop.value.call.id: True}):
                assert ir.call("Book.") == "Tern has berth 1"
        assert len(server.requests) == 2
        meet = tool_of(harbour, "meet")
        process_id, _ = sn.batch(sn.trace(lambda row: meet())(0)).call([1, 2])

    with pytest.raises(ProcessLookupError):
        os.kill(int(process_id), 0)
    with pytest.raises(sn.Stopped, match="the connection is closed"):
        meet()


def test_http_with_a_token_until_the_server_is_lost(server):
    with subprocess.Popen([*HARBOUR, "http"], stdout=subprocess.PIPE) as process:
        try:
            url = f"http://127.0.0.1:{int(process.stdout.readline())}/mcp"
            with pytest.raises(ValueError, match="has no tool book_berth"):
                sn.MCPServer(url, needs_approval=["book_berth"])

            with sn.MCPServer(url, headers={"Authorization": "Bearer very-secret"}) as harbour:
                assert tool_of(harbour, "book-berth")(ship={"name": "Tern"}) == "Tern has berth 1"
                with pytest.raises(RuntimeError, match=r"Bearer \*\*\* has expired"):
                    tool_of(harbour, "token")()
                server.script(Says(tools=[("sink", {})]))
                with pytest.raises(sn.Stopped, match="cannot reach the MCP server"):
                    agent(harbour).call("Go.")
                assert len(server.requests) == 1
        finally:
            process.kill()


def test_a_server_that_does_not_start_is_named():
    with pytest.raises(sn.Stopped, match="cannot reach the MCP server ./no-such-program"):
        sn.MCPServer(["./no-such-program"])
    with pytest.raises(sn.Stopped, match="cannot reach the MCP server"):
        sn.MCPServer([sys.executable, "-c", "pass"])
    with pytest.raises(sn.ConfigError, match="a command as a list"):
        sn.MCPServer("python server.py")
