"""The one thing to do, with which a report or a study opens. A period that is over gets none on its capacity."""

import math
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from itertools import pairwise

from detection.evaluation.calibration import MIN_DECIDED
from detection.evaluation.planner import Plan
from detection.wording import counted
from triage.domain.core.changes import record_change
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.figures.reports.report import Report
from triage.domain.figures.threshold.calibrations import planned_capacity, policy_of
from triage.domain.figures.threshold.recalibration import was_declined
from triage.domain.ranking.queues.capacity import running_trial
from triage.domain.ranking.queues.rules import why_inactive
from triage.domain.ranking.queues.today import follow_settings
from triage.models import Dataset, User
from triage.models.queues import TrialWeek
from triage.models.validators import MAX_CAPACITY

WORKED_SHARE = 0.8
"""A team that reviews less of its queue than this gains nothing from a longer one."""
TRIAL_SHARE = 0.5
"""Of the capacity, added for a trial week. Less shows too little, and more is hard to staff."""


class Action(StrEnum):
    ADD_ROWS = "add_rows"
    REVIEW = "review"
    SET_CAPACITY = "set_capacity"
    TRY_CAPACITY = "try_capacity"
    IMPORT_OUTCOMES = "import_outcomes"
    WRITE_RULE = "write_rule"
    EDIT_RULE = "edit_rule"
    APPLY_LINE = "apply_line"
    APPROVE = "approve"
    RELEASE = "release"
    ADOPT = "adopt"
    COMPARE = "compare"


@dataclass(frozen=True)
class Advice:
    text: str
    action: Action
    value: float | str | None = None
    """The reviews, rule, version or entrant that the action takes."""


def overview_advice(report: Report) -> Advice | None:
    if report.is_current and report.dataset.calibrations.proposed():
        return threshold_advice(report)
    return capacity_advice(report)


def capacity_advice(report: Report) -> Advice | None:
    plan, overflow = report.plan, report.overflow
    if not report.is_current:
        return None
    if not report.waiting:
        return Advice("Add new rows: none is waiting, so more reviews would find nothing now.", Action.ADD_ROWS)
    if plan is None:
        lacking = counted(max(MIN_DECIDED - report.totals.tally.reviewed, 1), "more alert")
        return Advice(f"Review {lacking}, and the figures can say whether the capacity is right.", Action.REVIEW)
    if trial := running_trial(report.dataset):
        return Advice(f"Work the trial week to its end: {trial}.", Action.REVIEW)
    # The last day may still be under way.
    used = sum(day.all_alerts.tally.served - day.all_alerts.tally.unreviewed for day in report.worked_days)
    if used < WORKED_SHARE * (slots := sum(day.capacity for day in report.worked_days[:-1])):
        text = f"Work the queue to its end before changing it: the team has used {used:,} of {slots:,} slots."
        return Advice(text, Action.REVIEW)
    planned = planned_capacity(report.dataset)
    if overflow and overflow.arriving > planned:
        return _set_capacity("Raise", math.ceil(overflow.arriving), "so many new rows a day lie above the line")
    keep = f"Keep to {counted(planned, 'review')} a day: nothing shows that another capacity would pay."
    return _by_the_counts(report, plan, planned) or Advice(keep, Action.REVIEW)


def misses_advice(report: Report) -> Advice | None:
    hidden = {rule: len(keys) for rule, keys in report.hidden_misses.items() if not why_inactive(rule)}
    if hidden:
        rule = max(hidden, key=hidden.__getitem__)
        text = f"Narrow or remove the rule that hid {counted(hidden[rule], 'missed incident')}."
        return Advice(text, Action.EDIT_RULE, rule.pk)
    missed = report.rows.known_misses
    explained = [key for keys in report.hidden_misses.values() for key in keys.tolist()]
    if unexplained := int((~missed["found_later"] & ~missed.index.isin(explained)).sum()):
        text = f"Look through the {counted(unexplained, 'missed incident')} for a pattern that a watchlist would catch."
        return Advice(text, Action.WRITE_RULE)
    if report.misses.unknown:
        return Advice("Import what rows turned out to be, and the misses become a count.", Action.IMPORT_OUTCOMES)
    return None


def threshold_advice(report: Report) -> Advice:
    dataset, current, ranking = report.dataset, report.calibration, report.ranking
    if current and current.pinned:
        text = "Release the rollback when its cause is mended: until then the line does not follow the verdicts."
        return Advice(text, Action.RELEASE, current.version)
    if proposal := dataset.calibrations.proposed():
        return Advice(f"Approve or decline the new line, version {proposal.version}.", Action.APPROVE, proposal.version)
    if ranking is None or not report.waiting:
        return Advice("Add rows: none is waiting, so there is nothing to draw a line through.", Action.ADD_ROWS)
    policy = policy_of(dataset)
    move = ranking.recalibrate(policy.policy, current.threshold if current else None)
    if move.held:
        return Advice("Keep reviewing: the verdicts so far give no line that meets the policy.", Action.REVIEW)
    if move.after.is_like(move.before):
        return Advice("Keep the line and go on reviewing: it is about where the policy puts it.", Action.REVIEW)
    if was_declined(dataset, ranking, policy, move.after):
        return Advice("Keep the line and go on reviewing: the last move was declined.", Action.REVIEW)
    change = f"{counted(move.after.volume, 'row')} above it, in place of {move.before.volume:,.0f}"
    return Advice(f"Apply the line that the policy now gives, with {change}.", Action.APPLY_LINE)


def trial_extra(dataset: Dataset) -> int:
    return math.ceil(TRIAL_SHARE * planned_capacity(dataset))


def set_trial_week(user: User, dataset: Dataset, extra: int) -> None:
    """Add so many reviews to each of the seven days from today. With 0, the trial ends."""
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        before, until = running_trial(dataset), dataset.today + timedelta(days=6)
        TrialWeek.objects.filter(dataset=dataset).delete()
        trial = TrialWeek.objects.create(dataset=dataset, extra=extra, until=until) if extra else None
        if str(before) != str(trial):
            record_change(dataset, user, "Trial week", str(before or "none"), str(trial or "none"))
            follow_settings(dataset)


def _by_the_counts(report: Report, plan: Plan, planned: int) -> Advice | None:
    """Only a lead's own cost of a review can say that a find was not worth having."""
    break_even = report.economics.break_even
    bar, last = break_even or policy_of(report.dataset).target_precision, plan.outlooks[-1]
    if (edge := last.added.precision) and edge.low >= bar and last.reviews >= planned:
        why = f"{edge.value:.0%} of the last alerts of a day were still real"
        if last.reviews > planned:
            return _set_capacity("Raise", last.reviews, why)
        extra = trial_extra(report.dataset)
        return Advice(f"Try {counted(extra, 'more review')} a day for a week: {why}.", Action.TRY_CAPACITY, extra)
    enough = planned
    for fewer, more in reversed(list(pairwise(plan.outlooks))):
        if not (break_even and more.added.precision and more.added.precision.high < break_even):
            break
        enough = min(enough, fewer.reviews)
    why = "the reviews beyond that have cost more than their finds were worth"
    return _set_capacity("Lower", enough, why) if enough < planned else None


def _set_capacity(verb: str, reviews: int, why: str) -> Advice:
    reviews = min(reviews, MAX_CAPACITY)
    return Advice(f"{verb} the capacity to {counted(reviews, 'review')} a day: {why}.", Action.SET_CAPACITY, reviews)
