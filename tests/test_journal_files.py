"""Trouble with a run's files is found before anything is paid for."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sennit as sn
from support import COMMAND, MODEL, ask, command, repeat, traced

ROWS = "text,label\n" + "".join(f"row {i},row {i}\n" for i in range(12))
RUN = ("run", "job.sennit", "in.csv", "-o", "out.csv")
EVAL = ("eval", "job.sennit", "in.csv", "--label", "label")
OPTIMIZE = ("optimize", "job.sennit", "in.csv", "--label", "label", "--max-calls", 60)


@pytest.fixture(autouse=True)
def job():
    traced(lambda text: ask(text, system=sn.param("guide", "Repeat it."))).save("job.sennit")
    Path("in.csv").write_text(ROWS)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(server, words, *args, run=command):
    """The command says so, pays for nothing, and changes no file."""
    before, paid = contents(), len(server.requests)
    done = run(*args)
    assert done.returncode in (2, 3) and words in done.stderr, done.stderr
    assert len(server.requests) == paid
    assert contents() == before


# ---- One file under two names. Each function returns another name for a path. ----


def by_detour(path):
    os.mkdir("folder")
    return f"./folder/../{path}"


def by_links(path):
    os.mkdir("folder")
    os.symlink(f"../{path}", "folder/link")
    os.symlink(os.path.abspath("folder/link"), "link.csv")
    return "link.csv"


def by_linked_folder(path):
    os.symlink(".", "here")
    return f"here/{path}"


def by_hard_link(path):
    Path(path).touch()
    os.link(path, "link.csv")
    return "link.csv"


ALIASES = [by_detour, by_links, by_linked_folder, by_hard_link]


@pytest.mark.parametrize("alias", ALIASES)
@pytest.mark.parametrize("path", ["out.csv", "in.csv", "job.sennit"])
def test_the_journal_is_no_other_file_of_a_run(server, alias, path):
    journal = alias(path)
    assert_refused(server, "the journal needs a file of its own", *RUN, "--journal", journal)
    with pytest.raises(ValueError, match="the journal needs a file of its own"):
        sn.run("job.sennit", "in.csv", "out.csv", journal=journal)
    assert server.requests == []


@pytest.mark.parametrize("alias", ALIASES)
def test_a_job_spares_the_journal_of_a_runtime_that_it_is_given(server, alias):
    with sn.Runtime(journal=alias("out.csv")), pytest.raises(ValueError, match="journal"):
        sn.run("job.sennit", "in.csv", "out.csv")
    assert server.requests == []


@pytest.mark.parametrize("alias", [by_links, by_hard_link])
@pytest.mark.parametrize(("path", "role"), [("in.csv", "input"), ("job.sennit", "program")])
def test_the_output_is_no_other_file_of_a_run(server, alias, path, role):
    output = alias(path)
    assert_refused(server, f"is the {role}", "run", "job.sennit", "in.csv", "-o", output)
    with pytest.raises(ValueError, match=f"is the {role}"):
        sn.run("job.sennit", "in.csv", output)


def test_the_output_is_not_the_file_behind_the_standard_input(server):
    def redirected(*args):
        with open("in.csv") as rows:
            return subprocess.run([COMMAND, *args], stdin=rows, capture_output=True, text=True)

    assert_refused(server, "is the input", "run", "job.sennit", "-", "-o", "in.csv", run=redirected)


@pytest.mark.parametrize("output", ["./j", "j-wal", "j-shm", "j-journal"])
def test_no_tuned_program_or_report_takes_the_place_of_a_journal(server, output):
    assert_refused(server, "journal", *OPTIMIZE, "-o", output, "--journal", "j")
    assert command(*RUN, "--journal", "j").returncode == 0
    assert_refused(server, "is the journal", "report", "j", "-o", output)
    with pytest.raises(ValueError, match="is the journal"):
        sn.report("j", output)


def test_a_study_keeps_its_rows_from_the_journal(server):
    Path("j-wal").write_text(ROWS)
    assert_refused(
        server, "the input j-wal", *OPTIMIZE, "-o", "t", "--val", "j-wal", "--journal", "j"
    )
    assert_refused(server, "the input in.csv", *EVAL, "--journal", "./in.csv")


def test_a_program_may_be_tuned_in_place(server):
    assert command(*OPTIMIZE, "-o", "job.sennit").returncode == 0


def test_an_output_is_made_where_its_link_leads(server):
    os.symlink("made.csv", "out.csv")
    assert command(*RUN).returncode == 0
    assert Path("out.csv").is_symlink() and "row 11" in Path("made.csv").read_text()


@pytest.mark.parametrize("name", ["a?mode=memory", "100%25 #1", ":memory:", "file:j"])
def test_a_journal_may_have_any_name(server, name):
    for _ in range(2):
        assert command(*RUN, "--journal", name).returncode == 0
    assert len(server.requests) == 12 and Path(name).exists()


# ---- Files that cannot be written ----


def as_user(*argv):
    """Runs a program without root's right to write any file."""
    prefix = []
    if os.geteuid() == 0:
        if shutil.which("setpriv") is None:
            pytest.skip("root cannot give up its rights here")
        prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    return subprocess.run([*prefix, *map(str, argv)], capture_output=True, text=True, timeout=60)


