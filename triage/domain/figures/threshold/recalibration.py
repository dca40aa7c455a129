"""Moving the threshold by the lead's policy."""

from datetime import timedelta
from operator import attrgetter
from typing import Any

from django.utils.timezone import now

from detection.evaluation.threshold import Line, Ranking, Recalibration
from triage.domain.core.changes import record_change
from triage.domain.core.errors import Conflict
from triage.domain.core.jobs.lifecycle import enqueue, report_progress
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.figures.threshold.calibrations import policy_of
from triage.domain.figures.threshold.versions import add_version, latest_ranking, unsaved_version
from triage.models import Calibration, Dataset, Job, ThresholdPolicy, User

State = Calibration.State
DECLINE_HOLDS = timedelta(days=7)
"""How long no line is proposed after one was declined, unless the policy changes."""


def update_policy(user: User, dataset: Dataset, **fields: Any) -> ThresholdPolicy:
    """Save the lead's choice, and recalibrate by it."""
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        before, policy = policy_of(dataset), policy_with(dataset, **fields)
        policy.save()
        for name in fields:
            if (old := getattr(before, name)) != (new := getattr(policy, name)):
                record_change(dataset, user, f"Threshold policy: {name.replace('_', ' ')}", old, new)
        enqueue("recalibrate", dataset)
    return policy


def policy_with(dataset: Dataset, **fields: Any) -> ThresholdPolicy:
    """The dataset's policy with these changes, checked but not saved."""
    policy = policy_of(dataset)
    for name, value in fields.items():
        setattr(policy, name, value)
    policy.full_clean()
    return policy


def preview(dataset: Dataset, policy: ThresholdPolicy) -> Recalibration | None:
    """What recalibrating now would do. None until a queue has been ranked."""
    ranking, current = latest_ranking(dataset), dataset.calibrations.in_force()
    return ranking.recalibrate(policy.policy, current.threshold if current else None) if ranking else None


def request_recalibration(user: User, dataset: Dataset) -> Job:
    require(user, Permission.MANAGE, dataset)
    return enqueue("recalibrate", dataset)


def recalibrate_after_scoring(job: Job) -> None:
    """Holds a place behind the day's scoring. Recalibration has another sequence, so that leads need not wait."""
    has_paused = job.dataset.jobs.unfinished().filter(kind="reassess").exists()
    enqueue("recalibrate_daily" if has_paused else "recalibrate", job.dataset)


def recalibrate_job(job: Job) -> None:
    dataset = job.dataset
    policy, current = policy_of(dataset), dataset.calibrations.in_force()
    ranking = None if current and current.pinned else latest_ranking(dataset)
    calibration = _next_version(dataset, ranking, policy, current) if ranking else None
    report_progress(job, 0.9)
    with locked(dataset):
        # If a lead approved or rolled back meanwhile, that is the later word.
        if ranking and calibration and current == dataset.calibrations.in_force():
            if policy.needs_approval and calibration.threshold != calibration.threshold_before:
                calibration.state = State.PROPOSED
            waits = calibration.state == State.PROPOSED
            is_refused = waits and was_declined(dataset, ranking, policy, calibration.after)
            if not (is_refused or _repeats(calibration, dataset.calibrations.first())):
                add_version(calibration)
        for check in ("check_drift", "check_queue", "check_leaks"):
            enqueue(check, dataset)


def apply_line(user: User, dataset: Dataset) -> Calibration:
    """Put the line that the policy gives now in force, at once. Asking for it is the approval."""
    require(user, Permission.MANAGE, dataset)
    if not (ranking := latest_ranking(dataset)):
        raise Conflict("There is no line to apply until a queue has been ranked.")
    with locked(dataset):
        current = dataset.calibrations.in_force()
        if current and current.pinned:
            raise Conflict(f"{current} is a rollback, which holds until it is released. Release it first.")
        calibration = _next_version(dataset, ranking, policy_of(dataset), current)
        if current and _repeats(calibration, current):
            return current
        add_version(calibration, user)
    return calibration


def was_declined(dataset: Dataset, ranking: Ranking, policy: ThresholdPolicy, line: Line) -> bool:
    """Whether the latest version is a declined one of this policy, that is either recent or much like this line."""
    latest = dataset.calibrations.first()
    if latest is None or latest.declined_at is None or latest.aim != policy.policy.aim:
        return False
    return now() - latest.declined_at < DECLINE_HOLDS or line.is_like(ranking.line_at(latest.threshold))


def _next_version(
    dataset: Dataset, ranking: Ranking, policy: ThresholdPolicy, current: Calibration | None
) -> Calibration:
    result = ranking.recalibrate(policy.policy, current.threshold if current else None)
    calibration = unsaved_version(dataset, result, ranking, goal=policy.goal, aim=policy.policy.aim)
    if current and not ranking.pool.size:
        calibration.stored_map = current.stored_map  # The next rows need their chances before the next recalibration.
    return calibration


def _repeats(new: Calibration, latest: Calibration | None) -> bool:
    """Whether it says nothing that the latest version does not, as when a job runs twice."""
    gist = attrgetter("state", "threshold", "aim", "reason", "decided", "confirmed")
    return latest is not None and gist(new) == gist(latest)
