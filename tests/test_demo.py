"""`make demo`: its set-up, the local model's server, and the example that it runs."""

import csv
import json
import os
import pty
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import sennit as sn
import triage
from local_model import install, source_build, weights
from local_model.progress import Bar
from stand_in import prompt_of, schema_of
from support import MODEL, ROOT

# ---- The example ----

LABELS = dict(csv.reader((triage.TICKETS.read_text() + triage.HELD_OUT.read_text()).splitlines()))


def sorter(knows):
    """Returns a model that is right if `knows(body)`, and otherwise always says one intent."""

    def reply(body):
        if not schema_of(body):
            return "Mind the verb."
        intent = LABELS.get(prompt_of(body)) if knows(body) else "cancel_order"
        return json.dumps({"intent": intent})

    return reply


def has_examples(body):
    return len(body["messages"]) > 2


def run_example(capsys, can_write):
    """Returns what it has printed, without its line breaks and padding."""
    triage.main(MODEL, can_write)
    return " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("can_write", [False, True])
def test_the_example_shows_answers_feedback_and_the_scores(server, capsys, can_write):
    server.reply = sorter(has_examples)
    shown = run_example(capsys, can_write)
    assert (shown.count(" ok "), shown.count(" MISS ")) == (2, 6)
    assert shown.count("for the prompt: Mind the verb.") == triage.MISSES_SHOWN
    assert "25% right before tuning, 100% after. Tuning mended 18 and broke 0." in shown
    assert sn.load(triage.TUNED_PROGRAM).params["sorter_examples"]
    assert triage.REPORT.read_text().startswith("<!doctype html>")

    paid = len(server.requests)
    assert run_example(capsys, can_write) == shown
    assert len(server.requests) == paid


def test_the_example_says_when_a_gain_may_be_chance(server, capsys):
    held_out = [row["text"] for row in csv.DictReader(triage.HELD_OUT.read_text().splitlines())]
    server.reply = sorter(lambda body: has_examples(body) and prompt_of(body) not in held_out[1:])
    assert "Tuning mended 1 and broke 0, which on so few" in run_example(capsys, False)


def test_the_example_claims_no_gain_for_a_model_that_is_always_right(server, capsys):
    server.reply = sorter(lambda _: True)
    shown = run_example(capsys, True)
    assert "no note to pull back" in shown and "No candidate did better" in shown
    assert "On 24 held-out tickets: 100% right." in shown


# ---- The set-up, with a Makefile of the test's own ----

SET_UP = [sys.executable, str(ROOT / "scripts/set_up_demo.py")]


def write_program(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def write_project(build, fetch):
    """Gives the shell commands that stand in for sennit's build and for the model's download."""
    Path("Makefile").write_text(f".venv/made .venv/local-model: ;\n.venv/sennit: ; {build}\n")
    write_program(".venv/bin/python", f"#!/bin/sh\n{fetch}\n")


def read_until(descriptor, *wanted):
    shown = ""
    while not all(text in shown for text in wanted):
        more = os.read(descriptor, 4096)
        assert more, shown
        shown += more.decode()
    return shown


def write_project_that_waits():
    """Its build and its download get some way, and then wait for a file named go."""
    wait = "for i in `seq 600`; do [ -e go ] || sleep 0.05; done"
    write_project(
        f"echo '  [1/4] Building C object'; {wait}",
        f"echo 'local_model: a remark'; echo 'local_model: downloading: 50%'; {wait}",
    )


def test_a_terminal_sees_the_build_and_the_download_at_once(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    write_project_that_waits()
    screen, terminal = pty.openpty()
    with subprocess.Popen(SET_UP, stderr=terminal) as process:
        os.close(terminal)
        read_until(screen, "a remark", "[#####...............]  25%", "[##########..........]  50%")
        Path("go").touch()
        read_until(screen, "[####################] done")
    os.close(screen)
    assert process.returncode == 0


def test_a_pipe_gets_plain_lines_and_ctrl_c_stops_the_set_up():
    write_project_that_waits()
    command = ["env", "--default-signal=INT", *SET_UP]  # A job in the background ignores it.
    with subprocess.Popen(command, stderr=subprocess.PIPE, process_group=0) as process:
        shown = read_until(process.stderr.fileno(), " 25% ", " 50% ")
        os.killpg(process.pid, signal.SIGINT)
        shown += process.stderr.read().decode()
    assert "Run it again" in shown
    assert "\033" not in shown and "\r" not in shown and "Traceback" not in shown
    assert process.returncode == 130


def test_a_step_that_fails_shows_its_output_without_waiting_for_the_other():
    write_project("echo 'no compiler'; false", "exec sleep 600")
    done = subprocess.run(SET_UP, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert "no compiler" in done.stderr and "building sennit failed" in done.stderr


def test_no_model_is_fetched_for_a_provider():
    write_project("true", "touch fetched")
    subprocess.run([*SET_UP, "--no-model"], check=True)
    assert not Path("fetched").exists()
    subprocess.run(SET_UP, check=True)
    assert Path("fetched").exists()


# ---- The local model, with programs that stand in for llama-server and CMake ----

FAKE_SERVER = """
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

class Healthy(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()

port = int(sys.argv[sys.argv.index("--port") + 1])
HTTPServer(("127.0.0.1", port), Healthy).serve_forever()
"""


@pytest.fixture
def cache(monkeypatch):
    """An empty cache. The folder bin is first on PATH."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path.cwd()))
    monkeypatch.setenv("PATH", f"{Path.cwd() / 'bin'}:/usr/bin:/bin")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "examples"))
    folder = Path.cwd() / "sennit"
    folder.mkdir()
    return folder


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_program_that_is_stopped_leaves_no_server(cache, stop):
    write_program("bin/llama-server", f"#!{sys.executable}{FAKE_SERVER}")
    (cache / f"{weights.SMALL.name}-q8_0.gguf").touch()
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    program = (
        "import local_model, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"with local_model.serve(port={address[1]}):\n"
        f"    signal.raise_signal({int(stop)})\n"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "KeyboardInterrupt" in done.stderr
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(address)


def test_a_source_build_shows_its_progress_and_goes_on_after_a_failure(cache, capsys):
    (cache / "llama-build/source").mkdir(parents=True)
    write_program("bin/c++", "#!/bin/sh\n")
    write_program(
        "bin/cmake",
        '#!/bin/sh\n[ "$1" = --build ] || exit 0\n'
        'if mkdir "$2"; then echo "[ 42%] Building"; echo "disk full"; exit 1; fi\n'
        'mkdir "$2/bin"; echo built >"$2/bin/llama-server"\n',
    )
    target = cache / "llama-server"
    with pytest.raises(RuntimeError, match="disk full"):
        source_build.install(target)
    assert ": 40%\n" in capsys.readouterr().err

    source_build.install(target)
    assert install.llama_server().read_text() == "built\n"
    assert not (cache / "llama-build").exists()


def test_a_bar_in_a_pipe_is_a_few_lines_that_never_go_back(capsys):
    with Bar("fetching") as bar:
        for done in (1, 2, 57, 58, 30, 100):
            bar.show(done, 100)
    expected = [f"local_model: fetching: {percent}%" for percent in (0, 55, 100)]
    assert capsys.readouterr().err.splitlines() == expected
