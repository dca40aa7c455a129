"""Moving the threshold: by policy, by approval, or back to an earlier version."""

from dataclasses import asdict
from operator import attrgetter
from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.timezone import now

from detection.evaluation.calibration import Evidence
from detection.evaluation.threshold import Recalibration, line_at, recalibrate
from triage.domain.changes import record_change
from triage.domain.errors import Conflict
from triage.domain.jobs.lifecycle import enqueue, report_progress
from triage.domain.locks import locked
from triage.domain.permissions import Permission, require
from triage.domain.queues.pool_profiles import recent_profiles
from triage.domain.queues.today import request_rerank
from triage.domain.threshold.calibrations import current_calibration, evidence_of, policy_of, usual_capacity
from triage.models import Calibration, Dataset, Job, ThresholdPolicy, User

State = Calibration.State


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
    return _recalibration(dataset, policy, evidence_of(dataset), current_calibration(dataset))


def request_recalibration(user: User, dataset: Dataset) -> Job:
    require(user, Permission.MANAGE, dataset)
    return enqueue("recalibrate", dataset)


def recalibrate_job(job: Job) -> None:
    dataset = job.dataset
    policy, evidence, current = policy_of(dataset), evidence_of(dataset), current_calibration(dataset)
    result = _recalibration(dataset, policy, evidence, current)
    report_progress(job, 0.9)
    with locked(dataset):
        # If a lead approved or rolled back meanwhile, that is the later word.
        if result and current == current_calibration(dataset):
            waits = policy.needs_approval and result.after.threshold != result.before.threshold
            calibration = _unsaved(
                result,
                dataset,
                state=State.PROPOSED if waits else State.APPLIED,
                goal=policy.goal,
                decided=len(evidence.scores),
                confirmed=evidence.confirmed.sum(),
            )
            if not _repeats(calibration, dataset.calibrations.first()):
                _add(calibration)
        enqueue("check_drift", dataset)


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
            calibration.state, calibration.settled_by = State.DECLINED, user
            calibration.save()
    return calibration


def roll_back(user: User, dataset: Dataset, version: int) -> Calibration:
    """Put an earlier version back in force, as a new one, so that the history only grows."""
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        earlier, current = get_object_or_404(dataset.calibrations, version=version), current_calibration(dataset)
        if earlier.state != State.APPLIED or current is None:
            raise Conflict(f"Version {version} was never in force, so there is nothing to go back to.")
        if (earlier.threshold, earlier.stored_map) == (current.threshold, current.stored_map):
            return current
        pools, capacity = recent_profiles(dataset, dataset.today), usual_capacity(dataset)
        before, after = (line_at(c.threshold, current.probability_map, pools, capacity) for c in (current, earlier))
        result = Recalibration(earlier.probability_map, before, after, f"Rolled back to version {version}.")
        restored = _unsaved(
            result,
            dataset,
            state=State.APPLIED,
            goal=earlier.goal,
            decided=earlier.decided,
            confirmed=earlier.confirmed,
        )
        _add(restored, user)
    return restored


ACTIONS = {"approve": approve, "decline": decline, "roll-back": roll_back}


def _recalibration(
    dataset: Dataset, policy: ThresholdPolicy, evidence: Evidence, current: Calibration | None
) -> Recalibration | None:
    if not (pools := recent_profiles(dataset, dataset.today)):
        return None
    threshold = current.threshold if current else None
    return recalibrate(evidence, pools, policy.policy, threshold=threshold, capacity=usual_capacity(dataset))


def _unsaved(result: Recalibration, dataset: Dataset, **fields: object) -> Calibration:
    return Calibration(
        dataset=dataset,
        reason=result.reason,
        held=result.held,
        stored_map=asdict(result.probability_map) if result.probability_map else None,
        **asdict(result.after),
        **{f"{name}_before": value for name, value in asdict(result.before).items()},
        **fields,
    )


def _repeats(new: Calibration, latest: Calibration | None) -> bool:
    """Whether it says nothing that the latest version does not, as when a job runs twice."""
    gist = attrgetter("state", "threshold", "reason", "decided", "confirmed")
    return latest is not None and gist(new) == gist(latest)


def _add(calibration: Calibration, user: User | None = None) -> None:
    versions = calibration.dataset.calibrations
    versions.filter(state=State.PROPOSED).update(state=State.OVERTAKEN)
    calibration.version = versions.count() + 1
    if calibration.state == State.APPLIED:
        _apply(calibration, user)
    else:
        calibration.save()


def _proposal(dataset: Dataset, version: int, *, settled_as: str) -> Calibration:
    calibration = get_object_or_404(dataset.calibrations, version=version)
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
