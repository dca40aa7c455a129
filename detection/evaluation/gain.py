"""What learning gains on a labelled history: the ranker's finds beside those of two plainer queues."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from detection.evaluation.ranges import number_runs
from detection.evaluation.strategies import Notebook, Ranker, isolation_forest
from detection.ranking.replay import Recording, ReplayPlan, Review, Strategy, play
from detection.ranking.settings import RankingSettings
from detection.tables.frames import to_frame
from detection.tables.outcomes import Outcome
from detection.wording import counted

LEARNING, NOT_LEARNING, FOREST = "Triage", "Triage without learning", "Isolation Forest"
CAPACITY_FACTORS = (0.5, 1, 2, 4)


@dataclass(frozen=True)
class Run:
    name: str
    capacity: int
    reviews: tuple[Review, ...]
    finds: tuple[int, ...]
    """Distinct incidents found, after each review."""
    share_caught: float | None

    @property
    def found(self) -> int:
        return self.finds[-1] if self.finds else 0

    @property
    def unknown(self) -> int:
        """Reviews of rows that have no known outcome, which end as unsure."""
        return sum(review.outcome is Outcome.UNKNOWN for review in self.reviews)

    @property
    def precision(self) -> float | None:
        """Finds for each review that could be decided."""
        decided = len(self.reviews) - self.unknown
        return self.found / decided if decided else None


@dataclass(frozen=True)
class Gain:
    runs: tuple[Run, ...]
    days: int
    incidents: int
    """Those that arrived during the replay."""


def compare_strategies(
    recording: Recording,
    plan: ReplayPlan,
    strategies: dict[str, Strategy],
    progress: Callable[[float], None] | None = None,
    follow: str | None = None,
) -> Gain:
    numbers, days = incident_numbers(recording, follow), plan.length(recording)

    def report(done: int, fraction: float) -> None:
        if progress:
            progress((done + fraction) / len(strategies))

    arrived = numbers[recording.positions[: recording.arrived_by(days)]]
    incidents, runs = len(np.unique(arrived[arrived >= 0])), []
    for done, (name, strategy) in enumerate(strategies.items()):
        reviews = play(recording, plan, strategy, partial(report, done))
        finds = _finds(reviews, numbers)
        share_caught = max(finds, default=0) / incidents if incidents else None
        runs.append(Run(name, plan.capacity, tuple(reviews), finds, share_caught))
    return Gain(tuple(runs), days, incidents)


def compare_capacities(
    recording: Recording, plan: ReplayPlan, settings: RankingSettings, progress: Callable[[float], None]
) -> Gain:
    """The ranker, played once at each of a few capacities around the plan's."""
    capacities = sorted({math.ceil(plan.capacity * factor) for factor in CAPACITY_FACTORS})
    runs: list[Run] = []

    def report(fraction: float) -> None:
        progress((len(runs) + fraction) / len(capacities))

    for capacity in capacities:
        ranker: dict[str, Strategy] = {f"{counted(capacity, 'review')} a day": Ranker(recording, settings)}
        gain = compare_strategies(recording, replace(plan, capacity=capacity), ranker, report, settings.follow)
        runs.extend(gain.runs)
    return replace(gain, runs=tuple(runs))


def usual_strategies(recording: Recording, settings: RankingSettings) -> dict[str, Strategy]:
    return {
        LEARNING: Ranker(recording, replace(settings, learn=True)),
        NOT_LEARNING: Ranker(recording, replace(settings, learn=False)),
        FOREST: Notebook(recording, isolation_forest(settings.seed), settings.follow),
    }


def incident_numbers(recording: Recording, follow: str | None = None) -> NDArray[np.int64]:
    """Each row's incident, or -1. A followed actor's labelled rows are one incident, and so is a run in a series."""
    incident = recording.outcomes == Outcome.INCIDENT
    numbers = np.where(incident, recording.actors(follow), -1)
    roles = recording.roles(len(incident))
    if roles.series and roles.time:
        rows = to_frame(recording.values, roles, np.arange(len(incident))).sort_values([*roles.entities, roles.time])
        series = rows.groupby(list(roles.entities) or np.zeros(len(rows)), dropna=False).ngroup()
        numbers[rows.index] = number_runs(incident[rows.index], series.to_numpy())
    return numbers


def _finds(reviews: Sequence[Review], numbers: NDArray[np.int64]) -> tuple[int, ...]:
    seen = numbers[[review.position for review in reviews]]
    is_first = np.isin(np.arange(len(seen)), np.unique(seen, return_index=True)[1])
    return tuple(np.cumsum(is_first & (seen >= 0)).tolist())
