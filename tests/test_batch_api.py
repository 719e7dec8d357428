"""Calls that go through the providers' batch endpoints."""

from __future__ import annotations

import contextlib
import itertools
import json
import signal
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anthropic
import judge
import openai
import pytest
import sennit as sn
from anthropic.types.messages import batch_create_params as anthropic_params
from batch_trial import COMMAND, MODELS, trial, two_steps
from stand_in import KEY, Http, StandIn, error, prompt_of
from stand_in_batches import DROP, BatchStandIn
from stand_in_replies import Says

OPENAI, RESPONSES, ANTHROPIC = MODELS
on_both = pytest.mark.parametrize("model", [OPENAI, ANTHROPIC])


@pytest.fixture
def server(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[BatchStandIn]:
    monkeypatch.chdir(tmp_path)
    with BatchStandIn(lambda body: prompt_of(body).upper()) as started:
        yield started


def ask(text: Any, model: str = OPENAI, **options: Any) -> Any:
    return sn.lm_call([{"role": "user", "content": text}], model=model, **options)


def one_step(model: str = OPENAI, **options: Any) -> sn.IR:
    return sn.trace(lambda text: ask(text, model, **options))("x")


def run(program: sn.IR, texts: Any, **settings: Any) -> list[Any]:
    """Returns each row's error, or else its result."""
    rows = [{"text": str(text)} for text in texts]
    done = sn.run(program, rows, progress=False, **{"batch_api": True, "retries": 3, **settings})
    return [row["error"] or row["output"] for row in done]


def leave_open(server: BatchStandIn, program: sn.IR, texts: Any) -> None:
    """Submits a batch, and stops while it is open."""
    server.at["poll"] = lambda: error(401)
    with pytest.raises(sn.Stopped, match="stays in the journal"):
        run(program, texts)


def select(query: str, journal: str = "sennit.journal") -> list[Any]:
    with contextlib.closing(sqlite3.connect(journal)) as db:
        return db.execute(query).fetchall()


# ---- The protocols ----


@pytest.mark.parametrize("model", MODELS)
def test_a_chain_takes_a_valid_batch_for_each_call(server: BatchStandIn, model: str) -> None:
    assert run(two_steps(model), range(1500)) == [f"2:1:{i}" for i in range(1500)]
    assert server.sizes == [1500, 1500] and not server.requests

    batch = server.batches[0]
    if batch.is_anthropics:
        some = {"requests": batch.submission["requests"][:3]}
        assert judge.problems(some, anthropic_params.BatchCreateParams) == []
    else:
        assert judge.problems(batch.submission, openai.types.BatchCreateParams) == []
        assert judge.request_problems(batch.endpoint, next(iter(batch.requests.values()))) == []


@pytest.mark.parametrize("model", MODELS)
def test_replies_are_stored_as_direct_ones_at_half_the_cost(server: Any, model: str) -> None:
    run(two_steps(model), "abc")
    run(two_steps(model), "abc", batch_api=False, journal="direct")
    query = "SELECT digest, address, state, reply, request, cost * {} FROM replies ORDER BY 1"
    assert select(query.format(2)) == select(query.format(1), "direct")
    assert select("SELECT * FROM batch_requests") == []


def test_openais_client_reads_what_we_read(server: BatchStandIn) -> None:
    ours = run(one_step(), "ab")
    with openai.OpenAI(_strict_response_validation=True) as client:
        file = client.files.create(file=("a.jsonl", server.files["file-0"]), purpose="batch")
        made = client.batches.create(
            input_file_id=file.id, endpoint="/v1/chat/completions", completion_window="24h"
        )
        ended = client.batches.retrieve(made.id)
        lines = client.files.content(ended.output_file_id).text.splitlines()
        assert [batch.id for batch in client.batches.list(limit=1)] == ["batch_1", "batch_0"]
    bodies = [json.loads(line)["response"]["body"] for line in lines]
    replies = map(openai.types.chat.ChatCompletion.model_validate, bodies)
    assert sorted(reply.choices[0].message.content for reply in replies) == ours


def test_anthropics_client_reads_what_we_read(server: BatchStandIn) -> None:
    server.reply = lambda body: error(400, message="no") if prompt_of(body) == "b" else "yes"
    ours = run(one_step(ANTHROPIC), "ab")
    server.expires = lambda body: prompt_of(body) == "c"
    requests = server.batches[0].submission["requests"]
    late = {"custom_id": "z", "params": {"messages": [{"role": "user", "content": "c"}]}}
    with anthropic.Anthropic(_strict_response_validation=True) as client:
        batches = client.messages.batches
        made = batches.create(requests=[*requests, late])
        first, second, third = sorted(batches.results(made.id), key=lambda line: line.custom_id)
        assert [batch.id for batch in batches.list(limit=1)] == ["batch_1", "batch_0"]
    assert first.result.message.content[0].text == ours[0]
    assert ours[1].endswith(f"answered 400: {second.result.error.error.message}")
    assert third.result.type == "expired"


def test_a_key_does_not_follow_results_url_to_another_server(server: BatchStandIn) -> None:
    other = StandIn()
    with contextlib.closing(other._server.socket):
        server.results_origin = other.origin  # It would never answer.
        assert run(one_step(ANTHROPIC), "a", timeout=5, retries=0) == ["A"]


# ---- Programs ----


def test_tools_between_steps_do_not_cut_a_batch(server: BatchStandIn) -> None:
    @sn.tool
    def double(text: str) -> str:
        """Doubles a text."""
        time.sleep(0.15 if text == "B" else 0)
        return text * 2

    assert run(sn.trace(lambda text: ask(double(ask(text))))("x"), "abc") == ["AA", "BB", "CC"]
    assert server.sizes == [3, 3]


def test_calls_that_async_tools_make_share_a_batch(server: BatchStandIn) -> None:
    inner = one_step()

    @sn.tool
    async def shout(text: str) -> str:
        """Asks a model."""
        return await inner.acall(text + "a")

    assert run(sn.trace(lambda text: shout(text))("x"), range(200)) == [f"{i}A" for i in range(200)]
    assert server.sizes == [200]


@pytest.mark.parametrize("model", [RESPONSES, ANTHROPIC])
def test_an_agents_reasoning_goes_back_after_a_resume(server: BatchStandIn, model: str) -> None:
    @sn.tool
    def depth() -> str:
        """Sounds the depth."""
        return "nine fathoms"

    def reply(body: Any) -> Says:
        if "nine fathoms" not in json.dumps(body):
            return Says(tools=[("depth", {})], thought="deep-thought")
        return Says("kept" if "deep-thought" in json.dumps(body) else "lost")

    server.reply = reply
    program = sn.trace(lambda text: sn.agent(text, tools=[depth], model=model))("x")
    leave_open(server, program, "ab")
    assert run(program, "ab") == ["kept", "kept"] and server.sizes == [2, 2]


def test_a_call_that_timed_out_leaves_its_request_to_the_next(server: BatchStandIn) -> None:
    with sn.Runtime(journal="j", batch_api=True):
        server.is_slow = True
        while not server.batches:
            with pytest.raises(TimeoutError):
                one_step().call("a", timeout=0.3)
        server.is_slow = False
        assert one_step().call("a") == "A"
    assert server.sizes == [1]


def test_a_map_and_an_evaluation_go_in_one_batch_each(server: BatchStandIn) -> None:
    texts = [f"a{i}" for i in range(1200)]
    with sn.Runtime(journal="j", batch_api=True) as runtime:
        assert sn.batch(one_step()).call(texts) == [text.upper() for text in texts]
    assert runtime.stats["saved"] == runtime.stats["cost"] > 0

    rows = [{"text": f"b{i}", "label": f"B{i}"} for i in range(300)]
    sn.evaluate(one_step(), rows, label="label", batch_api=True, progress=False)
    assert server.sizes == [1200, 300] and not server.requests


def test_equal_requests_are_distinct_draws_after_a_resume(server: BatchStandIn) -> None:
    draws = itertools.count()
    server.reply = lambda _: str(next(draws))
    leave_open(server, one_step(temperature=1), "aaa")
    first = run(one_step(temperature=1), "aaaa")
    assert sorted(first) == ["0", "1", "2", "3"] and server.sizes == [3, 1]
    assert run(one_step(temperature=1), "aaaa", offline=True) == first


# ---- Faults ----


@on_both
def test_each_result_has_its_usual_scope(server: BatchStandIn, model: str) -> None:
    faults = {
        "bad": error(400, message="prompt is too long"),
        "busy": error(429),
        "ill": error(500),
    }
    server.reply = lambda body: faults.get(prompt_of(body), "fine")
    server.expires = lambda body: prompt_of(body) == "late"
    good, bad, *others = run(one_step(model), ["good", *faults, "late"], retries=1)
    assert good == "fine" and "prompt is too long" in bad
    assert all("after 2 attempts" in other for other in others)
    assert server.sizes == [5, 3]

    server.reply = lambda _: error(400, message="Your credit balance is too low")
    with pytest.raises(sn.Stopped, match="credit balance"):
        run(one_step(model), "xy")


def test_one_direct_probe_shows_that_every_request_is_refused(server: BatchStandIn) -> None:
    server.reply = lambda _: error(403)
    with pytest.raises(sn.Stopped, match="every request is refused"):
        run(one_step(), range(20))
    assert server.sizes == [20] and len(server.requests) == 1


def test_re_asks_and_the_move_to_responses(server: BatchStandIn) -> None:
    def reply(body: Any) -> Any:
        if "messages" in body:
            return error(404, message="This model is only supported in v1/responses")
        return '{"value": 1}' if len(body["input"]) > 1 else "one"

    server.reply = reply
    with pytest.warns(Warning, match="Responses"):
        assert run(one_step(schema=int), "ab") == [1, 1]
    endpoints = [batch.endpoint for batch in server.batches]
    assert endpoints == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]


