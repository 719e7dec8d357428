"""Asks the same question five times at once, and gives the most common answer with its share.

python examples/majority_vote.py openai/gpt-4.1-mini "How many weekdays has a leap year at most?"
"""

import sys
from typing import Any

import sennit as sn

VOTERS = 5


def program(model: str) -> sn.IR:
    def vote(question: str) -> dict[str, Any]:
        guide = sn.param("guide", "Reason in a few steps. Then answer in a word or a number.")
        messages = [{"role": "system", "content": guide}, {"role": "user", "content": question}]
        schema = {"reasoning": sn.Str(), "answer": sn.Str()}

        def voter(_: int) -> Any:
            return sn.lm_schema_call(messages, model=model, schema=schema, temperature=1)["answer"]

        votes = sn.map(lambda i: voter(i).strip().lower(), sn.range(VOTERS))
        winner = sn.most_common(votes)
        return {"answer": winner, "share": sn.sum(sn.map(lambda v: v == winner, votes)) / VOTERS}

    return sn.trace(vote)("an example")


if __name__ == "__main__":
    print(program(sys.argv[1]).call(sys.argv[2]))
