"""Asks the same question five times at once, and gives the most common answer with its share.

python examples/majority_vote.py PROVIDER/MODEL "How many weekdays has a leap year at most?"
"""

import sys
from typing import Any

import sennit as sn

VOTERS = 5


def program(model: str) -> sn.IR:
    """Returns the program from a question to the winning answer and its share of the votes."""

    def vote(question: str) -> dict[str, Any]:
        guide = sn.param("guide", "Reason in a few steps. Then answer in a word or a number.")
        messages = [{"role": "system", "content": guide}, {"role": "user", "content": question}]
        schema = {"reasoning": sn.Str(), "answer": sn.Str()}

        def cast_vote(_voter: int) -> Any:
            reply = sn.lm_schema_call(messages, model=model, schema=schema, temperature=1)
            return reply["answer"].strip().lower()

        # No vote depends on another, so the requests are all sent at once.
        votes = sn.map(cast_vote, sn.range(VOTERS))
        winner = sn.most_common(votes)
        agreements = sn.map(lambda answer: answer == winner, votes)
        return {"answer": winner, "share": sn.sum(agreements) / VOTERS}

    # Tracing calls no model. The example only tells sennit that the argument is text.
    return sn.trace(vote)("an example")


if __name__ == "__main__":
    ir = program(model=sys.argv[1])
    print(ir.call(sys.argv[2]))
