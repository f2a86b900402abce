"""A file of decisions, one JSON object a line, that only ever grows."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args

from keenlens.datasets.samples import SPLIT_NAMES, Action
from keenlens.errors import DataError
from keenlens.media.files import digest, list_folder
from keenlens.storage import check_format, data_folder, encode, unwritable
from keenlens.wording import count

JOURNAL_FORMAT = 1


def base_folder(source: Path) -> Path:
    """The folder that a journal's paths start from."""
    return source if source.is_dir() else source.parent


def homes(source: Path, kind: str) -> tuple[Path, Path]:
    """Beside the data, and in the user's data folder. Two tables may label the same pictures differently."""
    name = f"keenlens-{kind}.jsonl" if source.is_dir() else f"keenlens-{kind}-{source.stem}.jsonl"
    return base_folder(source) / name, data_folder() / kind / f"{digest(os.fsencode(source.resolve()))[:16]}.jsonl"


def writable_home(source: Path, kind: str) -> Path:
    beside, apart = homes(source, kind)
    return beside if os.access(beside if beside.exists() else beside.parent, os.W_OK) else apart


def find_journals(source: Path, kind: str) -> dict[Path, Path]:
    """Each journal that applies, with its base folder. A set and its split folders share theirs."""
    relatives = [source]
    if source.is_dir():
        relatives += [source / ".."] if source.resolve().name.lower() in SPLIT_NAMES else []
        relatives += [folder for folder in list_folder(source)[1] if folder.name.lower() in SPLIT_NAMES]
    return {path: base_folder(one) for one in relatives for path in homes(one, kind) if path.is_file()}


def append(path: Path, entries: Sequence[tuple[Path, dict[str, Any]]], base: Path) -> None:
    """Add a line for each picture with what was decided about it, its size and the time, and wait for the disk."""
    time = datetime.now(UTC).isoformat(timespec="microseconds")
    try:
        lines: list[dict[str, Any]] = [
            {"path": Path(os.path.relpath(file, base)).as_posix(), **facts, "size": file.stat().st_size, "time": time}
            for file, facts in entries
        ]
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as journal:
            journal.seek(0)
            whole = _whole_lines(content := journal.read())
            if whole != content:
                journal.truncate(min(len(whole), len(content)))
                journal.write(whole[len(content) :])
            if not whole.strip():
                lines.insert(0, {"format": JOURNAL_FORMAT})
            journal.write(encode("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)))
            journal.flush()
            os.fsync(journal.fileno())
    except OSError as error:
        raise unwritable(path, error) from error


def read_latest[Entry](journals: dict[Path, Path], parse: Callable[[dict[str, Any]], Entry]) -> dict[str, Entry]:
    """The last entry about each picture, or PICTURE#PART, by its absolute path, oldest first."""
    lines = sorted((line for path, base in journals.items() for line in _read(path, base, parse)), key=lambda x: x[0])
    latest: dict[str, Entry] = {}
    for _, picture, entry in lines:
        latest.pop(picture, None)
        latest[picture] = entry
    return latest


def read_action(fields: dict[str, Any]) -> Action | None:
    if fields["action"] not in (None, *get_args(Action)):
        raise ValueError(f"the action {fields['action']} is unknown")
    return fields["action"]


def same_file(path: Path, size: int) -> bool:
    """Whether this may still be the picture that was decided on."""
    return path.is_file() and path.stat().st_size == size


def summarise(title: str, journals: Iterable[Path], actions: Counter[str], outcomes: dict[str, str]) -> list[str]:
    """Notes on the `actions` that were applied, in the words of `outcomes`, and on those that "lapsed"."""
    summary = ", ".join(f"{actions[action]:,} {outcome}" for action, outcome in outcomes.items() if actions[action])
    notes = [f"{title} applied from {', '.join(map(str, journals))}: {summary}."] if summary else []
    lapsed = f"{count(actions['lapsed'], 'correction')} not applied, as the picture or its label has changed since."
    return [*notes, lapsed] if actions["lapsed"] else notes


def _whole_lines(content: bytes) -> bytes:
    """Without a last line that a crash cut short, and with a final line end."""
    complete, _, tail = content.rpartition(b"\n")
    return content + b"\n" if tail.rstrip().endswith(b"}") else complete + b"\n" if complete else b""


def _read[Entry](path: Path, base: Path, parse: Callable[[dict[str, Any]], Entry]) -> Iterator[tuple[str, str, Entry]]:
    try:
        content = _whole_lines(path.read_bytes())
    except OSError as error:
        raise DataError(f"{path}: cannot be read ({error.strerror}). Check its permissions.") from error
    lines = [(number, line) for number, line in enumerate(content.splitlines(), 1) if line.strip()]
    for number, line in lines:
        try:
            fields = dict(json.loads(line))
            if number == lines[0][0]:
                check_format(path, fields.get("format"), JOURNAL_FORMAT, DataError)
            if "format" not in fields:
                name = f"{fields['path']}#{fields['part']}" if "part" in fields else fields["path"]
                yield str(fields["time"]), os.path.abspath(base / name), parse(fields)  # noqa: PTH100
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
            raise DataError(
                f"{path}, line {number}: is not a correction ({error}). Mend or delete that line."
            ) from error