def command_as_user(*args):
    return as_user(COMMAND, *args)


@pytest.mark.parametrize(
    "path", ["missing/x.csv", "in.csv/x.csv", "folder.csv", "x" * 300 + ".csv"]
)
def test_a_path_that_leads_nowhere_costs_nothing(server, path):
    os.mkdir("folder.csv")
    assert_refused(server, "cannot write", "run", "job.sennit", "in.csv", "-o", path)
    assert_refused(server, "cannot write", *OPTIMIZE, "-o", path, "--journal", "j")
    for args in (RUN, EVAL):
        assert_refused(server, "the journal", *args, "--journal", path)


@pytest.mark.parametrize("locked", ["kept", "kept/out.csv"])
def test_a_read_only_output_costs_nothing(server, locked):
    os.mkdir("kept")
    Path("kept/out.csv").write_text("older")
    os.chmod(locked, 0o555)
    for args in (RUN[:3], OPTIMIZE):
        flags = ("-o", "kept/out.csv", "--journal", "j")
        assert_refused(server, "cannot write kept/out.csv", *args, *flags, run=command_as_user)


@pytest.mark.parametrize("locked", ["kept", "kept/j"])
def test_a_read_only_journal_replays_and_lets_nothing_be_paid_for(server, locked):
    os.mkdir("kept")
    journal = ("--journal", "kept/j")
    assert command(*RUN, *journal, "--limit", 5).returncode == 0
    first = Path("out.csv").read_text()
    os.chmod(locked, 0o555)

    for flags in ([], ["--offline"]):
        Path("out.csv").unlink()
        assert command_as_user(*RUN, *journal, "--limit", 5, *flags).returncode == 0
        assert Path("out.csv").read_text() == first
    assert command_as_user("report", "kept/j").returncode == 0
    for args in (RUN, (*RUN, "--limit", 5, "--fresh"), EVAL, (*OPTIMIZE, "-o", "tuned")):
        assert_refused(server, "cannot write the journal", *args, *journal, run=command_as_user)

    os.chmod(locked, 0o755)
    assert command_as_user(*RUN, *journal).returncode == 0
    assert len(server.requests) == 12


def test_a_read_only_journal_replays_what_a_kill_left_in_its_log(server):
    killed = """if True:
        import os, sennit as sn
        runtime = sn.Runtime(journal="j")
        for text in ("row 0", "row 1"):
            sn.load("job.sennit").call(text, runtime=runtime)
        os._exit(0)
    """
    subprocess.run([sys.executable, "-c", killed], check=True)
    for path in Path().glob("j*"):
        path.chmod(0o444)
    assert command_as_user(*RUN, "--journal", "j", "--limit", 2).returncode == 0
    assert len(server.requests) == 2


def test_a_read_only_journal_stops_calls_and_tools_in_python(server):
    assert command(*RUN, "--journal", "j", "--limit", 1).returncode == 0
    os.chmod("j", 0o444)
    script = """if True:
        import sennit as sn

        @sn.tool
        def book(text: str) -> str:
            print("booked")
            return text

        with sn.Runtime(journal="j"):
            print(sn.load("job.sennit").call("row 0"))
            for ir in (sn.load("job.sennit"), sn.trace(lambda text: book(text))("")):
                try:
                    ir.call("new")
                except sn.ConfigError as error:
                    print(str(error)[:24])
    """
    Path("script.py").write_text(script)
    done = as_user(sys.executable, "script.py")
    assert done.stdout.splitlines() == ["row 0", *["cannot write the journal"] * 2], done.stderr
    assert len(server.requests) == 1


# ---- Which model is paid ----


def ask_chosen(text):
    return sn.lm_call(text, model=sn.param("model", MODEL))


def ask_chosen_in_loop(text):
    model = sn.param("model", MODEL)
    return repeat(lambda state: sn.lm_call(state, model=model), ask(text), 2)


def ask_chosen_in_branch(text):
    return sn.cond(text == "", ask, ask_chosen, text)


@pytest.mark.parametrize("function", [ask_chosen, ask_chosen_in_loop, ask_chosen_in_branch])
def test_a_model_that_is_a_param_is_replaced(server, function):
    ir = traced(function)
    ir.save("job.sennit")
    assert command(*RUN, "--model", f"{MODEL}=openai/other").returncode == 0
    ir.with_model("openai/other", old=MODEL).call("a")
    sn.batch(ir).with_model("openai/other", old=MODEL).call(["a"])
    assert {body["model"] for body in server.requests} == {"other"}

    ir.with_model("openai/other", old="openai/unused").call("a")
    assert server.requests[-1]["model"] == "stand-in"
