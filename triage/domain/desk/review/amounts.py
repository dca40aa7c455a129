"""Rows' amounts, as far as they may be shown."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from detection.money import Money
from triage.domain.store.privacy.reader import reader_of
from triage.models import Dataset

Amounts = NDArray[np.float64]


def shown_role(dataset: Dataset, column: str | None) -> str | None:
    """A column that a lead masked is neither totalled, sorted nor plotted."""
    return None if column in reader_of(dataset).columns else column


def money_columns(dataset: Dataset) -> list[str]:
    """The amount and any currency. None if either is masked."""
    roles = dataset.roles
    names = [name for name in (roles.amount, roles.currency) if name]
    return names if roles.amount and all(shown_role(dataset, name) for name in names) else []


def amounts_in(rows: pa.Table, dataset: Dataset) -> Amounts | None:
    """A blank is NaN."""
    names = money_columns(dataset)
    return rows[names[0]].cast(pa.float64(), safe=False).to_numpy() if names else None


def total_of(rows: pa.Table, dataset: Dataset) -> Money | None:
    """Of rows that were read with the money columns."""
    amounts, currency = amounts_in(rows, dataset), dataset.roles.currency
    if amounts is None:
        return None
    return Money.total(amounts, rows[currency].to_numpy() if currency else None)
