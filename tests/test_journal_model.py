"""Random histories of edits, runs, kills and faults, each checked against journal_promise.py.

SENNIT_HISTORIES=500 tries more of them. A failure prints its history.
"""

import contextlib
import csv
import itertools
import json
import os
import random
import sqlite3
import subprocess
import threading
import time
from pathlib import Path

import pytest
import sennit as sn
from journal_promise import Job, Program, Promise, Step, numbered
from stand_in import RESET, STALL, Says, StandIn, error, prompt_of
from support import COMMAND, MODEL

HISTORIES = int(os.environ.get("SENNIT_HISTORIES", "24"))
JOBS_IN_HISTORY = 12
PATIENCE_SECONDS = 60

# ---- Programs ----

# There are few, so that two steps often make the same request.
TEMPLATES = [
    "Say hello.",
    "{brief}",
    "{brief}",
    "Draft {text}",
    "Draft {text}",
    "{brief} After {last}",
    "Restyle {text} as {last}",
    "Judge {text}: {all}",
]


def trace(program):
    def ordered(**fields):
        return dict(reversed(fields.items())) if program.reverses_keys else fields

    def ask(prompt):
        message = ordered(role="user", content=prompt)
        return sn.lm_call([message], model=MODEL, extra=ordered(top_k=5, min_p=0.5))

    def answers_to(step, prompt):
        if not step.is_loop:
            return [ask(prompt) for _ in range(step.times)]

        def ask_again(answers):
            return (*answers[1:], ask(prompt))

        return sn.while_loop(lambda _: True, ask_again, ("",) * step.times, max_iters=step.times)

    def joined(texts):
        return sn.format(" ".join(["{}"] * len(texts)), *texts)

    def run(**cells):
        if program.strips:
            cells = {name: cell.strip() for name, cell in cells.items()}
        answers = []
        for step in program.steps:
            known = {**cells, "last": answers[-1] if answers else "", "all": joined(answers)}
            named = {name: text for name, text in known.items() if f"{{{name}}}" in step.template}
            answers += answers_to(step, sn.format(step.template, **named))
        return joined(answers)

    if any("{title}" in step.template for step in program.steps):
        return sn.trace(lambda brief, text, title: run(brief=brief, text=text, title=title))(*"abc")
    return sn.trace(lambda brief, text: run(brief=brief, text=text))(*"ab")


# ---- The provider ----

PASSING_FAULTS = [error(500), error(429, retry_after_ms=1), RESET]
ROW_FAULTS = [error(400, "context_length_exceeded"), Says("cut", finish="length")]
RUN_FAULT = error(401, "invalid_api_key")


class Sampler(StandIn):
    """Gives a new answer to each request, but for those that it is told to fail or to hold."""

    def __init__(self):
        super().__init__(self.sample)
        self.turn = threading.Lock()
        self.serials = itertools.count()
        self.expect("")

    def expect(self, key, faults=(), holds_after=None):
        """Starts on the job with this key. `faults` has a reply for some requests, by number."""
        with self.turn:
            self.key, self.faults, self.holds_after = key, dict(faults), holds_after
            self.count, self.paid, self.faults_met = 0, {}, []

    @property
    def is_holding(self):
        return self.holds_after is not None and self.count > self.holds_after

    def _answer(self, path, headers, body):
        # The last requests of a job that was killed may be read after the next job has begun.
        with self.turn:
            if headers["authorization"] != f"Bearer {self.key}":
                return STALL
            return super()._answer(path, headers, body)

    def sample(self, body):
        self.count += 1
        if self.is_holding:
            return STALL
        if self.count in self.faults:
            self.faults_met.append(self.faults[self.count])
            return self.faults[self.count]
        answer = f"<{next(self.serials)}>"
        self.paid[answer] = prompt_of(body)
        return answer


def is_stored(answers):
    """Whether the journal holds them all. A kill before then would catch one in flight."""
    try:
        with contextlib.closing(sqlite3.connect("file:answers?mode=ro", uri=True)) as journal:
            replies = "".join(reply for (reply,) in journal.execute("SELECT reply FROM replies"))
    except sqlite3.OperationalError:
        return False
    return all(answer in replies for answer in answers)


# ---- The user ----


