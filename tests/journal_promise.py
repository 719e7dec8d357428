"""A plain model of what the journal promises. It knows nothing of how sennit keeps the promise.

1. Within a job, each reply serves one call, and only a call that made its request.
2. A row is known by its content, and by how many equal rows come before it. It keeps its answers
   to each request, in their order, whatever happens to the other rows or to the program's steps.
3. A call pays only if no stored reply is free for it. Those of a row that has left the data are
   free for any one row. Those of a row that is still there are free for no other.
4. No reply is paid for in vain. What a broken job was given serves the job that completes it.

The provider gives a new answer each time, so an answer names its reply. Where the promise leaves a
choice, as between two free replies, the model learns from the output which one was taken.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


class Row(NamedTuple):
    brief: str  # Many rows have the same.
    text: str
    copy: int = 0  # So many equal rows come before it.

    @property
    def title(self) -> str:
        """A column that some programs read, and others do not."""
        return f"on {self.text}"


# A call that depends on no row is made once for the whole job, as if by a row of its own.
WHOLE_JOB = Row("", "")


def numbered(contents: list[tuple[str, str]]) -> list[Row]:
    """Tells equal rows apart."""
    seen: Counter[tuple[str, str]] = Counter()
    rows = []
    for content in contents:
        rows.append(Row(*content, copy=seen[content]))
        seen[content] += 1
    return rows


class Step(NamedTuple):
    """So many identical calls, side by side or in a loop.

    The template may name a row's columns, the `last` answer so far, and `all` of them.
    """

    template: str
    times: int = 1
    is_loop: bool = False


class Program(NamedTuple):
    """It outputs all its answers, with spaces between them."""

    steps: tuple[Step, ...]
    strips: bool = False  # It first strips its arguments, which have no spaces around them.
    reverses_keys: bool = False


class Call(NamedTuple):
    row: Row
    request: str
    rank: int  # The row has made the same request so many times before.


def calls_of(program: Program, row: Row, answers: list[str]) -> Iterator[Call]:
    """Yields the calls of a row that got these answers, in the program's order."""
    made: Counter[str] = Counter()
    for step in program.steps:
        so_far = answers[: made.total()]
        request = step.template.format(
            brief=row.brief,
            text=row.text,
            title=row.title,
            last="".join(so_far[-1:]),
            all=" ".join(so_far),
        )
        caller = row if "{" in step.template else WHOLE_JOB
        for _ in range(step.times):
            yield Call(caller, request, made[request])
            made[request] += 1


def possible_callers(request: str, rows: list[Row]) -> set[Row]:
    """Returns those of the rows that may have made a request. Each such request names a cell."""
    callers = {row for row in rows if row.brief in request or row.text in request}
    return callers or {WHOLE_JOB}


@dataclass
class Job:
    """What a user and the provider saw of one job."""

    program: Program
    data: list[Row]
    rows: list[Row]  # The part of the data that was run.
    sees_ahead: bool  # It could tell which rows have left the data before it made a call.
    paid: dict[str, str]  # The request of each good answer that the provider gave.
    outputs: dict[Row, list[str]]  # The answers of each row that came out.

    @property
    def unseen_rows(self) -> list[Row]:
        return [row for row in self.rows if row not in self.outputs]

    def lacks(self, row: Row) -> bool:
        return row != WHOLE_JOB and row not in self.data


@dataclass
class Reply:
    request: str
    owners: set[Row]  # It belongs to one of these. There are several until an output shows it.


@dataclass
class Promise:
    """Is shown each job on one journal, and fails an assertion at the first that breaks a rule."""

    replies: dict[str, Reply] = field(default_factory=dict)
    # The answers that each row is known to have to each request, in their order.
    kept: dict[tuple[Row, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    broken_jobs: list[Job] = field(default_factory=list)
    # The rows, each with a request, whose replies have found an heir in the latest job.
    inherited: set[tuple[Row, str]] = field(default_factory=set)

    def check(self, job: Job) -> None:
        self.inherited = set()
        self._allow_for_unseen_rows(job)
        for answer, request in job.paid.items():
            self.replies[answer] = Reply(request, possible_callers(request, job.rows))

        served: dict[str, Call] = {}
        for row, answers in job.outputs.items():
            for call, answer in zip(calls_of(job.program, row, answers), answers, strict=True):
                assert answer in self.replies, f"{call} got {answer}, which is no good answer"
                assert self.replies[answer].request == call.request, f"{call} got {answer}"
                other = served.setdefault(answer, call)
                assert other == call, f"{answer} served both {other} and {call}"
                self._check_answer(job, call, answer)

        self._check_payments(job, served)
        self._check_nothing_is_wasted(job, served)

    def _allow_for_unseen_rows(self, job: Job) -> None:
        """A row that did not come out may have taken any reply that was free for it."""
        for reply in self.replies.values():
            takers = possible_callers(reply.request, job.unseen_rows) - {WHOLE_JOB}
            if takers and any(job.lacks(owner) for owner in reply.owners):
                self._note_heir(job, reply)
                reply.owners |= takers

    def _note_heir(self, job: Job, reply: Reply) -> None:
        """A row that loses a reply while it is away may use its others in any order."""
        for owner in filter(job.lacks, reply.owners):
            self.kept.pop((owner, reply.request), None)
            self.inherited.add((owner, reply.request))

    def _check_answer(self, job: Job, call: Call, answer: str) -> None:
        kept = self.kept[call.row, call.request]
        if call.rank < len(kept):
            assert answer == kept[call.rank], f"{call} got {answer}, and used to get {kept}"
            return

        reply = self.replies[answer]
        is_free = call.row in reply.owners or any(map(job.lacks, reply.owners))
        assert is_free, f"{call} took {answer} from {reply.owners}"
        self._note_heir(job, reply)
        reply.owners = {call.row}
        kept.append(answer)

    def _check_payments(self, job: Job, served: dict[str, Call]) -> None:
        payers = defaultdict(set)
        for answer in job.paid.keys() & served.keys():
            payers[served[answer].request].add(served[answer].row)

        for answer, reply in self.replies.items():
            if answer in served or reply.request not in payers:
                continue
            others = reply.owners - payers[reply.request]
            was_free = all(self._awaits_heir(job, owner, reply.request) for owner in others)
            assert not was_free, f"{reply.request!r} was paid for, though {answer} was free"

    def _awaits_heir(self, job: Job, row: Row, request: str) -> bool:
        return job.sees_ahead and job.lacks(row) and (row, request) not in self.inherited

    def _check_nothing_is_wasted(self, job: Job, served: dict[str, Call]) -> None:
        continued = [
            broken
            for broken in self.broken_jobs
            if broken.program == job.program and set(broken.rows) <= set(job.rows)
        ]
        self.broken_jobs = [*continued, job]
        if job.unseen_rows:
            return

        for each in self.broken_jobs:
            wasted = {answer: each.paid[answer] for answer in each.paid.keys() - served.keys()}
            assert not wasted, f"paid for in vain: {wasted}"
        self.broken_jobs = []
