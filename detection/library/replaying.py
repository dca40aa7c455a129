"""`detection.replay`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from detection.arrays import Keys
from detection.errors import InputError
from detection.evaluation.gain import LEARNING, Gain, compare_strategies, usual_strategies
from detection.evaluation.strategies import Ranker
from detection.library.pictures import curves
from detection.library.ranking import check_count, check_share, ranking_settings
from detection.library.rows import CallersRows
from detection.ranking.audit import DEFAULT_SHARE
from detection.ranking.replay import Recording, ReplayPlan, Strategy, arrivals_by_date
from detection.tables.names import find_column
from detection.tables.outcomes import label_outcomes
from detection.tables.role_checks import match_roles
from detection.tables.roles import Role
from detection.tables.table import ColumnType, Table

MOST_DAYS = 36_500


@dataclass(frozen=True)
class Replay:
    gain: Gain
    picks: pd.DataFrame
    """Triage's reviews in the order served, on the frame's index: `day`, `slot` and `outcome`."""

    @property
    def summary(self) -> pd.DataFrame:
        figures = {run.name: (len(run.reviews), run.found, run.precision) for run in self.gain.runs}
        return pd.DataFrame.from_dict(figures, "index", columns=["reviews", "finds", "precision"])

    def __repr__(self) -> str:
        return repr(self.summary)

    def _repr_html_(self) -> str:
        caption = f"Finds after each review, in {self.gain.days:,} days. {self.gain.incidents:,} incidents arrived."
        return curves({run.name: run.finds for run in self.gain.runs}, caption) + self.summary.round(3).to_html()


def replay(
    frame: Any,
    labels: Any,
    capacity: int,
    score: Any = None,
    *,
    days: int | None = None,
    arrival: str | None = None,
    backlog: int | None = None,
    audit: float | None = None,
    follow: str | None = None,
    rank_by: str = "chance",
    seed: int = 0,
    baselines: bool = True,
    progress: Callable[[float], None] | None = None,
    **roles: Any,
) -> Replay:
    """Play the daily loop with the labels as the analyst, who reveals only the rows that were picked.

    `arrival` names a column of review days from 1; by default they are the time column's dates. A row stays eligible
    for `backlog` days. Each value of the column to `follow` gets one slot a day, and none once it is confirmed.
    The `baselines` are Triage without learning and an Isolation Forest.
    """
    plan = _plan(capacity, days, backlog, DEFAULT_SHARE if audit is None else audit)
    settings = ranking_settings(seed, rank_by)
    rows = CallersRows.read(frame, labels, score, **roles)
    if follow is not None:
        settings = replace(settings, follow=find_column(str(follow), rows.table.names))
        rows = _with_actor(rows, str(settings.follow))
    recording = recording_of(rows, arrival)
    if follow is not None and recording.roles(len(rows.table)).series:
        raise InputError("A series has no actor to follow. Its episodes are one alert each already.")
    if rank_by == "value":
        settings.check_amount(recording.roles(len(rows.table)))
    strategies: dict[str, Strategy] = (
        usual_strategies(recording, settings) if baselines else {LEARNING: Ranker(recording, settings)}
    )
    gain = compare_strategies(recording, plan, strategies, progress, settings.follow)
    reviews = gain.runs[0].reviews
    picks = [(review.day, review.slot.value, review.outcome.name.lower()) for review in reviews]
    index = rows.index_at(rows.table.rows[[review.position for review in reviews]])
    return Replay(gain, pd.DataFrame(picks, index, ["day", "slot", "outcome"]))


def recording_of(rows: CallersRows, arrival: str | None) -> Recording:
    table, given = rows.table, rows.given
    if not given.roles.label:
        raise InputError("A replay needs labels to play the analyst. Name their column, or give a Series.")
    hidden = [given.roles.label]
    outcomes = label_outcomes(table.values, match_roles(given.roles, table.names))
    if arrival is not None:
        hidden.append(find_column(str(arrival), table.names))
        arrivals: Keys | None = _review_days(table, hidden[-1])
    else:
        arrivals = arrivals_by_date(table.values, given.completed(table, hidden))
    return Recording(
        table.values, outcomes, lambda values: given.completed(replace(table, values=values), hidden), arrivals
    )


def _with_actor(rows: CallersRows, column: str) -> CallersRows:
    roles = match_roles(rows.given.roles, rows.table.names)
    if roles.role_of(column) not in (Role.ENTITY, Role.IGNORED) or column in rows.given.ignore:
        raise InputError(f'Only an entity can be followed, and "{column}" was given another role.')
    return replace(rows, given=replace(rows.given, roles=roles.with_role(column, Role.ENTITY)))


def _plan(capacity: int, days: int | None, backlog: int | None, audit: float) -> ReplayPlan:
    check_count(capacity, "capacity")
    if days is not None:
        check_count(days, "days", most=MOST_DAYS)
    if backlog is not None:
        check_count(backlog, "backlog", least=0, most=MOST_DAYS)
    check_share(audit, "audit")
    return ReplayPlan(capacity, days, backlog, audit)


def _review_days(table: Table, name: str) -> Keys:
    is_number = table.types[name] in (ColumnType.NUMBER, ColumnType.BOOLEAN)
    days = table.values[name].to_numpy().astype(float) if is_number else np.full(len(table), np.nan)
    wrong = np.flatnonzero(~((days >= 1) & (days <= MOST_DAYS) & (days == np.round(days))))
    if len(wrong):
        row = table.rows[wrong[0]]
        cell = table.cells([row])[0][table.names.index(name)]
        raise InputError(
            f'Column "{name}", row {row}: "{cell}" is not a review day. '
            f"Give whole numbers from 1 to {MOST_DAYS:,}, or name no arrival column, to use the time column's dates."
        )
    return days.astype(np.int64)
