"""Replaying a dataset's own history, with its known outcomes as the analyst."""

from collections.abc import Callable
from copy import copy

import numpy as np

from detection.errors import InputError
from detection.evaluation.basis import Basis, Counting
from detection.evaluation.curves import CURVE_POINTS
from detection.evaluation.gain import Run, compare_strategies, usual_strategies
from detection.ranking.replay import Recording, ReplayPlan, arrivals_by_date
from detection.tables.outcomes import Outcome
from triage.domain.studies.findings import Findings, Replay, ReplayedQueue, Step
from triage.domain.studies.material import gather_material
from triage.domain.threshold.calibrations import usual_capacity
from triage.models import Study
from triage.models.studies import MAX_REPLAY_CAPACITY

MAX_ROWS, MAX_CELLS = 300_000, 6_000_000
"""More would replay a longer history, and three queues are ranked over these rows each day."""


def replay(study: Study, progress: Callable[[float], None]) -> Findings:
    dataset, roles = copy(study.dataset), study.dataset.roles
    capacity = study.capacity or usual_capacity(dataset)
    if not 1 <= capacity <= MAX_REPLAY_CAPACITY:
        raise InputError(f"A replay takes from 1 to {MAX_REPLAY_CAPACITY:,} reviews a day. Start one with that many.")
    dataset.settling_days = 0  # The outcomes play the analyst as they stand, however young.
    material = gather_material(
        dataset, roles, blank_is_normal=study.blank_is_normal, rows=MAX_ROWS, cells=MAX_CELLS, dates=study.days
    )
    data = material.data
    outcomes = np.where(data.known, data.labels, Outcome.UNKNOWN).astype(np.int8)
    recording = Recording(material.values, outcomes, lambda _: roles, arrivals_by_date(material.values, roles))
    plan = ReplayPlan(capacity, audit_share=dataset.audit_share, backlog=dataset.eligible_days)
    if not roles.time:
        plan = ReplayPlan(capacity, audit_share=dataset.audit_share, days=study.days)
    gain = compare_strategies(recording, plan, usual_strategies(recording, dataset.ranking), progress)

    queues = tuple(_summary(run, gain.incidents) for run in gain.runs)
    notes = material.notes
    if not data.known.all():
        notes += (
            f"Rows without a known outcome: {(~data.known).sum():,}. A review of one uses a slot, and is unsure.",
        )
    if roles.series:
        notes += ("A run of labelled rows is one incident, so a second review inside it finds nothing.",)
    if capacity * gain.days >= len(data):
        notes += ("There are as many review slots as rows, so the queues differ mostly in how soon they find.",)
    basis = Basis(
        float(np.nanmean(data.labels)),
        f"{capacity:,} reviews a day",
        Counting.RANGES if roles.series or dataset.ranking.group_by else Counting.POINTS,
    )
    return Findings(basis, notes, replay=Replay(gain.days, capacity, gain.incidents, queues))


def _summary(run: Run, incidents: int) -> ReplayedQueue:
    reviews, finds = len(run.reviews), (0, *run.finds)
    unknown = sum(review.outcome is Outcome.UNKNOWN for review in run.reviews)
    places = np.linspace(0, reviews, min(reviews + 1, CURVE_POINTS)).round().astype(int).tolist()
    return ReplayedQueue(
        name=run.name,
        reviews=reviews,
        finds=run.found,
        unknown=unknown,
        precision=run.found / (reviews - unknown) if reviews > unknown else None,
        share_caught=run.found / incidents if incidents else None,
        steps=tuple(Step(place, finds[place]) for place in places),
    )
