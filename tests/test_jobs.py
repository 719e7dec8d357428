import csv
import json
import os
import pty
import re
import resource
import subprocess
import sys
import termios
from pathlib import Path

import pandas as pd
import pytest
import sennit as sn
from stand_in import KEY, error, prompt_of
from support import COMMAND, Probe, ask, command, traced


def labelled(text):
    return {"label": ask(text, system=sn.param("guide", "Label it.")), "size": sn.length(text)}


@pytest.fixture(autouse=True)
def files(own_folder):
    traced(labelled).save("job.sennit")
    Path("in.csv").write_text("id,text\n1,a\n2,bb\n3,ccc\n")


def run(*flags, source="in.csv", output="out.csv", status=0):
    done = command("run", "job.sennit", source, "-o", output, *flags)
    assert done.returncode == status, done.stderr
    return done.stderr + done.stdout


def table(path="out.csv"):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def rows_that_fail_at_once():
    raise RuntimeError("the source is down")
    yield


@pytest.mark.parametrize("rows", [lambda: iter([{"wrong": "a"}]), rows_that_fail_at_once])
def test_a_source_that_fails_before_any_row_leaves_an_older_output_as_it_was(server, rows):
    Path("out.csv").write_text("an older output")
    with pytest.raises((sn.Error, RuntimeError)):
        sn.run("job.sennit", rows(), "out.csv")
    assert Path("out.csv").read_text() == "an older output"


def test_rows_gain_their_outputs_and_a_second_run_pays_nothing(server):
    assert "3 rows in" in run() and "0 calls, 3 answered from the journal" in run()
    assert table()[1] == {"id": "2", "text": "bb", "label": "bb", "size": "2", "error": ""}
    assert sorted(os.listdir()) == ["in.csv", "job.sennit", "out.csv", "out.csv.journal"]
    assert KEY.encode() not in Path("out.csv.journal").read_bytes()


def test_an_output_never_overwrites_an_input_column(server):
    Path("in.csv").write_text("Message,label\nhi,mine\n")
    assert 'there is a column "label" already' in run("--input", "text=Message")
    assert list(table()[0].values()) == ["hi", "mine", "hi", "2", ""]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--concurency", "2"], "no flag --concurency"),
        (["--limit"], "needs a value"),
        (["--limit", "ten"], "whole number"),
        (["--price", "1"], "two numbers"),
        (["--input", "text=Body"], 'no column "Body"; its columns are "id", "text"'),
        (["--input", "body=text"], 'inputs are "text"'),
        (["--model", "a/b=openai/c"], "the program's models are"),
        (["--model", "gpt"], "provider/name"),
        (["--max-cost", "1"], "needs a price"),
        (["extra"], "usage:"),
        (["--journal", "in.csv"], "a file of its own"),
        (["--feedback", "id"], "there is no in.csv.journal"),
    ],
)
def test_bad_usage_is_refused_before_any_request(server, flags, words):
    assert words in run(*flags, status=2)
    assert not server.requests and sorted(os.listdir()) == ["in.csv", "job.sennit"]


def test_a_missing_key_and_a_bad_program_are_bad_usage():
    assert "OPENAI_API_KEY" in run(status=2)
    Path("job.sennit").write_text("sennit 1\nprogram(%text: text) {\n    return %txt\n}")
    assert "job.sennit:3:12: %txt is not defined" in run(status=2)


def test_a_program_that_needs_python_says_what_to_call():
    @sn.tool
    def look_up(text: str) -> str:
        return text

    traced(lambda text: look_up(text)).save("job.sennit")
    assert "look_up; define it in Python, and there call sennit.run(" in run(status=2)


def test_one_model_of_several_can_be_replaced(server):
    traced(lambda text: sn.lm_call(ask(text), model="openai/big")).save("job.sennit")
    assert "OLD=NEW" in run("--model", "openai/new", status=2)
    run("--model", "openai/big=openai/new", "--limit", 1)
    assert [request["model"] for request in server.requests] == ["stand-in", "new"]


