"""The journal knows a row by its content: which stored reply serves which call, at each door."""

import asyncio
import itertools
import json
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
import sennit as sn
from sennit._block_journals import BlockJournals
from support import MODEL, Probe, ask, command, traced

JOURNAL = "answers.db"


@pytest.fixture(autouse=True)
def sampling(server):
    """Each reply is a new sample."""
    numbers = itertools.count()
    server.reply = lambda body: f"<{next(numbers)}>"


def paid(server):
    """Returns the number of requests since it was last asked."""
    count = len(server.requests)
    server.requests.clear()
    return count


def restyle(brief, text):
    style = ask(brief)
    return sn.format("{} {}", style, ask(sn.format("{} as {}", text, style)))


def rows_of(texts):
    return [{"brief": "A style?", "text": text} for text in texts]


def write(rows, path="rows.jsonl"):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


# ---- The doors. Each runs a program over rows as a new process would, and gives the outputs. ----


def by_list(ir, rows, **options):
    done = sn.run(ir, rows, journal=JOURNAL, progress=False, **options)
    return [row["output"] for row in done]


def by_file(ir, rows, **options):
    return by_list(ir, write(rows), **options)


def by_iterator(ir, rows, **options):
    return by_list(ir, iter(rows), **options)


def by_sampled_iterator(ir, rows, **options):
    """There are too few rows to learn stand-ins from, but the iterator is read ahead for them."""
    return by_iterator(ir, rows, agree=0.9, **options)


def by_command(ir, rows):
    ir.save("job.sennit")
    done = command("run", "job.sennit", write(rows), "-o", "out.jsonl", "--journal", JOURNAL)
    assert done.returncode == 0, done.stderr
    return [json.loads(line)["output"] for line in Path("out.jsonl").read_text().splitlines()]


def by_batch(ir, rows):
    with sn.Runtime(journal=JOURNAL):
        return sn.batch(ir).call([row["brief"] for row in rows], [row["text"] for row in rows])


def by_inner_map(ir, rows):
    def whole(briefs, texts):
        return sn.batch(ir).call(briefs, texts)

    row = {"briefs": [row["brief"] for row in rows], "texts": [row["text"] for row in rows]}
    return by_list(sn.trace(whole)(sn.List(str), sn.List(str)), [row])[0]


def by_evaluation(ir, rows, **options):
    labelled = [row | {"label": "x"} for row in rows]
    return sn.evaluate(
        ir, labelled, label="label", journal=JOURNAL, progress=False, **options
    ).outputs


def by_plain_calls(ir, rows):
    with sn.Runtime(journal=JOURNAL):
        return [ir.call(row["brief"], row["text"]) for row in rows]


JOBS = [by_list, by_file, by_iterator, by_command, by_evaluation]
DOORS = [*JOBS, by_batch, by_inner_map]

# ---- Edits to the data ----


@pytest.mark.parametrize("door", [*DOORS, by_plain_calls])
def test_rows_keep_their_answers_when_others_come_go_and_move(server, door):
    ir = traced(restyle)
    a, b, a2, c = door(ir, rows_of("abac"))
    assert paid(server) == 8 and a != a2

    again = door(ir, rows_of("ncaaba"))
    assert paid(server) == 4
    assert again[1:5] == [c, a, a2, b] and len(set(again)) == 6

    assert door(ir, rows_of("bn")) == [b, again[0]]
    assert paid(server) == 0


@pytest.mark.parametrize("door", DOORS)
def test_an_edited_row_keeps_the_reply_to_a_request_that_did_not_change(server, door):
    ir = traced(restyle)
    first = door(ir, rows_of("abcd"))
    paid(server)
    edited = door(ir, rows_of("aXcY"))
    assert paid(server) == 2
    assert [text.split()[0] for text in edited] == [text.split()[0] for text in first]

    assert door(ir, rows_of("nYcXa"))[1:] == edited[::-1]
    assert paid(server) == 2


@pytest.mark.parametrize(
    "door", [by_list, by_file, by_iterator, by_sampled_iterator, by_evaluation]
)
def test_a_new_row_takes_nothing_from_one_beyond_the_limit(server, door):
    ir = traced(restyle)
    first = door(ir, rows_of("abc"))
    paid(server)
    trial = door(ir, rows_of("nabc"), limit=2)
    assert paid(server) == 2
    assert door(ir, rows_of("nabc")) == [trial[0], *first]
    assert paid(server) == 0


