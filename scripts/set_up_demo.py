"""Installs what `make demo` lacks. It builds sennit while it fetches the model, and shows both.

python scripts/set_up_demo.py [--no-model]

It runs before anything is installed, so it uses only the standard library, of Python 3.8.
"""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field

REDRAW_SECONDS = 0.2
QUIET_SECONDS = 1  # A stage that is over so soon is not worth a line.
SECONDS_BETWEEN_LINES = 10  # Where the output is no terminal.
LINES_KEPT = 25  # Of a command's output, for when it fails.
NAME_WIDTH = 36
BAR_WIDTH = 20
MARK = "###"  # It moves along the bar of a stage whose length is unknown.
STOPPED = 130  # The exit status of a command that Ctrl-C has ended.

# How Ninja, Make and examples/local_model say how far they are.
NINJA_PROGRESS = re.compile(r"\s*\[(\d+)/(\d+)\] (Building|Linking)")
MAKE_PROGRESS = re.compile(r"\s*\[ *(\d+)%\] ")
LOCAL_MODEL_PROGRESS = re.compile(r"local_model: (.+): (\d+)%$")
# What else scripts/need and examples/local_model have to tell the user.
NOTICE = re.compile(r"Installing .*\.\.\.$|local_model: ")


@dataclass
class Step:
    name: str
    command: list[str]


@dataclass
class Stage:
    """What one bar shows: a step, or a part of one that its command has named."""

    name: str
    started: float = field(default_factory=time.monotonic)
    ended: float | None = None
    share: float | None = None

    def seconds(self) -> float:
        return (self.ended or time.monotonic()) - self.started

    def bar(self) -> str:
        if self.ended:
            return "#" * BAR_WIDTH
        if self.share is not None:
            return "#" * int(self.share * BAR_WIDTH)
        place = int(self.seconds() / REDRAW_SECONDS) % (BAR_WIDTH - len(MARK) + 1)
        return "." * place + MARK

    def figures(self) -> str:
        state = ""
        if self.ended:
            state = "done"
        elif self.share is not None:
            state = f"{int(self.share * 100)}%"
        return f"{state:>4} {self.seconds():3.0f} s"


class Lane(threading.Thread):
    """Runs steps in turn until one fails. It tells the screen of their stages and notices."""

    def __init__(self, steps: list[Step], screen: Screen) -> None:
        super().__init__(daemon=True)
        self.failure: str | None = None
        self._steps = steps
        self._screen = screen
        self._process: subprocess.Popen[str] | None = None
        self._is_cancelled = False
        self._starting = threading.Lock()

    def run(self) -> None:
        for step in self._steps:
            try:
                self.failure = self._run_step(step)
            except OSError as error:
                self.failure = f"{step.name} failed: {error}"
            if self.failure:
                return

    def cancel(self) -> None:
        with self._starting:
            self._is_cancelled = True
            if self._process:
                self._process.terminate()

    def _run_step(self, step: Step) -> str | None:
        """Returns what to tell the user if the step has failed."""
        with self._starting:
            if self._is_cancelled:
                return f"{step.name} was cancelled."
            self._process = subprocess.Popen(
                step.command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            )
        assert self._process.stdout
        stage = self._begin(step.name)
        last_lines: deque[str] = deque(maxlen=LINES_KEPT)
        for line in self._process.stdout:
            stage = self._follow(stage, line)
            if not LOCAL_MODEL_PROGRESS.match(line):
                last_lines.append(line)

        if self._process.wait():
            return f"{''.join(last_lines)}\n{stage.name} failed, with the output above."
        stage.ended = time.monotonic()
        return None

    def _begin(self, name: str) -> Stage:
        stage = Stage(name)
        self._screen.stages.append(stage)
        return stage

    def _follow(self, stage: Stage, line: str) -> Stage:
        """Notes any progress that a line of output tells of. Returns the stage that is now on."""
        if found := NINJA_PROGRESS.match(line):
            stage.share = int(found[1]) / int(found[2])
        elif found := MAKE_PROGRESS.match(line):
            stage.share = int(found[1]) / 100
        elif found := LOCAL_MODEL_PROGRESS.match(line):
            if found[1] != stage.name:
                stage.ended = time.monotonic()
                stage = self._begin(found[1])
            stage.share = int(found[2]) / 100
        elif NOTICE.match(line):
            self._screen.notices.append(line)
        return stage


