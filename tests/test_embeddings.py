"""sn.embed: its values, how texts are gathered into requests, and what goes wrong."""

import asyncio
import json
import math
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import openai
import pytest
import sennit as sn
import sennit.numpy as snp
from judge import check_requests
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from sennit.otel import spans
from stand_in import STALL, Http, embeddings, error
from stand_in_vectors import embeddings_body, vector_of
from support import MODEL, Client, ask, command, traced

EMBEDDER = "openai/text-embedding-3-small"
TEXTS = [f"text number {i}" for i in range(600)]


def embed(text, dimensions=None):
    return sn.embed(text, model=EMBEDDER, dimensions=dimensions)


def embed_all(texts, dimensions=None, **options):
    """Returns each text's vector as a list, or else its error."""
    program = sn.batch(traced(lambda text: embed(text, dimensions)))
    rows = program.call(texts, **options)
    return [row.tolist() if hasattr(row, "tolist") else row for row in rows]


def vectors_of(texts, *length):
    return [vector_of(text, *length) for text in texts]


def sent_texts(server):
    return [text for body in server.requests for text in body.get("input", [])]


def changed(change):
    """A reply function that lets `change` alter the list of vectors."""

    def reply(request):
        body = embeddings_body(request)
        change(body["data"])
        return Http(200, body)

    return reply


def without(field):
    """A reply function that ignores a field of the request."""
    return lambda request: embeddings({k: v for k, v in request.items() if k != field})


def write_rows(texts):
    Path("rows.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))


def query(sql):
    with closing(sqlite3.connect("vectors.db")) as journal:
        return journal.execute(sql).fetchall()


def cosine(a, b):
    return snp.dot(a, b) / snp.sqrt(snp.dot(a, a) * snp.dot(b, b))


# ---- Values ----


@pytest.mark.parametrize("reply", [embeddings, without("encoding_format")])
def test_openais_package_takes_the_request_and_reads_the_same_vectors(server, reply):
    server.reply = reply
    ours = embed_all(TEXTS[:3], 5)
    check_requests(server)
    assert server.paths == ["/v1/embeddings"]

    with openai.OpenAI() as client:
        theirs = client.embeddings.create(input=TEXTS[:3], model="any", dimensions=5)
    assert ours == [item.embedding for item in sorted(theirs.data, key=lambda item: item.index)]


def test_a_traced_function_computes_with_vectors_of_given_length(server):
    def similarities(question, texts):
        asked = embed(question, 8)
        return sn.map(lambda text: cosine(asked, embed(text, 8)), texts)

    program = sn.trace(similarities)("x", sn.List(sn.Str()))
    found = sn.loads(str(program)).call("b", ["a", "b"])
    a, b = vectors_of("ab", 8)
    expected = sum(x * y for x, y in zip(a, b, strict=True)) / math.hypot(*a) / math.hypot(*b)
    assert [float(each) for each in found] == pytest.approx([expected, 1])


def test_without_dimensions_only_the_run_knows_the_length(server):
    assert float(cosine(embed("a"), embed("a"))) == pytest.approx(1)
    assert asyncio.run(traced(embed).acall("a")).shape == (6,)
    with pytest.raises(TypeError, match="dimensions"):
        traced(lambda text: snp.sum(embed(text)))


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (lambda: embed(["a", "b"]), "map"),
        (lambda: embed(7), "text"),
        (lambda: embed(""), "empty"),
        (lambda: embed("a", 0), "dimensions"),
        (lambda: embed("a", 2.5), "dimensions"),
        (lambda: sn.embed("a", model="anthropic/any"), "no embeddings"),
    ],
)
def test_bad_arguments_are_named_and_send_nothing(server, call, problem):
    with pytest.raises(sn.Error, match=problem):
        call()
    assert server.requests == []


def test_the_base_url_may_be_the_whole_endpoint_and_headers_go_along(server):
    for base in (server.url + "/embeddings", server.url + "/chat/completions"):
        with sn.Runtime(base_url=base + "?v=1", headers={"X-Team": "harbour"}):
            embed("a")
    assert server.paths == ["/v1/embeddings?v=1"] * 2
    assert server.headers[0]["x-team"] == "harbour"


# ---- Gathering ----


