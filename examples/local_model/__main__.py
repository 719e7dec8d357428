"""Serve the local model until Ctrl-C or SIGTERM, and print the variables that select it."""

import argparse
import sys

from . import install, server, weights
from .progress import say

STOPPED = 130  # The exit status of a command that Ctrl-C has ended.


def serve(model: weights.Model, port: int, embeddings: bool) -> None:
    with server.running(model, port, embeddings=embeddings) as process:
        print(f"export OPENAI_BASE_URL={server.base_url(port)}")
        print("unset OPENAI_API_KEY", flush=True)
        say(f"serving openai/{model.name}; Ctrl-C stops it")
        process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m local_model", description=__doc__)
    parser.add_argument("--large", action="store_true", help="serve SmolLM3-3B (a 6 GB download)")
    parser.add_argument("--embeddings", action="store_true", help="serve embeddings too")
    parser.add_argument("--port", type=int, help="default 8360, or 8363 with --large")
    parser.add_argument("--fetch", action="store_true", help="only get the server and the model")
    arguments = parser.parse_args()
    model = weights.LARGE if arguments.large else weights.SMALL
    port = model.port if arguments.port is None else arguments.port

    try:
        if arguments.fetch:
            weights.gguf_file(model)
            install.llama_server()
        else:
            serve(model, port, arguments.embeddings)
    except KeyboardInterrupt:
        sys.exit(STOPPED if arguments.fetch else 0)
    except (RuntimeError, ValueError, OSError, ImportError) as error:
        sys.exit(f"local_model: {error}")


if __name__ == "__main__":
    main()