def test_show_prints_a_program_as_it_is_or_transformed():
    ir = sn.load("job.sennit")
    assert command("show", "job.sennit").stdout == f"{ir}\n"
    assert (
        command("show", "job.sennit", "--pullback", "--batch").stdout
        == f"{sn.batch(sn.pullback(ir))}\n"
    )
    assert (
        command("show", "job.sennit", "--wrt", "guide").stdout
        == f"{sn.pullback(ir, wrt='guide')}\n"
    )


def test_what_depends_on_no_row_is_asked_once(server):
    traced(lambda text: ask(ask("plan") + text)).save("job.sennit")
    assert "expect 4 calls" in run("--dry-run")
    run()
    assert sorted(server.prompts) == ["plan", "plana", "planbb", "planccc"]
    assert "expect 0 calls" in run("--dry-run")


def test_notes_in_an_output_are_pulled_back_to_the_answers_given(server):
    server.reply = lambda body: f"answer {len(server.requests)}"
    Path("in.csv").write_text("text\nsame\nsame\nsame\n")
    run()
    rows = table()
    notes = ["", "too vague", "", "never ran"]
    with open("out.csv", "w", newline="") as file:
        lines = zip([*rows, rows[0] | {"text": "new"}], notes, strict=True)
        csv.writer(file).writerows(
            [["text", "label", "note"], *([r["text"], r["label"], n] for r, n in lines)]
        )
    server.reply = lambda _: "be exact"
    run("--feedback", "note", source="out.csv", output="feedback.csv", status=1)
    assert [row["guide"] for row in table("feedback.csv")] == ["", "be exact", "", ""]
    assert "journal has no answer" in table("feedback.csv")[3]["error"]
    assert len(server.requests) == 4 and f"<reply>\n{rows[1]['label']}\n" in server.prompts[3]


def test_two_processes_share_a_journal(server):
    Path("in.csv").write_text("text\n" + "".join(f"row {i}\n" for i in range(200)))
    argv = [COMMAND, "run", "job.sennit", "in.csv", "--journal", "both.db", "-o"]
    children = [
        subprocess.Popen([*argv, name], stderr=subprocess.DEVNULL) for name in ("a.csv", "b.csv")
    ]
    assert [child.wait(60) for child in children] == [0, 0]
    run("--journal", "both.db", "--offline")
    assert table() == table("a.csv") == table("b.csv")


def limited(kind, most, *flags):
    argv = [COMMAND, "run", "job.sennit", "in.csv", "-o", "out.csv", *flags]
    return subprocess.run(
        argv,
        capture_output=True,
        text=True,
        timeout=60,
        preexec_fn=lambda: resource.setrlimit(kind, (most, most)),
    )


@pytest.mark.parametrize("room", range(48_720, 125_000, 8_240))
def test_a_journal_write_that_fails_stops_the_run_and_loses_no_stored_reply(server, room):
    Path("in.csv").write_text("text\n" + "".join(f"row {i}\n" for i in range(40)))
    done = limited(resource.RLIMIT_FSIZE, room + 9000, "--concurrency", "1")
    assert (
        done.returncode == 3
        and "cannot write the journal" in done.stderr
        and not Path("out.csv").exists()
    )
    run()
    assert len(server.requests) == 41 and len(table()) == 40


def test_concurrency_stays_within_the_descriptors_there_are(server):
    Path("in.csv").write_text("text\n" + "".join(f"row {i}\n" for i in range(300)))
    assert (
        limited(resource.RLIMIT_NOFILE, 40, "--concurrency", "200", "--retries", "0").returncode
        == 0
    )


def test_a_terminal_gets_a_progress_bar(server):
    reader, writer = pty.openpty()
    subprocess.run(
        [COMMAND, "run", "job.sennit", "in.csv", "-o", "out.csv"], stderr=writer, check=True
    )
    shown = os.read(reader, 4096).decode()
    os.close(reader), os.close(writer)
    assert "[####################] 3/3 rows" in shown and "0 failed  45 tokens" in shown


# From Python