def test_a_new_row_takes_nothing_from_one_that_an_iterator_has_yet_to_give(server):
    ir = traced(restyle)
    rows = [row | {"id": i} for i, row in enumerate(rows_of(f"t{i % 20}" for i in range(40)))]
    first = by_iterator(ir, rows, concurrency=1)
    paid(server)
    new_rows = [rows[0], rows[19] | {"id": "new"}, rows[1], *rows_of("n")]
    assert by_iterator(ir, new_rows + rows[2:], concurrency=1)[4:] == first[2:]
    assert paid(server) == 4


@pytest.mark.parametrize("door", JOBS)
def test_rows_with_equal_inputs_are_told_apart_by_their_other_columns(server, door):
    def numbered(ids):
        return [{"id": number, "brief": "A style?", "text": "a"} for number in ids]

    ir = traced(restyle)
    one, two, three = door(ir, numbered([1, 2, 3]))
    paid(server)
    assert door(ir, numbered([3, 2, 1])) == [three, two, one]
    assert door(ir, numbered([3, 1])) == [three, one]
    assert door(ir, numbered([7, 8])) == [three, one]
    assert door(ir, [row | {"note": "new"} for row in numbered([7, 8])]) == [three, one]
    assert paid(server) == 0


def test_two_data_sets_that_share_a_journal_each_keep_their_answers(server):
    ir = traced(restyle)
    by_list(ir, rows_of("abc"))
    ours, theirs = by_list(ir, rows_of("cab")), by_list(ir, rows_of("xy"))
    paid(server)
    assert by_list(ir, rows_of("cab")) == ours
    assert by_list(ir, rows_of("yx")) == theirs[::-1]
    assert paid(server) == 0


def test_rows_keep_their_answers_when_the_blocks_of_a_cluster_change(server):
    def run_blocks(*blocks):
        """Does what a worker of Ray does with each block."""
        journals, done = BlockJournals(Path("journals").absolute()), []
        for ids in blocks:
            rows = [{"id": i, "brief": "A style?", "text": "a"} for i in ids]
            done += sn.run(ir, rows, journal=journals.journal_for(rows), progress=False)
        return {row["id"]: row["output"] for row in done}

    ir = traced(restyle)
    first = run_blocks([1, 2, 3], [4, 5, 6])
    paid(server)
    second = run_blocks([0, 4, 1], [6, 2], [3, 5])
    assert second == first | {0: second[0]}
    assert run_blocks([5, 0, 1, 2], [3, 4, 6]) == second
    assert paid(server) == 2


def test_a_batch_takes_nothing_from_a_later_one(server):
    def script(*batches):
        ir = sn.batch(traced(restyle))
        with sn.Runtime(journal=JOURNAL):
            return [ir.call(["A style?"] * len(texts), list(texts)) for texts in batches]

    first, second = script("ab", "cd")
    paid(server)
    longer, same = script("nab", "cd")
    assert (longer[1:], same, paid(server)) == (first, second, 2)


def test_more_rows_than_the_roster_holds_in_memory_keep_their_answers(server):
    def seldom(brief, text):
        return sn.cond(sn.length(text) == 1, ask, lambda brief: brief, brief)

    ir = traced(seldom)
    many = [f"row {i}" for i in range(60_000)]
    c, a, d, *_, a2, b, a3 = by_file(ir, rows_of([*"cad", *many, *"aba"]))
    assert len({a, a2, a3}) == 3
    again = by_file(ir, rows_of([*"dba", *many, *"anca"]))
    assert again[:3] + again[-2:] == [d, b, a, c, a3]
    assert again[-4] == a2
    assert paid(server) == 7


def is_log_free():
    """Whether another process can empty the journal's log, which it cannot while one reads."""
    script = f"""
import sqlite3
db = sqlite3.connect("{JOURNAL}", timeout=0, isolation_level=None)
db.execute("INSERT INTO optimisations VALUES (randomblob(8), '{{}}')")
is_busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
raise SystemExit(is_busy)
"""
    return subprocess.run([sys.executable, "-I", "-S", "-c", script]).returncode == 0


def test_a_replay_holds_no_lock_while_the_users_code_runs(server):
    ir = traced(restyle)
    first = by_list(ir, rows_of("abc"))
    paid(server)
    seen = []

    def watched_rows():
        for row in rows_of("abc"):
            yield row
            seen.append(is_log_free())

    with sn.Runtime(journal=JOURNAL, concurrency=1):
        assert ir.call("A style?", "a") == first[0]
        seen.append(is_log_free())
        sn.run(ir, write(rows_of("abc")), "out.csv", progress=False)
        seen.append(is_log_free())
        sn.run(ir, watched_rows(), "out.csv", progress=False)
    assert (seen, paid(server)) == ([True] * 5, 0)


