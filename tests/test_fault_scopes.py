"""Each error has its scope, and no row's own text widens it."""

import html
import json
import socketserver
import threading
import urllib.parse
import warnings

import pytest
import sennit as sn
from stand_in import Http, echo, error, prompt_of, schema_of
from support import MODEL, ask, traced

TUNED = traced(lambda x: ask(x, temperature=0, stop=["END"], seed=1, max_tokens=9))
TRIED = traced(lambda x: sn.attempt(ask, x).ok)
FORBIDDEN = Http(403, b"<html>Forbidden</html>")
NO_CREDIT = "Your credit balance is too low to access the API."


def refusal(status, message, **labels):
    return Http(status, {"error": {"message": message, **labels}})


def failed_rows(ir, rows, **settings):
    """Runs a job, in which a notice is an error, and returns the rows that fail."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with sn.Runtime(**settings):
            results = sn.batch(ir).call(rows, on_error="keep")
    return [row for row, result in zip(rows, results, strict=True) if result != row]


# What a row says

LOADED_ROWS = [
    NO_CREDIT,
    "insufficient_quota",
    "Incorrect\tAPI key\u00a0provided: model_not_found",
    "Unsupported parameter: 'stop'",
    "temperature\nis deprecated",
    "unknown seed",
    'max_tokens & "cache_control" are not supported',
]
QUOTES = {
    "whole": str,
    "python": ascii,
    "json": json.dumps,
    "url": urllib.parse.quote,
    "html": html.escape,
    "upper case": str.upper,
    "cut": lambda row: row[2:-3],
}


@pytest.mark.parametrize("quote", QUOTES.values(), ids=QUOTES)
def test_a_quoted_row_stops_nothing_and_teaches_nothing(server, quote):
    def reply(body):
        row = prompt_of(body)
        if row in LOADED_ROWS:
            return refusal(400, f"Unsupported content: {quote(row)}")
        return row

    server.reply = reply
    rows = [row for loaded in LOADED_ROWS for row in (loaded, "fine")]
    assert failed_rows(TUNED, rows, concurrency=1) == LOADED_ROWS
    assert {"temperature", "stop", "seed", "max_tokens"} <= set(server.requests[-1])


def test_a_plain_quote_is_not_even_tried_without_the_field(server):
    server.script(refusal(400, "Invalid prompt: 'Is the bus stop not allowed here?'"))
    with pytest.raises(sn.ModelError, match="bus stop"):
        TUNED.call("Is the bus stop not allowed here?")
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [429, 503])
def test_a_quote_does_not_make_a_passing_fault_last(server, status):
    row = "insufficient_quota, or moderation?"
    server.script(error(status, "busy", f"Busy, so {row!r} must wait", retry_after_ms=1))
    assert ask(row) == row


@pytest.mark.parametrize(
    ("row", "said"), [("API key", "Invalid: {}"), ("my model", "The file '{}' not found")]
)
def test_a_row_does_not_complete_the_words_of_a_verdict(server, row, said):
    server.script(refusal(400, said.format(row)))
    assert failed_rows(TUNED, [row, "fine"], concurrency=1) == [row]


def test_a_404_that_quotes_its_row_fails_only_that(server):
    row = "see http://localhost/a/missing/picture.png"
    server.script(refusal(404, f"Could not fetch {row[4:]}"))
    assert failed_rows(TUNED, [row, "fine"], concurrency=1) == [row]


def test_a_prompt_that_names_a_field_does_not_hide_its_refusal(server):
    def reply(body):
        return refusal(400, "`temperature` is not supported") if "temperature" in body else "ok"

    server.reply = reply
    with pytest.warns(UserWarning, match="does not take temperature"), sn.Runtime():
        for _ in range(2):
            assert ask("Give the temperature, unless it is not supported.", temperature=0) == "ok"
    assert len(server.requests) == 3


# The run


@pytest.mark.parametrize(
    "fault",
    [
        Http(400, [{"error": {"code": 400, "message": "API key expired. Please renew it."}}]),
        Http(400, {"code": "invalid-argument", "error": "Incorrect API key provided."}),
        refusal(400, NO_CREDIT, type="invalid_request_error"),
        refusal(400, "Model Not Exist"),
        refusal(429, "No.", code="insufficient_quota"),
        Http(407),
    ],
)
def test_a_verdict_on_the_account_stops_the_run_at_once(server, fault):
    server.reply = lambda _: fault
    with pytest.raises(sn.Stopped):
        failed_rows(TUNED, ["What is an insufficient_quota?"] * 50, concurrency=1)
    assert len(server.requests) == 1


@pytest.mark.parametrize("fault", [FORBIDDEN, refusal(400, NO_CREDIT)])
@pytest.mark.parametrize("concurrency", [1, 8])
def test_a_doubtful_refusal_of_everything_stops_the_run_soon(server, fault, concurrency):
    server.reply = lambda _: fault
    rows = [f"{NO_CREDIT} Why, asks customer {i}?" for i in range(500)]
    with pytest.raises(sn.Stopped, match="every request is refused"):
        failed_rows(TUNED, rows, concurrency=concurrency)
    assert len(server.requests) <= 6 + concurrency and server.prompts[-1] == "Hello."


@pytest.mark.parametrize("concurrency", [1, 8])
def test_many_blocked_rows_at_the_start_stop_neither_a_job_nor_its_resume(server, concurrency):
    server.reply = lambda body: FORBIDDEN if "bad" in prompt_of(body) else echo(body)
    blocked = [f"bad {i}" for i in range(20)]
    for _ in range(2):
        rows = [*blocked, "fine"]
        assert failed_rows(TUNED, rows, concurrency=concurrency, journal="j.db") == blocked
    assert server.prompts.count("fine") == 1 and server.prompts.count("Hello.") <= 4


def test_a_key_that_was_refused_leaves_no_failed_attempt_in_the_journal(server):
    server.reply = lambda _: FORBIDDEN
    rows = [str(i) for i in range(20)]
    with sn.Runtime(journal="j.db", concurrency=1), pytest.raises(sn.Stopped):
        sn.batch(TRIED).call(rows)
    server.reply = echo
    with sn.Runtime(journal="j.db"):
        assert sn.batch(TRIED).call(rows) == [True] * 20


def test_a_proxy_that_wants_a_password_for_its_tunnel_stops_the_run(monkeypatch):
    class Proxy(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.1 407 -\r\ncontent-length: 0\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Proxy) as proxy:
        port = proxy.server_address[1]
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{port}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        # This names the proxy's own socket, in a way that does not go around the proxy.
        with sn.Runtime(base_url=f"https://0.0.0.0:{port}/v1", retries=0):
            with pytest.raises(sn.Stopped, match="proxy answered 407"):
                ask("a")


# A field, a schema, a model and an attempt


def test_logprobs_that_are_forbidden_are_left_out(server):
    forbidden = refusal(403, "You are not allowed to request logprobs from this model")
    server.reply = lambda body: forbidden if "logprobs" in body else "ok"
    with pytest.warns(UserWarning, match="does not take logprobs"), sn.Runtime():
        assert [ask("a", details=True)["text"] for _ in range(2)] == ["ok", "ok"]
    assert len(server.requests) == 3


def test_of_two_settings_that_exclude_each_other_the_temperature_stays(server):
    both = refusal(400, "`temperature` and `top_p` cannot both be specified for this model.")
    server.reply = lambda body: both if {"temperature", "top_p"} <= set(body) else "ok"
    with pytest.warns(UserWarning, match="top_p"), sn.Runtime():
        ask("a", temperature=0, top_p=0.5)
    assert "temperature" in server.requests[-1]


@pytest.mark.parametrize(
    ("model", "said", "enforced"),
    [
        (MODEL, "Invalid schema for response_format: In context=(), 'x' is not permitted", True),
        ("anthropic/c", "The compiled grammar is too large", True),
        ("anthropic/c", "output_config.format.schema: 'pattern' is not supported", True),
        (MODEL, "This response_format type is unavailable now", False),
        (MODEL, "This model does not support response format `json_schema`", False),
    ],
)
def test_a_refused_schema_is_described_and_others_only_if_none_is_taken(
    server, model, said, enforced
):
    def reply(body):
        if "hard" in json.dumps(schema_of(body)):
            return refusal(400, said)
        return '{"hard": 1}' if "hard" in json.dumps(body) else '{"easy": 1}'

    server.reply = reply
    with pytest.warns(UserWarning, match="describes") as notices, sn.Runtime():
        for name in ("hard", "hard", "easy"):
            sn.lm_call("a", model=model, schema={name: sn.Int()})
    sent = [schema_of(body) is not None for body in server.requests]
    assert sent == [True, False, False, enforced] and len(notices) == 1


def test_throttling_pauses_only_its_model(server):
    server.script(error(429, retry_after=600))
    with sn.Runtime() as runtime:
        while runtime.stats["throttled"] == 0:
            with pytest.raises(TimeoutError):
                TUNED.call("a", timeout=0.5)
        assert TUNED.with_model("openai/other").call("b", timeout=60) == "b"


def test_a_garbled_tool_call_is_asked_for_again_whatever_it_says(server):
    server.script(refusal(400, "Failed", code="tool_use_failed", failed_generation=NO_CREDIT))
    assert ask("a") == "a"


@pytest.mark.parametrize(
    ("status", "advice", "sent", "raised"),
    [
        (500, "false", 1, sn.ModelError),
        (429, "false", 1, sn.ModelError),
        (400, "true", 2, sn.ModelError),
        (401, "true", 2, sn.Stopped),
    ],
)
def test_the_server_may_say_whether_to_retry(server, status, advice, sent, raised):
    server.reply = lambda _: error(status, x_should_retry=advice)
    with sn.Runtime(retries=1), pytest.raises(raised):
        ask("a")
    assert len(server.requests) == sent
