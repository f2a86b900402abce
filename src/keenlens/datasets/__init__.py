"""Reading labelled data into samples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from keenlens.datasets.corrections import apply_corrections
from keenlens.datasets.folders import GroupBy, read_folders
from keenlens.datasets.samples import SPLIT_NAMES, Dataset, Sample, hold_out, unify_spellings
from keenlens.datasets.table import TABLE_SUFFIXES, read_table
from keenlens.errors import DataError, UsageError
from keenlens.media.files import CONCEPT_LABELS, RUN_MARKER, list_folder, require_path
from keenlens.wording import command_line

__all__ = ["Dataset", "GroupBy", "Origin", "Sample", "read_dataset"]

# A label format is registered here, by the suffix of its file.
_READERS: dict[str, Callable[[Path], Dataset]] = dict.fromkeys(TABLE_SUFFIXES, read_table)


@dataclass(frozen=True)
class Origin:
    """Where a job's data came from. A run keeps this, so that `review` can read the same data again."""

    data: Path
    test: Path | None = None
    group_by: GroupBy | None = None

    @property
    def name(self) -> str:
        path = self.data.resolve()
        return (
            path.parent.name if path.name.lower() in SPLIT_NAMES else path.name if path.is_dir() else path.stem
        ) or "run"

    def read(self) -> Dataset:
        dataset = read_dataset(self.data, self.group_by)
        return _with_test_set(dataset, read_dataset(self.test, self.group_by)) if self.test else dataset

    @property
    def arguments(self) -> tuple[str, ...]:
        options = {"--test": self.test, "--group-by": self.group_by}
        return (str(self.data), *(word for name, value in options.items() if value for word in (name, str(value))))

    def to_dict(self) -> dict[str, Any]:
        return {
            "data": str(self.data.absolute()),
            "test": self.test and str(self.test.absolute()),
            "group_by": self.group_by,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Origin:
        return cls(Path(stored["data"]), stored["test"] and Path(stored["test"]), stored["group_by"])


def read_dataset(source: Path, group_by: GroupBy | None = None) -> Dataset:
    """Read a folder or a label file. A folder with one table and no class folders is read through the table."""
    require_path(source)
    if group_by not in (None, *get_args(GroupBy)):
        raise UsageError(f'Cannot group by "{group_by}". Choose {" or ".join(get_args(GroupBy))}.')
    if (source / RUN_MARKER).is_file():
        return _read_named_concepts(source)
    if source.is_dir():
        dataset = read_folders(source, group_by)
        tables = [path for path in list_folder(source)[0] if path.suffix.lower() in (".csv", ".tsv")]
        if len(tables) == 1 and not _has_class_folders(dataset):
            return read_dataset(tables[0], group_by)
        if not dataset.samples:
            raise DataError(f"{source}: is empty. Put the pictures in it, in one folder a class.")
        if group_by and not any(sample.group and sample.labels for sample in dataset.samples):
            layout = "CLASS/GROUP" if group_by == "subfolder" else "GROUP/CLASS"
            raise DataError(f"{source}: has no folders to group by. Arrange it as {layout}/picture.jpg.")
    elif reader := _READERS.get(source.suffix.lower()):
        if group_by:
            raise UsageError(f'{source}: a table names its groups in a column "group", not by folders.')
        dataset = reader(source)
    else:
        raise DataError(f"{source}: is not a data set. Give a folder with one folder a class, or a CSV or TSV table.")
    return unify_spellings(apply_corrections(dataset))


def _read_named_concepts(run: Path) -> Dataset:
    if not (table := run / CONCEPT_LABELS).is_file():
        raise DataError(
            f"{run}: is a run, and holds no labels. If discover wrote it, name concepts first: "
            f"{command_line(['review', run])}"
        )
    dataset = read_dataset(table)
    note = "These labels were given by named concepts, not by a person, so a score on them measures only agreement."
    return replace(dataset, notes=(*dataset.notes, note))


def _with_test_set(dataset: Dataset, test: Dataset) -> Dataset:
    """Make `test` the held-out part (its own test split, if it has one), and everything else training data."""
    samples = hold_out(dataset.samples, test.samples, test.held_out_split)
    if all(sample.labels is None for sample in samples if sample.split == "test"):
        raise DataError(f"{test.source}: has no labelled pictures to test on. Put them in one folder a class.")
    joined = Dataset(dataset.source, samples, dataset.skipped + test.skipped, dataset.notes + test.notes, test.source)
    return unify_spellings(joined)


def _has_class_folders(dataset: Dataset) -> bool:
    classes = {sample.labels[0].lower() for sample in dataset.samples if sample.labels}
    return len(classes - SPLIT_NAMES.keys()) > 1
