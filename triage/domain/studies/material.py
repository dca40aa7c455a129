"""The rows and known outcomes that a study works on. Verdicts are not among them: they cover only what was served."""

from dataclasses import dataclass
from datetime import timedelta

import pandas as pd
import pyarrow as pa
from django.utils import timezone

from detection.arrays import among
from detection.errors import InputError
from detection.evaluation.labelled import LabelledRows
from detection.tables.frames import to_frame
from detection.tables.roles import Roles
from triage.domain.scoring.feedback import known_outcomes
from triage.domain.storage.rows import read_keys, read_rows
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


def gather_material(
    dataset: Dataset, roles: Roles, *, blank_is_normal: bool, rows: int, cells: int, dates: int | None = None
) -> Material:
    """At most so many rows, cells and dates of the columns that `roles` ranks. Only those rows are read in full."""
    outline, notes = _settled(_outline(dataset, blank_is_normal), dataset.settling_days)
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
        outline = _newest_dates(outline, dates)
    outline, sampled = outline.at_most(min(rows, cells // len(roles.ranked_columns)), cells, dataset.ranking.seed)
    stored = read_keys(dataset, outline.keys, roles.ranked_columns)
    outline = outline.take(among(outline.keys, stored.keys))  # An upload may have been removed meanwhile.
    data = LabelledRows(to_frame(stored.values, roles, stored.keys), outline.labels, dataset.roles)
    return Material(data, stored.values, notes + sampled)


def _outline(dataset: Dataset, blank_is_normal: bool) -> LabelledRows:
    """Every row's time and label."""
    roles = Roles(dataset.roles.time, timezone=dataset.timezone)
    stored, known = read_rows(dataset, roles.ranked_columns), known_outcomes(dataset)
    labels = pd.Series(known.confirmed, known.keys, float).reindex(stored.keys)
    rows = to_frame(stored.values, roles, stored.keys) if roles.time else pd.DataFrame(index=stored.keys)
    return LabelledRows(rows, (labels.fillna(0) if blank_is_normal else labels).to_numpy(), roles)


def _settled(outline: LabelledRows, days: int) -> tuple[LabelledRows, tuple[str, ...]]:
    """A young row can be known only as an incident, so keeping young rows would flatter every figure."""
    if not (outline.roles.time and days):
        return outline, ()
    young = (outline.rows[outline.roles.time] > timezone.now() - timedelta(days=days)).to_numpy()
    if not young.any():
        return outline, ()
    if not outline.known[~young].any():
        raise InputError(
            f"No row with an outcome is older than the {days} days that an outcome takes to settle. "
            "Add older rows, or shorten that period in the dataset's settings."
        )
    note = f"Rows of the last {days} days are left out, since their outcomes have not settled: {young.sum():,}."
    return outline.take(~young), (note,)


def _newest_dates(outline: LabelledRows, count: int) -> LabelledRows:
    dates = outline.rows[outline.roles.time].dt.tz_localize(None).dt.normalize()
    newest = dates[outline.known].drop_duplicates().nlargest(count)
    return outline.take(dates.isin(newest).to_numpy())
