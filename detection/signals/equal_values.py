"""Values of a category that count as one."""

import numpy as np
import pandas as pd

from detection.tables.frames import with_one_spelling
from detection.tables.levels import WARNING, severities
from detection.tables.roles import Roles


def with_equal_values_as_one(rows: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """Mild levels, and the spellings of one value: each batch among the rows has chosen a spelling of its own."""
    for column in filter(None, (*roles.categories, roles.currency)):
        labels = rows[column].array
        if (merged := _with_one_mild_level(column, with_one_spelling(labels))) is not labels:
            rows = rows.assign(**{column: merged})
    return rows


def _with_one_mild_level(column: str, labels: pd.Categorical) -> pd.Categorical:
    """Every level below a warning becomes the commonest of them: a DEBUG line among a million INFO is no finding."""
    mild = np.flatnonzero(np.array(severities(column, labels.categories) or []) < WARNING)
    if len(mild) < 2:
        return labels
    counts = np.bincount(labels.codes + 1, minlength=len(labels.categories) + 1)[1:]
    codes = np.where(np.isin(labels.codes, mild), mild[counts[mild].argmax()], labels.codes)
    return pd.Categorical.from_codes(codes, dtype=labels.dtype)
