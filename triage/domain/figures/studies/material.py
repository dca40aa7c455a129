"""The rows and known outcomes that a study works on. Verdicts are not among them: they cover only what was served."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from detection.arrays import among
from detection.clock import local_dates
from detection.errors import InputError
from detection.evaluation.labelled import LabelledRows
from detection.tables.frames import to_frame
from detection.tables.roles import Roles
from triage.domain.figures.reports.drift import sample_size
from triage.domain.ranking.scoring.feedback import known_outcomes
from triage.domain.ranking.scoring.settling import is_unsettled
from triage.domain.store.storage.rows import read_keys, read_newest, read_rows
from triage.models import Dataset

NO_LABELS = "This dataset has no known outcomes. Choose a known label on its columns page, or import outcomes."


@dataclass(frozen=True)
class Material:
    data: LabelledRows
    values: pa.Table
    """The same rows, as stored."""
    notes: tuple[str, ...]


def has_labels(dataset: Dataset) -> bool:
    return bool(dataset.roles.label) or dataset.outcomes.exists()


def knows_only_incidents(dataset: Dataset) -> bool:
    known = known_outcomes(dataset)
    return bool(len(known.keys) and known.confirmed.all())


def gather_material(
    dataset: Dataset,
    roles: Roles,
    *,
    blank_is_normal: bool,
    rows: int,
    cells: int,
    dates: int | None = None,
    columns: Sequence[str] = (),
) -> Material:
    """At most so many rows, cells and dates of these columns, or else of those that `roles` ranks."""
    columns = columns or roles.ranked_columns
    outline, notes = _past_settling_period(_outline(dataset, blank_is_normal), dataset)
    if not outline.known.any():
        raise InputError(NO_LABELS)
    if not (outline.labels == 0).any():
        raise InputError(
            "Every known outcome is an incident, so there is nothing to tell them from. Add the normal rows' outcomes, "
            "or start a study that is told to count rows without an outcome as normal."
        )
    if blank_is_normal:
        notes += ("Rows without an outcome count as normal.",)
    if dates and roles.time:
        outline, shortened = _newest_dates(outline, dates)
        notes += shortened
    outline, sampled = outline.at_most(min(rows, cells // len(columns)), cells, dataset.ranking.seed)
    stored = read_keys(dataset, outline.keys, columns)
    outline = outline.take(among(outline.keys, stored.keys))  # An upload may have been removed meanwhile.
    data = LabelledRows(to_frame(stored.values, roles, stored.keys), outline.labels, dataset.roles)
    return Material(data, stored.values, notes + sampled)


def newest_labelled_rows(dataset: Dataset) -> LabelledRows:
    """The ranked columns of the newest rows that have an outcome, and of the newest of all."""
    roles, known, most = dataset.roles, known_outcomes(dataset), sample_size(dataset)
    keys = np.union1d(known.keys[-most:], read_newest(dataset, most, []).keys)
    stored = read_keys(dataset, keys, roles.ranked_columns)
    labels = pd.Series(known.confirmed, known.keys, float).reindex(stored.keys)
    return LabelledRows(to_frame(stored.values, roles, stored.keys), labels.to_numpy(), roles)


def _outline(dataset: Dataset, blank_is_normal: bool) -> LabelledRows:
    """Every row's time and label."""
    roles = Roles(dataset.roles.time, timezone=dataset.timezone)
    stored, known = read_rows(dataset, roles.ranked_columns), known_outcomes(dataset)
    labels = pd.Series(known.confirmed, known.keys, float).reindex(stored.keys)
    rows = to_frame(stored.values, roles, stored.keys) if roles.time else pd.DataFrame(index=stored.keys)
    return LabelledRows(rows, (labels.fillna(0) if blank_is_normal else labels).to_numpy(), roles)


def _past_settling_period(outline: LabelledRows, dataset: Dataset) -> tuple[LabelledRows, tuple[str, ...]]:
    """A young row can be known only as an incident, so keeping young rows would flatter every figure."""
    if not outline.roles.time:
        return outline, ()
    young, days = is_unsettled(dataset, outline.rows[outline.roles.time]), dataset.settling_days
    if not young.any():
        return outline, ()
    if not outline.known[~young].any():
        raise InputError(
            f"No row with an outcome is older than the {days} days that an outcome takes to settle. "
            "Add older rows, or shorten that period in the dataset's settings."
        )
    note = f"Rows of the last {days} days are left out, since their outcomes have not settled: {young.sum():,}."
    return outline.take(~young), (note,)


def _newest_dates(outline: LabelledRows, count: int) -> tuple[LabelledRows, tuple[str, ...]]:
    dates = local_dates(outline.rows[outline.roles.time])
    if dates.nunique() <= count:
        return outline, ()
    newest = dates[dates <= dates[outline.known].max()].drop_duplicates().nlargest(count)
    note = f"To bound the work, this uses only the rows from {newest.min():%Y-%m-%d} to {newest.max():%Y-%m-%d}."
    return outline.take(dates.isin(newest).to_numpy()), (note,)
