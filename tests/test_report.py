"""The report, in headless Chromium with no network."""

import html
import json
import re
import shutil
import sqlite3
from pathlib import Path

import pytest
import sennit as sn
from playwright.sync_api import expect, sync_playwright
from stand_in import Says, prompt_of
from support import ask, command, traced
from test_optimize import ROWS, obedient, same, three_stages

MARKUP = '</script><img src=//x.invalid/a onerror="window.ran=1"><!-- <b>&amp; {DATA} \u2028'


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        no_network = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=no_network)


@pytest.fixture
def opened(browser):
    page, events = browser.new_context(offline=True).new_page(), []
    page.on("request", lambda request: request.url.startswith("file:") or events.append(request))
    page.on("pageerror", events.append)
    page.on("console", events.append)
    yield lambda path: (page.goto(Path(path).absolute().as_uri()), page)[1]
    assert events == [] and page.evaluate("window.ran") is None
    assert page.locator("img").count() == 0


def test_a_row_shows_its_exact_prompts_replies_and_feedback(server, opened):
    server.reply = lambda body: (
        Says("cut", "length") if prompt_of(body) == "long" else f"re {MARKUP}"
    )
    ir = traced(lambda text: ask(text, sn.param("guide", "Be kind."), name=MARKUP))
    rows = [{"text": "brief"}, {"text": MARKUP, "note": f"no {MARKUP}"}, {"text": "long"}]
    sn.run(ir, rows, journal="<b>.db", price=(1000, 2000), progress=False)
    sn.run(
        ir, [{"note": ""} | row for row in rows], feedback="note", journal="<b>.db", progress=False
    )
    assert command("report", "<b>.db", "-o", "report.html").returncode == 0
    page = opened("report.html")
    assert page.inner_text("h1") == "<b>.db"
    assert page.locator(".totals b").all_inner_texts()[:6] == ["3", "4", "1", "40", "20", "0.06"]
    assert page.locator("svg rect").count() == 4 and page.locator("svg rect.failed").count() == 1
    page.select_option("select", "feedback")
    page.click(".row summary")
    expect(page.locator(".call")).to_have_count(2)
    texts = page.locator(".message pre").all_text_contents()
    assert texts[:3] == ["Be kind.", MARKUP, f"re {MARKUP}"] and f"no {MARKUP}" in texts[3]
    page.select_option("select", "failed")
    expect(page.locator(".row")).to_have_text(["row 3longfailed1 call"])
    page.select_option("select", "")
    page.fill("input", "BRIEF")
    expect(page.locator(".row")).to_have_text(["row 1brief1 call"])
    expect(page.locator(".status")).to_have_text("1 of 3 rows")


def test_an_optimisation_shows_its_scores_and_each_prompts_diff(server, opened):
    server.reply = obedient
    result = sn.optimize(traced(three_stages), ROWS, same, max_calls=200, progress=False)
    Path("notebook.html").write_text(sn.report()._repr_html_(), encoding="utf-8")
    page = opened("notebook.html").frames[1]
    assert page.inner_text(".optimisation h2") == "Optimisation: 0% → 100% on 6 validation rows"
    assert (page.inner_text("del"), page.inner_text("ins")) == ("Copy ", "Shout ")
    assert page.locator("svg circle").count() == 2
    assert page.locator(".optimisation .entry").count() == len(result.candidates) == 3
    page.click(".optimisation .entry >> nth=1")
    expect(page.locator(".optimisation .entry[open]")).to_contain_text("Use capitals.")
    inserted = page.locator(".optimisation .entry[open] ins")
    expect(inserted).to_have_text(["it. ", "Take ", "care."])


def test_a_large_journal_gives_a_small_page_that_says_what_it_left_out(server, opened):
    sn.run(traced(lambda text: ask(text)), [{"text": "row 1 " * 50}], progress=False)
    with sqlite3.connect("sennit.journal") as journal:
        journal.execute(
            "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)"
            " INSERT INTO replies SELECT NULL, digest, i || '/@1', i = 99999, time + i / 100.0,"
            " seconds, cost, model, name, 'row ' || i, reply,"
            " replace(request, 'row 1', 'row ' || i) FROM replies, n"
        )
    assert len(sn.report(output="report.html").html) < 2e6
    page = opened("report.html")
    assert "leaves out 99,000 of 100,000 rows" in page.inner_text(".omitted")
    assert page.locator(".totals b").all_inner_texts()[:3] == ["100,000", "100,000", "1"]
    page.select_option("select", "failed")
    expect(page.locator(".row .wide")).to_have_text(["row 99999"])
    command("report", "sennit.journal", "--match", "ROW 54321 ")
    expect(opened("report.html").locator(".row .wide")).to_have_text(["row 54321"])
    assert '"matches":0,' in sn.report(match="user").html


