"""What has been computed from a file's bytes, kept between jobs."""

import sqlite3
import threading
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from keenlens.progress import log
from keenlens.storage import cache_folder

# The format's version is in the name, so other releases never meet this file.
_FILE_NAME = "features-1.sqlite"
# Entries committed together: a kill loses about a second's work.
_BATCH = 256


class Cache:
    """Bytes by key, for many threads and processes. A damaged or unwritable cache costs only time."""

    def __init__(self) -> None:
        self._path = cache_folder() / _FILE_NAME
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

    def close(self) -> None:
        with self._lock:
            self._commit()
            self._database.close()

    def _commit(self) -> None:
        rows = [(key, value, _checksum(key, value)) for key, value in self._waiting.items()]
        self._waiting.clear()
        try:
            with self._database:
                self._database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
        except sqlite3.Error as error:
            self._database.close()
            self._abandon(error)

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
        database.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, checksum INTEGER)")
    except sqlite3.Error:
        database.close()
        raise
    return database


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))
