"""Moving the threshold: by policy, by approval, or back to an earlier version."""

from dataclasses import asdict
from datetime import timedelta
from operator import attrgetter
from typing import Any

from django.urls import reverse
from django.utils.timezone import now

from detection.evaluation.threshold import Line, Ranking, Recalibration
from triage.domain.changes import record_change
from triage.domain.errors import Conflict, NotFound
from triage.domain.jobs.lifecycle import enqueue, report_progress
from triage.domain.locks import locked
from triage.domain.outcomes.known import outcomes_by_key
from triage.domain.outgoing.events import record_event
from triage.domain.permissions import Permission, require
from triage.domain.queues.today import request_rerank
from triage.domain.threshold.calibrations import policy_of, usual_capacity
from triage.domain.threshold.evidence import ranking_of
from triage.models import Calibration, Dataset, EventType, Job, ThresholdPolicy, User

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
    ranking, current = _latest_ranking(dataset), dataset.calibrations.in_force()
    return ranking.recalibrate(policy.policy, current.threshold if current else None) if ranking else None


def request_recalibration(user: User, dataset: Dataset) -> Job:
    require(user, Permission.MANAGE, dataset)
    return enqueue("recalibrate", dataset)


def recalibrate_after_scoring(job: Job) -> None:
    """Holds a place behind the day's scoring. Recalibration has another sequence, so that leads need not wait."""
    enqueue("recalibrate", job.dataset)


def recalibrate_job(job: Job) -> None:
    dataset = job.dataset
    policy, current = policy_of(dataset), dataset.calibrations.in_force()
    ranking = None if current and current.pinned else _latest_ranking(dataset)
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
                _add(calibration)
        enqueue("check_drift", dataset)


def apply_line(user: User, dataset: Dataset) -> Calibration:
    """Put the line that the policy gives now in force, at once. Asking for it is the approval."""
    require(user, Permission.MANAGE, dataset)
    if not (ranking := _latest_ranking(dataset)):
        raise Conflict("There is no line to apply until a queue has been ranked.")
    with locked(dataset):
        current = dataset.calibrations.in_force()
        if current and current.pinned:
            raise Conflict(f"{current} is a rollback, which holds until it is released. Release it first.")
        calibration = _next_version(dataset, ranking, policy_of(dataset), current)
        if current and _repeats(calibration, current):
            return current
        _add(calibration, user)
    return calibration


def was_declined(dataset: Dataset, ranking: Ranking, policy: ThresholdPolicy, line: Line) -> bool:
    """Whether the latest version is a declined one of this policy, that is either recent or much like this line."""
    latest = dataset.calibrations.first()
    if latest is None or latest.declined_at is None or latest.aim != policy.policy.aim:
        return False
    return now() - latest.declined_at < DECLINE_HOLDS or line.is_like(ranking.line_at(latest.threshold))


def approve(user: User, dataset: Dataset, version: int) -> Calibration:
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        calibration = _proposal(dataset, version, settled_as=State.APPLIED)
        if calibration.state == State.PROPOSED:
            _apply(calibration, user)
    return calibration


def decline(user: User, dataset: Dataset, version: int) -> Calibration:
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        calibration = _proposal(dataset, version, settled_as=State.DECLINED)
        if calibration.state == State.PROPOSED:
            calibration.state, calibration.declined_at, calibration.settled_by = State.DECLINED, now(), user
            calibration.save()
    return calibration


def roll_back(user: User, dataset: Dataset, version: int) -> Calibration:
    """Put an earlier version back in force until it is released, as a new one, so that the history only grows."""
    require(user, Permission.MANAGE, dataset)
    ranking = _latest_ranking(dataset)
    with locked(dataset):
        earlier, current = _version(dataset, version), dataset.calibrations.in_force()
        if earlier.state != State.APPLIED or current is None or ranking is None:
            raise Conflict(f"Version {version} was never in force, so there is nothing to go back to.")
        if current.pinned and (earlier.threshold, earlier.stored_map) == (current.threshold, current.stored_map):
            return current
        before, after = ranking.line_at(current.threshold), ranking.line_at(earlier.threshold)
        result = Recalibration(earlier.probability_map, before, after, f"Rolled back to version {version}.")
        restored = _unsaved(dataset, result, ranking, goal=earlier.goal, aim=earlier.aim, pinned=True)
        _add(restored, user)
    return restored


