import asyncio
import importlib
import json
import re
import time
from decimal import Decimal
from pathlib import Path

import draft_and_critique
import equinox as eqx
import httpx
import invoices
import jax
import jax.numpy as jnp
import majority_vote
import monitoring_pipeline
import numpy as np
import pytest
import research
import sennit as sn
import serve
import watch_network
from stand_in import Says, prompt_of, schema_of
from support import MODEL, ROOT, run_cell


def scripted(forward):
    """Answers a request for notes with the word "mend" for each message."""

    def reply(body):
        if "<feedback>" not in prompt_of(body):
            return forward(body)
        return (
            json.dumps(dict.fromkeys(schema_of(body)["properties"], "mend"))
            if schema_of(body)
            else "mend"
        )

    return reply


def reads_invoices(body):
    wrong = body["model"] == "cheap" and "hard" in prompt_of(body)
    line = {"item": body["model"], "quantity": 2, "unit_price": 1.25}
    confidence = 0.2 if "faint" in prompt_of(body) else 0.9
    return json.dumps({"lines": [line], "total": 9 if wrong else 2.5, "confidence": confidence})


def searches_twice(body):
    hop = sum(message["role"] == "tool" for message in body["messages"])
    if hop < 2:
        return Says(
            tools=[("search", {"query": ("Ostrel ferry?", 'the "Grey Tern" launched')[hop]})]
        )
    return "The Halvik yard." if "Halvik" in prompt_of(body) else "I do not know."


def drafts(body):
    if schema_of(body):
        return json.dumps({"fault": "long", "ready": "second" in prompt_of(body)})
    return "second" if "Mend this: long" in prompt_of(body) else "first"


def test_invoices_go_to_the_strong_model_only_when_they_must(server):
    server.reply = scripted(reads_invoices)
    ir = invoices.program("openai/cheap", "openai/strong")
    line = invoices.Line(item="cheap", quantity=2, unit_price=Decimal("1.25"))
    assert ir.call("easy") == invoices.Invoice(lines=[line], total=Decimal("2.5"), confidence=0.9)
    batched = sn.batch(ir).call(["easy", "hard", "faint"])
    assert [lines[0].item for lines in batched.lines] == ["cheap", "strong", "strong"]
    assert "mend" in sn.pullback(ir, wrt="guide").call(("hard",), "a line is missing")[1]["guide"]
    assert sn.run(ir, [{"text": "easy"}], progress=False)[0]["total"] == Decimal("2.5")
    ir.save("invoices.sennit")
    assert sn.load("invoices.sennit").call("hard")["lines"][0]["item"] == "strong"


@pytest.mark.parametrize(
    ("example", "reply", "expected", "reached"),
    [
        (research, searches_twice, "The Halvik yard.", ["guide"]),
        (draft_and_critique, drafts, "second", ["writer", "critic"]),
        (
            majority_vote,
            lambda _: '{"reasoning": "r", "answer": " Yes"}',
            {"answer": "yes", "share": 1.0},
            ["guide"],
        ),
    ],
)
def test_an_example_runs_alone_batched_and_with_feedback(server, example, reply, expected, reached):
    server.reply = scripted(reply)
    importlib.reload(example)  # A name finds the newest tool, and other tests have a `search` too.
    ir = sn.loads(str(example.program(MODEL)))
    assert ir.call("q") == expected
    assert sn.batch(ir).call(["q", "r"]) == sn.tree.map(lambda leaf: [leaf, leaf], expected)
    result, feedback = sn.pullback(ir, wrt=reached, join="distinct").call(("q",), "wrong")
    assert (result, feedback) == (expected, dict.fromkeys(reached, "mend"))


def test_a_hundred_web_requests_share_one_limit(server):
    server.reply = lambda body: (time.sleep(0.005), searches_twice(body))[1]

    async def main():
        transport = httpx.ASGITransport(serve.create_app(MODEL, concurrency=4))
        async with httpx.AsyncClient(transport=transport, base_url="http://app") as client:
            return await asyncio.gather(
                *(client.get("/answer", params={"question": i}) for i in range(100))
            )

    assert [response.json() for response in asyncio.run(main())] == [
        {"answer": "The Halvik yard."}
    ] * 100
    assert (len(server.requests), server.peak <= 4, server.connections <= 4) == (300, True, True)


