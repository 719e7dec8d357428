"""Forked workers, and processes that share a journal.

Each case forks in a process of its own, since this one has the threads of other tests.
"""

import itertools
import os
import signal
import sqlite3
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import sennit as sn
from stand_in import StandIn
from stand_in_tls import certify
from support import MODEL, ask, traced

ASK = traced(lambda x: ask(x))
PATIENCE = 90  # It only ends a hang.
PRELUDE = f"""
import contextvars, multiprocessing, os, sys, threading
import sennit as sn
import sennit.extend as sne

ASK = sn.trace(lambda x: sn.lm_call(x, model={MODEL!r}))("")

def fork(work):
    child = os.fork()
    if child == 0:
        try:
            work()
            os._exit(0)
        except BaseException:
            sys.excepthook(*sys.exc_info())
            os._exit(1)
    return child

def join(child):
    assert os.waitpid(child, 0)[1] == 0
"""


def start(code, *args):
    argv = [sys.executable, "-c", PRELUDE + textwrap.dedent(code), *args]
    return subprocess.Popen(argv, stderr=subprocess.PIPE, text=True, start_new_session=True)


def finish(process):
    try:
        _, said = process.communicate(timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        pytest.fail("it hangs")
    assert process.returncode == 0, said


def assert_journal_has(texts):
    with sn.Runtime(journal="j.db", offline=True):
        assert sn.batch(ASK).call(texts) == texts
    database = sqlite3.connect("j.db")
    assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    database.close()


def test_a_child_and_its_parent_both_go_on_with_a_runtime_that_was_in_use(server):
    code = """
    def work():
        assert ASK.call("child") == "child"

    with sn.Runtime(journal="j.db"):
        assert ASK.call("before") == "before"
        join(fork(work))
        assert ASK.call("parent") == "parent"
    """
    finish(start(code))
    assert_journal_has(["before", "child", "parent"])


@pytest.mark.parametrize("child_starts_first", [True, False])
@pytest.mark.parametrize("runtime", ["shared", "sn.Runtime(journal='j.db')"])
def test_a_child_keeps_its_replies_when_the_parent_closes_first(
    server, child_starts_first, runtime
):
    code = f"""
        has_started, has_closed = multiprocessing.Event(), multiprocessing.Event()

        def work():
            if not {child_starts_first}:
                has_started.set()
                has_closed.wait()
            own = {runtime}
            ASK.call("early", runtime=own)
            has_started.set()
            has_closed.wait()
            ASK.call("late", runtime=own)

        with sn.Runtime(journal="j.db") as shared:
            ASK.call("before")
            child = fork(work)
            has_started.wait()
            ASK.call("after")
        has_closed.set()
        join(child)
    """
    finish(start(code))
    assert_journal_has(["before", "early", "after", "late"])


def test_children_that_only_inherit_or_close_the_runtime_leave_the_parents_alone(server):
    code = """
        with sn.Runtime(journal="j.db") as runtime:
            ASK.call("before")
            if (child := os.fork()) == 0:
                sys.exit()
            join(child)
            join(fork(runtime.close))
            join(fork(lambda: join(fork(lambda: ASK.call("grandchild")))))
            ASK.call("after")
            os._exit(0)
    """
    finish(start(code))
    assert_journal_has(["before", "grandchild", "after"])


def test_a_child_that_is_forked_amid_journals_and_handshakes_does_not_hang(monkeypatch):
    context = certify()
    monkeypatch.setenv("CURL_CA_BUNDLE", os.path.abspath("ca.pem"))
    code = """
        done = threading.Event()

        def keep_busy():
            while not done.is_set():
                with sn.Runtime(journal="j.db", fresh=True, concurrency=2):
                    sn.batch(ASK).call(["busy"] * 10)

        with sn.Runtime(journal="j.db"):
            sn.batch(ASK).call(["first"])
            thread = threading.Thread(target=keep_busy)
            thread.start()
            for i in range(20):
                join(fork(lambda: ASK.call(str(i))))
            done.set()
            thread.join()
    """
    with StandIn(tls=context):
        finish(start(code))
        assert_journal_has([str(i) for i in range(20)])


def test_a_child_of_a_rule_makes_its_own_calls_and_none_of_the_other_rows(server):
    code = """
        def in_child(text):
            join(fork(lambda: ASK.call("child " + text)))
            return text

        forking = sne.Prim("forking")
        sne.abstract_rules.set(forking, lambda text: text)
        sne.impl_rules.set(forking, in_child)
        ir = sn.trace(lambda x: forking.bind(ASK.call(x)))("")
        rows = sn.run(ir, [{"x": "a"}, {"x": "b"}], progress=False)
        assert [row["output"] for row in rows] == ["a", "b"]
    """
    finish(start(code))
    assert sorted(server.prompts) == ["a", "b", "child a", "child b"]


def test_a_child_that_returns_into_its_parents_call_is_told_so(server):
    code = """
        children = []

        def split(text):
            children.append(os.fork())
            return text

        forking = sne.Prim("forking")
        sne.abstract_rules.set(forking, lambda text: text)
        sne.impl_rules.set(forking, split)
        ir = sn.trace(lambda x: sn.cond(x == "a", ASK, lambda y: forking.bind(y), x))("")
        try:
            assert sn.batch(ir).call(["a", "b"], on_error="keep") == ["a", "b"]
        except sn.Stopped as error:
            os._exit(0 if children == [0] and "forked" in str(error) else 1)
        assert children != [0]
        join(children[0])
    """
    finish(start(code))
    assert server.prompts == ["a"]


def test_each_child_has_the_whole_cap_to_itself(server):
    code = """
        def spend():
            ASK.call("allowed")
            try:
                ASK.call("refused")
            except sn.Stopped:
                pass

        with sn.Runtime(max_calls=1):
            spend()
            join(fork(spend))
    """
    finish(start(code))
    assert server.prompts == ["allowed"] * 2


def test_independent_processes_may_make_and_share_one_journal(server):
    code = """
        for i in range(10):
            with sn.Runtime(journal="j.db"):
                ASK.call(f"{sys.argv[1]} {i}")
    """
    for process in [start(code, name) for name in "abc"]:
        finish(process)
    assert_journal_has([f"{name} {i}" for name in "abc" for i in range(10)])


SPREAD_CALLS = """
    def work(count):
        with open("answers", "a") as answers:
            for _ in range(count):
                print(CALL, file=answers, flush=True)

    def spread(count):
        if sys.argv[1] == "forks":
            child = fork(lambda: work(count))
            return lambda: join(child)
        thread = threading.Thread(target=contextvars.copy_context().run, args=(work, count))
        thread.start()
        return thread.join

    with sn.Runtime(journal="j.db"):
        work(1)
        waits = [spread(int(count)) for count in sys.argv[2]]
        work(1)
        for wait in waits:
            wait()
        work(1)
"""


@pytest.mark.parametrize("call", ['ASK.call("same")', 'sn.batch(ASK).call(["same"])[0]'])
@pytest.mark.parametrize("workers", ["forks", "threads"])
def test_equal_calls_each_keep_a_sample_however_they_are_spread(server, workers, call):
    numbers = itertools.count()
    server.reply = lambda body: f"sample {next(numbers)}"
    for shares, total in ("222", 9), ("51", 9), ("1133", 11):
        finish(start(SPREAD_CALLS.replace("CALL", call), workers, shares))
        answers = Path("answers").read_text().splitlines()
        os.remove("answers")
        assert len(answers) == len(set(answers)) == len(server.requests) == total
