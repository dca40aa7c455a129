"""A key for caches of what was worked out from a dataset's rows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

from detection.tables.roles import Roles
from triage.models import Dataset


@dataclass(frozen=True)
class Snapshot:
    """Equal for as long as the rows and their roles are."""

    dataset: Dataset
    roles: Roles
    version: tuple[datetime, int, str]
    """With the time of its creation, since a later dataset may get the same id."""

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        return cls(dataset, dataset.roles, (dataset.created_at, dataset.rows_version, repr(dataset.added_columns)))