def test_a_batch_that_is_over_the_quota_goes_in_parts(server: BatchStandIn) -> None:
    too_large = [{"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}]
    server.validate = lambda batch: too_large if len(batch.requests) > 2 else []
    assert run(one_step(), "abcde") == list("ABCDE")
    assert server.sizes == [5, 2, 3, 1, 2]

    server.validate = lambda _: too_large
    with pytest.raises(sn.Stopped, match="no room for even one request: Enqueued"):
        run(one_step(), "xyz")


def test_a_line_that_is_invalid_fails_only_its_row(server: BatchStandIn) -> None:
    invalid = [{"code": "invalid_request", "message": "not like that", "line": 2}]
    server.validate = lambda batch: invalid if len(batch.requests) == 3 else []
    first, second, third = run(one_step(), "abc")
    assert (first, third) == ("A", "C") and "not like that" in second


@on_both
@pytest.mark.parametrize("response", [DROP, error(502), Http(200, b"<html>")])
def test_a_batch_whose_response_is_lost_is_found(server: Any, model: str, response: Http) -> None:
    def add_strangers_batch() -> None:
        request = {"messages": [{"role": "user", "content": "other"}]}
        endpoint = "/v1/messages" if model == ANTHROPIC else "/v1/chat/completions"
        server.add_batch(endpoint, {"x-0": request, "x-1": request}, {})

    def lose_response() -> Http:
        add_strangers_batch()
        return response

    add_strangers_batch()
    server.page_size = 1
    server.at = {"submit": add_strangers_batch, "submitted": lose_response}
    assert run(one_step(model), "ab") == ["A", "B"]
    assert len(server.batches) == 4
    assert select("SELECT id, ended FROM batches") == [("batch_2", 1)]


@on_both
@pytest.mark.parametrize("omitted", [{"metadata"}, {"metadata", "request_counts", "created_at"}])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_it_is_found_in_a_list_that_says_less(
    server: BatchStandIn, model: str, omitted: set[str], is_reversed: bool
) -> None:
    server.omitted = omitted
    server.lists_oldest_first = is_reversed
    run(two_steps(model), "yz")
    server.at["submitted"] = lambda: DROP
    assert run(one_step(model), "ab") == ["A", "B"]
    assert server.sizes == [2, 2, 2]


@on_both
def test_a_search_does_not_wait_for_older_batches(server: BatchStandIn, model: str) -> None:
    endpoint = "/v1/messages" if model == ANTHROPIC else "/v1/chat/completions"
    request = {"messages": [{"role": "user", "content": "other"}]}
    older = [server.add_batch(endpoint, {"x-0": request}, {}) for _ in range(3)]
    server.at["submit"] = lambda: DROP
    assert run(one_step(model), "a", timeout=1) == ["A"]
    assert [batch.results for batch in older] == [None] * 3


@on_both
def test_a_server_need_not_list_its_batches(server: BatchStandIn, model: str) -> None:
    def refuse_to_list() -> Http:
        server.at["list"] = refuse_to_list
        return error(404)

    refuse_to_list()
    assert run(one_step(model), "a") == ["A"]

    server.at["submitted"] = lambda: DROP
    for _ in range(2):
        with pytest.raises(sn.Stopped, match="may have been submitted"):
            run(one_step(model), "bc")
    assert server.sizes == [1, 2]
    assert run(one_step(model), "bc", fresh=True) == ["B", "C"]


@on_both
def test_steps_that_fail_are_taken_again(server: BatchStandIn, model: str) -> None:
    server.at = {"submit": lambda: error(500), "poll": lambda: DROP, "download": lambda: DROP}
    assert run(one_step(model), "ab", timeout=1) == ["A", "B"]
    assert server.sizes == [2] and not server.at


@pytest.mark.parametrize("model", [OPENAI, ANTHROPIC])
def test_a_job_that_is_killed_at_every_stage(model: str, tmp_path: Path) -> None:
    assert trial(model, 200, tmp_path) == [200, 200, 20]


# ---- Coming back ----


@on_both
def test_results_that_no_call_wants_are_kept(server: BatchStandIn, model: str) -> None:
    leave_open(server, one_step(model), "abc")
    assert run(one_step("openai/other"), "z", batch_api=False) == ["Z"]
    server.batches.clear()
    server.files.clear()

    assert run(one_step(model), "cb", offline=True) == ["C", "B"]
    assert run(one_step(model), "cab", batch_api=False) == ["C", "A", "B"]
    assert server.prompts == ["z"] and len(server.billed) == 3
    assert select("SELECT * FROM batch_requests") == []


def test_a_direct_run_does_not_pay_for_what_is_open(server: BatchStandIn) -> None:
    leave_open(server, one_step(), "ab")
    server.is_slow = True
    with pytest.raises(sn.Stopped, match="batch_0, which has not ended"):
        run(one_step(), "ab", batch_api=False)
    with pytest.warns(Warning, match="will not be paid for again"):
        counts = sn.run(one_step(), [{"text": "a"}], dry_run=True, progress=False)
    assert counts["withheld_cost"] is None

    server.is_slow = False
    assert run(one_step(), "ab", batch_api=False) == ["A", "B"]
    assert not server.requests and server.sizes == [2]


def test_a_batch_that_the_provider_lacks_is_given_up_only_by_fresh(server: BatchStandIn) -> None:
    leave_open(server, one_step(), "a")
    server.batches[0].id = "gone"
    with pytest.raises(sn.Stopped, match="use the key that submitted it"):
        run(one_step(), "a")
    with pytest.warns(Warning, match="will be asked again"):
        assert run(one_step(), "a", fresh=True) == ["A"]


def test_the_command_says_that_ctrl_c_is_safe_and_what_was_saved(server: BatchStandIn) -> None:
    one_step().save("p.sn")
    Path("rows.csv").write_text("text\na\n")
    command = [COMMAND, "run", "p.sn", "rows.csv", "-o", "out.csv", "--batch-api"]
    server.is_slow = True
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        said = process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "batch_0" in said and "Ctrl-C is safe" in said
        assert "1 batch is open" in process.stderr.read()

    server.is_slow = False
    assert "saved" in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert server.sizes == [1]


def test_python_s_summary_has_the_cost_and_the_open_batches(server: Any, capsys: Any) -> None:
    rows = [{"text": "z"}]
    sn.run(one_step(), rows, batch_api=True, price=(1, 1))
    said = capsys.readouterr().err
    assert "; cost " in said and "; batches saved " in said and "is open" not in said

    leave_open(server, one_step(), "a")
    server.is_slow = True
    sn.run(one_step("openai/unlisted"), rows)
    said = capsys.readouterr().err
    assert "; cost unknown" in said and "1 batch is open" in said


# ---- Before anything is paid for ----


def test_caps_hold_before_submitting(server: BatchStandIn) -> None:
    with pytest.raises(sn.Stopped, match="cap of 3 calls"):
        run(one_step(), "abcde", max_calls=3)
    assert server.sizes == [3] and len(select("SELECT * FROM replies")) == 3

    runtime = sn.Runtime(journal="j", batch_api=True, price=(0, 2e6), max_cost=25)
    with runtime, pytest.raises(sn.Stopped, match="cost cap"):
        sn.batch(one_step(max_tokens=10)).call(list("abcdefghijklmnopqrstuvwxyz"))
    assert 0 < runtime.stats["cost"] <= 25


def test_a_dry_run_expects_half_the_cost(server: BatchStandIn) -> None:
    def forecast(batch_api: bool) -> float:
        counts = sn.run(one_step(), [{"text": "a"}], dry_run=True, batch_api=batch_api)
        return counts["withheld_cost"]["prompts"]

    assert 2 * forecast(True) == forecast(False) > 0


def test_what_cannot_go_in_batches_is_refused(server: BatchStandIn) -> None:
    with pytest.raises(sn.ConfigError, match="needs a journal"):
        run(one_step(), "a", journal=None)

    mixed = sn.trace(lambda text: ask(ask(text), "ollama/m"))("x")
    with pytest.raises(sn.ConfigError, match="ollama/m has no batch endpoint"):
        run(mixed, "a")
    server.at = {"list": lambda: error(404), "submit": lambda: error(404)}
    with pytest.raises(sn.Stopped, match="has no batch endpoint"):
        run(one_step(), "a")
    with pytest.raises(sn.Stopped, match="401") as caught:
        run(one_step(), "a", api_key=KEY + "-wrong")
    assert KEY not in str(caught.value)
    assert not server.batches and not server.requests

    assert run(mixed, "a", models={"ollama/m": {"batch_api": False, "base_url": server.url}})
    assert server.sizes == [1] and server.prompts == ["A"]
