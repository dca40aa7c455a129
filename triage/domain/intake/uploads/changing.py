"""The job that carries out a change to stored rows, all at once or not at all."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from detection.arrays import among
from detection.errors import InputError
from detection.tables.role_checks import check_roles
from detection.tables.table import ColumnType
from triage.domain.core.changes import record_change
from triage.domain.core.jobs.lifecycle import enqueue, report_progress, this_attempt
from triage.domain.intake.matching.removed_rows import forget, remember
from triage.domain.intake.outcomes.imports import follow_rows
from triage.domain.intake.uploads import suggesting
from triage.domain.intake.uploads.changes import CHANGE, Plan, WouldLose, changed_schema, plan_change
from triage.domain.intake.uploads.schema import save_schema, schema_of, with_all_columns
from triage.domain.intake.uploads.verdicts import carry_out
from triage.domain.ranking.queues.today import follow_settings
from triage.domain.ranking.scoring.assessments import outdate_scoring, request_reassessment
from triage.domain.store.privacy.mentioned_values import keep_mentioned_values
from triage.domain.store.privacy.reasons import mark_as_outdated
from triage.domain.store.storage.compaction import request_compaction
from triage.domain.store.storage.revisions import revising
from triage.domain.store.storage.rows import with_keys
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN
from triage.domain.store.storage.versions import Versions
from triage.models import Dataset, DriftCheck, Job, Segment, Upload, User
from triage.models.bulk import save_fields

PLANNED = 0.7
"""How far the progress bar stands once the files are read."""


def change_rows(job: Job) -> None:
    """It is its own dry run: it stops at a loss that nobody has accepted, and a retry accepts that very loss."""
    try:
        _change(job)
    except WouldLose as refusal:
        this_attempt(job).update(arguments=job.arguments | {"accepted": str(refusal.loss)})
        raise InputError(f"{refusal.loss} Nothing was changed. To go on all the same, retry this job.") from None


def _change(job: Job) -> None:
    """Ranking follows in a job of its own, so that this one has either changed nothing or succeeded."""
    dataset, change = job.dataset, CHANGE.validate_python(job.arguments["change"])
    user = User.objects.filter(pk=job.arguments.get("user") or 0).first()
    upload = dataset.uploads.live().filter(pk=change.without or 0).first()
    if change.without and not (upload and upload.status == job.arguments["status"]):
        return  # It has gone already, or it had failed and has been tried again.
    plan = plan_change(dataset, change, lambda fraction: report_progress(job, PLANNED * fraction))
    keep_mentioned_values(dataset)
    with revising(dataset) as revision:
        revision.drop(with_keys(plan.before.row_keys) if change.without else None)
        revision.add(plan.after.logs(), plan.schema.roles)
        with revision.commit():
            report_progress(job, PLANNED)
            fates = plan.fates(dataset)
            plan.loss(dataset, fates).check(job.arguments.get("accepted", ""))
            dataset.alerts.waiting().filter(assignee=None).delete()
            _follow_rows(dataset, plan)
            why = f"{upload.name} was removed" if upload else "its row was merged with another"
            carry_out(dataset, fates, user, why)
            _recount_uploads(dataset, plan)
            _change_schema(dataset, plan, user)
            if upload:
                _take_out(upload, user)
                suggesting.suggest_again(dataset)
            _rank_again(dataset)


def _follow_rows(dataset: Dataset, plan: Plan) -> None:
    """A row that was removed is known again by what the rule goes by, and one that was merged by its first line."""
    before, is_gone = plan.before, among(plan.before.keys, plan.gone)
    if plan.change.without:
        old, rows = schema_of(dataset), before.logs()[Segment.Log.CURRENT]
        rows = with_all_columns(rows.filter(among(rows[KEY].to_numpy(), plan.gone)), old)
        remember(dataset, rows, old.key or old.compared(rows))
    else:
        remember(dataset, before.lines.filter(before.is_first & is_gone), [ORIGIN])
    forget(dataset, plan.added)
    follow_rows(dataset, gone=plan.gone, returned=plan.added)


def _recount_uploads(dataset: Dataset, plan: Plan) -> None:
    """What was new in one upload may now be so in a later one."""
    before, after = _counts(plan.before), _counts(plan.after)
    uploads = list(dataset.uploads.filter(id__among=[pk for pk in after if after[pk] != before[pk]]))
    for upload in uploads:
        counts = Counter({"": upload.stored_rows, KEY: upload.new_rows, **upload.updated_columns})
        counts = counts + after[upload.pk] - before[upload.pk]
        upload.stored_rows, upload.new_rows = counts.pop("", 0), counts.pop(KEY, 0)
        upload.updated_columns = dict(counts)
    save_fields(uploads, ["stored_rows", "new_rows", "updated_columns"])


def _counts(versions: Versions) -> dict[int, Counter[str]]:
    """By upload, its lines that stored anything (under no name), began a row (under KEY) or changed each column."""
    senders, counts = versions.origins // KEYS_AN_UPLOAD, defaultdict[int, Counter[str]](Counter)
    kinds = {"": versions.is_first | versions.is_update, KEY: versions.is_first, **versions.changes}
    for name, lines in kinds.items():
        for sender, count in zip(*np.unique(senders[lines], return_counts=True), strict=True):
            counts[int(sender)][name] = int(count)
    return counts


def _change_schema(dataset: Dataset, plan: Plan, user: User | None) -> None:
    """The change is made to the roles as they are now, since a person may have changed them while this job ran."""
    old, new = schema_of(dataset), plan.schema
    if new.columns:
        new = changed_schema(replace(old, columns=new.columns), plan.change)
    if set(plan.change.types.values()) - {ColumnType.TEXT}:
        dataset.uploads.update(is_stored_whole=False)  # A cell that is not of its new type is blank in the store.
    if plan.change.types:
        check_roles(new.roles, new.types)
    changes = {"Loading rule": (old.rule, new.rule), "Time zone": (old.roles.timezone, new.roles.timezone)}
    changes |= {f"Type of {name}": (old.types[name], kind) for name, kind in new.types.items()}
    for subject, (before, after) in changes.items():
        if before != after:
            record_change(dataset, user, subject, before, after)
    if new.columns and (moves := suggesting.describe_changes(old.roles, new.roles)):
        record_change(dataset, user, "Roles", after="; ".join(moves))
    if new.roles.timezone != dataset.timezone:
        dataset.earliest_today, dataset.timezone = dataset.today, new.roles.timezone
    if old.columns:
        save_schema(dataset, new)
    dataset.save(update_fields=["timezone", "earliest_today"])


def _take_out(upload: Upload, user: User | None) -> None:
    """One that failed after its rows were stored stays, to be previewed again."""
    dataset = upload.dataset
    mark_as_outdated(upload)
    # The uploads after it were judged against it.
    DriftCheck.objects.filter(dataset=dataset, last_upload__gt=upload.pk).update(last_upload=upload.pk)
    if upload.status == Upload.Status.FAILED:
        emptied = dict.fromkeys(["rows", "new_rows", "stored_rows"], 0)
        dataset.uploads.filter(pk=upload.pk).update(**emptied, updated_columns={}, is_live=False)
    else:
        record_change(dataset, user, f"Upload {upload.name}", f"{upload.rows:,} rows", "removed")
        upload.delete()


def _rank_again(dataset: Dataset) -> None:
    outdate_scoring(dataset)
    request_compaction(dataset)
    request_reassessment(dataset)
    follow_settings(dataset)
    if dataset.columns:
        enqueue("recalibrate_daily", dataset)
        enqueue("check_drift", dataset)
