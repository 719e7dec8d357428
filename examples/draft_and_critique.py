"""Writes a draft, and revises it until a critic is content or three rounds have passed.

python examples/draft_and_critique.py PROVIDER/MODEL "A notice that the lift is out of order"
"""

import sys

import sennit as sn
from pydantic import BaseModel

MAX_REVISIONS = 3


class Verdict(BaseModel):
    fault: str
    ready: bool


def program(model: str) -> sn.IR:
    """Returns the program from a brief to its last draft."""

    @sn.program
    def write(brief: str) -> str:
        # Each prompt is a parameter, so feedback can reach it and an optimiser can change it.
        writer = sn.param("writer", "Write what is asked for, plainly and briefly.")
        critic = sn.param("critic", "Name the draft's worst fault, and say if it is ready.")

        def review(draft: str) -> Verdict:
            submission = f"Brief: {brief}\nDraft: {draft}"
            return sn.lm_call(submission, instructions=critic, model=model, schema=Verdict)

        draft = sn.lm_call(brief, instructions=writer, model=model)
        verdict = review(draft)
        for _ in range(MAX_REVISIONS):
            if verdict.ready:
                break
            task = f"{brief}\nYour draft: {draft}\nMend this: {verdict.fault}"
            draft = sn.lm_call(task, instructions=writer, model=model)
            verdict = review(draft)
        return draft

    # Tracing calls no model. The example only tells sennit that the argument is text.
    return sn.trace(write)("an example")


if __name__ == "__main__":
    ir = program(model=sys.argv[1])
    print(ir.call(sys.argv[2]))