def test_what_is_no_journal_is_refused_and_left_alone():
    Path("notes.txt").write_text(html.escape(MARKUP) * 9)
    for arguments in (["missing.db"], ["notes.txt"], ["notes.txt", "-o", "notes.txt"]):
        done = command("report", *arguments)
        assert done.returncode == 2 and arguments[0] in done.stderr
    assert [path.name for path in Path().iterdir()] == ["notes.txt"]
    assert Path("notes.txt").read_text() == html.escape(MARKUP) * 9


def test_a_conversation_through_responses_shows_its_turns(server, opened):
    @sn.tool
    def tide() -> str:
        """The state of the tide."""
        return "rising fast"

    server.script(Says(tools=[("tide", {})], thought="sealed"), "Go now.")
    with sn.Runtime(journal="j.db"):
        sn.agent("May I sail?", tools=[tide], model="openai/responses/any")
    Path("r.html").write_text(sn.report("j.db").html, encoding="utf-8")
    page = opened("r.html")
    for row in page.locator(".row > summary").all():
        row.click()
    expect(page.locator(".message", has_text="May I sail?").first).to_be_visible()
    expect(page.locator(".message", has_text="function_call_output")).to_contain_text("rising fast")
    assert "sealed" not in page.inner_text("body")


def data_of(report):
    return json.loads(re.search('type="application/json">(.*?)</script>', report.html)[1])


@pytest.mark.parametrize("name", ["tool", "feedback", "judge"])
def test_a_calls_name_does_not_decide_its_kind(server, name):
    @sn.tool
    def shout(text: str) -> str:
        return text.upper()

    ir = traced(lambda text: shout(ask(text, sn.param("guide", "Be kind."), name=name)))
    rows = [{"text": "rope", "note": "Shorter."}]
    sn.run(ir, rows, progress=False)
    sn.run(ir, rows, feedback="note", progress=False)
    data = data_of(sn.report())
    (row,) = data["rows"]
    kinds = [(call["is_tool"], call["is_feedback"]) for call in row["calls"]]
    assert kinds == [(False, False), (True, False), (False, True)]
    assert sorted(kind for _, _, kind in data["overview"]["timeline"]["calls"]) == [0, 0, 1]
    assert [model["input"] for model in data["overview"]["models"]] == [20, 0]


def test_a_row_that_has_moved_is_one_row_with_its_latest_number(server):
    sn.run(traced(lambda text: ask(text)), [{"text": "b"}, {"text": "c"}], progress=False)
    rows = [{"text": text} for text in "abc"]
    sn.run(traced(lambda text: ask(ask(text) + text)), rows, progress=False)
    shown = [(row["number"], row["about"], row["count"]) for row in data_of(sn.report())["rows"]]
    assert sorted(shown) == [(1, "a", 2), (2, "b", 2), (3, "c", 2)]


def test_a_journal_of_version_1_is_shown_by_row():
    shutil.copy(Path(__file__).parent / "fixtures" / "version_1.journal", "old.journal")
    with sqlite3.connect("old.journal") as journal:
        expected = journal.execute(
            "SELECT CAST(address AS INTEGER), count(*) FROM replies GROUP BY 1 ORDER BY 1"
        ).fetchall()
    rows = data_of(sn.report("old.journal"))["rows"]
    assert sorted((row["number"], row["count"]) for row in rows) == expected


@pytest.mark.parametrize("is_journalled", [True, False])
def test_an_approved_call_is_listed_once(opened, is_journalled):
    @sn.tool(needs_approval=True, journal=is_journalled)
    def refund(order: str) -> str:
        return "refunded"

    with sn.approvals(lambda _: True):
        sn.run(traced(lambda x: refund(x)), [{"x": "7"}], journal="j.db", progress=False)
    sn.report("j.db", "report.html")
    page = opened("report.html")
    page.click(".row summary")
    expect(page.locator(".call")).to_have_count(1)
    expect(page.locator(".call")).to_contain_text("refunded")
