import enum
import json
import os
import pty
import subprocess
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
import sennit as sn
from stand_in import Says, error, prompt_of
from support import COMMAND, MODEL, ask, command, traced

LABELS = ("cat", "dog", "bird")
# The model answers with a text's first word.
ROWS = [
    {"text": text, "animal": animal}
    for text, animal in [
        ("cat one", "cat"),
        ("dog two", " Dog "),
        ("cat three", "dog"),
        ("bird four", "bird"),
        ("refused", "cat"),
        ("cat six", ""),
    ]
]


def first_word(body):
    word = prompt_of(body).split()[0]
    return Says(refusal="no") if word == "refused" else json.dumps({"kind": word})


@pytest.fixture
def ir(server):
    server.reply = first_word
    return traced(lambda text: ask(text, sn.param("guide", "g"), schema={"kind": sn.Enum(*LABELS)}))


def evaluate(*args, **settings):
    return sn.evaluate(*args, progress=False, **settings)


def test_it_gives_the_score_the_misses_and_the_failures_apart(server, ir):
    result = evaluate(ir, ROWS, label="animal")
    assert (result.score, result.scores) == (0.6, [1, 1, 0, 1, 0])
    assert result.interval == pytest.approx((0.2307, 0.8824), abs=1e-4)  # Wilson's, for 3 of 5
    note = 'The kind should be "dog", but it is "cat".'
    assert result.misses == [
        {
            "row": 3,
            "input": {"text": "cat three"},
            "output": {"kind": "cat"},
            "score": 0,
            "note": note,
        }
    ]
    assert [(f["row"], f["error"]) for f in result.failures] == [(5, 'the model refused: "no"')]
    assert result.skipped == [{"row": 6, "error": "its animal is blank"}]
    assert result.confusion["kind"]["dog"] == {"cat": 1, "dog": 1, "bird": 0}
    assert (result.calls, result.input_tokens, result.output_tokens) == (5, 50, 25)
    assert "60.0% on 5 rows (95% interval 23.1% to 88.2%); 1 missed, 1 failed" in str(result)
    again = evaluate(ir, pd.DataFrame(ROWS), sn.metrics.exact("kind", "animal"))
    assert (again.score, again.calls, again.replayed) == (0.6, 1, 4)


def test_two_programs_are_compared_row_by_row_and_share_their_calls(server):
    plain = traced(lambda text: ask(text))
    stripped = traced(lambda text: ask(text).replace("!", ""))
    rows = [{"text": f"a{i}" + "!" * (i < 12), "right": f"a{i}"} for i in range(30)]
    result = evaluate(stripped, rows, label="right", against=plain)
    assert (result.score, result.against.score, len(server.requests)) == (1, 0.6, 30)
    assert result.comparison["difference"] == pytest.approx(0.4)
    assert [result.comparison[key] for key in ("wins", "losses", "within_noise")] == [12, 0, False]
    few = evaluate(stripped, rows[8:], label="right", against=plain)
    assert few.comparison["within_noise"] and "within noise" in str(few)


@pytest.mark.parametrize(
    ("metric", "label", "output", "score"),
    [
        (sn.metrics.exact("y"), " Straße  X", "STRAßE x\n", 1),
        (sn.metrics.exact("y"), "3.0", 3, 1),
        (sn.metrics.exact("y"), "yes", True, 1),
        (sn.metrics.exact("y"), '["a", "b"]', ["a", "b"], 1),
        (sn.metrics.exact("y"), '["a"]', ["a", "b"], 0),
        (sn.metrics.exact("y"), '["A"]', ["a"], 1),
        (sn.metrics.exact("y"), "", None, 1),
        (sn.metrics.exact("y"), 42.0, "42", 1),
        (sn.metrics.exact("y"), Decimal("12.50"), 12.5, 1),
        (sn.metrics.exact("y"), pd.Timestamp("2024-02-29"), "2024-02-29", 1),
        (sn.metrics.exact("y"), enum.Enum("Kind", {"A": "aa"}).A, "aa", 1),
        (sn.metrics.contains("y"), '["y"]', ["x", "Y"], 1),
        (sn.metrics.contains("y"), ["x", "z"], ["x", "Y"], 0),
        (sn.metrics.exact(a="y", b="y"), "x", {"a": "x", "b": "z"}, 0.5),
        (sn.metrics.f1("y"), "the red, red fox", "Red fox jumps!", 4 / 7),
        (sn.metrics.f1("y"), "a", "", 0),
        (sn.metrics.contains("y"), "New  York", "It is new york.", 1),
        (sn.metrics.contains("y"), "Newark", "It is new york.", 0),
        (sn.metrics.close("y", tolerance=0.1), "1.1", 1.0, 1),
        (sn.metrics.close("y", relative=0.01), 1000, "1011", 0),
        (sn.metrics.close("y", tolerance=9), 1, "many", 0),
    ],
)
def test_the_ready_metrics(metric, label, output, score):
    given, note = metric({"y": label}, output)
    assert given == pytest.approx(score) and bool(note) == (score < 1)


