"""What has become of each listed row, in this run and earlier ones. Each picture is saved once, ever."""

import os
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from keenlens.downloads.lists import Listed
from keenlens.downloads.outcomes import Outcome, SkipError
from keenlens.downloads.pictures import remove_partial_files, true_suffix
from keenlens.downloads.record import RECORD_NAME, Entry, Record, append_entries, read_record, write_record
from keenlens.downloads.urls import shown_url
from keenlens.media import files
from keenlens.media.folder_names import name_folders


class Ledger:
    """`entries` has one entry for each row. `waiting` maps each URL still to download to its rows.

    `keep` and `skip` may be called from any thread.
    """

    def __init__(self, folder: Path, listed: Sequence[Listed]) -> None:
        self.path = folder / RECORD_NAME
        self.entries = [Entry(shown_url(row.url), row.label, str(row.source), row.row, "waiting") for row in listed]
        self.waiting: dict[str, list[int]] = {}
        earlier = read_record(self.path)
        rows = {(entry.url, entry.label) for entry in self.entries}
        self._unlisted = [entry for entry in earlier.entries if (entry.url, entry.label) not in rows]
        self._folders = name_folders((row.label for row in listed if row.label), earlier.folders)
        self._originals = {entry.sha256: entry for entry in earlier.entries if entry.outcome in ("saved", "removed")}
        self._counted: set[str] = set()
        self._lock = threading.Lock()
        digests = {entry.url: entry.sha256 for entry in earlier.entries if entry.sha256 in self._originals}
        for index, entry in enumerate(self.entries):
            if not entry.label:
                reason = "the row has no label. Fill it in and run again."
                self.entries[index] = replace(entry, outcome="no_label", reason=reason)
            elif entry.url in digests:
                self._settle(index, digests[entry.url])
            else:
                self.waiting.setdefault(listed[index].url, []).append(index)
        for name in self._folders.values():
            remove_partial_files(folder / name)

    def write(self) -> None:
        write_record(self.path, Record(self._folders, self._unlisted + self.entries))

    def keep(self, url: str, content: bytes) -> None:
        """Raises SkipError unless `content` is a picture."""
        rows = self.waiting[url]
        digest = files.digest(content)
        suffix = "" if digest in self._originals else true_suffix(content)
        with self._lock:
            if digest not in self._originals:
                first = self.entries[rows[0]]
                name = self._folders[first.label]
                path = files.save_picture(self.path.parent / name, digest[:16], suffix, content)
                self._originals[digest] = replace(first, file=f"{name}/{path.name}")
            for index in rows:
                self._settle(index, digest)
            append_entries(self.path, (self.entries[index] for index in rows))

    def skip(self, url: str, skip: SkipError) -> None:
        rows = self.waiting[url]
        with self._lock:
            for index in rows:
                self.entries[index] = replace(self.entries[index], outcome=skip.outcome, reason=str(skip))
            append_entries(self.path, (self.entries[index] for index in rows))

    def _settle(self, index: int, digest: str) -> None:
        entry, original = self.entries[index], self._originals[digest]
        outcome: Outcome
        if entry.label != original.label:
            outcome, reason = "two_labels", f'the same picture was saved as "{original.label}". Check which.'
        elif entry.url != original.url or digest in self._counted:
            outcome, reason = "duplicate", "the same picture was saved from another row"
        else:
            self._counted.add(digest)
            if os.path.lexists(self.path.parent / original.file):
                outcome, reason = "saved", ""
            else:
                outcome, reason = "removed", "deleted or moved since it was saved, so not fetched again"
        self.entries[index] = replace(entry, outcome=outcome, reason=reason, file=original.file, sha256=digest)
