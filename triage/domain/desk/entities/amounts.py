"""Rows' amounts, as far as they may be shown."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.storage.rows import StoredRows
from triage.models import Dataset

Amounts = NDArray[np.float64]


def shown_role(dataset: Dataset, column: str | None) -> str | None:
    """A column that a lead masked is neither totalled nor plotted."""
    return None if column in reader_of(dataset).columns else column


def amounts_in(rows: StoredRows, dataset: Dataset) -> Amounts | None:
    """A blank is NaN."""
    amount = shown_role(dataset, dataset.roles.amount)
    return rows.values[amount].cast(pa.float64(), safe=False).to_numpy() if amount else None


def total(amounts: Amounts | None) -> float | None:
    """None without amounts, or if they add up to more than a number can hold."""
    with np.errstate(over="ignore", invalid="ignore"):
        summed = np.nan if amounts is None else np.nansum(amounts)
    return float(f"{summed:.15g}") if np.isfinite(summed) else None
