import asyncio
import email.utils
import json
import os
import signal
import socket
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sennit as sn
from stand_in import KEY, RESET, STALL, Http, Says, StandIn, echo, error, prompt_of
from support import MODEL, ask, traced

ASK = traced(lambda x: ask(x))
COUNT = traced(lambda x: ask(x, schema={"n": sn.Int()}))


def test_connections_are_reused_within_the_limit(server):
    with sn.Runtime(concurrency=3) as runtime:
        assert sn.batch(ASK).call([str(i) for i in range(60)]) == [str(i) for i in range(60)]
    assert server.peak <= 3 and server.connections <= 3
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    assert (runtime.stats["answered"], runtime.stats["input_tokens"]) == (60, 600)


def test_a_missing_key_names_its_variable_but_a_custom_server_needs_none(server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert ASK.call("a") == "a" and "authorization" not in server.headers[0]
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(sn.ConfigError, match="set OPENAI_API_KEY"):
        ASK.call("a")
    with pytest.raises(sn.ConfigError, match="provider/name"):
        sn.lm_call("a", model="gpt-4o")


def test_a_key_cannot_add_a_header(server):
    with pytest.raises(sn.ConfigError, match="character") as caught:
        ASK.call("a", runtime=sn.Runtime(api_key="secret\r\nX-More: 1"))
    assert "secret" not in str(caught.value) and not server.requests


def test_an_unreachable_server_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(sn.Stopped, match=f"cannot reach {url}/chat/completions"):
            ASK.call("a", runtime=sn.Runtime(base_url=url, retries=0))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"concurrency": 0}, "at least 1"),
        ({"offline": True}, "needs a journal"),
        ({"models": {MODEL: {"journal": "x"}}}, "no setting"),
        ({"price": 3}, "two numbers"),
    ],
)
def test_a_bad_setting_is_refused(settings, words):
    with pytest.raises(sn.ConfigError, match=words):
        sn.Runtime(**settings)


PASSING = [
    error(500),
    error(529),
    RESET,
    Http(200, b"<html>"),
    Http(200, {"error": {"code": 502, "message": "upstream"}}),
    Http(200, {"choices": [{"message": {"content": "half"}, "finish_reason": "error"}]}),
    Http(503, [{"error": {"code": 503, "message": "later"}}]),
]


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried(server, fault):
    server.script(fault)
    assert ASK.call("a") == "a" and len(server.requests) == 2


def test_throttling_uses_up_no_retries(server):
    past = email.utils.formatdate(time.time() - 5, usegmt=True)
    server.script(*[error(429, retry_after_ms=1)] * 12, error(429, retry_after="0.01"))
    with sn.Runtime(retries=0) as runtime:
        assert ASK.call("a") == "a"
        server.script(error(429, retry_after=past))
        assert ASK.call("b") == "b"
    assert (runtime.stats["throttled"], runtime.stats["retries"]) == (14, 0)


@pytest.mark.parametrize(
    "fault", [error(429, "insufficient_quota"), error(402), Http(302, headers={"location": "/x"})]
)
def test_a_fault_of_the_whole_run_sends_nothing_more_and_spoils_no_later_run(server, fault):
    server.script(fault)
    with sn.Runtime(concurrency=1):
        with pytest.raises(sn.Stopped):
            sn.batch(ASK).call(["a"] * 20, on_error="keep")
        assert len(server.requests) == 1 and ASK.call("b") == "b"


def test_a_field_that_the_server_rejects_is_dropped_with_a_notice(server):
    def picky(body):
        for name in ("temperature", "response_format", "max_tokens"):
            if name in body:
                return error(400, "unsupported_parameter", f"Unsupported parameter: '{name}'")
        return '```json\n{"n": 4}\n```'

    server.reply = picky
    ir = traced(lambda x: ask(x, schema={"n": sn.Int()}, temperature=0, max_tokens=9))
    with pytest.warns(UserWarning, match="does not take") as notices, sn.Runtime():
        assert ir.call("a") == ir.call("b") == {"n": 4}
    assert len(notices) == 3 and len(server.requests) == 5
    assert (
        server.requests[-1]["max_completion_tokens"] == 9
        and '"n":{"type":"integer"}' in server.prompts[-1]
    )


def test_a_scalar_schema_is_wrapped_for_the_server(server):
    server.script('{"value": ["a"]}', '["b"]')
    assert [ask("q", schema=sn.List(str)) for _ in "12"] == [["a"], ["b"]]
    assert server.requests[0]["response_format"]["json_schema"]["schema"]["required"] == ["value"]