def test_rows_share_requests_and_equal_texts_go_once(server):
    with sn.Runtime() as runtime:
        assert embed_all(TEXTS[:50] * 3) == vectors_of(TEXTS[:50] * 3)
    assert [body["input"] for body in server.requests] == [TEXTS[:50]]
    assert (runtime.stats["calls"], runtime.stats["input_tokens"]) == (1, 150)
    assert runtime.stats["cost"] == pytest.approx(150 * 0.02e-6)


def test_requests_keep_within_the_limits(server):
    long_texts = [letter * 120_000 for letter in "abcde"]
    assert embed_all(TEXTS + long_texts) == vectors_of(TEXTS + long_texts)
    assert len(server.requests) <= 10
    assert max(len(body["input"]) for body in server.requests) == 256
    assert max(len("".join(body["input"])) for body in server.requests) <= 300_000


def test_each_length_has_its_own_request(server):
    short, long = traced(lambda text: (embed(text, 2), embed(text, 3))).call("a")
    assert (short.tolist(), long.tolist()) == (vector_of("a", 2), vector_of("a", 3))


def test_a_cancelled_call_leaves_the_text_to_those_that_share_it(server):
    has_arrived, may_answer = threading.Event(), threading.Event()

    def reply(body):
        has_arrived.set()
        may_answer.wait(30)
        return embeddings(body)

    async def main():
        first, second = (asyncio.create_task(traced(embed).acall("a")) for _ in range(2))
        await asyncio.to_thread(has_arrived.wait, 30)
        first.cancel()
        await asyncio.wait([first])
        may_answer.set()
        return await second

    server.reply = reply
    with sn.Runtime():
        assert asyncio.run(main()).tolist() == vector_of("a")


def test_a_request_that_nobody_wants_is_given_up(server):
    has_arrived = threading.Event()

    async def main():
        stalled = asyncio.create_task(traced(embed).acall("a"))
        await asyncio.to_thread(has_arrived.wait, 30)
        stalled.cancel()
        await asyncio.wait([stalled])
        server.reply = embeddings
        return await traced(embed).acall("a")

    server.reply = lambda body: has_arrived.set() or STALL
    with sn.Runtime(concurrency=1, timeout=20, retries=0):
        assert asyncio.run(main()).tolist() == vector_of("a")


# ---- Faults ----


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, message="This model's maximum context length is 8192 tokens"),
        error(500, message="input (900 tokens) is too large to process"),
        error(403),
    ],
)
def test_a_bad_text_fails_only_its_row(server, refusal):
    server.reply = lambda body: refusal if "bad" in body["input"] else embeddings(body)
    *rows, bad, empty, last = embed_all([*TEXTS[:200], "bad", "", "last"], on_error="keep")
    assert [*rows, last] == vectors_of([*TEXTS[:200], "last"])
    assert isinstance(bad, sn.ModelError)
    assert "empty" in str(empty)
    assert len(server.requests) <= 20


def test_a_passing_fault_is_retried_and_a_wrong_key_stops_all(server):
    server.script(error(429, retry_after_ms=1), error(503))
    assert embed_all(TEXTS[:9]) == vectors_of(TEXTS[:9])
    server.script(error(401))
    with pytest.raises(sn.Error, match="check the key"):
        embed_all(TEXTS[:9], on_error="keep")
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.pop(),
        lambda data: data.append(data[0]),
        lambda data: data[0].update(index=0),
        lambda data: data[0].update(index=3),
        lambda data: data[0].update(index="2"),
    ],
)
def test_vectors_that_cannot_be_placed_are_not_used_or_replayed(server, change):
    server.script(changed(change)({"model": "any", "input": TEXTS[:3]}))
    with sn.Runtime(journal="vectors.db") as runtime:
        rows = embed_all(TEXTS[:3], on_error="keep")
        assert all(isinstance(row, sn.ModelError) for row in rows)
        assert embed_all(TEXTS[:3]) == vectors_of(TEXTS[:3])
    assert query("SELECT sum(cost) FROM replies") == [(pytest.approx(runtime.stats["cost"]),)]


