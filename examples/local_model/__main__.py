"""Serve the local model until Ctrl-C or SIGTERM, and print the variables that select it."""

import argparse
import signal
import sys

from . import server, weights
from .progress import say


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m local_model", description=__doc__)
    parser.add_argument("--large", action="store_true", help="serve SmolLM3-3B (a 6 GB download)")
    parser.add_argument("--embeddings", action="store_true", help="serve embeddings too")
    parser.add_argument("--port", type=int, help="default 8360, or 8363 with --large")
    arguments = parser.parse_args()
    model = weights.LARGE if arguments.large else weights.SMALL
    port = model.port if arguments.port is None else arguments.port

    # By default SIGTERM skips all cleanup, which would leave the server running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with server.running(model, port, embeddings=arguments.embeddings) as process:
            print(f"export OPENAI_BASE_URL={server.base_url(port)}")
            print("unset OPENAI_API_KEY", flush=True)
            say(f"serving openai/{model.name}; Ctrl-C stops it")
            process.wait()
    except KeyboardInterrupt:
        pass
    except (RuntimeError, ValueError, OSError, ImportError) as error:
        sys.exit(f"local_model: {error}")


if __name__ == "__main__":
    main()
