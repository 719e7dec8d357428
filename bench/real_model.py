"""Rows a second on the small local model, for sennit and for DSPy, with the very same requests.

make bench-model BANKING77=path/to/folder

Each row asks two questions, under two long prompts, so the order of requests decides how often the
server finds a prompt in its cache.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import banking77
import dspy_peer
import local_model
import sennit as sn


def main(folder: Path) -> None:
    task = banking77.task(folder)
    texts = [row["text"] for row in task.test[::2]]
    guides = [
        f"{question} Some messages that we got:\n" + "\n".join(row["text"] for row in rows)
        for question, rows in [
            ("Is the customer upset? Say yes or no.", task.train[:30]),
            ("Is this about a card? Say yes or no.", task.train[30:]),
        ]
    ]
    settings: dict[str, Any] = {"temperature": 0, "stop": [",", ".", " "]}

    def messages(text: Any) -> list[list[dict[str, Any]]]:
        return [
            [{"role": "system", "content": g}, {"role": "user", "content": text}] for g in guides
        ]

    def with_sennit() -> list[Any]:
        ir = sn.trace(
            lambda x: [sn.lm_call(m, model=local_model.MODEL, **settings) for m in messages(x)]
        )("")
        return list(map(list, zip(*sn.batch(ir).call(texts), strict=True)))

    def with_dspy() -> list[Any]:
        lm = dspy_peer.connect(local_model.MODEL, cache=False, **settings)
        with ThreadPoolExecutor(8) as pool:  # as many threads as DSPy uses by default
            return list(pool.map(lambda x: [lm(messages=m)[0] for m in messages(x)], texts))

    answers = []
    for name, run in {"sennit": with_sennit, "DSPy": with_dspy}.items():
        with local_model.serve():
            began = time.monotonic()
            answers.append(run())
            print(f"{name}: {len(texts) / (time.monotonic() - began):.2f} rows/s")
    print(f"The same answers for {sum(map(list.__eq__, *answers))} of {len(texts)} rows.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
