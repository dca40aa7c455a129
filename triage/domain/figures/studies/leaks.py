"""Pointing out the ranked columns that give outcomes away, and taking out those that cannot help with new rows."""

from django.db.models import F

from detection.evaluation.drift import Drift, Notice
from detection.evaluation.leaks import Leak, find_leaks
from detection.tables.roles import Role
from triage.domain.core.changes import record_change
from triage.domain.core.locks import locked
from triage.domain.figures.reports.drift import raise_notices
from triage.domain.figures.studies.material import has_labels, newest_labelled_rows
from triage.domain.ranking.queues.today import follow_settings
from triage.domain.store.derived_columns import note_definitions
from triage.models import Dataset, Job

UPDATES_READ = 100


def changed_columns(dataset: Dataset) -> set[str]:
    """Those that recent uploads have rewritten in rows that were already there."""
    updates = dataset.uploads.live().filter(stored_rows__gt=F("new_rows")).reverse()[:UPDATES_READ]
    return {name for columns in updates.values_list("updated_columns", flat=True) for name in columns}


def check_leaks(job: Job) -> None:
    """Each is told once, so a column that a lead puts back stays."""
    dataset = job.dataset
    leaks = list(find_leaks(newest_labelled_rows(dataset), changed_columns(dataset))) if has_labels(dataset) else []
    with locked(dataset):
        dataset.refresh_from_db()
        for leak in leaks:
            notice = _notice_of(leak)
            if not dataset.drift_notices.filter(kind=notice.kind, column=leak.column).exists():
                raise_notices(dataset, [notice])
                if leak.comes_late:
                    _ignore(dataset, leak.column)


def _notice_of(leak: Leak) -> Notice:
    if leak.comes_late:
        remedy = "New rows lack what it tells, so the ranking now ignores it. The columns page can put it back."
        return Notice(Drift.IGNORED_LEAK, f"{leak} {remedy}", leak.column)
    remedy = "If it is filled in only once they are known, ignore it on the columns page."
    return Notice(Drift.LEAK, f"{leak} {remedy}", leak.column)


def _ignore(dataset: Dataset, column: str) -> None:
    record_change(dataset, None, f'Role of "{column}"', dataset.roles.role_of(column), Role.IGNORED)
    dataset.roles = dataset.file_roles.with_role(column, Role.IGNORED)
    if dataset.derived_columns.filter(name=column).update(role=Role.IGNORED):
        note_definitions(dataset)
    dataset.save(update_fields=["stored_roles"])
    follow_settings(dataset)