class User:
    """Edits some data and a program at random, and runs them on one journal."""

    def __init__(self, seed, provider):
        self.dice = random.Random(seed)
        self.provider = provider
        self.serials = itertools.count()
        self.contents = [self.new_content() for _ in range(self.dice.randint(2, 8))]
        self.deleted = []
        self.ignored_columns = []
        # A row is known by its cells or by its inputs, so a history changes only one of the two.
        self.edits_columns = self.dice.random() < 0.5
        self.templates = TEMPLATES if self.edits_columns else [*TEMPLATES, "Head {title}"]
        self.program = Program(tuple(self.new_step() for _ in range(3)))
        self.sees_ahead = True
        self.runtime = None  # It stays open from one job to another, with its key.
        self.runtime_key = None

    def new_content(self):
        brief = self.dice.choice(["Name a style.", "Name a style.", "Name a mood."])
        return brief, f"text {next(self.serials)}."

    def new_step(self):
        template = self.dice.choice(self.templates)
        return Step(template, self.dice.choice([1, 1, 2, 3]), is_loop=self.dice.random() < 0.25)

    def place_in(self, items):
        return self.dice.randrange(len(items))

    def insert(self, items, item):
        items.insert(self.dice.randint(0, len(items)), item)

    # ---- Edits ----

    def insert_row(self):
        self.insert(self.contents, self.new_content())

    def repeat_row(self):
        self.insert(self.contents, self.dice.choice(self.contents))

    def delete_row(self):
        if len(self.contents) > 1:
            self.deleted.append(self.contents.pop(self.place_in(self.contents)))

    def restore_row(self):
        if self.deleted:
            self.insert(self.contents, self.deleted.pop())

    def edit_row(self):
        place = self.place_in(self.contents)
        self.deleted.append(self.contents[place])
        brief, text = self.contents[place]
        new_brief, new_text = self.new_content()
        self.contents[place] = self.dice.choice([(brief, new_text), (new_brief, text)])

    def shuffle_rows(self):
        self.dice.shuffle(self.contents)

    def add_column(self):
        if self.edits_columns:
            self.ignored_columns.append(f"note{next(self.serials)}")

    @contextlib.contextmanager
    def editing_steps(self):
        steps = list(self.program.steps)
        yield steps
        self.program = self.program._replace(steps=tuple(steps))

    def add_step(self):
        with self.editing_steps() as steps:
            self.insert(steps, self.new_step())

    def remove_step(self):
        with self.editing_steps() as steps:
            if len(steps) > 1:
                steps.pop(self.place_in(steps))

    def move_step(self):
        with self.editing_steps() as steps:
            self.insert(steps, steps.pop(self.place_in(steps)))

    def change_count(self):
        with self.editing_steps() as steps:
            place = self.place_in(steps)
            steps[place] = steps[place]._replace(times=self.dice.randint(1, 4))

    def toggle_strip(self):
        self.program = self.program._replace(strips=not self.program.strips)

    def reverse_keys(self):
        self.program = self.program._replace(reverses_keys=not self.program.reverses_keys)

    def edit(self):
        of_rows = [self.insert_row, self.repeat_row, self.delete_row, self.restore_row]
        of_data = [*of_rows, self.edit_row, self.shuffle_rows, self.add_column]
        of_steps = [self.add_step, self.remove_step, self.move_step, self.change_count]
        edits = [*of_data, *of_steps, self.toggle_strip, self.reverse_keys]
        for edit in self.dice.choices(edits, k=self.dice.choice([0, 1, 1, 2, 3])):
            print("edit:", edit.__name__)
            edit()

    # ---- Doors. Each returns the rows that came out. ----

    def write_files(self):
        """Saves the program and the data. Returns the data's path, and its records."""
        trace(self.program).save("job.sennit")
        records = [
            dict.fromkeys(self.ignored_columns, "seen")
            | {"brief": row.brief, "text": row.text, "title": row.title}
            for row in numbered(self.contents)
        ]
        if self.dice.random() < 0.5:
            Path("in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
            return "in.jsonl", records
        with open("in.csv", "w", newline="") as file:
            writer = csv.DictWriter(file, list(records[0]))
            writer.writeheader()
            writer.writerows(records)
        return "in.csv", records

    def by_command(self, limit, faults, holds_after=None):
        key = f"key-{next(self.serials)}"
        self.provider.expect(key, faults, holds_after)
        path, _ = self.write_files()
        output = Path("out.jsonl")
        output.unlink(missing_ok=True)
        argv = [COMMAND, "run", "job.sennit", path, "-o", output, "--journal", "answers"]
        argv += ["--concurrency", str(self.dice.choice([1, 3, 64]))]
        argv += ["--limit", str(limit)] if limit else []

        with subprocess.Popen(argv, env=os.environ | {"OPENAI_API_KEY": key}) as process:
            self.await_end_or_hold(process)
        if not output.exists():
            return []
        return [json.loads(line) for line in output.read_text().splitlines()]

    def await_end_or_hold(self, process):
        """Kills a process once the requests that the provider holds are all that is in flight."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        try:
            while process.poll() is None:
                if self.provider.is_holding and is_stored(self.provider.paid):
                    return
                assert time.monotonic() < deadline, "it hangs, or leaves a reply unstored"
                time.sleep(0.002)
        finally:
            process.kill()

    def by_command_until_killed(self, limit, faults):
        # With two copies of SQLite in one process, is_stored would undo the runtime's locks.
        self.close_runtime()
        return self.by_command(limit, faults, holds_after=self.dice.randint(0, 12))

    def by_open_runtime(self, limit, faults):
        if self.runtime is None:
            self.runtime_key = f"key-{next(self.serials)}"
            self.runtime = sn.Runtime(journal="answers", api_key=self.runtime_key)
        self.provider.expect(self.runtime_key, faults)
        path, records = self.write_files()
        rows = self.dice.choice([path, records, iter(records)])
        print("rows from a", type(rows).__name__)
        if rows not in (path, records):
            self.sees_ahead = False
        try:
            return sn.run("job.sennit", rows, limit=limit, runtime=self.runtime, progress=False)
        except (sn.Stopped, sn.ConfigError):
            assert RUN_FAULT in self.provider.faults_met
            return []
        finally:
            # A row that fails leaves calls in flight, and closing waits for them.
            if self.met_lasting_fault():
                self.close_runtime()

    def by_batch(self, limit, faults):
        """A batch counts afresh only in a new runtime. It has no limit, and meets no faults."""
        self.close_runtime()
        key = f"key-{next(self.serials)}"
        self.provider.expect(key)
        self.sees_ahead = False
        _, records = self.write_files()
        columns = [[record[name] for record in records] for name in ("brief", "text")]
        with sn.Runtime(journal="answers", api_key=key):
            outputs = sn.batch(sn.load("job.sennit")).call(*columns)
        return [record | {"output": text} for record, text in zip(records, outputs, strict=True)]

    def by_new_runtime(self, limit, faults):
        self.close_runtime()
        return self.by_open_runtime(limit, faults)

    def close_runtime(self):
        if self.runtime is not None:
            self.runtime.close()
        self.runtime = None

    # ---- Jobs ----

    def met_lasting_fault(self):
        return any(fault not in PASSING_FAULTS for fault in self.provider.faults_met)

    def run(self):
        """Runs the program on the data through some door, and returns what was seen."""
        doors = [self.by_command, self.by_command_until_killed] * 2
        doors += [self.by_open_runtime] * 2 + [self.by_new_runtime]
        doors += [self.by_batch] if self.edits_columns else []
        door = self.dice.choice(doors)
        limit = self.dice.choice([None] * 5 + [self.dice.randint(1, len(self.contents))])
        if door == self.by_batch:
            limit = None
        faults = {
            self.dice.randint(1, 8): self.dice.choice([*PASSING_FAULTS, *ROW_FAULTS, RUN_FAULT])
            for _ in range(self.dice.choice([0, 0, 0, 1, 2]))
        }
        print(f"job: {door.__name__}, limit {limit}, {self.program}")

        self.sees_ahead = limit is None
        records = door(limit, faults)
        data = numbered(self.contents)
        rows = data[:limit]
        outputs = {}
        for row, record in zip(rows, records, strict=bool(records)):
            assert (record["brief"], record["text"]) == (row.brief, row.text)
            if not record.get("error"):
                outputs[row] = record["output"].split()
        print(f"  faults: {self.provider.faults_met}\n  paid: {self.provider.paid}")
        print(*(f"  {tuple(row)}: {outputs.get(row)}" for row in data), sep="\n")

        is_broken = self.met_lasting_fault() or self.provider.is_holding
        assert (len(outputs) < len(rows)) == is_broken
        return Job(self.program, data, rows, self.sees_ahead, self.provider.paid, outputs)


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_sennit_keeps_the_promise_through_a_random_history(seed):
    promise = Promise()
    with Sampler() as provider:
        user = User(seed, provider)
        try:
            for _ in range(JOBS_IN_HISTORY):
                promise.check(user.run())
                user.edit()
        finally:
            user.close_runtime()
