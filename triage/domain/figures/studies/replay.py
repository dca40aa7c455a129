"""Replaying a dataset's own history as `triage replay` does a file's, with its known outcomes as the analyst."""

import shlex
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from detection.errors import InputError
from detection.evaluation.basis import Basis, Counting
from detection.evaluation.curves import CURVE_POINTS
from detection.evaluation.gain import Run, compare_capacities, compare_strategies, usual_strategies
from detection.ranking.audit import DEFAULT_SHARE
from detection.ranking.replay import USUAL_BACKLOG, Recording, ReplayPlan, arrivals_by_date
from detection.ranking.settings import RankBy, RankingSettings
from detection.tables.outcomes import Outcome
from detection.tables.role_checks import check_filled
from detection.tables.roles import Role, Roles
from detection.tables.suggestions import suggest_roles
from triage.domain.figures.studies.findings import Findings, Replay, ReplayedQueue, Step
from triage.domain.figures.studies.material import gather_material
from triage.domain.figures.threshold.calibrations import usual_capacity
from triage.models import Dataset, Study
from triage.models.studies import MAX_REPLAY_CAPACITY, MAX_REPLAY_DAYS, StudyKind

MAX_ROWS, MAX_CELLS = 300_000, 6_000_000
"""More would replay a longer history, and three queues are ranked over these rows each day."""


def replay(study: Study, progress: Callable[[float], None]) -> Findings:
    dataset, roles = study.dataset, study.dataset.roles
    capacity = study.capacity or usual_capacity(dataset)
    if not 1 <= capacity <= MAX_REPLAY_CAPACITY:
        raise InputError(f"A replay takes from 1 to {MAX_REPLAY_CAPACITY:,} reviews a day. Start one with that many.")
    material = gather_material(
        dataset,
        roles,
        blank_is_normal=study.blank_is_normal,
        rows=MAX_ROWS,
        cells=MAX_CELLS,
        dates=MAX_REPLAY_DAYS,
        columns=list(dataset.column_types),
    )
    data, values = material.data, material.values
    outcomes = np.where(data.known, data.labels, Outcome.UNKNOWN).astype(np.int8)
    are_suggested = _are_suggested(roles, values)
    roles_of = (lambda arrived: _suggested(roles, arrived)) if are_suggested else (lambda _: roles)
    recording = Recording(values, outcomes, roles_of, arrivals_by_date(values, roles))
    plan = ReplayPlan(capacity, study.days, dataset.eligible_days if roles.time else None, dataset.audit_share)
    if study.kind == StudyKind.PLAN:
        gain = compare_capacities(recording, plan, dataset.ranking, progress)
    else:
        strategies = usual_strategies(recording, dataset.ranking)
        gain = compare_strategies(recording, plan, strategies, progress, dataset.ranking.follow)

    played = outcomes[recording.positions[: recording.arrived_by(gain.days)]]
    known = played[played != Outcome.UNKNOWN]
    notes = material.notes
    if unknown := len(played) - len(known):
        notes += (f"Rows without a known outcome: {unknown:,}. A review of one uses a slot, and is unsure.",)
    if roles.series:
        notes += ("A run of labelled rows is one incident, so a second review inside it finds nothing.",)
    if dataset.ranking.follow:
        notes += ("An actor's labelled rows are one incident, and it gets no review once it is confirmed.",)
    if capacity * gain.days >= len(played):
        notes += ("There are as many review slots as rows, so the queues differ mostly in how soon they find.",)
    if _beyond_the_command(dataset.ranking):
        notes += ("The command lacks some of this dataset's ranking settings, so its finds can differ.",)
    basis = Basis(
        float(np.mean(known == Outcome.INCIDENT)) if len(known) else None,
        f"{capacity:,} reviews a day",
        Counting.RANGES if roles.series or dataset.ranking.grouped_entity else Counting.POINTS,
    )
    queues = tuple(map(_summary, gain.runs))
    if study.kind == StudyKind.PLAN:
        return Findings(basis, notes, capacities=Replay(gain.days, capacity, gain.incidents, queues))
    command = _command(dataset, plan, [] if are_suggested else _role_options(roles, values.column_names))
    return Findings(basis, notes, replay=Replay(gain.days, capacity, gain.incidents, queues, command))


def _with_hidden_label(roles: Roles, values: pa.Table) -> Roles:
    given = Roles(label=roles.label, timezone=roles.timezone)
    return suggest_roles(values, given, ignore=given.columns_with(Role.LABEL)).roles


def _suggested(roles: Roles, arrived: pa.Table) -> Roles:
    suggested = _with_hidden_label(roles, arrived)
    check_filled(suggested, arrived)
    if not (suggested.numbers or suggested.categories or suggested.entities or suggested.texts):
        raise InputError("No column is left to rank by.")
    return suggested


def _are_suggested(roles: Roles, values: pa.Table) -> bool:
    """Such roles are suggested again from the rows that have arrived, so that later rows cannot shape them."""
    suggested = _with_hidden_label(roles, values)
    is_alike = all(suggested.role_of(name) is roles.role_of(name) for name in values.column_names)
    return is_alike and (suggested.series, suggested.is_ledger) == (roles.series, roles.is_ledger)


def _beyond_the_command(ranking: RankingSettings) -> bool:
    return bool(ranking.detectors or ranking.group_by or ranking.outside_score_only)


def _role_options(roles: Roles, columns: list[str]) -> list[str]:
    named = {
        "--time": [roles.time],
        "--entity": roles.entities,
        "--amount": [roles.amount],
        "--currency": [roles.currency],
        "--score": roles.scores,
        "--measure": roles.measures,
        "--category": roles.categories,
        "--text": roles.texts,
        "--ignore": [name for name in columns if name not in (*roles.ranked_columns, roles.label)],
    }
    options = [word for option, names in named.items() for name in names if name for word in (option, name)]
    if roles.are_payments:
        options.append("--ledger" if roles.ledger else "--no-ledger")
    return [*options, "--series"] if roles.series else options


def _command(dataset: Dataset, plan: ReplayPlan, role_options: list[str]) -> str:
    """The same replay on a file of these rows. Whatever is at its default is left out."""
    roles = dataset.roles
    words = ["triage", "replay", "FILE", "--label", roles.label or "OUTCOME", "--capacity", str(plan.capacity)]
    words += [word for value in roles.incident_values for word in ("--incident-value", value)]
    settings = [
        ("--days", plan.days, None),
        ("--backlog", plan.backlog or USUAL_BACKLOG, USUAL_BACKLOG),
        ("--audit", plan.audit_share, DEFAULT_SHARE),
        ("--rank-by", dataset.ranking.rank_by, RankBy.CHANCE),
        ("--follow", dataset.ranking.follow, None),
        ("--seed", dataset.ranking.seed, 0),
        ("--timezone", roles.timezone, "UTC"),
    ]
    words += [word for option, value, default in settings if value != default for word in (option, str(value))]
    return shlex.join([*words, *role_options])


def _summary(run: Run) -> ReplayedQueue:
    reviews, finds = len(run.reviews), (0, *run.finds)
    places = np.linspace(0, reviews, min(reviews + 1, CURVE_POINTS)).round().astype(int).tolist()
    return ReplayedQueue(
        name=run.name,
        capacity=run.capacity,
        reviews=reviews,
        finds=run.found,
        unknown=run.unknown,
        precision=run.precision,
        share_caught=run.share_caught,
        steps=tuple(Step(place, finds[place]) for place in places),
    )
