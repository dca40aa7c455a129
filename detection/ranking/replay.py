"""The daily loop played on labelled rows, with the label as the analyst."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from detection.arrays import Keys
from detection.clock import local_dates
from detection.errors import InputError
from detection.ranking.audit import DEFAULT_SHARE, audits_due
from detection.ranking.picks import Feedback, Origin, Pick, Slot, picked_by
from detection.tables.frames import to_frame
from detection.tables.outcomes import Outcome
from detection.tables.roles import Roles
from detection.tables.table import take_rows

USUAL_DAYS = 10
"""How long a replay lasts when every row is there from the start."""
USUAL_BACKLOG = 30
"""Review days for which a timed row stays eligible, as in the app."""


@dataclass(frozen=True)
class Recording:
    """A labelled history. The replay keys its rows from 0 in the order of their arrival."""

    values: pa.Table
    outcomes: NDArray[np.int8]
    """Each row's `Outcome`. The review of an unknown one ends as unsure."""
    roles_of: Callable[[pa.Table], Roles]
    """The roles, from the rows that have arrived."""
    arrivals: NDArray[np.int64] | None = None
    """Each row's review day, from 1. Without it, every row is there on day 1."""

    @cached_property
    def positions(self) -> Keys:
        """Where the row with each key stands in `values`."""
        return np.arange(len(self.values)) if self.arrivals is None else np.argsort(self.arrivals, kind="stable")

    @cached_property
    def days(self) -> NDArray[np.int64]:
        """The arrival day of the row with each key."""
        return np.ones(len(self.values), np.int64) if self.arrivals is None else self.arrivals[self.positions]

    def arrived_by(self, day: int) -> int:
        return int(np.searchsorted(self.days, day, side="right"))

    def actors(self, column: str | None) -> Keys:
        """A number for each row's actor, in the order of `values`. A row without one stands alone."""
        alone = np.arange(len(self.values))
        if column is None:
            return alone
        codes = pd.factorize(self.values[column].to_pandas())[0]
        return np.where(codes < 0, alone, len(alone) + codes)

    def roles(self, arrived: int) -> Roles:
        return self.roles_of(take_rows(self.values, self.positions[:arrived]))

    def frame(self, roles: Roles, start: int, stop: int) -> pd.DataFrame:
        values = take_rows(self.values.select(roles.ranked_columns), self.positions[start:stop])
        return to_frame(values, roles, np.arange(start, stop))


def arrivals_by_date(values: pa.Table, roles: Roles) -> NDArray[np.int64] | None:
    """One review day for each local date that has rows. Rows without a time are there from the start."""
    if not roles.time:
        return None
    times = to_frame(values, Roles(roles.time, timezone=roles.timezone), np.arange(len(values)))[roles.time]
    return pd.factorize(local_dates(times), sort=True)[0].clip(min=0) + 1


@dataclass(frozen=True)
class ReplayPlan:
    capacity: int
    days: int | None = None
    """By default, until the last arrival."""
    backlog: int | None = None
    """Review days for which a row stays eligible after its arrival day. By default untimed rows always do."""
    audit_share: float = DEFAULT_SHARE

    def length(self, recording: Recording) -> int:
        return self.days or (USUAL_DAYS if recording.arrivals is None else int(recording.days[-1]))


@dataclass(frozen=True)
class ReviewDay:
    """All that a strategy is told when a day's queue is due."""

    day: int
    arrived: int
    """Rows with a key below this have arrived."""
    roles: Roles
    eligible: Keys
    feedback: Feedback
    unsure: Keys
    slots: int
    audits: int


class Strategy(Protocol):
    def __call__(self, today: ReviewDay) -> list[Pick]: ...


@dataclass(frozen=True)
class Review:
    day: int
    position: int
    """The row's place in the recording's values."""
    slot: Slot
    outcome: Outcome


def play(
    recording: Recording, plan: ReplayPlan, strategy: Strategy, progress: Callable[[float], None] | None = None
) -> list[Review]:
    """Every review in the order served. A pick reveals its own row's outcome alone, at the end of its day."""
    outcomes = recording.outcomes[recording.positions]
    reviewed, closed = np.zeros((2, len(outcomes)), bool)
    review_days, sources = np.zeros(len(outcomes)), np.empty(len(outcomes), object)
    reviews: list[Review] = []
    days, roles, roles_from = plan.length(recording), Roles(), 0
    for day in range(int(recording.days[0]), days + 1):
        arrived = recording.arrived_by(day)
        # A thin first day can misjudge a column, so the roles are looked at again whenever the rows have doubled.
        if arrived >= 2 * roles_from:
            try:
                roles, roles_from = recording.roles(arrived), arrived
            except InputError:
                if roles_from or day == days or arrived == len(outcomes):
                    raise
                continue  # The first rows give nothing to rank by, and later ones may.
        usual_backlog = USUAL_BACKLOG if roles.time else days
        backlog = usual_backlog if plan.backlog is None else plan.backlog
        expired = recording.arrived_by(day - backlog - 1)
        decided = np.flatnonzero(reviewed & (outcomes != Outcome.UNKNOWN))
        audited = sum(review.slot is Slot.AUDIT for review in reviews)
        today = ReviewDay(
            day=day,
            arrived=arrived,
            roles=roles,
            eligible=expired + np.flatnonzero(~closed[expired:arrived]),
            feedback=Feedback.of(
                decided, outcomes[decided] == Outcome.INCIDENT, Origin.VERDICT, review_days[decided], sources[decided]
            ),
            unsure=np.flatnonzero(reviewed & (outcomes == Outcome.UNKNOWN)),
            slots=plan.capacity,
            audits=audits_due(len(reviews), audited, plan.capacity, plan.audit_share),
        )
        for pick in strategy(today) if len(today.eligible) else ():
            reviewed[pick.key] = closed[[pick.key, *pick.covers]] = True
            review_days[pick.key], sources[pick.key] = day, picked_by(pick.source, pick.slot)
            reviews.append(Review(day, int(recording.positions[pick.key]), pick.slot, Outcome(outcomes[pick.key])))
        if progress:
            progress(day / days)
    return reviews
