"""What has been computed from a file's bytes, kept between jobs."""

import os
import sqlite3
import threading
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from keenlens.errors import OutputError, UsageError
from keenlens.progress import log
from keenlens.storage import cache_folder

# The format's version is in the name, so other releases never meet this file.
_FILE_NAME = "features-1.sqlite"
_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, checksum INTEGER)"
# Entries committed together: a kill loses about a second's work.
_BATCH = 256
# About 350,000 pictures' worth.
_DEFAULT_MEGABYTES = 5000
# A full cache sheds this share of its entries at a time, the oldest first.
_SHED = 0.1


def size_limit() -> int:
    """In bytes."""
    given = os.environ.get("KEENLENS_CACHE_MB", "").strip() or str(_DEFAULT_MEGABYTES)
    if not given.isdecimal() or len(given) > 12:
        raise UsageError(f'KEENLENS_CACHE_MB is "{given}". Give a whole number of megabytes, such as 2000.')
    return int(given) * 10**6


class Cache:
    """Bytes by key, for many threads and processes. A damaged or unwritable cache costs only time."""

    def __init__(self) -> None:
        self._path, self._limit = cache_folder() / _FILE_NAME, size_limit()
        self._lock = threading.Lock()
        self._waiting: dict[str, bytes] = {}
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._database = _connect(self._path)
        except (OSError, sqlite3.Error) as error:
            self._abandon(error)

    def get(self, key: str) -> bytes | None:
        with self._lock:
            if key in self._waiting:
                return self._waiting[key]
            try:
                found = self._database.execute("SELECT value, checksum FROM entries WHERE key = ?", (key,)).fetchone()
            except sqlite3.Error as error:
                self._database.close()
                self._abandon(error)
                return None
        return found[0] if found and isinstance(found[0], bytes) and _checksum(key, found[0]) == found[1] else None

    def remember(self, key: str, compute: Callable[[], bytes]) -> bytes:
        if (value := self.get(key)) is None:
            self.put({key: (value := compute())})
        return value

    def put(self, entries: Mapping[str, bytes]) -> None:
        with self._lock:
            self._waiting.update(entries)
            if len(self._waiting) >= _BATCH:
                self._commit()

    def commit(self) -> None:
        with self._lock:
            self._commit()

    def measure(self) -> tuple[int, int]:
        """The entries, and the bytes on disk."""
        with self._lock, suppress(OSError, sqlite3.Error):
            return self._ask("SELECT count(*) FROM entries"), self._path.stat().st_size
        return 0, 0

    def clear(self) -> None:
        """In place, so that a job that is running loses only time."""
        try:
            with self._lock:
                self._database.executescript("DELETE FROM entries; VACUUM")
        except sqlite3.Error as error:
            raise OutputError(f"{self._path}: cannot be cleared ({error}). Delete the file.") from error

    def close(self) -> None:
        with self._lock:
            self._commit()
            # Freed pages are reused, so the file has to shrink only after a lower limit or a large batch.
            with suppress(sqlite3.Error):
                if self._ask("PRAGMA page_count") * self._ask("PRAGMA page_size") > self._limit:
                    self._database.execute("VACUUM")
            self._database.close()

    def _commit(self) -> None:
        rows = [(key, value, _checksum(key, value)) for key, value in self._waiting.items()]
        self._waiting.clear()
        try:
            with self._database:
                self._database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
                while self._used() > (1 - _SHED) * self._limit and (
                    entries := self._ask("SELECT count(*) FROM entries")
                ):
                    oldest = "SELECT rowid FROM entries ORDER BY rowid LIMIT ?"
                    self._database.execute(
                        f"DELETE FROM entries WHERE rowid IN ({oldest})", (1 + int(_SHED * entries),)
                    )
        except sqlite3.Error as error:
            self._database.close()
            self._abandon(error)

    def _used(self) -> int:
        return (self._ask("PRAGMA page_count") - self._ask("PRAGMA freelist_count")) * self._ask("PRAGMA page_size")

    def _ask(self, query: str) -> int:
        return self._database.execute(query).fetchone()[0]

    def _abandon(self, error: Exception) -> None:
        """Go on with a temporary database, and remove a damaged file so that the next job starts afresh."""
        log.warning("%s cannot be used (%s), so this job's features will not be kept.", self._path, error)
        if type(error) is sqlite3.DatabaseError:
            with suppress(OSError):
                self._path.unlink()
        self._database = _connect("")


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=30, check_same_thread=False)
    try:
        # Every entry carries a checksum and can be computed again, so none is worth waiting for the disk.
        database.execute("PRAGMA synchronous = OFF")
        database.execute(_SCHEMA)
    except sqlite3.Error:
        database.close()
        raise
    return database


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))
