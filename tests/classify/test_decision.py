import numpy as np
import pytest

from keenlens.tasks.classify.answers import Answers
from keenlens.tasks.classify.calibration import calibrate
from keenlens.tasks.classify.decision import RecallGoal
from keenlens.tasks.classify.frozen import Front, FrozenClassifier


def overlapping_classes(count, seed, rare=0.15):
    random = np.random.default_rng(seed)
    labels = (random.random(count) < rare).astype(int)
    features = random.normal(size=(count, 1, 8)) + 1.6 * labels[:, None, None] * np.eye(8)[0]
    return {"features": features.repeat(4, 1).astype(np.float16)}, np.eye(2, dtype=bool)[labels]


@pytest.mark.parametrize("multi_label", [False, True])
def test_calibration_recovers_the_true_temperature(multi_label):
    random = np.random.default_rng(0)
    scores = random.normal(size=(4000, 3))
    if multi_label:
        targets = 2 * scores + random.logistic(size=scores.shape) > 0
    else:
        targets = np.eye(3, dtype=bool)[(2 * scores + random.gumbel(size=scores.shape)).argmax(1)]
    assert calibrate(scores, targets, multi_label).gain == pytest.approx(2, abs=0.15)


def test_a_few_right_answers_do_not_give_certainty():
    targets = np.eye(2, dtype=bool)[[0, 1] * 3]
    assert calibrate(targets * 1.0, targets, False).probabilities(targets * 1.0).max() < 0.9


@pytest.mark.parametrize("count", [600, 2000])
def test_confidence_and_recall_hold_on_new_data(count):
    front = Front(name="", graph=None, least_side=0, outputs={}, attention=None)
    classifier = FrozenClassifier.fit(
        front, *overlapping_classes(count, 0), np.arange(count), False, RecallGoal(1, 0.9)
    )
    features, targets = overlapping_classes(5000, 1)
    answers = Answers.from_outputs(classifier.run(features))
    assert answers.chosen[targets[:, 1], 1].mean() == pytest.approx(0.9, abs=0.07)
    likely = answers.probabilities[:, 1] > 0.5
    assert targets[likely, 1].mean() == pytest.approx(answers.probabilities[likely, 1].mean(), abs=0.08)
    assert answers.unsure.mean() < 0.05
