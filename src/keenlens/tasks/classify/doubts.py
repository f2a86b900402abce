"""Which labels are probably wrong."""

import numpy as np

from keenlens.audit.findings import Doubt
from keenlens.tasks.classify.study import Study


def find_doubts(study: Study) -> list[Doubt]:
    return []
