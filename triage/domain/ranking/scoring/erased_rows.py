"""An erasure blanks cells, which must not make alerts of the person's rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from detection.ranking.assessment import Assessment
from triage.models import Dataset


def erased_columns(dataset: Dataset) -> list[list[str]]:
    """For each different kind of erasure, the file's ranked columns that it blanks."""
    ranked = [name for name in dataset.roles.ranked_columns if name not in dataset.added.usable]
    kept = dataset.erasures.filter(kept_columns__isnull=False).values_list("kept_columns", flat=True)
    lost = {tuple(name for name in ranked if name not in (columns or ())) for columns in kept}
    return [list(columns) for columns in lost if columns]


def with_erased_blanks_ordinary(assessment: Assessment, erased: Sequence[list[str]]) -> Assessment:
    """Nothing marks an erased row, so any that is blank in all of an erasure's columns is taken for one."""
    if not erased:
        return assessment
    is_blank = assessment.rows.isna()
    is_erased = np.any([is_blank[columns].all(axis=1) for columns in erased], axis=0)
    if not is_erased.any():
        return assessment
    views = assessment.views.copy(deep=False)
    for signal in assessment.views:
        is_about_a_blank = is_blank.filter(items=signal.about).any(axis=1)
        views[signal] = views[signal].mask(is_erased & is_about_a_blank, 0)
    return replace(assessment, views=views)