@pytest.mark.parametrize("junk", [None, [], [1, None], [math.nan], [[1.0]], "AAA", "?AAAAA=="])
def test_a_vector_of_junk_fails_only_its_row(server, junk):
    server.reply = changed(lambda data: data[0].update(embedding=junk))
    good, bad = embed_all(["a", "b"], on_error="keep")
    assert good == vector_of("a")
    assert isinstance(bad, sn.ModelError)


def test_a_server_that_ignores_dimensions_stops_the_run(server):
    server.reply = without("dimensions")
    with pytest.raises(sn.Error, match=r"of 6 numbers, and not the 4"):
        embed_all(["a", "b"], 4, on_error="keep")
    assert embed_all(["a"], 6) == vectors_of("a")


@pytest.mark.parametrize("field", ["dimensions", "encoding_format"])
def test_a_field_that_the_server_refuses_is_left_out(server, field):
    refusal = error(400, message=f"This model does not support specifying {field}.")
    server.reply = lambda body: refusal if field in body else embeddings(body)
    with pytest.warns(UserWarning, match=field), sn.Runtime():
        assert embed_all(["a", "b"], 6) + embed_all(["c"], 6) == vectors_of("abc")
    assert len(server.requests) == 3


@pytest.mark.parametrize("cap", [{"max_calls": 0}, {"max_cost": 1e-9}])
def test_caps_hold(server, cap):
    with sn.Runtime(**cap), pytest.raises(sn.Error, match="cap"):
        embed_all(TEXTS[:9])
    assert server.requests == []


# ---- The journal ----


def test_only_new_texts_are_paid_for(server):
    with sn.Runtime(journal="vectors.db"):
        embed_all(TEXTS[:20], 300)
        embed(TEXTS[0], 300)
    with sn.Runtime(journal="vectors.db"):
        assert embed_all(TEXTS[30:9:-1] * 2, 300) == vectors_of(TEXTS[30:9:-1] * 2, 300)
    with sn.Runtime(journal="vectors.db", offline=True):
        known, unknown = embed_all([TEXTS[0], "new"], 300, on_error="keep")
    assert known == vector_of(TEXTS[0], 300)
    assert "offline" in str(unknown)

    assert sorted(sent_texts(server)) == sorted(TEXTS[:31])
    [(count, longest, tokens)] = query(
        "SELECT count(*), max(length(reply)), sum(reply ->> '$.usage.input') FROM replies"
    )
    assert (count, tokens) == (31, 93)
    assert longest < 300 * 6


def test_a_replay_has_the_same_bits_and_fresh_replaces_them(server):
    for vector in ([0.1, -0.0, 1e-320, 1e300, 3], [0.5, -0.0]):
        server.reply = changed(lambda data, vector=vector: data[0].update(embedding=vector))
        for settings in ({"fresh": True}, {"offline": True}):
            with sn.Runtime(journal="vectors.db", **settings):
                assert repr(embed("a").tolist()) == repr([float(each) for each in vector])


def test_a_failure_that_the_program_handled_is_replayed(server):
    server.script(error(400, message="no"))
    program = traced(lambda text: sn.attempt(embed, text))
    with sn.Runtime(journal="vectors.db"):
        first = program.call("a")
    with sn.Runtime(journal="vectors.db", offline=True):
        assert program.call("a") == first


# ---- Jobs and transforms ----


def test_the_command_writes_vectors_and_resumes(server):
    traced(lambda text: {"vector": embed(ask(text))}).save("embed.sennit")
    write_rows(TEXTS[:40] * 2)
    run = ["run", "embed.sennit", "rows.jsonl", "-o", "out.jsonl", "--journal", "vectors.db"]
    assert command(*run).returncode == 0
    written = Path("out.jsonl").read_text()
    rows = [json.loads(line) for line in written.splitlines()]
    assert [row["vector"] for row in rows] == vectors_of(TEXTS[:40] * 2)
    assert sorted(sent_texts(server)) == sorted(TEXTS[:40])

    assert command(*run, "--offline").returncode == 0
    assert Path("out.jsonl").read_text() == written
    assert command("report", "vectors.db", "-o", "report.html").returncode == 0


