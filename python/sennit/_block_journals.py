"""The folder of journals in which each block of a cluster's data set has its own.

A journal is named for its block's rows, so any edit to the data makes new blocks. Beside each
journal therefore lies a list of its rows, by which a new block finds the replies of those rows that
older blocks had. docs/journal-format.md describes what is copied.
"""

from __future__ import annotations

import hashlib
import os
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

Row = Mapping[str, Any]

_JOURNAL_NAME_LENGTH = 32
_ROW_DIGEST_SIZE = 8

# The low bits of a row's name count equal rows. Equal rows from two blocks may have one name, so
# each gets a count of its own, from a range that no block reaches.
_COUNT_BITS = 24
_FIRST_COPIED_COUNT = 1 << (_COUNT_BITS - 1)

_COPY_REPLIES = """
    INSERT INTO main.replies
    SELECT NULL, digest, printf('#%016x', new_name) || substr(address, 18), state, time, seconds,
           cost, model, name, about, reply, request
    FROM old.replies JOIN temp.moves ON substr(address, 1, 17) = old_prefix
    WHERE state < 2 ORDER BY id
"""


def _digest_of(row: Row) -> bytes:
    return hashlib.sha256(repr(sorted(row.items())).encode()).digest()[:_ROW_DIGEST_SIZE]


def _take_places(wanted: dict[bytes, list[int]], listing: bytes) -> dict[int, int]:
    """Maps the places of listed rows to those in `wanted`, from which it takes them."""
    places = {}
    for place, start in enumerate(range(0, len(listing), _ROW_DIGEST_SIZE), 1):
        if new_places := wanted.get(listing[start : start + _ROW_DIGEST_SIZE]):
            places[place] = new_places.pop(0)
    return places


def _copy_tables(journal: sqlite3.Connection) -> None:
    for (sql,) in journal.execute("SELECT sql FROM old.sqlite_master WHERE sql > ''").fetchall():
        journal.execute(sql)
    for pragma in ("application_id", "user_version"):
        (value,) = journal.execute(f"PRAGMA old.{pragma}").fetchone()
        journal.execute(f"PRAGMA main.{pragma} = {value}")


def _copy_rows(journal: sqlite3.Connection, places: dict[int, int]) -> None:
    """Copies the names and the replies of the rows at some places of the attached journal."""
    names = journal.execute("SELECT name, cells, place FROM old.row_names").fetchall()
    if not journal.execute("SELECT 1 FROM main.sqlite_master").fetchall():
        _copy_tables(journal)
    journal.execute("CREATE TEMP TABLE moves (old_prefix TEXT PRIMARY KEY, new_name INTEGER)")
    for name, cells, place in names:
        if place not in places:
            continue
        new_name = (name >> _COUNT_BITS << _COUNT_BITS) + _FIRST_COPIED_COUNT + places[place]
        journal.execute("REPLACE INTO main.row_names VALUES (?, ?, NULL, 0)", (new_name, cells))
        journal.execute("INSERT INTO moves VALUES (printf('#%016x', ?), ?)", (name, new_name))
    journal.execute(_COPY_REPLIES)


def _copy_from(old: Path, new: Path, places: dict[int, int]) -> None:
    """Adds rows to a new journal, or none if the old one cannot be read. Those are asked again."""
    with closing(sqlite3.connect(new.as_uri(), uri=True, isolation_level=None)) as journal:
        with suppress(sqlite3.DatabaseError):
            # Another machine may have it open, so this takes no lock and touches no log.
            journal.execute("ATTACH ? AS old", (f"{old.as_uri()}?immutable=1",))
            journal.execute("BEGIN")
            _copy_rows(journal, places)
            journal.execute("COMMIT")


class BlockJournals:
    """One worker's use of the folder, whose path is absolute."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        # A row's latest answers are with the latest block that had it.
        self._listings = sorted(folder.glob("*.rows"), key=os.path.getmtime, reverse=True)

    def journal_for(self, rows: Sequence[Row]) -> Path:
        """Returns the path of a block's journal. Any worker's retry of the block gets the same."""
        name = hashlib.sha256(repr(rows).encode()).hexdigest()[:_JOURNAL_NAME_LENGTH]
        path = self._folder / f"{name}.journal"
        digests = [_digest_of(row) for row in rows]
        # A folder that cannot be written still replays, and the runtime says so if it must write.
        with suppress(OSError, sqlite3.OperationalError):
            if not path.exists():
                self._gather(path, digests)
            path.with_suffix(".rows").write_bytes(b"".join(digests))
        return path

    def _gather(self, path: Path, digests: list[bytes]) -> None:
        """Starts a journal with what older blocks hold for its rows. It appears only when whole."""
        wanted: dict[bytes, list[int]] = defaultdict(list)
        for place, digest in enumerate(digests, 1):
            wanted[digest].append(place)

        draft = path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        for listing in self._listings:
            old = listing.with_suffix(".journal")
            if old.exists() and (places := _take_places(wanted, listing.read_bytes())):
                _copy_from(old, draft, places)
        if draft.exists():
            draft.replace(path)
