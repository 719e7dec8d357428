"""A tool that needs approval runs only once it has that, and only once."""

import asyncio
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import sennit as sn
from stand_in import Says, echo, prompt_of

MODEL = "openai/any"


def note(deed):
    with open("deeds", "a") as file:
        print(deed, file=file)


def deeds():
    return Path("deeds").read_text().splitlines() if Path("deeds").exists() else []


@sn.tool(needs_approval=True)
def refund(amount: int) -> str:
    """Pays money back."""
    note(f"refund {amount}")
    if amount == 13:
        raise KeyboardInterrupt
    return f"refunded {amount}"


@sn.tool(needs_approval=True, journal=False)
async def wire(amount: int) -> str:
    """Sends money."""
    note(f"wire {amount}")
    return f"wired {amount}"


@sn.tool(journal=False)
def mail() -> str:
    """Writes to the customer."""
    note("mail")
    return f"mail number {len(deeds())}"


def serve(request):
    system = {"role": "system", "content": sn.param("guide", "Help.")}
    messages = [system, {"role": "user", "content": request}]
    return sn.agent(messages, tools=[refund, wire, mail], model=MODEL)


clerk = sn.trace(serve)("")


@pytest.fixture(autouse=True)
def obedient(server):
    """For "mail, refund 5" the model calls those tools, and then it repeats their results."""

    def reply(body):
        if "tools" not in body:
            return echo(body)
        results = [each["content"] for each in body["messages"] if each["role"] == "tool"]
        if results:
            return "; ".join(results)
        orders = [order.split() for order in prompt_of(body).split(", ")]
        return Says(tools=[(n, {"amount": int(rest[0])} if rest else {}) for n, *rest in orders])

    server.reply = reply


def resume(request, decisions):
    with sn.Runtime(journal="j"), sn.approvals(decisions):
        return clerk.call(request)


def waiting(request, decisions=None):
    with pytest.raises(sn.ApprovalNeeded) as stop:
        resume(request, decisions or {})
    return stop.value.call


async def approve_later(call):
    await asyncio.sleep(0)
    return True


@pytest.mark.parametrize("decide", [lambda call: True, approve_later])
def test_a_function_approves_under_call_and_acall(decide):
    with sn.approvals(decide):
        assert clerk.call("refund 5, wire 6") == "refunded 5; wired 6"
        assert asyncio.run(clerk.acall("refund 5, wire 6")) == "refunded 5; wired 6"


def test_the_model_is_told_of_a_denial_which_a_journal_remembers():
    answer = resume("refund 5, wire 6", lambda call: call.name == "wire" and "too much")
    assert answer == (
        "Error: the call of refund was denied, and has not run; "
        "Error: the call of wire was denied, and has not run: too much"
    )
    assert resume("refund 5, wire 6", {}) == answer
    assert deeds() == []


@pytest.mark.parametrize("decide", [lambda call: 1, lambda call: 1 / 0])
def test_a_faulty_decider_ends_the_run(server, decide):
    with pytest.raises(sn.Stopped, match="deci"):
        resume("refund 5", decide)
    assert deeds() == [] and len(server.requests) == 1


def test_a_run_resumes_in_another_process_and_repeats_nothing(server):
    request = "mail, refund 5, wire 6"
    with pytest.raises(sn.ApprovalNeeded, match=r"refund\(amount=5\) waits") as stop:
        resume(request, {})
    first = pickle.loads(pickle.dumps(stop.value)).call
    second = waiting(request, {first.id: True})
    assert (second.name, second.arguments) == ("wire", {"amount": 6})

    code = f"from test_approvals import resume; print(resume({request!r}, {{{second.id!r}: True}}))"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed == "mail number 1; refunded 5; wired 6\n"
    assert resume(request, {second.id: True}) + "\n" == printed
    assert deeds() == ["mail", "refund 5", "wire 6"] and len(server.requests) == 2