def test_a_job_gathers_its_rows_and_a_dry_run_sends_none(server):
    traced(lambda text: {"vector": embed(text)}).save("embed.sennit")
    write_rows(TEXTS)
    run = ["run", "embed.sennit", "rows.jsonl", "-o", "out.jsonl", "--concurrency", 1]
    dry = command(*run, "--dry-run")
    assert "/v1/embeddings" in dry.stdout + dry.stderr
    assert server.requests == []
    assert command(*run).returncode == 0
    assert len(server.requests) <= 10


def test_cost_usage_and_provenance_count_it(server):
    program = traced(lambda text: sn.embed(text, model=EMBEDDER, name="vector"))
    assert tuple(sn.cost(program)) == (1, 1)
    _, used = sn.usage(sn.batch(program)).call(["one two", "three", "a b c d"])
    assert used["total"] == {"calls": 3, "input_tokens": 7, "output_tokens": 0}
    assert "vector" in repr(sn.provenance(program))


def test_with_model_keeps_the_two_kinds_of_model_apart(server):
    both = traced(lambda text: embed(ask(text)))
    both.with_model("openai/chat").call("a")
    both.with_model("openai/vectors", old=EMBEDDER).call("a")
    traced(embed).with_model("openai/only").call("a")
    asked = ["openai/" + body["model"] for body in server.requests]
    assert asked == ["openai/chat", EMBEDDER, MODEL, "openai/vectors", "openai/only"]


def test_notes_pass_back_to_params_and_derivatives_do_not(server):
    def score(text, weights):
        return snp.dot(embed(sn.param("prefix", "query: ") + text, 2), weights)

    program = sn.trace(score)("x", snp.ones(2))
    arguments = ("a", snp.ones(2))
    _, (on_text, on_weights) = sn.pullback(program).call(arguments, 1.0)
    assert not on_text
    assert on_weights.tolist() == vector_of("query: a", 2)

    to_prefix = sn.pullback(program, wrt=["prefix"])
    assert "too low" in to_prefix.call(arguments, "too low")[1]["prefix"]
    assert not to_prefix.call(arguments, 1.0)[1]["prefix"]
    _, change = sn.pushforward(program).call(arguments, ("shorter", snp.ones(2)))
    assert float(change) == pytest.approx(sum(vector_of("query: a", 2)))
    assert set(server.paths) == {"/v1/embeddings"}


def test_a_stream_shows_nothing_of_it(server):
    [result] = traced(embed).stream("a")
    assert result.value.tolist() == vector_of("a")
    check_requests(server)


def test_the_hook_and_its_spans_count_the_tokens_once(server):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    with sn.Runtime(on_call=spans(provider, content=True)) as runtime:
        embed_all(["one two", "three", "one two"])

    found = [span.attributes for span in exporter.get_finished_spans()]
    assert [each["gen_ai.operation.name"] for each in found] == ["embeddings"] * 3
    assert sum(each.get("gen_ai.usage.input_tokens", 0) for each in found) == 3
    assert sum(each["sennit.cost"] for each in found) == pytest.approx(runtime.stats["cost"])


def test_it_goes_directly_beside_a_batch_endpoint(server):
    with sn.Runtime(journal="vectors.db", batch_api=True):
        assert embed_all(["a", "b"]) == vectors_of("ab")
    assert server.paths == ["/v1/embeddings"]


def test_a_client_is_asked_for_it(server):
    class Embedder:
        def embedding(self, **request):
            return embeddings_body({"model": "any", "input": request["input"]})

    with sn.lm_client(Embedder()):
        assert embed_all(["a", "b"], 6) == vectors_of("ab")
        with pytest.raises(sn.ModelError, match="not the 4"):
            embed("a", 4)
    with sn.lm_client(Client()), pytest.raises(TypeError, match="embedding or aembedding"):
        embed("a")
    assert server.requests == []


def test_the_optimiser_tunes_around_it(server):
    def label(text):
        answer = ask(text, system=sn.param("guide", "Say it."))
        return sn.cond(snp.sum(embed(text, 2)) > -9, lambda: answer, lambda: "never")

    rows = [{"text": text, "label": "other"} for text in TEXTS[:24]]
    sn.optimize(traced(label), rows, label="label", max_calls=200, progress=False)
    chats = [body for body in server.requests if "messages" in body]
    assert {"openai/" + body["model"] for body in chats} == {MODEL}
    check_requests(server)
