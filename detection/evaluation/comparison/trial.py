"""Everything about a comparison that is fixed before any row is scored."""

from dataclasses import dataclass

import numpy as np

from detection.errors import InputError
from detection.evaluation.comparison.splits import FEW_INCIDENTS, Split, split_rows
from detection.evaluation.labelled import LabelledRows

MAX_ROWS, MAX_CELLS = 100_000, 2_000_000
"""More rows would steady the figures, and every entrant would take longer."""


@dataclass(frozen=True)
class TrialPlan:
    """Record this before running the trial, so that nothing in it can be chosen to suit the results."""

    assumed_rate: float
    """Each entrant's threshold flags this share of the validation part."""
    k: int
    seed: int
    by_time: bool
    training_rows: int
    validation_rows: int
    test_rows: int
    optimistic: bool
    """There is no test part, so the figures come from the rows that the entrants were tuned on."""
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Trial:
    data: LabelledRows
    split: Split
    plan: TrialPlan


def plan_trial(data: LabelledRows, *, assumed_rate: float | None = None, k: int | None = None, seed: int = 0) -> Trial:
    """By default the rate is the validation part's, and k is the incidents that it predicts in the reported part."""
    if assumed_rate is not None and not 0 < assumed_rate < 1:
        raise InputError(f"The assumed rate is {assumed_rate:g}. Give a share between 0 and 1, such as 0.01.")
    data, notes = data.at_most(MAX_ROWS, MAX_CELLS, seed)
    split = split_rows(data, seed)
    training, validation, test = (
        int((part & data.known).sum()) for part in (split.training, split.validation, split.test)
    )
    if assumed_rate is None:
        assumed_rate = float(np.nanmean(data.labels[split.validation]))
    if not test:
        notes += (
            f"Validation or test would hold fewer than {FEW_INCIDENTS} incidents, so there is only validation. "
            "The figures are optimistic: the entrants are judged on the rows that they were tuned on.",
        )
    if not data.roles.time:
        notes += (
            "Without a time column all incidents go to the last 40% of the rows. The base rate there is higher than "
            f"the {np.nanmean(data.labels):.2%} of the whole, and precision is higher with it.",
        )
    plan = TrialPlan(
        assumed_rate=assumed_rate,
        k=k or max(round(assumed_rate * (test or validation)), 1),
        seed=seed,
        by_time=bool(data.roles.time),
        training_rows=training,
        validation_rows=validation,
        test_rows=test,
        optimistic=not test,
        notes=notes,
    )
    return Trial(data, split, plan)
