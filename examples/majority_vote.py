"""Asks the same question five times at once, and gives the most common answer with its share.

python examples/majority_vote.py PROVIDER/MODEL "How many weekdays has a leap year at most?"
"""

import sys
from typing import Any

import sennit as sn
from pydantic import BaseModel

VOTERS = 5


class Reply(BaseModel):
    reasoning: str
    answer: str


def program(model: str) -> sn.IR:
    """Returns the program from a question to the winning answer and its share of the votes."""

    @sn.program
    def vote(question: str) -> dict[str, Any]:
        guide = sn.param("guide", "Reason in a few steps. Then answer in a word or a number.")

        # No vote depends on another, so the requests are all sent at once.
        votes = []
        for _ in range(VOTERS):
            reply = sn.lm_call(
                question, instructions=guide, model=model, schema=Reply, temperature=1
            )
            votes.append(reply.answer.strip().lower())

        winner = sn.most_common(votes)
        return {"answer": winner, "share": votes.count(winner) / VOTERS}

    # Tracing calls no model. The example only tells sennit that the argument is text.
    return sn.trace(vote)("an example")


if __name__ == "__main__":
    ir = program(model=sys.argv[1])
    print(ir.call(sys.argv[2]))
