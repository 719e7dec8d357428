"""Writes a draft, and revises it until a critic is content or three rounds have passed.

python examples/draft_and_critique.py openai/gpt-4.1-mini "A notice that the lift is out of order"
"""

import sys
from typing import Any

import sennit as sn


def program(model: str) -> sn.IR:
    def ask(guide: str, text: str, schema: Any = None) -> Any:
        messages = [{"role": "system", "content": guide}, {"role": "user", "content": text}]
        return sn.lm_call(messages, model=model, schema=schema)

    def write(brief: str) -> Any:
        writer = sn.param("writer", "Write what is asked for, plainly and briefly.")
        critic = sn.param("critic", "Name the draft's worst fault, and say if it is ready.")

        def reviewed(draft: str) -> dict[str, Any]:
            shown = sn.format("Brief: {}\nDraft: {}", brief, draft)
            return {"draft": draft, **ask(critic, shown, {"fault": sn.Str(), "ready": sn.Bool()})}

        def revise(state: dict[str, Any]) -> dict[str, Any]:
            task = sn.format("{}\nYour draft: {draft}\nMend this: {fault}", brief, **state)
            return reviewed(ask(writer, task))

        first = reviewed(ask(writer, brief))
        return sn.while_loop(lambda state: ~state["ready"], revise, first, max_iters=3)["draft"]

    return sn.trace(write)("an example")


if __name__ == "__main__":
    print(program(sys.argv[1]).call(sys.argv[2]))
