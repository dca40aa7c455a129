"""The one thing to do, with which each report and study opens."""

import math
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from statistics import fmean

from detection.evaluation.calibration import MIN_DECIDED
from detection.evaluation.planner import WORKING_WEEK, Plan
from detection.wording import counted
from triage.domain.figures.reports.breakdown import Breakdown
from triage.domain.figures.reports.report import Report
from triage.domain.figures.threshold.calibrations import planned_capacity, policy_of
from triage.domain.figures.threshold.recalibration import was_declined
from triage.models.validators import MAX_CAPACITY

AUDIT_SHARES = (0.1, 0.2)
"""Those that may be advised. More would cost too many finds."""
PATIENCE_DAYS = 6 * WORKING_WEEK
"""Audits that would take longer than this are no way to an answer."""
WORKED_SHARE = 0.8
"""A team that reviews less of its queue than this gains nothing from a longer one."""
WASTEFUL = 1 / 3
"""A category is worth muting when its precision is surely below this share of the whole queue's."""


class Action(StrEnum):
    ADD_ROWS = "add_rows"
    REVIEW = "review"
    SET_CAPACITY = "set_capacity"
    SET_AUDIT_SHARE = "set_audit_share"
    IMPORT_OUTCOMES = "import_outcomes"
    WRITE_RULE = "write_rule"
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
    """The capacity, share, version or entrant that the action takes."""


def overview_advice(report: Report) -> Advice:
    if report.dataset.calibrations.proposed():
        return threshold_advice(report)
    return capacity_advice(report)


def capacity_advice(report: Report) -> Advice:
    plan, capacity, overflow = report.plan, report.capacity, report.overflow
    if not report.waiting:
        return Advice("Add new rows: none is waiting, so more reviews would find nothing now.", Action.ADD_ROWS)
    if plan is None:
        lacking = counted(max(MIN_DECIDED - report.totals.tally.reviewed, 1), "more alert")
        return Advice(f"Review {lacking}, and the figures can say whether the capacity is right.", Action.REVIEW)
    if (planned := planned_capacity(report.dataset)) != capacity:
        text = f"Try the new capacity of {counted(planned, 'review')} a day: these figures are of {capacity:,}."
        return Advice(text, Action.REVIEW)
    # The last day may still be under way.
    if plan.reviews_a_day * plan.days < WORKED_SHARE * sum(report.capacities[:-1]):
        worked = f"{plan.reviews_a_day:,.0f} of its {fmean(report.capacities):,.0f} slots a day"
        return Advice(f"Work the queue to its end before changing it: the team has used {worked}.", Action.REVIEW)
    if overflow and overflow.arriving > capacity:
        return _set_capacity("Raise", math.ceil(overflow.arriving), "so many new rows a day lie above the line")
    keep = f"Keep to {counted(capacity, 'review')} a day: nothing shows that another capacity would pay."
    return _more_reviews(report, plan) or _fewer_reviews(report, plan) or Advice(keep, Action.REVIEW)


def misses_advice(report: Report) -> Advice:
    misses, dataset = report.misses, report.dataset
    if not misses.census.rows:
        return Advice("Add rows: none was eligible in this period.", Action.ADD_ROWS)
    if known := misses.census.known_misses:
        text = f"Look through the {counted(known, 'missed incident')} for a pattern that a watchlist would catch."
        return Advice(text, Action.WRITE_RULE)
    if misses.more_audits is None:
        return capacity_advice(report)
    needed = f"about {counted(misses.more_audits, 'more audit')} would tell how much is missed"
    for share in (dataset.audit_share, *(share for share in AUDIT_SHARES if share > dataset.audit_share)):
        if misses.more_audits <= share * report.capacity * PATIENCE_DAYS:
            days = counted(math.ceil(misses.more_audits / (share * report.capacity)), "review day")
            if share == dataset.audit_share:
                return Advice(f"Keep reviewing: {needed}, which takes {days}.", Action.REVIEW)
            text = f"Give {share:.0%} of the slots to audits: {needed}, which then takes {days}."
            return Advice(text, Action.SET_AUDIT_SHARE, share)
    return Advice(f"Import what rows turned out to be: {needed}, which would take months.", Action.IMPORT_OUTCOMES)


def breakdown_advice(report: Report, breakdown: Breakdown) -> Advice:
    overall = report.at_k.precision
    for group in breakdown.by_category:
        tally = group.totals.tally
        if overall and tally.precision and tally.precision.high < WASTEFUL * overall.value:
            record = f"{tally.confirmed:,} of its {counted(tally.reviewed, 'alert')} were real"
            return Advice(f"Consider a rule that mutes “{group.name}”: {record}.", Action.WRITE_RULE)
    return Advice("Keep reviewing: no category has shown itself to be a waste of slots.", Action.REVIEW)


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


def _more_reviews(report: Report, plan: Plan) -> Advice | None:
    """The largest milestone up to which every step surely pays, unless all that the policy wants fits already."""
    is_cut_short = report.calibration is not None and report.calibration.cut_short
    if report.overflow and not (report.overflow.rows or is_cut_short):
        return None
    now = best = plan.now.reviews
    steps = [outlook.reviews for outlook in plan.milestones if now <= outlook.reviews <= report.waiting]
    for fewer, more in pairwise(steps):
        if plan.gain(fewer, more).low < _break_even(report) * (more - fewer):
            break
        best = more
    if best <= report.capacity:
        return None
    gain = plan.gain(now, best)
    why = f"that would have found {gain.low:,.0f} to {gain.high:,.0f} more incidents a day"
    return _set_capacity("Raise", best, why)


def _fewer_reviews(report: Report, plan: Plan) -> Advice | None:
    """Only a lead's own cost of a review can say that a find was not worth having."""
    now, half = plan.now.reviews, plan.milestones[0].reviews
    if not (report.economics.review_cost and report.economics.find_value) or half >= now:
        return None
    if plan.gain(half, now).high >= _break_even(report) * (now - half):
        return None
    return _set_capacity("Lower", half, "the reviews beyond that have cost more than their finds were worth")


def _break_even(report: Report) -> float:
    economics = report.economics
    if economics.review_cost and economics.find_value:
        return economics.review_cost / economics.find_value
    return policy_of(report.dataset).target_precision


def _set_capacity(verb: str, reviews: int, why: str) -> Advice:
    reviews = min(reviews, MAX_CAPACITY)
    return Advice(f"{verb} the capacity to {counted(reviews, 'review')} a day: {why}.", Action.SET_CAPACITY, reviews)
