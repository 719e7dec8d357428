"""Writing a file whole or not at all, with a draft that is named and locked as the engine's are."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
from collections.abc import Iterator
from typing import BinaryIO

# So many characters leave room for the draft's affixes in a name of 255 bytes.
_MAX_NAME_LENGTH = 60


def _open_alone(path: str) -> BinaryIO:
    """Opens a draft when no other process is writing it. One that was abandoned is used again."""
    while True:
        stream = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666), "wb")
        # A file system may have no locks.
        with contextlib.suppress(OSError):
            fcntl.flock(stream, fcntl.LOCK_EX)
        # The writer who had the lock may have renamed the file.
        with contextlib.suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(stream.fileno()), os.stat(path)):
                return stream
        stream.close()


@contextlib.contextmanager
def draft_of(path: str) -> Iterator[BinaryIO]:
    """Gives a stream whose content takes the place of the file, unless the block raises."""
    target = os.path.realpath(path)
    folder, name = os.path.split(target)
    draft = os.path.join(folder, f".{name[:_MAX_NAME_LENGTH]}.0.part")
    with _open_alone(draft) as stream:
        try:
            stream.truncate()
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            os.replace(draft, target)
        except BaseException:
            os.unlink(draft)
            raise
