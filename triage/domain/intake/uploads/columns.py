"""Asking for other roles or types for a dataset's columns, or for another loading rule."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import pyarrow as pa

from detection.errors import InputError
from detection.tables.role_checks import match_roles
from detection.tables.roles import Roles
from detection.tables.table import ColumnType
from triage.domain.core.changes import record_change
from triage.domain.core.errors import Conflict
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.intake.datasets.loading_rule import LoadingRule, rule_for_row_id, set_rule
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.uploads.arrivals import check_columns
from triage.domain.intake.uploads.changes import ANY_LOSS, CHANGE, Change, loss_from
from triage.domain.intake.uploads.schema import Schema, schema_of
from triage.domain.ranking.scoring.assessments import lane_for_rows
from triage.domain.store.storage.rows import read_newest, read_rows
from triage.models import Dataset, Job, User
from triage.models.jobs import Lane
from triage.models.validators import timezone_names

SAMPLE_CELLS = 500_000


def change_columns(
    user: User,
    dataset: Dataset,
    roles: Roles,
    types: Mapping[str, ColumnType],
    rule: LoadingRule | None = None,
    timezone: str | None = None,
    *,
    accepted: str = "",
) -> Job | None:
    """What changes the stored rows holds, with the roles, once the job that is returned is done.

    A small dataset's dry run happens here, and may raise WouldLose. A large one's is left to the job.
    """
    require(user, Permission.MANAGE, dataset)
    if timezone and timezone not in timezone_names():
        raise InputError("Choose a time zone from the list.")
    schema = schema_of(dataset)
    names = list(schema.types)
    roles = match_roles(roles, names) if names else roles
    rule = rule or rule_for_row_id(schema.rule, schema.roles, roles)
    rule = rule and rule.for_columns(names)
    retyped = {name: kind for name, kind in types.items() if schema.types.get(name, kind) is not kind}
    if names:
        labels = read_rows(dataset, [roles.label] if roles.label and roles.label not in retyped else []).values
        check_columns(roles, schema.types | retyped, labels)
    keeps_rows = not retyped and rule in (None, schema.rule) and timezone in (None, dataset.timezone)
    if keeps_rows or not names:
        with _unchanged(dataset, schema):
            _change_at_once(user, dataset, roles, rule)
        return None

    change, lane = Change(None, rule, retyped, timezone, (schema.roles, roles)), lane_for_rows(dataset)
    if lane is Lane.QUICK and accepted != ANY_LOSS:
        loss_from(dataset, change).check(accepted)
    arguments = {"change": CHANGE.dump_python(change, mode="json"), "user": user.pk, "accepted": accepted}
    with _unchanged(dataset, schema):
        return enqueue("reread", dataset, lane=lane, **arguments)


def sample_of(dataset: Dataset) -> pa.Table:
    """The newest rows, to show what each column holds."""
    return read_newest(dataset, SAMPLE_CELLS // max(len(dataset.columns), 10), dataset.column_names).values


@contextmanager
def _unchanged(dataset: Dataset, schema: Schema) -> Iterator[None]:
    """The checks and the dry run are too slow to hold the lock, so what they judged must still stand under it."""
    with locked(dataset):
        dataset.refresh_from_db()
        if schema_of(dataset) != schema:
            raise Conflict("The dataset's columns have just been changed. Check them, and send this again.")
        yield


def _change_at_once(user: User, dataset: Dataset, roles: Roles, rule: LoadingRule | None) -> None:
    update_dataset(user, dataset, roles=roles)
    if rule:
        record_change(dataset, user, "Loading rule", schema_of(dataset).rule, rule)
        set_rule(dataset, rule)
        dataset.save(update_fields=["stored_rule"])
