"""Whether the reviews paid, in figures and in plain sentences. The dashboard, its mail and the API share it."""

from collections.abc import Iterator
from dataclasses import dataclass

from detection.evaluation.baselines import Alternative
from detection.evaluation.precision import Tally
from detection.money import Money
from detection.wording import counted
from triage.domain.figures.reports.report import Report
from triage.domain.figures.threshold.calibrations import policy_of

WHAT_HELPS = "Past outcomes, a score of your own, a lookup or a rule would show it what to look for."


@dataclass(frozen=True)
class Worth:
    found: int
    stopped: Money | None
    """The amount of the finds, with every row of a group. None without an amount column."""
    recovered: Money
    """By the cases that closed in the period. It is part of what was at stake, and is not added to the value."""
    reviews: int
    hours: float | None
    """A review that was not timed counts as an average one."""
    cost: float | None
    value: float | None


def worth_of(report: Report) -> Worth:
    work, policy, found = report.work, policy_of(report.dataset), report.misses.found
    stopped = report.rows.stopped if report.dataset.roles.has_stakes else None
    # Finds in several currencies have no one value to set against the cost.
    value = policy.find_value * found if policy.find_value else max((stopped or Money()).single or 0, 0)
    reviews = work.tally.reviewed + work.tally.unsure
    return Worth(
        found=found,
        stopped=stopped,
        recovered=report.cases.amount_recovered,
        reviews=reviews,
        hours=None if work.seconds_a_review is None else reviews * work.seconds_a_review / 3600,
        cost=policy.review_cost and reviews * policy.review_cost,
        value=value if value or not found else None,
    )


def summary_of(report: Report) -> list[str]:
    """The first sentence answers whether it paid."""
    worth = worth_of(report)
    sentences = [_pay(report, worth), *_money_and_time(worth), *_trend(report), *_actors(report)]
    sentences += _share_caught(report)
    if report.baselines:
        ways = (f"{each.name}: {finds_in_words(each)}{_stopping(each)}." for each in report.baselines)
        sentences.append(f"What the same reviews would have found without Triage. {' '.join(ways)}")
    return [*sentences, *filter(None, [chance_warning(report)])]


def chance_warning(report: Report) -> str | None:
    if not report.is_like_chance:
        return None
    record = f"{report.at_k.confirmed:,} of its {report.at_k.reviewed:,} alerts were real"
    return f"So far the queue is no better than chance: {record}. Your incidents may not look unusual. {WHAT_HELPS}"


def finds_in_words(baseline: Alternative) -> str:
    low, high = round(baseline.finds.low), round(baseline.finds.high)
    if low == high:
        return f"{low:,}"
    if baseline.is_bounded:
        return f"{low:,} to {high:,}"
    return f"{low:,} that are known, and perhaps more" if low else "not known yet"


def _stopping(baseline: Alternative) -> str:
    return f", which stops {baseline.stopped:,.0f}" if baseline.stopped else ""


def _pay(report: Report, worth: Worth) -> str:
    when = f"From {report.since.day} {report.since:%b %Y} to {report.until.day} {report.until:%b %Y}"
    if not (worth.reviews or worth.found):
        return f"{when}, nothing was reviewed."
    finds = f"{when}, {counted(worth.reviews, 'review')} found {counted(worth.found, 'incident')}"
    if outside := report.rows.found_outside_queue:
        finds += f" ({outside:,} of them as related or flagged rows)"
    if worth.value is None:
        return f"{finds}. Whether that pays depends on the value of a find, which is not set."
    if worth.cost is None:
        most = f"That pays if a review costs less than {worth.value / max(worth.reviews, 1):,.2f}."
        return f"{finds} worth {worth.value:,.0f}. {most}" if worth.value else f"{finds}."
    gain = worth.value - worth.cost
    answer = f"That paid, with {gain:,.0f} to spare." if gain >= 0 else f"That did not pay: it fell {-gain:,.0f} short."
    return f"{finds} worth {worth.value:,.0f}, at a cost of {worth.cost:,.0f}. {answer}"


def _money_and_time(worth: Worth) -> Iterator[str]:
    if worth.stopped or worth.recovered:
        yield f"The team stopped {worth.stopped or Money():,.0f} and recovered {worth.recovered:,.0f}."
    if worth.hours is not None:
        yield f"The reviews took {worth.hours:,.1f} hours."


def _trend(report: Report) -> Iterator[str]:
    if now := report.at_k.precision:
        yield f"{now.value:.0%} of the queue's alerts were real{trend_in_words(report.at_k, report.at_k_before)}."


def _actors(report: Report) -> Iterator[str]:
    if report.dataset.ranking.follow and (confirmed := report.totals.tally.confirmed):
        yield f"The {counted(confirmed, 'confirmed alert')} exposed {counted(report.incidents, 'actor')}."


def trend_in_words(now: Tally, before: Tally) -> str:
    """A move is called one only where the two intervals are apart."""
    if not (now.precision and before.precision):
        return ""
    move = "about the same as"
    if now.precision.low > before.precision.high:
        move = "up from"
    elif now.precision.high < before.precision.low:
        move = "down from"
    return f", {move} {before.precision.value:.0%} in the period before"


def _share_caught(report: Report) -> Iterator[str]:
    misses, recall = report.misses, report.misses.recall
    if recall and recall.value is not None:
        incidents = counted(misses.incidents.low, "incident")
        yield f"The team caught {misses.found:,} of the {incidents}, {recall.value:.0%}."
    elif recall and misses.is_recall_clear and misses.found:
        yield f"The team caught {recall.low:.0%} to {recall.high:.0%} of the incidents."
    elif misses.known:
        yield f"It missed at least {counted(misses.known, 'incident')}."