def test_broken_unicode_and_reasoning_are_dealt_with(server):
    body = b'{"choices": [{"message": {"content": "<think>hm</think>\\n\\ud83d a\xff"}}]}'
    server.script(Http(200, body))
    assert ASK.call("q") == "\ufffd a?"


def test_a_reply_past_the_size_limit_fails_its_row(server):
    server.script(Http(200, b" " * (65 << 20)))
    with pytest.raises(sn.ModelError, match="64 MiB"):
        ASK.call("q")


def test_anthropic_takes_images_and_schemas_and_its_bounds_are_checked_here(server):
    server.script('{"n": 9}', '{"n": 2}', Says(refusal="no"))
    ir = traced(lambda x: ask([x, sn.Image(b"GIF89a")], schema={"n": sn.Int(max=5)})).with_model(
        "anthropic/c"
    )
    assert ir.call("q") == {"n": 2}
    first = server.requests[0]
    assert (server.paths[0], server.headers[0]["x-api-key"], first["max_tokens"]) == (
        "/v1/messages",
        KEY,
        16000,
    )
    assert first["messages"][0]["content"][1]["source"] == {
        "type": "base64",
        "media_type": "image/gif",
        "data": "R0lGODlh",
    }
    assert first["output_config"]["format"]["schema"]["properties"]["n"] == {
        "type": "integer",
        "description": "maximum: 5",
    }
    with pytest.raises(sn.ModelError, match="refused"):
        ir.call("q")


def test_a_proxy_is_used_but_not_for_loopback(server, monkeypatch):
    with StandIn() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        ASK.call("far", runtime=sn.Runtime(base_url="http://model.invalid/v1"))
        ASK.call("near", runtime=sn.Runtime(base_url=server.url))
    assert (proxy.paths, server.prompts) == (["http://model.invalid/v1/chat/completions"], ["near"])


def test_a_base_url_may_have_an_escaped_character(server):
    runtime = sn.Runtime(base_url=f"{server.origin}/my%20models", retries=0)
    assert ASK.call("a", runtime=runtime) == "a"
    assert server.paths == ["/my%20models/chat/completions"]


def test_each_model_may_have_its_own_server_and_price(server):
    with StandIn(lambda _: "strong") as other:
        settings = {
            "openai/big": {"base_url": other.url, "api_key": "other-key", "price": (1e6, 0)}
        }
        with sn.Runtime(base_url=server.url, price=(0, 1e6), models=settings) as runtime:
            assert [ask("a"), sn.lm_call("a", model="openai/big")] == ["a", "strong"]
    assert (runtime.stats["cost"], other.headers[0]["authorization"]) == (15, "Bearer other-key")


def test_max_cost_reserves_for_what_is_in_flight(server):
    ir = sn.batch(traced(lambda x: ask(x, max_tokens=5)))
    with (
        sn.Runtime(max_cost=32, price=(0, 1e6)) as runtime,
        pytest.raises(sn.Stopped, match="cost cap"),
    ):
        ir.call(["a"] * 20)
    assert (len(server.requests), runtime.stats["cost"]) == (6, 30)


def test_a_rate_limit_holds_calls_back(server):
    with sn.Runtime(rpm=1), pytest.raises(TimeoutError):
        sn.batch(ASK).call(["a", "b"], timeout=0.3)
    with sn.Runtime(tpm=20), pytest.raises(TimeoutError):
        sn.batch(ASK).call(["c", "d"], timeout=0.3)
    assert server.prompts == ["a", "c"]


def test_blocking_calls_work_from_threads_and_a_running_loop(server):
    async def in_a_notebook():
        return ASK.call("n")

    with sn.Runtime(journal="j.db") as runtime:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(lambda i: ASK.call(str(i), runtime=runtime), range(40))) == list(
                map(str, range(40))
            )
        assert asyncio.run(in_a_notebook()) == "n"


def test_ctrl_c_raises_and_keeps_the_replies_received(server):
    def reply(body):
        if prompt_of(body) != "c":
            return echo(body)
        os.kill(os.getpid(), signal.SIGINT)
        return STALL

    server.reply, before = reply, signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), sn.Runtime(journal="j.db", concurrency=1):
        sn.batch(ASK).call(["a", "b", "c"])
    signal.signal(signal.SIGINT, before)
    with sn.Runtime(journal="j.db", offline=True):
        assert sn.batch(ASK).call(["a", "b"]) == ["a", "b"]