def test_a_metric_may_be_a_function_a_program_or_a_judge(server):
    @dataclass
    class Answer:
        size: int

    ir = traced(lambda text: Answer(sn.length(text)))
    rows = [{"text": "ab", "size": "2"}, {"text": "abc", "size": "9"}]
    by_function = evaluate(ir, rows, lambda row, out: (out.size == int(row["size"]), "note"))
    assert by_function.scores == [1, 0] and by_function.misses[0]["note"] == "note"
    program = sn.trace(lambda row, out: out["size"] / row["size"])({"size": 1}, {"size": 1})
    assert evaluate(ir, rows, program).scores == [1, pytest.approx(1 / 3)]
    server.reply = lambda body: json.dumps({"reason": "why", "holds": "'2'" in prompt_of(body)})
    judged = evaluate(ir, rows, sn.metrics.judge(MODEL, "The size is right."))
    assert (judged.scores, judged.calls, judged.misses[0]["note"]) == ([1, 0], 2, "why")
    assert "The size is right." in server.prompts[0]
    assert sn.metrics.judge(MODEL)(rows[0], {"size": 2}) == (1, "why")
    server.script(error(400))
    assert len(evaluate(ir, rows, sn.metrics.judge(MODEL), journal=None).unscored) == 1


def test_a_failure_never_beats_an_answer_and_both_programs_calls_count(server, ir):
    broken = traced(lambda text: ask("refused " + text))
    result = evaluate(broken, ROWS[:4], lambda *_: -5, against=ir)
    assert (result.score, result.comparison["wins"], result.calls) == (-5, 0, 8)


def test_a_mistake_in_a_metric_is_raised(ir):
    with pytest.raises(KeyError, match="nope"):
        evaluate(ir, ROWS, lambda row, _: row["nope"])
    for wrong in (None, "good", float("nan"), (1, 2), {"score": 1, "feedback": "x"}):
        with pytest.raises(TypeError, match="must give a number"):
            evaluate(ir, ROWS, lambda *_, wrong=wrong: wrong)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "name the column"),
        ({"label": "species"}, 'no column "species"; its columns are "text", "animal"'),
        ({"label": {"sort": "animal"}}, 'no output "sort"'),
        ({"metric": sn.metrics.close("animal")}, "its animal: expected float"),
        ({"label": "animal", "limit": 0}, "at least 1"),
        ({"label": "animal", "metric": traced(lambda row: 1)}, "two arguments"),
        ({"label": "animal", "against": traced(lambda other: other)}, 'no column "other"'),
    ],
)
def test_what_will_not_do_is_refused_before_any_call(server, ir, settings, message):
    with pytest.raises(sn.ConfigError, match=message):
        evaluate(ir, ROWS, **settings)
    assert server.requests == []


def test_the_command(server, ir):
    ir.save("p.sennit")
    pd.DataFrame(ROWS).to_csv("rows.csv", index=False)
    done = command("eval", "p.sennit", "rows.csv", "--label", "animal")
    assert done.returncode == 1 and done.stdout.startswith("Score: 60.0% on 5 rows")
    assert "   2 dog     1    1    .\n" in done.stdout and "row 3: cat three" in done.stdout
    flags = ("--label", "kind=animal", "--limit", 4, "--against", "p.sennit", "--metric", "f1")
    done = command("eval", "p.sennit", "rows.csv", *flags, "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["score"], result["calls"]) == (0, 0.75, 0)
    assert Path("p.sennit.journal").exists() and result["comparison"]["difference"] == 0
    for wrong in (("--metric", "bleu"), ("--metric", "close:x"), ("--label", "kind=x")):
        assert command("eval", "p.sennit", "rows.csv", "--label=animal", *wrong).returncode == 2


def test_a_replayed_stage_does_not_hide_the_rate_of_the_next(server):
    traced(lambda text: ask(text)).save("old.sennit")
    traced(lambda text: ask(text + "?")).save("new.sennit")
    Path("rows.csv").write_text("text,right\na,a\nb,b\n")
    flags = ["rows.csv", "--label=right", "--journal=shared.journal"]
    command("eval", "old.sennit", *flags)

    screen, terminal = pty.openpty()
    line = [COMMAND, "eval", "new.sennit", *flags, "--against=old.sennit"]
    subprocess.run(line, stdout=subprocess.DEVNULL, stderr=terminal, timeout=60, check=True)
    bars = [bar for bar in os.read(screen, 65536).decode().split("\r") if "2/2 rows" in bar]
    os.close(screen)
    os.close(terminal)
    assert "? left" in bars[0] and "? left" not in bars[-1]
