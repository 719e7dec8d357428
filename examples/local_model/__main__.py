"""Serve the local model until Ctrl-C or SIGTERM, and print the variables that select it."""

import argparse
import signal
import sys

from . import MODEL, server
from .progress import say


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m local_model", description=__doc__)
    parser.add_argument("--port", type=int, default=server.DEFAULT_PORT, help="default %(default)s")
    port = parser.parse_args().port

    # By default SIGTERM skips all cleanup, which would leave the server running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with server.running(port) as process:
            print(f"export OPENAI_BASE_URL={server.base_url(port)}")
            print("unset OPENAI_API_KEY", flush=True)
            say(f"serving {MODEL}; Ctrl-C stops it")
            process.wait()
    except KeyboardInterrupt:
        pass
    except (RuntimeError, ValueError, OSError, ImportError) as error:
        sys.exit(f"local_model: {error}")


if __name__ == "__main__":
    main()
