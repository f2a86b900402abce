"""Everything worth a second look in a data set, most certain first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from keenlens.audit.groups import Groups
from keenlens.audit.oddities import find_outliers, find_poor_pictures
from keenlens.datasets import Sample
from keenlens.datasets.splits import members
from keenlens.features.library import Survey
from keenlens.results import Finding
from keenlens.wording import count, listing

# The ratio of the largest class to a small one at which accuracy starts to hide the small one's mistakes.
_IMBALANCE = 5


@dataclass(frozen=True)
class Doubt:
    """A task's opinion that the label of `row` is wrong, with this `chance`, and should be `suggestion`."""

    row: int
    chance: float
    suggestion: tuple[str, ...]


def audit(samples: Sequence[Sample], survey: Survey, groups: Groups, doubts: Sequence[Doubt]) -> list[Finding]:
    """Row i is `samples[i]`. What review has dropped is not looked at, and what it has settled is not raised again."""
    present = np.array([not sample.dropped for sample in samples], bool)
    settled = {str(sample.path) for sample in samples if sample.correction and not sample.proposed}
    poor = list(find_poor_pictures(survey, present))
    explained = {path for finding in poor for path in finding.paths}
    findings = [
        *map(Finding.unreadable, survey.unreadable),
        *_shared_pictures(samples, survey, groups, present),
        *poor,
        *(finding for finding in find_outliers(survey, groups, present) if finding.paths[0] not in explained),
        *(_suspect_label(samples[doubt.row], doubt) for doubt in doubts),
        *_imbalance(samples),
    ]
    open_findings = [finding for finding in findings if not (finding.paths and settled.issuperset(finding.paths))]
    return sorted(open_findings, key=lambda finding: -finding.certainty)


def _shared_pictures(
    samples: Sequence[Sample], survey: Survey, groups: Groups, present: np.ndarray
) -> Iterator[Finding]:
    def paths(rows: Sequence[int]) -> tuple[str, ...]:
        return tuple(str(samples[row].path) for row in rows)

    def splits(rows: Sequence[int]) -> list[str]:
        return sorted({samples[row].split for row in rows}, key=["train", "val", "test"].index)

    for cluster in groups.copies.clusters:
        # The largest comes first, as the one to keep.
        rows = sorted(cluster[present[cluster]], key=lambda row: -survey.facts[row].width * survey.facts[row].height)
        if len(rows) < 2:
            continue
        exact = len({survey.facts[row].digest for row in rows}) == 1
        certainty, copies = (1.0, "identical files") if exact else (0.97, "copies of one picture")
        label_sets = {frozenset(labels) for row in rows if (labels := samples[row].labels) is not None}
        if len(label_sets) > 1:
            names = listing(sorted(" + ".join(sorted(labels)) or "no label" for labels in label_sets))
            yield Finding("conflicting_labels", paths(rows), certainty, f"One picture is labelled {names}.")
        if len(splits(rows)) > 1:
            yield Finding("leak", paths(rows), certainty, f"One picture is in {' and '.join(splits(rows))}.")
        yield Finding("duplicate", paths(rows), certainty, f"{len(rows)} {copies}.")
    for group in members(groups.numbers):
        rows = group[present[group]].tolist()
        if len(rows) > 1 and len(splits(rows)) > 1 and len(set(groups.copies.sets[rows])) > 1:
            name = next((samples[row].group for row in rows if samples[row].group), None)
            what = f'The group "{name}"' if name else "One burst of shots"
            yield Finding("leak", paths(rows), 0.95, f"{what} is in {' and '.join(splits(rows))}.")


def _suspect_label(sample: Sample, doubt: Doubt) -> Finding:
    given, likely = (listing(labels) or "nothing" for labels in (sample.labels or (), doubt.suggestion))
    message = f"Labelled {given}, but looks like {likely}."
    return Finding("suspect_label", (str(sample.path),), min(doubt.chance, 0.96), message, doubt.suggestion)


def _imbalance(samples: Sequence[Sample]) -> Iterator[Finding]:
    sizes = Counter(label for sample in samples if sample.usable for label in sample.labels or ()).most_common()
    if small := [name for name, size in reversed(sizes) if size * _IMBALANCE <= sizes[0][1]]:
        message = (
            f'"{sizes[0][0]}" has {count(sizes[0][1], "picture")} and "{sizes[-1][0]}" only {sizes[-1][1]}. '
            f"Add pictures of {listing(small)}."
        )
        yield Finding("imbalance", (), 0.5, message)
