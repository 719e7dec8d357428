"""An agent that answers questions by searching a small corpus, in as many hops as it needs.

python examples/research.py PROVIDER/MODEL "Who built the ferry that serves Ostrel?"
"""

import re
import sqlite3
import sys

import sennit as sn

# All of it is invented, so no model can answer from memory.
PAGES = {
    "Ostrel": "Ostrel is an island of 400 people. Its only ferry is the Grey Tern.",
    "Grey Tern": "The Grey Tern is a car ferry, launched in 1987 at the Halvik yard.",
    "Halvik yard": "The Halvik yard built ferries and tugs until it closed in 2004.",
    "Marn": "Marn is the market town on the mainland, two hours from Ostrel by sea.",
    "Ostrel light": "The lighthouse on Ostrel was first lit in 1871, and is 31 metres tall.",
}

index = sqlite3.connect(":memory:", check_same_thread=False)
index.execute("CREATE VIRTUAL TABLE pages USING fts5(title, body)")
index.executemany("INSERT INTO pages VALUES (?, ?)", PAGES.items())


# The model is shown the tool's name, parameters and docstring. The tool is serial because its
# calls share one connection. A journal cannot see what is behind that, so the pages have a version.
@sn.tool(serial=True, version="1")
def search(query: str) -> list[str]:
    """Gives the two pages that match some words best."""
    # Quotes keep SQLite from reading a word as an operator. The empty phrase matches nothing.
    phrases = [f'"{word}"' for word in re.findall(r"\w+", query)]
    any_phrase = " OR ".join(phrases) or '""'
    statement = "SELECT body FROM pages WHERE pages MATCH ? ORDER BY rank LIMIT 2"
    rows = index.execute(statement, [any_phrase])
    return [body for (body,) in rows]


def program(model: str) -> sn.IR:
    """Returns the program from a question to its answer."""

    @sn.program
    def answer(question: str) -> str:
        guide = sn.param("guide", "Search until you know the answer. Then give it in one sentence.")
        return sn.agent(question, instructions=guide, tools=[search], model=model, max_steps=5)

    # Tracing calls no model. The example only tells sennit that the argument is text.
    return sn.trace(answer)("an example")


if __name__ == "__main__":
    ir = program(model=sys.argv[1])
    print(ir.call(sys.argv[2]))
