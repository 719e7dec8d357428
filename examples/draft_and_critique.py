"""Writes a draft, and revises it until a critic is content or three rounds have passed.

python examples/draft_and_critique.py PROVIDER/MODEL "A notice that the lift is out of order"
"""

import sys
from typing import Any

import sennit as sn

MAX_REVISIONS = 3


def program(model: str) -> sn.IR:
    """Returns the program from a brief to its last draft."""

    def ask(guide: str, text: str, schema: Any = None) -> Any:
        messages = [{"role": "system", "content": guide}, {"role": "user", "content": text}]
        return sn.lm_call(messages, model=model, schema=schema)

    def write(brief: str) -> Any:
        # Each prompt is a parameter, so feedback can reach it and an optimiser can change it.
        writer = sn.param("writer", "Write what is asked for, plainly and briefly.")
        critic = sn.param("critic", "Name the draft's worst fault, and say if it is ready.")

        def review(draft: str) -> dict[str, Any]:
            """Returns the loop's state: a draft, and what the critic says of it."""
            submission = sn.format("Brief: {}\nDraft: {}", brief, draft)
            verdict = ask(critic, submission, schema={"fault": sn.Str(), "ready": sn.Bool()})
            return {"draft": draft, "fault": verdict["fault"], "ready": verdict["ready"]}

        def needs_work(state: dict[str, Any]) -> Any:
            # Python's `not` needs the value at once, so a traced value is negated with `~`.
            return ~state["ready"]

        def revise(state: dict[str, Any]) -> dict[str, Any]:
            task = sn.format("{}\nYour draft: {draft}\nMend this: {fault}", brief, **state)
            draft = ask(writer, task)
            return review(draft)

        first_draft = ask(writer, brief)
        first_state = review(first_draft)
        last_state = sn.while_loop(needs_work, revise, first_state, max_iters=MAX_REVISIONS)
        return last_state["draft"]

    # Tracing calls no model. The example only tells sennit that the argument is text.
    return sn.trace(write)("an example")


if __name__ == "__main__":
    ir = program(model=sys.argv[1])
    print(ir.call(sys.argv[2]))
