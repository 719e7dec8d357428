"""What this machine has to work with."""

import os


def cores() -> int:
    """Return how many cores this process may use, which in a container is not all of them."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
