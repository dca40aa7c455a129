"""What a person should know about a file that fits the dataset."""

from datetime import timedelta

import pandas as pd
from django.utils import timezone

from detection.arrays import Mask
from detection.history.strays import TELLING_TIMES, late_strays, newest_time
from detection.tables.names import listed
from detection.tables.roles import Roles
from detection.tables.table import Table
from triage.domain.intake.uploads.schema import Schema
from triage.domain.store.storage.rows import recall_newest
from triage.models import Dataset


def column_notices(table: Table, schema: Schema) -> list[str]:
    here, known, notices = set(table.names), schema.types, []
    if absent := [name for name in known if name not in here]:
        notices.append(f"The file has no column {listed(absent)}.")
    if new := [name for name in table.names if known and name not in known]:
        until = "" if table.layout.format.is_sparse else ", and ignored until given a role"
        notices.append(f"New to this dataset{until}: {listed(new)}.")
    return notices


def time_notices(dataset: Dataset, table: Table, roles: Roles, is_new: Mask) -> list[str]:
    """About new rows that are too old to be queued, or long after all others."""
    time = roles.time
    if not time or time not in table.names:
        return []
    arriving = table.values[time].to_pandas().set_axis(table.rows)[is_new].dropna()
    if arriving.empty:
        return []
    stored = (
        [recall_newest(dataset, TELLING_TIMES, [time]).values[time].to_pandas()]
        if time == dataset.roles.time and dataset.columns
        else []
    )
    times = pd.concat([*stored, arriving.nlargest(TELLING_TIMES)])

    newest = newest_time(times, dataset.stray_gap, timezone.now())
    if stored and newest and min(newest, timezone.now()) - arriving.max() > timedelta(days=dataset.eligible_days):
        return [
            f"All {len(arriving):,} new rows are more than {dataset.eligible_days} days older than the dataset's "
            "newest, so they are history and none is queued. To queue them, let rows stay eligible for longer."
        ]
    strays = arriving[arriving.isin(times[late_strays(times, dataset.stray_gap)])]
    if strays.empty:
        return []
    return [
        f'The "{time}" of {len(strays):,} rows (the first is row {strays.index[0]:,}) is long after all others. '
        "They can be queued, and they do not make the other rows history."
    ]