def release(user: User, dataset: Dataset, version: int) -> Calibration:
    """Let the policy move the line again after a rollback."""
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        calibration, current = _version(dataset, version), dataset.calibrations.in_force()
        if current and current.pinned and current != calibration:
            raise Conflict(f"{current} has replaced version {version}, and is the one that holds the line.")
        if calibration.pinned and calibration == current:
            calibration.pinned = False
            calibration.save()
            record_change(dataset, user, "Threshold", f"held at version {version}", "released")
            enqueue("recalibrate", dataset)
    return calibration


ACTIONS = {"approve": approve, "decline": decline, "roll-back": roll_back, "release": release}


def _latest_ranking(dataset: Dataset) -> Ranking | None:
    return ranking_of(dataset, outcomes_by_key(dataset), usual_capacity(dataset))


def _next_version(
    dataset: Dataset, ranking: Ranking, policy: ThresholdPolicy, current: Calibration | None
) -> Calibration:
    result = ranking.recalibrate(policy.policy, current.threshold if current else None)
    calibration = _unsaved(dataset, result, ranking, goal=policy.goal, aim=policy.policy.aim)
    if current and not ranking.pool.size:
        calibration.stored_map = current.stored_map  # The next rows need their chances before the next recalibration.
    return calibration


def _unsaved(dataset: Dataset, result: Recalibration, ranking: Ranking, **fields: object) -> Calibration:
    return Calibration(
        dataset=dataset,
        state=State.APPLIED,
        reason=result.reason,
        held=result.held,
        cut_short=result.cut_short,
        decided=ranking.evidence.decided,
        confirmed=ranking.evidence.confirmed,
        stored_map=asdict(result.probability_map) if result.probability_map else None,
        **asdict(result.after),
        **{f"{name}_before": value for name, value in asdict(result.before).items()},
        **fields,
    )


def _repeats(new: Calibration, latest: Calibration | None) -> bool:
    """Whether it says nothing that the latest version does not, as when a job runs twice."""
    gist = attrgetter("state", "threshold", "aim", "reason", "decided", "confirmed")
    return latest is not None and gist(new) == gist(latest)


def _add(calibration: Calibration, user: User | None = None) -> None:
    versions = calibration.dataset.calibrations
    versions.filter(state=State.PROPOSED).update(state=State.OVERTAKEN)
    calibration.version = versions.count() + 1
    if calibration.state == State.APPLIED:
        _apply(calibration, user)
    else:
        calibration.save()
        link, data = reverse("threshold", args=[calibration.dataset_id]), {"version": calibration.version}
        record_event(calibration.dataset, EventType.THRESHOLD_PROPOSED, data, link=link)


def _version(dataset: Dataset, version: int) -> Calibration:
    if calibration := dataset.calibrations.filter(version=version).first():
        return calibration
    raise NotFound(f"There is no version {version}.")


def _proposal(dataset: Dataset, version: int, *, settled_as: str) -> Calibration:
    calibration = _version(dataset, version)
    if calibration.state not in (State.PROPOSED, settled_as):
        raise Conflict(f"Version {version} is not waiting for approval: it was {calibration.state}.")
    return calibration


def _apply(calibration: Calibration, user: User | None) -> None:
    calibration.state, calibration.applied_at, calibration.settled_by = State.APPLIED, now(), user
    calibration.save()
    if calibration.threshold != calibration.threshold_before:
        lines = (calibration.threshold_before, calibration.threshold)
        record_change(calibration.dataset, user, "Threshold", *("capacity" if t is None else f"{t:.4g}" for t in lines))
        if calibration.dataset.stop_at_line:
            request_rerank(calibration.dataset)
