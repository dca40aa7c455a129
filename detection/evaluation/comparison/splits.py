"""Cutting labelled rows 60/20/20 into the parts that a comparison fits, tunes and reports on."""

from dataclasses import dataclass, replace

import numpy as np

from detection.arrays import Mask
from detection.errors import InputError
from detection.evaluation.labelled import LabelledRows

TRAINING_ENDS, VALIDATION_ENDS = 0.6, 0.8
FEW_INCIDENTS = 5
"""With fewer in validation or in test, the two are joined: apart, each one's figures would be mostly luck."""
LEAST_TRAINING_ROWS = 10


@dataclass(frozen=True)
class Split:
    first: Mask
    """All of the first part, with any incidents and unlabelled rows that it holds."""
    training: Mask
    """Its rows that are known to be normal."""
    validation: Mask
    test: Mask
    """No rows at all when incidents are too few to spare any."""

    @property
    def reported(self) -> Mask:
        return self.test if self.test.any() else self.validation


def split_rows(data: LabelledRows, seed: int) -> Split:
    """Cut by time where there is one. Otherwise at random, with the incidents shared between the last two parts."""
    if not data.incident.any():
        raise InputError("No row is labelled as an incident, so there is nothing to find. Check the known label.")
    first, last = _cut_by_time(data) if data.roles.time else _cut_at_random(data, seed)
    split = Split(first, training=first & (data.labels == 0), validation=~first & ~last, test=last)
    if split.training.sum() < LEAST_TRAINING_ROWS:
        raise InputError(
            f"Detectors need {LEAST_TRAINING_ROWS} rows labelled as normal in the first 60% to fit on, and it holds "
            f"{split.training.sum()}. A blank label is unknown: label the normal rows too."
        )
    if not data.incident[~first].any():
        raise InputError(
            "Every known incident is in the first 60% of the time covered, so the later rows have none to find. "
            "Add later outcomes."
        )
    if min(data.take(part).count_incidents() for part in (split.validation, split.test)) < FEW_INCIDENTS:
        return replace(split, validation=~first, test=np.zeros_like(last))
    return split


def _cut_by_time(data: LabelledRows) -> tuple[Mask, Mask]:
    """Rows of one instant stay together. A row without a time can only go first: nothing shows that it came later."""
    times = data.rows[data.roles.time].array.asi8
    first_ends, validation_ends = np.quantile(times[data.known], [TRAINING_ENDS, VALIDATION_ENDS], method="lower")
    return times <= first_ends, times > validation_ends


def _cut_at_random(data: LabelledRows, seed: int) -> tuple[Mask, Mask]:
    rng = np.random.default_rng(seed)
    place = np.zeros(len(data))
    for group, start in ((data.labels == 0, 0.0), (data.incident, TRAINING_ENDS)):
        count = int(group.sum())
        place[group] = start + (1 - start) * (rng.permutation(count) + 0.5) / count
    return place < TRAINING_ENDS, place > VALIDATION_ENDS