def test_the_web_app_streams_its_steps_and_its_answer_or_its_failure(server):
    server.reply = searches_twice

    async def get_events():
        transport = httpx.ASGITransport(serve.create_app(MODEL))
        async with httpx.AsyncClient(transport=transport, base_url="http://app") as client:
            response = await client.get("/stream", params={"question": "Who?"})
        assert response.headers["content-type"].startswith("text/event-stream")
        found = re.findall(r"event: (\w+)\ndata: (.*)\n\n", response.text)
        return [(name, json.loads(data)) for name, data in found]

    *steps, last = asyncio.run(get_events())
    assert [data["tool"] for name, data in steps if name == "tool"] == ["search", "search"]
    assert "".join(data["text"] for name, data in steps if name == "text") == "The Halvik yard."
    assert last == ("answer", {"answer": "The Halvik yard."})

    server.script(Says("The Hal", finish="length"))
    assert [name for name, _ in asyncio.run(get_events())][-2:] == ["discard", "failed"]


def test_the_monitor_finds_the_line_of_the_first_nan():
    assert monitoring_pipeline.report([4.0, 5.0, 6.0]) == "8 steps watched; no NaN"
    file, _, line = (
        monitoring_pipeline.report([9.0, 1.0, 8.0]).partition("log at ")[2].rpartition(":")
    )
    assert "snp.log(reading)" in (ROOT / file).read_text().splitlines()[int(line) - 1]


def network_and_data():
    xs = jnp.linspace(-3, 3, 64)
    return watch_network.Network(jax.random.key(1)), xs, jnp.cos(xs)


def test_the_watched_network_has_the_statistics_and_the_gradients_of_the_plain_one():
    network, xs, ys = network_and_data()
    trained, loss, seen = watch_network.train_step(network, xs, ys)
    assert watch_network.first_nan(seen) is None

    [statistics] = jax.device_get(seen.activations)
    embed, layers = jax.device_get((network.embed, network.layers))
    hidden = np.outer(xs, embed.weight) + embed.bias
    for i in range(watch_network.LAYERS):
        activation = np.tanh(hidden @ layers.linear.weight[i].T + layers.linear.bias[i])
        hidden = hidden + np.sqrt(layers.variance[i]) * activation
        direct = [activation.mean(), activation.std(), np.mean(abs(activation) > 0.95)]
        watched = [statistics.mean[i], statistics.deviation[i], statistics.saturated[i]]
        np.testing.assert_allclose(watched, direct, atol=1e-5)

    plain_step = jax.jit(jax.value_and_grad(watch_network.squared_error))
    plain_loss, gradients = plain_step(network, xs, ys)
    np.testing.assert_allclose(loss, plain_loss, rtol=1e-5)

    def check_update(old, new, gradient):
        np.testing.assert_allclose(new, old - watch_network.LEARNING_RATE * gradient, atol=1e-7)

    jax.tree.map(check_update, *jax.device_get((network, trained, gradients)))


def blamed(network, xs, ys):
    """Returns what the example says of the first NaN, and the text of the line that it names."""
    _, _, seen = watch_network.train_step(network, xs, ys)
    what, file, line = re.match(r"(.*), at (.*?):(\d+)", watch_network.first_nan(seen)).groups()
    return what, Path(file).read_text().splitlines()[int(line) - 1].strip()


@pytest.mark.parametrize("broken", [[0], [3], [5], [4, 2]])
def test_the_watcher_finds_the_layer_and_the_line_of_a_planted_nan(broken):
    network, xs, ys = network_and_data()
    variance = network.layers.variance.at[np.array(broken)].set(-1)
    network = eqx.tree_at(lambda network: network.layers.variance, network, variance)
    expected = f"sqrt in layer {min(broken)}", "gain = jnp.sqrt(self.variance)"
    assert blamed(network, xs, ys) == expected


def test_the_watcher_finds_a_nan_in_the_data():
    network, xs, ys = network_and_data()
    what, line = blamed(network, xs, ys.at[7].set(jnp.nan))
    assert (what, "- ys" in line) == ("sub outside the layers", True)


def test_the_watched_network_trains_until_its_bug_shows(capsys):
    watch_network.main()
    shown = capsys.readouterr().out
    assert shown.startswith("Step 0: the loss is ")
    assert shown.splitlines()[-1].startswith("The first NaN came from sqrt in layer ")


def test_the_notebook_runs(server, capsys):
    names = {}
    for cell in json.loads((ROOT / "examples/tour.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            run_cell("".join(cell["source"]), f"<tour {cell['id']}>", names)
    assert [row["output"] for row in names["rows"]] == ["good", "good"]
    assert "0 calls, 2 answered from the journal" in capsys.readouterr().err
