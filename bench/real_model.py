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
import dspy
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

    def with_sennit() -> list[Any]:
        def ask(guide: str, text: str) -> Any:
            messages = [{"role": "system", "content": guide}, {"role": "user", "content": text}]
            return sn.lm_call(messages, model=local_model.MODEL, **settings)

        ir = sn.trace(lambda text: [ask(guide, text) for guide in guides])("")
        return list(map(list, zip(*sn.batch(ir).call(texts), strict=True)))

    def with_dspy() -> list[Any]:
        lm, api = dspy_peer.connect(local_model.MODEL, cache=False), dspy.lm15

        def ask(guide: str, text: str) -> Any:
            messages, config = (api.Message.user(text),), api.Config(**settings)
            return lm(api.Request(lm.model, messages, guide, config=config)).text or ""

        with ThreadPoolExecutor(8) as pool:  # as many threads as DSPy uses by default
            return list(pool.map(lambda text: [ask(guide, text) for guide in guides], texts))

    answers = []
    for name, run in {"sennit": with_sennit, "DSPy": with_dspy}.items():
        with local_model.serve():
            began = time.monotonic()
            answers.append(run())
            print(f"{name}: {len(texts) / (time.monotonic() - began):.2f} rows/s", flush=True)
    print(f"The same answers for {sum(map(list.__eq__, *answers))} of {len(texts)} rows.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