# The journal


def numbered(server):
    server.reply = lambda body: f"{prompt_of(body)}#{len(server.requests)}"


def test_each_stored_reply_serves_one_call_and_keeps_its_place(server):
    numbered(server)

    def draws(count):
        with sn.Runtime(journal="j.db", concurrency=1):
            return sn.batch(ASK).call(["same"] * count)

    first = draws(40)
    assert len(set(first)) == 40 and draws(40) == first and draws(41)[:40] == first
    with sn.Runtime(journal="j.db", concurrency=1):
        moved = sn.batch(traced(lambda x: ask(x + ""))).call(["other"] + ["same"] * 42)
    assert len(set(moved)) == 43 and len(server.requests) == 43


def test_a_reply_in_flight_when_another_row_fails_is_kept(server):
    bad_is_answered = threading.Event()

    def reply(body):
        if prompt_of(body) == "bad":
            while len(server.requests) < 2:
                time.sleep(0.001)
            return error(400)
        bad_is_answered.wait(20)
        return "paid for"

    server.reply = reply
    with sn.Runtime(journal="j.db"):
        with pytest.raises(sn.ModelError):
            sn.batch(ASK).call(["bad", "good"])
        bad_is_answered.set()
    with sn.Runtime(journal="j.db", offline=True):
        assert ASK.call("good") == "paid for"


def test_an_invalid_reply_is_stored_and_replays_only_where_it_was_dealt_with(server):
    server.reply = lambda _: "junk"
    careful = traced(lambda x: sn.attempt(COUNT, x))
    for _ in range(2):
        with sn.Runtime(journal="j.db"):
            assert not careful.call("a").ok
    assert len(server.requests) == 3
    server.script("junk", '{"n": 1}')
    for _ in range(2):
        with sn.Runtime(journal="j.db"):
            assert COUNT.call("a") == {"n": 1}
    assert len(server.requests) == 5
    with sqlite3.connect("j.db") as db:
        stored = [
            (state, json.loads(reply)["text"])
            for state, reply in db.execute("SELECT state, reply FROM replies")
        ]
    assert stored == [(2, "junk"), (2, "junk"), (1, "junk"), (2, "junk"), (0, '{"n": 1}')]


def test_a_file_that_is_no_journal_of_this_version_is_left_untouched(server, tmp_path):
    with sn.Runtime(journal="newer.db"):
        ASK.call("a")
    for name, statement in (
        ("newer.db", "PRAGMA user_version = 2"),
        ("other.db", "CREATE TABLE mine (a)"),
    ):
        db = sqlite3.connect(name)
        db.execute(statement)
        db.close()
    (tmp_path / "notes.txt").write_text("my notes, which are long enough to look at")
    for name, words in (
        ("newer.db", "version 2"),
        ("other.db", "not a sennit journal"),
        ("notes.txt", "not a sennit journal"),
    ):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(sn.ConfigError, match=words):
            sn.Runtime(journal=name)
        assert (tmp_path / name).read_bytes() == before


def test_an_attempt_replays_a_refusal_and_does_not_catch_what_the_journal_lacks(server):
    server.script(error(400, message="too long"))
    careful = traced(lambda x: sn.attempt(ASK, x))
    with sn.Runtime(journal="j.db"):
        first = careful.call("a")
    with sn.Runtime(journal="j.db", offline=True):
        assert careful.call("a") == first and "too long" in first.error
        with pytest.raises(sn.ModelError, match="offline"):
            careful.call("new")


def test_prompts_that_start_alike_are_sent_together_and_rows_finish_before_others_start(server):
    def program(text):
        return ask(ask(text, "a") + ask(text, "b"), "c")

    with sn.Runtime(concurrency=1):
        sn.batch(traced(program)).call(list("123456"))
    rows = [body["messages"][1]["content"][0] for body in server.requests]
    assert all("".join(rows).rfind(done) < rows.index(new) for done, new in ["14", "25", "36"])
    with sn.Runtime(models={MODEL: {"concurrency": 1}}):
        sn.batch(traced(program)).call([str(i) for i in range(20)])
    openings = "".join(body["messages"][0]["content"] for body in server.requests[18:])
    assert openings == "a" * 20 + "b" * 20 + "c" * 20
