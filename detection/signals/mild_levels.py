"""Levels have an order: a DEBUG line among a million INFO lines is no finding."""

import numpy as np
import pandas as pd

from detection.tables.levels import WARNING, severities
from detection.tables.roles import Roles


def with_mild_levels_as_one(rows: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """Every level below a warning becomes the commonest of them."""
    for column in roles.categories:
        labels = rows[column].array
        mild = np.flatnonzero(np.array(severities(column, labels.categories) or []) < WARNING)
        if len(mild) > 1:
            counts = np.bincount(labels.codes + 1, minlength=len(labels.categories) + 1)[1:]
            codes = np.where(np.isin(labels.codes, mild), mild[counts[mild].argmax()], labels.codes)
            rows = rows.assign(**{column: pd.Categorical.from_codes(codes, dtype=labels.dtype)})
    return rows