def test_an_approval_is_for_one_call_with_its_arguments(server):
    first = waiting("refund 5, refund 5")
    second = waiting("refund 5, refund 5", {first.id: True})
    assert second.id != first.id
    assert waiting("refund 5", {first.id: True, second.id: True}).id not in (first.id, second.id)

    server.script(Says(tools=[("refund", {"amount": 500})]))
    with sn.Runtime(journal="j", fresh=True), sn.approvals({first.id: True, second.id: True}):
        with pytest.raises(sn.ApprovalNeeded, match="500"):
            clerk.call("refund 5, refund 5")
    assert deeds() == ["refund 5"]


def test_without_a_journal_a_decision_still_serves_once():
    with pytest.raises(sn.ApprovalNeeded) as stop:
        refund(5)
    with sn.approvals({stop.value.call.id: True}):
        assert refund(5) == "refunded 5"
        with pytest.raises(sn.ApprovalNeeded):
            refund(5)


def test_an_agent_that_is_not_traced_resumes_too():
    with pytest.raises(sn.ApprovalNeeded) as stop, sn.Runtime(journal="j"):
        sn.agent("refund 5", tools=[refund], model=MODEL)
    with sn.Runtime(journal="j"), sn.approvals({stop.value.call.id: True}):
        assert sn.agent("refund 5", tools=[refund], model=MODEL) == "refunded 5"
    with pytest.raises(sn.ApprovalNeeded), sn.Runtime(journal="j"):
        sn.agent("refund 5 please", tools=[refund], model=MODEL)


def test_a_call_that_was_cut_short_needs_a_new_approval():
    first = waiting("refund 13")
    with pytest.raises(KeyboardInterrupt):
        resume("refund 13", {first.id: True})
    again = waiting("refund 13", {first.id: True})
    assert again.may_have_run and not first.may_have_run
    assert deeds() == ["refund 13"]


def test_the_other_rows_of_a_job_go_on_and_equal_rows_wait_apart(server):
    rows = [{"request": request} for request in ["refund 5", "mail", "refund 5"]]
    calls = []
    with sn.approvals(calls.append):
        done = sn.run(clerk, rows)
    assert [row["output"] for row in done] == [None, "mail number 1", None]
    (last,) = (call for call in calls if call.id in done[2]["error"])

    with sn.approvals({last.id: True}):
        done = sn.run(clerk, [rows[1], rows[0], rows[2]])
    assert [row["output"] for row in done] == ["mail number 1", None, "refunded 5"]
    assert deeds() == ["mail", "refund 5"] and len(server.requests) == 5


def test_a_row_of_a_batch_carries_its_stop():
    requests = ["refund 5", "mail"]
    with sn.Runtime(journal="j"):
        stop, answer = sn.batch(clerk).call(requests, on_error="keep")
    with sn.Runtime(journal="j"), sn.approvals({stop.call.id: True}):
        assert sn.batch(clerk).call(requests) == ["refunded 5", answer]
    assert deeds() == ["mail", "refund 5"]


def test_feedback_and_replay_run_no_tool_without_approval():
    with pytest.raises(sn.ApprovalNeeded):
        sn.pullback(clerk, wrt="guide").call(("refund 5",), "Wrong.")

    rows = [{"request": request, "note": "Rude."} for request in ["refund 5", "refund 6"]]
    with sn.approvals(lambda call: call.arguments["amount"] == 5 or None):
        sn.run(clerk, rows)
    with sn.approvals(lambda call: True):
        offline = sn.run(clerk, rows, offline=True)
        noted = sn.run(clerk, rows, feedback="note")
    for approved, unapproved in (offline, noted):
        assert approved["error"] is None and "no result of this call" in unapproved["error"]
    assert deeds() == ["refund 5"]


def test_a_stream_shows_the_call_that_waits():
    events = []
    with pytest.raises(sn.ApprovalNeeded):
        events.extend(clerk.stream("refund 5"))
    called, failure = events
    assert called.arguments == {"amount": 5} and "waits for approval" in failure.reason
