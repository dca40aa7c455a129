"""The threshold's versions: adding one, and a lead's approval, refusal or rollback."""

from dataclasses import asdict

from django.urls import reverse
from django.utils.timezone import now

from detection.evaluation.threshold import Ranking, Recalibration
from triage.domain.core.changes import record_change
from triage.domain.core.errors import Conflict, NotFound
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.figures.threshold.calibrations import usual_capacity
from triage.domain.figures.threshold.evidence import ranking_of
from triage.domain.intake.outcomes.known import outcomes_by_key
from triage.domain.outgoing.events import record_event
from triage.domain.ranking.queues.today import request_rerank
from triage.models import Calibration, Dataset, EventType, User

State = Calibration.State


def approve(user: User, dataset: Dataset, version: int) -> Calibration:
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        calibration = _proposal(dataset, version, decided_as=State.APPLIED)
        if calibration.state == State.PROPOSED:
            _apply(calibration, user)
    return calibration


def decline(user: User, dataset: Dataset, version: int) -> Calibration:
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        calibration = _proposal(dataset, version, decided_as=State.DECLINED)
        if calibration.state == State.PROPOSED:
            calibration.state, calibration.declined_at, calibration.decided_by = State.DECLINED, now(), user
            calibration.save()
    return calibration


def roll_back(user: User, dataset: Dataset, version: int) -> Calibration:
    """Put an earlier version back in force until it is released, as a new one, so that the history only grows."""
    require(user, Permission.MANAGE, dataset)
    ranking = latest_ranking(dataset)
    with locked(dataset):
        earlier, current = _version(dataset, version), dataset.calibrations.in_force()
        if earlier.state != State.APPLIED or current is None or ranking is None:
            raise Conflict(f"Version {version} was never in force, so there is nothing to go back to.")
        if current.pinned and (earlier.threshold, earlier.stored_map) == (current.threshold, current.stored_map):
            return current
        before, after = ranking.line_at(current.threshold), ranking.line_at(earlier.threshold)
        result = Recalibration(earlier.probability_map, before, after, f"Rolled back to version {version}.")
        restored = unsaved_version(dataset, result, ranking, goal=earlier.goal, aim=earlier.aim, pinned=True)
        add_version(restored, user)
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


def latest_ranking(dataset: Dataset) -> Ranking | None:
    return ranking_of(dataset, outcomes_by_key(dataset), usual_capacity(dataset))


def unsaved_version(dataset: Dataset, result: Recalibration, ranking: Ranking, **fields: object) -> Calibration:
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


def add_version(calibration: Calibration, user: User | None = None) -> None:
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


def _proposal(dataset: Dataset, version: int, *, decided_as: str) -> Calibration:
    calibration = _version(dataset, version)
    if calibration.state not in (State.PROPOSED, decided_as):
        raise Conflict(f"Version {version} is not waiting for approval: it was {calibration.state}.")
    return calibration


def _apply(calibration: Calibration, user: User | None) -> None:
    calibration.state, calibration.applied_at, calibration.decided_by = State.APPLIED, now(), user
    calibration.save()
    if calibration.threshold != calibration.threshold_before:
        lines = (calibration.threshold_before, calibration.threshold)
        record_change(calibration.dataset, user, "Threshold", *("capacity" if t is None else f"{t:.4g}" for t in lines))
        if calibration.dataset.stop_at_line:
            request_rerank(calibration.dataset)
