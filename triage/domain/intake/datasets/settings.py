"""Creating a dataset, changing its settings, and removing it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, is_dataclass
from functools import partial
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Model

from detection.detectors.registry import check_parameters
from detection.errors import InputError
from detection.ranking.settings import RankingSettings
from detection.tables.names import find_column
from triage.domain.core.audit import audit
from triage.domain.core.changes import record_change
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, may_create_datasets, require
from triage.domain.intake.datasets.choices import confirm_roles
from triage.domain.ranking.queues.today import follow_settings
from triage.domain.ranking.scoring.assessments import lane_for_rows
from triage.domain.store.privacy.shown import restored
from triage.domain.store.storage.files import delete_folder, delete_on_commit
from triage.domain.store.storage.rows import count_rows
from triage.models import Alert, AuditAction, Dataset, Draft, Job, MemberRole, Upload, User, Verdict, Withdrawal
from triage.models.bulk import delete_unread

USUAL_REASONS = ["Known and harmless", "Data error", "Checked with the owner", "Duplicate"]
AUDITED = ("masked_columns", "retention_days")
NUMEROUS_RECORDS: dict[type[Model], str] = {
    Withdrawal: "alert__dataset",
    Verdict: "alert__dataset",
    Alert: "dataset",
    Upload: "dataset",
    Job: "dataset",
}
"""Each with its way to the dataset. All else that points at them has a way there of its own."""


@dataclass(frozen=True)
class Contents:
    uploads: int
    rows: int
    alerts: int
    verdicts: int
    members: int


@transaction.atomic
def create_dataset(user: User, **fields: Any) -> Dataset:
    if not may_create_datasets(user):
        raise PermissionDenied("Only a lead or an admin can create a dataset.")
    dataset = Dataset(**{"verdict_reasons": USUAL_REASONS} | fields)
    _check(dataset)
    dataset.save()
    dataset.memberships.create(user=user, role=MemberRole.LEAD, capacity=0)
    record_change(dataset, user, "Dataset", after=dataset.name)
    return dataset


def update_dataset(user: User, dataset: Dataset, **fields: Any) -> None:
    """Set any of the dataset's fields, or its `roles` or `ranking`. A new zone holds once its job is done."""
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        dataset.refresh_from_db()
        before, zone, today = _settings(dataset, fields), dataset.timezone, dataset.today
        ranking = dataset.ranking
        for name, value in restored(dataset, fields).items():
            setattr(dataset, name, value)
        _drop_outdated_grouping(dataset, ranking)
        if "masked_columns" in fields and dataset.columns:
            names = list(dataset.column_types)
            dataset.masked_columns = [find_column(name, names) for name in dataset.masked_columns]
        if "roles" in fields:
            confirm_roles(dataset)
        _check(dataset)
        if dataset.timezone != zone and dataset.uploads.exists():
            change, dataset.timezone = {"timezone": dataset.timezone}, zone
            enqueue("reread", dataset, lane=lane_for_rows(dataset), change=change, user=user.pk)
        elif dataset.timezone != zone and dataset.queues.exists():
            dataset.earliest_today = today
        dataset.save()
        changed = {name: value for name, value in _settings(dataset, fields).items() if value != before[name]}
        for name, value in changed.items():
            record_change(dataset, user, name, before[name], value)
            if name in _settings(dataset, AUDITED):
                audit(AuditAction.SETTING, user, f"{name}: {before[name] or 'none'} to {value or 'none'}", dataset)
        if changed:
            follow_settings(dataset)


def contents_of(dataset: Dataset) -> Contents:
    """What would go with the dataset."""
    return Contents(
        uploads=dataset.uploads.count(),
        rows=count_rows(dataset),
        alerts=dataset.alerts.count(),
        verdicts=Verdict.objects.filter(alert__dataset=dataset).count(),
        members=dataset.memberships.count(),
    )


def remove_dataset(user: User, dataset: Dataset) -> None:
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        transaction.on_commit(partial(delete_folder, f"datasets/{dataset.pk}"))
        audit(AuditAction.SETTING, user, "Removed the dataset, with all that it held", dataset)
        # A draft that shares an upload's file deletes it in its turn.
        files = dataset.uploads.exclude(source="").exclude(source__in=Draft.objects.values("source"))
        delete_on_commit(files.values_list("source", flat=True))
        for model, way in NUMEROUS_RECORDS.items():
            delete_unread(model._base_manager.filter(**{way: dataset}))
        dataset.delete()


def _drop_outdated_grouping(dataset: Dataset, before: RankingSettings) -> None:
    """Grouping and following replace each other, and end when their column is no longer an entity."""
    after, roles = dataset.ranking, dataset.roles
    if after.group_by == before.group_by and (after.follow or after.group_by not in roles.entities):
        dataset.stored_ranking["group_by"] = None
    if after.follow == before.follow and (after.group_by or after.follow not in roles.entities or roles.series):
        dataset.stored_ranking["follow"] = None


def _check(dataset: Dataset) -> None:
    dataset.full_clean()
    ranking, roles = dataset.ranking, dataset.roles
    for name, parameters in ranking.detectors.items():
        check_parameters(name, parameters)
    if ranking.group_by not in (None, *roles.entities):
        raise InputError(f'Rows can be grouped only by an entity column, and "{ranking.group_by}" is not one.')
    if ranking.follow not in (None, *roles.entities):
        raise InputError(f'Only an entity column can be followed, and "{ranking.follow}" is not one.')
    if ranking.follow and (ranking.group_by or roles.series):
        raise InputError("Rows that are grouped, or read as series, have no actor to follow.")
    if ranking.outside_score_only and not roles.score:
        raise InputError("To rank by an outside score alone, first give a column that role.")
    if dataset.columns:
        ranking.check_amount(roles)
    if dataset.normal_from and dataset.normal_until and dataset.normal_from > dataset.normal_until:
        raise InputError("The known-normal dates end before they begin.")
    if (dataset.normal_from or dataset.normal_until) and not roles.time:
        raise InputError("Known-normal dates need a time column. Mark an upload as known normal instead.")


def _settings(dataset: Dataset, names: Iterable[str]) -> dict[str, Any]:
    """The named settings by their titles in the history, one for each part of the roles and the ranking."""
    settings: dict[str, Any] = {}
    for name in names:
        value = getattr(dataset, name)
        if is_dataclass(value) and not isinstance(value, type):
            settings |= {f"{name}: {part}": item for part, item in asdict(value).items() if part != "timezone"}
        else:
            settings[str(getattr(Dataset._meta.get_field(name), "verbose_name", name))] = value
    return {title.replace("_", " ").capitalize(): value for title, value in settings.items()}