def test_rows_that_run_in_chunks_for_a_batch_rule_keep_their_answers(server):
    batched = Probe()
    ir = traced(lambda brief, text: restyle(brief, batched(text)))
    first = by_file(ir, rows_of("abc"))
    paid(server)
    assert by_file(ir, rows_of("ncba"))[1:] == first[::-1]
    assert paid(server) == 2


def test_the_results_of_a_tool_stay_with_their_rows():
    @sn.tool
    def draw(brief: str) -> str:
        with open("draws", "a") as file:
            file.write(".")
            return str(file.tell())

    ir = traced(lambda brief, text: sn.format("{} {}", text, draw(brief)))
    first = by_list(ir, rows_of("abc"))
    assert by_list(ir, rows_of("ncba")) == ["n 4", *first[::-1]]
    assert by_list(ir, rows_of("nXba"))[1] == first[2].replace("c", "X")


def test_feedback_finds_the_answer_of_its_own_row_among_equal_ones(server):
    ir = traced(lambda text: ask(text, system=sn.param("guide", "Be brief.")))
    rows = [{"id": i, "text": "a"} for i in range(3)]
    done = sn.run(ir, rows, journal=JOURNAL, progress=False)
    paid(server)
    sn.run(ir, [done[2] | {"note": "Longer."}], feedback="note", journal=JOURNAL, progress=False)
    (prompt,) = server.prompts
    assert done[2]["output"] in prompt


# ---- Edits to the program ----


def draws(count, before=lambda text: text):
    def program(text):
        text = before(text)
        return [ask(text) for _ in range(count)]

    return traced(program)


def test_samples_keep_their_order_when_steps_are_added_and_removed(server):
    rows = [{"text": "a"}]
    (twelve,) = by_list(draws(12), rows)
    assert by_list(draws(2, lambda text: text.strip()), rows) == [twelve[:2]]
    (thirteen,) = by_list(draws(13, lambda text: text.lower()), rows)
    assert thirteen[:12] == twelve
    assert by_list(draws(13), rows) == [thirteen]
    assert paid(server) == 13


def test_samples_go_by_the_order_of_the_program_and_not_by_which_call_is_ready_first(server):
    def gated(text):
        is_open = sn.length(ask("Shall I?")) > 0
        return [sn.cond(is_open, ask, lambda text: text, text), ask(text)]

    first = by_list(draws(2), [{"text": "a"}])
    assert by_list(traced(gated), [{"text": "a"}]) == first
    assert paid(server) == 3


def test_a_call_that_lacks_its_reply_takes_none_from_a_later_call(server):
    (first,) = by_list(draws(3), [{"text": "a"}])
    with closing(sqlite3.connect(JOURNAL)) as journal, journal:
        journal.execute("DELETE FROM replies WHERE instr(reply, ?)", [first[0]])
    assert by_list(draws(3), [{"text": "a"}]) == [["<3>", *first[1:]]]


def test_samples_keep_their_order_when_an_edit_to_a_broken_job_is_undone():
    ((first, second),) = by_list(draws(2), [{"text": "a"}])
    with closing(sqlite3.connect(JOURNAL)) as journal, journal:
        journal.execute("DELETE FROM replies WHERE instr(reply, ?)", [first])
    edited = by_list(draws(2, lambda text: text.strip()), [{"text": "a"}])
    assert by_list(draws(2), [{"text": "a"}]) == edited == [[second, "<2>"]]


def test_edited_rows_get_the_replies_of_those_that_last_stood_in_their_places():
    ir = traced(lambda brief, text: ask(brief))
    by_list(ir, rows_of("abc"))
    shuffled = by_list(ir, rows_of("cab"))
    assert by_list(ir, rows_of("CAB")) == shuffled


def test_a_row_keeps_its_answers_when_the_program_reads_another_column(server):
    first = by_list(traced(lambda brief: ask(brief)), rows_of("abc"))
    again = by_list(traced(restyle), rows_of("cab"))
    assert [text.split()[0] for text in again] == [first[2], first[0], first[1]]


def test_the_order_of_keys_is_no_change_but_that_of_a_schema_is(server):
    def call(message, **extra):
        with sn.Runtime(journal=JOURNAL):
            sn.lm_call([message], model=MODEL, extra=extra)

    message = {"role": "user", "content": "a"}
    call(message, user="me", metadata={"x": "1", "y": "2"})
    call(dict(reversed(message.items())), metadata={"y": "2", "x": "1"}, user="me")
    assert paid(server) == 1
    call(message, guided_json={"properties": {"why": {}, "answer": {}}})
    call(message, guided_json={"properties": {"answer": {}, "why": {}}})
    assert paid(server) == 2


