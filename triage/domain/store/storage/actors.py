"""The values of the column that a dataset follows."""

import numpy as np
from numpy.typing import ArrayLike

from detection.tables.actors import busy_values
from triage.domain.store.storage.rows import recall_newest, with_keys
from triage.models import Dataset

ROWS_SAMPLED = 20_000
"""The newest, which tell whether an actor is busy. More would slow every ranking."""


def actors_of(dataset: Dataset, keys: ArrayLike) -> dict[int, str]:
    """By key, for those of these rows that have one."""
    column = str(dataset.ranking.follow)
    stored = recall_newest(dataset, np.size(keys), [column], with_keys(keys))
    values = zip(stored.keys.tolist(), stored.values[column].to_pylist(), strict=True)
    return {key: actor for key, actor in values if actor is not None}


def busy_actors(dataset: Dataset, column: str) -> list[str]:
    time = dataset.roles.time
    rows = recall_newest(dataset, ROWS_SAMPLED, [column, time] if time else [column]).values
    return busy_values(rows, column, time)
