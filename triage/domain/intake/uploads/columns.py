"""Changing the roles and types of a dataset's columns after its rows are stored."""

from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa

from detection.tables.outcomes import label_outcomes
from detection.tables.role_checks import match_roles
from detection.tables.roles import Roles
from detection.tables.table import ColumnType
from triage.domain.core.changes import record_change
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.core.permissions import Permission, require
from triage.domain.intake.datasets.choices import Chosen, choose, chosen_in
from triage.domain.intake.datasets.rebuilds import lane_to_rebuild
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.uploads.reading import check_columns
from triage.domain.intake.uploads.rebuilding import Change
from triage.domain.intake.uploads.removal import remake
from triage.domain.intake.uploads.schema import columns_of, schema_of
from triage.domain.intake.uploads.suggesting import Wishes, describe_changes
from triage.domain.ranking.queues.today import follow_settings
from triage.domain.store.storage.rows import read_newest, read_rows
from triage.models import Dataset, Job, User
from triage.models.datasets import ROLES

SAMPLE_CELLS = 500_000


def change_columns(user: User, dataset: Dataset, roles: Roles, types: Mapping[str, ColumnType]) -> Job | None:
    """Set the roles, and any columns' types. New types need every file read again, by the job that is returned."""
    require(user, Permission.MANAGE, dataset)
    before = {column.name: column.type for column in columns_of(dataset)}
    roles = match_roles(roles, list(before))
    changed = {name: kind for name, kind in types.items() if before.get(name, kind) is not kind}
    labels = read_rows(dataset, [roles.label] if roles.label and roles.label not in changed else []).values
    check_columns(roles, before | changed, labels)
    if not changed:
        update_dataset(user, dataset, roles=roles)
        return None
    wanted, present = (ROLES.dump_python(each, mode="json") for each in (roles, dataset.roles))
    lane = lane_to_rebuild(dataset)
    return enqueue("reread", dataset, lane=lane, user=user.pk, types=changed, roles=wanted, before=present)


def sample_of(dataset: Dataset) -> pa.Table:
    """The newest rows, to show what each column holds."""
    names = [column.name for column in columns_of(dataset)]
    return read_newest(dataset, SAMPLE_CELLS // max(len(names), 10), names).values


def reread(job: Job) -> None:
    """Bring the rows in line with the dataset's zone and row id, and with the job's types."""
    dataset = job.dataset
    if "types" in job.arguments:
        remake(job, _change_of_types(job))
    elif job.arguments.get("rematch") or schema_of(dataset).timezone != dataset.timezone:
        remake(job, Change(timezone=dataset.timezone))


def keep_old_zone(job: Job) -> None:
    """When the files could not be read in a new zone, the dataset goes back to the one that its times were read in."""
    dataset = Dataset.objects.get(pk=job.dataset_id)
    zone = schema_of(dataset).timezone
    if zone != dataset.timezone and not dataset.jobs.unfinished().filter(kind="reread").exists():
        record_change(dataset, None, "Time zone", dataset.timezone, f"{zone}, since the files were not read again")
        Dataset.objects.filter(pk=dataset.pk).update(timezone=zone, earliest_today=dataset.today)
        follow_settings(Dataset.objects.get(pk=dataset.pk))


def _change_of_types(job: Job) -> Change:
    dataset, user = job.dataset, User.objects.get(pk=job.arguments["user"])
    old_types, old_roles = schema_of(dataset).types, dataset.roles
    types = {name: ColumnType(kind) for name, kind in job.arguments["types"].items() if name in old_types}
    roles = _roles_for(job, list(old_types))
    chosen = Chosen(tuple(old_types), roles.series, chosen_in(dataset).types | types, roles.ledger)

    def on_commit() -> None:
        if dataset.roles.label:
            label_outcomes(read_rows(dataset, [dataset.roles.label]).values, dataset.roles)
        choose(dataset, chosen)
        dataset.save(update_fields=["chosen"])
        for name, kind in types.items():
            record_change(dataset, user, f"Type of {name}", old_types[name], kind)
        if changes := describe_changes(old_roles, dataset.roles):
            record_change(dataset, user, "Roles", after="; ".join(changes))

    return Change(user=user, wishes=Wishes(chosen, roles), timezone=dataset.timezone, on_commit=on_commit)


def _roles_for(job: Job, names: list[str]) -> Roles:
    """The roles that were asked for with the types, except where someone has changed a column's role since."""
    now = job.dataset.roles
    wanted = ROLES.validate_python(job.arguments["roles"])
    before = ROLES.validate_python(job.arguments.get("before", job.dataset.stored_roles))
    if replace(before, timezone=now.timezone) == now:
        return wanted
    roles = replace(now, series=wanted.series if now.series == before.series else now.series)
    roles = replace(roles, ledger=wanted.ledger if now.ledger == before.ledger else now.ledger)
    for name in names:
        if now.role_of(name) is before.role_of(name):
            roles = roles.with_role(name, wanted.role_of(name))
    return roles