class Screen:
    """Shows the stages: as bars that are drawn anew in a terminal, and elsewhere as plain lines."""

    def __init__(self) -> None:
        self.stages: list[Stage] = []
        self.notices: deque[str] = deque()
        self._drawn_count = 0
        self._said_at: dict[str, float] = {}

    def update(self) -> None:
        shown = [stage for stage in self.stages if stage.seconds() >= QUIET_SECONDS]
        while self.notices:
            print(self._back_to_first_bar() + self.notices.popleft(), end="", file=sys.stderr)
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            self._draw_bars(shown)
        else:
            self._say_news(shown)

    def _back_to_first_bar(self) -> str:
        """Returns the codes that erase the bars, if any are drawn."""
        count = self._drawn_count
        self._drawn_count = 0
        return f"\033[{count}F\033[J" if count else ""

    def _draw_bars(self, stages: list[Stage]) -> None:
        # A line that reached the last column could wrap, and could then not be drawn over.
        width = shutil.get_terminal_size().columns - 1
        text = self._back_to_first_bar()
        for stage in stages:
            line = f"  {stage.name:<{NAME_WIDTH}} [{stage.bar():.<{BAR_WIDTH}}] {stage.figures()}"
            text += f"{line[:width]}\n"
        print(text, end="", file=sys.stderr, flush=True)
        self._drawn_count = len(stages)

    def _say_news(self, stages: list[Stage]) -> None:
        for stage in stages:
            said_at = self._said_at.get(stage.name)
            if said_at is None:
                is_due = True
            elif stage.ended:
                is_due = said_at < stage.ended
            else:
                is_due = time.monotonic() - said_at >= SECONDS_BETWEEN_LINES
            if is_due:
                self._said_at[stage.name] = time.monotonic()
                print(f"  {stage.name:<{NAME_WIDTH}} {stage.figures()}", file=sys.stderr)


def run_side_by_side(screen: Screen, *steps_by_lane: list[Step]) -> None:
    """Returns once each lane has done its steps. If one fails, it ends the others and exits."""
    lanes = [Lane(steps, screen) for steps in steps_by_lane]
    try:
        for lane in lanes:
            lane.start()
        while True:
            working = [lane for lane in lanes if lane.is_alive()]
            screen.update()
            for lane in lanes:
                if lane.failure:
                    sys.exit(lane.failure)
            if not working:
                return
            working[0].join(REDRAW_SECONDS)
    finally:
        for lane in lanes:
            lane.cancel()


def make(*arguments: str) -> list[str]:
    return ["make", "--silent", *arguments]


def set_up(with_model: bool) -> None:
    screen = Screen()
    run_side_by_side(screen, [Step("preparing the environment", make(".venv/made"))])

    # Only when it is verbose does pip pass on the build's progress.
    build = [Step("building sennit", make(".venv/sennit", "INSTALL=pip install --verbose"))]
    fetch = [
        Step("installing the model's tools", make(".venv/local-model")),
        Step(
            "looking for the model",
            ["env", "PYTHONPATH=examples", ".venv/bin/python", "-m", "local_model", "--fetch"],
        ),
    ]
    run_side_by_side(screen, build, fetch if with_model else [])


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        set_up(with_model="--no-model" not in sys.argv)
    except KeyboardInterrupt:
        print("\nStopped. Run it again, and it goes on from here.", file=sys.stderr)
        sys.exit(STOPPED)
