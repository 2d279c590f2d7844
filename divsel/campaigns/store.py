"""A campaign's file: SQLite, with the library and a log of steps to which rows are only added.

Every entry is JSON with a checksum, so damage shows, and nothing in the file is ever run.
"""

import json
import logging
import math
import re
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from divsel.support.errors import InputError
from divsel.support.files import replacing, sync

VERSION = 1
APPLICATION_ID = int.from_bytes(b"dvsl")
SCHEMA = (
    "CREATE TABLE parts (name TEXT PRIMARY KEY, body BLOB NOT NULL, checksum INTEGER NOT NULL)",
    "CREATE TABLE steps (number INTEGER PRIMARY KEY, body TEXT NOT NULL, checksum INTEGER NOT "
    "NULL)",
)
WAIT_SECONDS = 600
"""How long a step waits for another that is under way."""


class Step(NamedTuple):
    """One thing that was done."""

    number: int
    kind: str  # "history", "plate", "results", "shortlist" or "undo"
    day: str
    facts: dict[str, Any]


def with_nulls(values: Any) -> list[Any]:
    """An array as strict JSON can hold it."""
    return [None if isinstance(v, float) and math.isnan(v) else v for v in values.tolist()]


@dataclass(frozen=True)
class Store:
    """An open transaction on a file that has been checked."""

    connection: sqlite3.Connection

    def part(self, name: str) -> Any:
        """Something that never changes: the settings, or a column of the library."""
        found = self.connection.execute("SELECT body FROM parts WHERE name = ?", [name]).fetchone()
        if found is None:
            raise sqlite3.DatabaseError(f"{name} is missing")
        return json.loads(zlib.decompress(found[0]))

    def steps(self) -> list[Step]:
        """In the order in which they were taken."""
        rows = self.connection.execute("SELECT number, body FROM steps ORDER BY number")
        return [Step(number, **json.loads(body)) for number, body in rows]

    def append(self, kind: str, facts: dict[str, Any]) -> None:
        """Add a step. It is in the file once the transaction ends without an error."""
        body = json.dumps({"kind": kind, "day": date.today().isoformat(), "facts": facts})
        self.connection.execute(
            "INSERT INTO steps (body, checksum) VALUES (?, ?)", [body, zlib.crc32(body.encode())]
        )


@contextmanager
def drafting(path: Path, parts: Mapping[str, Any]) -> Iterator[Store]:
    """A new campaign in memory. If the block succeeds, it is written out whole."""
    with closing(sqlite3.connect(":memory:", autocommit=True)) as connection:
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {VERSION}")
        for table in SCHEMA:
            connection.execute(table)
        for name, content in parts.items():
            body = zlib.compress(json.dumps(content).encode(), 1)
            connection.execute("INSERT INTO parts VALUES (?, ?, ?)", [name, body, zlib.crc32(body)])
        yield Store(connection)
        with replacing(path) as draft:
            draft.write_bytes(connection.serialize())
            sync(draft)
            refuse_existing(path)
            path.touch(exist_ok=False)  # of two that start at once, only one gets past this


def refuse_existing(path: Path) -> None:
    """A new campaign replaces nothing. SQLite would apply an old file's journal to the new one."""
    for taken in (path, Path(f"{path}-journal")):
        if taken.exists():
            raise InputError(
                f"{taken} exists, and a campaign never overwrites it: choose another name"
            )


@contextmanager
def transaction(path: Path, *, writes: bool = False) -> Iterator[Store]:
    """Open and check the file. A writer holds it from the start, so that steps take turns."""
    if not path.is_file():
        raise InputError(f"there is no campaign at {path}: begin one with divsel campaign start")
    # SQLite takes a Windows share only with an empty authority, as in file:////server/share.
    address = re.sub("^file://(?!/)", "file:////", path.resolve().as_uri()) + "?mode=rw"
    try:
        with closing(sqlite3.connect(address, timeout=1, uri=True, autocommit=True)) as connection:
            connection.execute("PRAGMA trusted_schema = OFF")
            if writes:
                _patiently(connection, "BEGIN IMMEDIATE", path)
            else:
                connection.execute("BEGIN")
                _patiently(connection, "PRAGMA user_version", path)
            _check(connection, path)
            yield Store(connection)
            _patiently(connection, "COMMIT", path)  # after any error, closing rolls the step back
    except sqlite3.Error as error:
        raise InputError(f"{path} {_what_went_wrong(error)}") from error
    except UnicodeDecodeError as error:  # SQLite's message quoted a damaged part
        raise InputError(f"{path} {_DAMAGED}") from error


def _patiently(connection: sqlite3.Connection, statement: str, path: Path) -> None:
    """Wait for the file a second at a time, since Ctrl-C cannot interrupt SQLite's own wait."""
    for second in range(WAIT_SECONDS):
        try:
            connection.execute(statement)
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or second == WAIT_SECONDS - 1:
                raise
        if second == 2:
            logging.getLogger("divsel").warning("Waiting for another step on %s to end.", path)


_DAMAGED = "is damaged, and was left as it is: use a backup"
_FOREIGN = "is no divsel campaign. The campaign's file comes first, before any table"


def _what_went_wrong(error: sqlite3.Error) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_NOTADB:
        return f"is damaged, or {_FOREIGN}"
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return "is in use by another program, and was not changed: try again when that has ended"
    cannot_write = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY
    if code in (*cannot_write, sqlite3.SQLITE_CANTOPEN):
        return f"could not be opened or written ({error}), and was not changed"
    return _DAMAGED


def _check(connection: sqlite3.Connection, path: Path) -> None:
    def first(query: str) -> Any:
        return connection.execute(query).fetchone()[0]

    if first("PRAGMA application_id") != APPLICATION_ID:
        raise InputError(f"{path} {_FOREIGN}")
    if (version := first("PRAGMA user_version")) > VERSION:
        raise InputError(f"{path} is of format {version}, from a later divsel: upgrade divsel")
    schema = connection.execute("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL")
    is_sound = (
        version == VERSION
        and {sql for (sql,) in schema} == set(SCHEMA)  # so there is no trigger and no view
        and first("PRAGMA integrity_check") == "ok"
        and first("SELECT count(*) = coalesce(max(number), 0) FROM steps")
        and all(
            zlib.crc32(body or b"") == checksum
            for table in ("parts", "steps")
            for body, checksum in connection.execute(
                f"SELECT CAST(body AS BLOB), checksum FROM {table}"
            )
        )
    )
    if not is_sound:
        raise InputError(f"{path} {_DAMAGED}")