def test_python_draws_a_bar_that_fits_the_terminal_and_then_erases_it(server, monkeypatch):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 60))
    drawn = bytearray()

    def answer_once_the_bar_shows(body):
        while b"1/2 rows" not in drawn:
            drawn.extend(os.read(screen, 4096))
        return "a"

    ir = traced(lambda text: ask(text))
    rows = [{"text": "replayed", "right": "a"}, {"text": "new", "right": "a"}]
    with open(terminal, "w") as stream, sn.Runtime(journal="bar.journal"):
        sn.evaluate(ir, rows[:1], label="right")
        server.reply = answer_once_the_bar_shows
        monkeypatch.setattr(sys, "stderr", stream)
        sn.evaluate(ir, rows, label="right")
        print("END", end="", file=stream, flush=True)
        while b"END" not in drawn:
            drawn.extend(os.read(screen, 4096))
    os.close(screen)

    *bars, erased, last = drawn.decode().split("\r")
    waiting = next(bar for bar in bars if "1/2 rows" in bar)
    assert re.fullmatch(r"evaluating: \[#{10}\.{10}\] 1/2 rows  \d+ s  0.0/s *", waiting)
    assert max(map(len, bars)) < 60
    assert (erased, last) == (" " * len(bars[-1].rstrip()), "END")


def test_mappings_come_back_with_their_outputs_and_the_journal_is_named(server, capsys):
    server.reply = lambda body: error(400) if prompt_of(body) == "bad" else "ok"
    rows = sn.run("job.sennit", ({"text": text} for text in ["a", "bad", "\ud800"]))
    assert rows[0] == {"text": "a", "label": "ok", "size": 1, "error": None}
    assert rows[1]["label"] is None and "400" in rows[1]["error"] and "\ufffd" in server.prompts
    assert os.path.abspath("sennit.journal") in capsys.readouterr().err


def test_a_frame_comes_back_as_a_frame(server):
    ir = traced(
        lambda text, weight: {"words": text.split(), "weight": sn.or_default(weight, 1.0)},
        "",
        sn.Optional(float),
    )
    frame = pd.DataFrame(
        {"text": ["a b", None, "c"], "weight": [2, 3, float("nan")]}, index=["x", "y", "z"]
    )
    out = sn.run(ir, frame, journal=None, progress=False)
    assert list(out.index) == ["x", "y", "z"] and len(out.columns) == 5 and len(frame.columns) == 2
    assert (out.words["x"], out.iloc[2, 3], out.error.notna().tolist()) == (
        ["a", "b"],
        1.0,
        [False, True, False],
    )


def test_rows_meet_in_fixed_chunks_and_go_to_a_file():
    probe = Probe()
    counts = sn.run(
        traced(lambda text: probe(text)),
        [{"text": str(i)} for i in range(600)],
        "out.jsonl",
        progress=False,
    )
    assert (counts["rows"], sorted(map(len, probe.groups))) == (600, [88, 256, 256])
    assert json.loads(Path("out.jsonl").read_text().splitlines()[599])["output"] == "p(599)"


def test_a_tool_is_not_called_again_by_the_next_run_or_by_feedback(server):
    calls = []

    @sn.tool
    def look_up(text: str) -> str:
        calls.append(text)
        return text.upper()

    ir = traced(lambda text: look_up(ask(text, system=sn.param("guide", "g"))))
    rows = sn.run(ir, "in.csv", progress=False)
    assert sn.run(ir, "in.csv", progress=False) == rows
    pulled = sn.run(
        ir, [row | {"note": "too loud"} for row in rows], feedback="note", progress=False
    )
    assert sorted(calls) == ["a", "bb", "ccc"] and "look_up" in pulled[0]["guide"]


def test_an_iterable_that_raises_leaves_no_output():
    def rows():
        yield {"text": "a"}
        raise LookupError("mine")

    with pytest.raises(LookupError, match="mine"):
        sn.run(traced(lambda text: text), rows(), "out.csv", journal=None)
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("1,234.5", 1234.5),
        ("1.234,567", 1234.567),
        ("1\u202f234", 1234),
        ("\u22121,234,567", -1234567),
        (" 2,5 ", 2.5),
        ("1.234", 1.234),
        ("1,234", None),
        ("12 34", None),
        ("1,23,456", None),
        ("5 kg", None),
        ("- 5", None),
    ],
)
def test_a_number_is_read_as_people_write_it_unless_it_is_ambiguous(cell, number):
    (row,) = sn.run(traced(lambda x: x, 1.0), [{"x": cell}], journal=None, progress=False)
    assert row["output"] == number and (number is not None or cell in row["error"])