# ---- Runtimes ----


def test_plain_calls_are_distinct_draws_that_serve_later_calls_and_rows_in_order(server):
    ir = traced(lambda text: ask(text))

    async def at_once():
        return await asyncio.gather(*(ir.acall("a") for _ in range(40)))

    with sn.Runtime(journal=JOURNAL):
        first = asyncio.run(at_once())
    with sn.Runtime(journal=JOURNAL):
        assert [ir.call("a") for _ in range(40)] == first
    assert by_list(ir, [{"text": "a"}] * 40) == first
    assert len(set(first)) == paid(server) == 40


def test_calls_without_a_program_serve_any_row(server):
    with sn.Runtime(journal=JOURNAL):
        styles = [ask("A style?") for _ in range(3)]
    assert [text.split()[0] for text in by_list(traced(restyle), rows_of("abc"))] == styles


def test_a_second_job_in_a_runtime_is_served_what_the_first_paid_for(server):
    calls = Path("calls")

    @sn.tool
    def note(text: str) -> str:
        with open("calls", "a") as file:
            file.write(text)
        return text

    ir = traced(lambda text: ask(note(text)))
    rows = [{"text": "a"}, {"text": "b"}]
    with sn.Runtime(journal=JOURNAL):
        trial = sn.run(ir, rows, limit=1, progress=False)
        assert sn.run(ir, rows, progress=False)[:1] == trial
    assert (paid(server), calls.read_text()) == (2, "ab")


def test_fresh_replaces_only_the_answers_of_the_rows_that_it_runs(server):
    ir = traced(restyle)
    first = by_list(ir, rows_of("abc"))
    fresh = by_list(ir, rows_of("abc"), limit=1, fresh=True)
    assert fresh != first[:1]
    assert by_list(ir, rows_of("abc")) == fresh + first[1:]
    assert paid(server) == 8


# ---- Journals whose addresses are only numbers ----


def strip_names():
    """Makes the journal what it would be if its rows had never been named."""

    def numbered(address):
        path, rows = address.split("@")[1].split(";")[:2]
        return f"{rows}@{path}"

    with closing(sqlite3.connect(JOURNAL)) as journal, journal:
        journal.create_function("numbered", 1, numbered)
        journal.execute("UPDATE replies SET address = numbered(address)")
        journal.execute("DROP TABLE row_names")


@pytest.mark.parametrize("door", [by_file, by_evaluation, by_batch, by_plain_calls])
def test_a_journal_with_numbered_rows_replays_and_then_survives_edits(server, door):
    ir = traced(restyle)
    texts = "abcdefghijka"
    first = door(ir, rows_of(texts))
    strip_names()
    paid(server)
    assert door(ir, rows_of(texts)) == first
    assert paid(server) == 0
    assert door(ir, rows_of("n" + texts))[1:] == first
    assert paid(server) == 2


@pytest.mark.parametrize("door", [by_list, by_command, by_evaluation])
@pytest.mark.parametrize("edited", ["nabcdae", "bcdae", "eadcba", "abcdaebc", "cnae"])
def test_rows_that_have_moved_find_their_replies_in_a_numbered_journal(server, door, edited):
    ir = traced(restyle)
    texts = "abcdae"
    first = door(ir, rows_of(texts))
    strip_names()
    paid(server)
    again = door(ir, rows_of(edited))
    for text in set(texts):
        before = [answer for each, answer in zip(texts, first, strict=True) if each == text]
        after = [answer for each, answer in zip(edited, again, strict=True) if each == text]
        assert after[: len(before)] == before[: len(after)]
    assert paid(server) <= 2 * (Counter(edited) - Counter(texts)).total()


def test_a_numbered_journal_serves_moved_rows_offline_and_after_a_trial(server):
    ir = traced(restyle)
    first = by_file(ir, rows_of("abcd"))
    strip_names()
    paid(server)
    assert by_file(ir, rows_of("dcba"), offline=True) == first[::-1]
    assert by_file(ir, rows_of("dcba"), limit=1) == first[-1:]
    assert by_file(ir, rows_of("bcda")) == first[1:] + first[:1]
    assert paid(server) == 0


def test_a_row_that_a_numbered_journal_lacks_takes_nothing_from_the_next(server):
    ir = traced(restyle)
    first = by_file(ir, rows_of("abcd"))
    strip_names()
    with closing(sqlite3.connect(JOURNAL)) as journal, journal:
        journal.execute("DELETE FROM replies WHERE address LIKE '2/%'")
    paid(server)
    again = by_file(ir, rows_of("abcd"))
    assert (again[0], again[2:], paid(server)) == (first[0], first[2:], 2)
