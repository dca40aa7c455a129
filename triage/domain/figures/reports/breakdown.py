"""A period's alerts by who and what was behind them, and the rows that rules kept out."""

from collections import defaultdict
from dataclasses import dataclass

from triage.domain.figures.reports.counts import Totals
from triage.domain.figures.reports.report import Report
from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.privacy.shown import Shown
from triage.models import User

LISTED = 25
"""Groups that are named. The smaller ones are added up in one line."""


@dataclass(frozen=True)
class Group:
    name: str
    totals: Totals


@dataclass(frozen=True)
class Hidden:
    """A row is hidden anew on each day that it waits, so the days are not added up."""

    rule: str
    days: int
    rows_on_last_day: int
    most_rows_on_a_day: int
    known_misses: int


@dataclass(frozen=True)
class Breakdown:
    by_detector: list[Group]
    by_category: list[Group]
    by_analyst: list[Group]
    hidden_by_rules: list[Hidden]


def breakdown_of(report: Report) -> Breakdown:
    groups = report.totals_by(report.first_k_alerts, "source", "category", "decided_by")
    names = dict(User.objects.filter(pk__in={user for *_, user in groups}).values_list("pk", "username"))
    return Breakdown(
        by_detector=_merged([(source, totals) for (source, _, _), totals in groups.items()]),
        by_category=_merged([(_named(report, category), totals) for (_, category, _), totals in groups.items()])
        if report.dataset.roles.categories
        else [],
        by_analyst=_merged([(names[user], totals) for (*_, user), totals in groups.items() if user]),
        hidden_by_rules=[
            Hidden(Shown(rule).title, len(rows), rows[-1], max(rows), len(report.hidden_misses.get(rule, ())))
            for rule, rows in report.hidden_by_rules.items()
        ],
    )


def _named(report: Report, category: str) -> str:
    return reader_of(report.dataset).value(report.dataset.roles.categories[0], category) if category else "(blank)"


def _merged(parts: list[tuple[str, Totals]]) -> list[Group]:
    by_name: dict[str, Totals] = defaultdict(Totals)
    for name, totals in parts:
        by_name[name] += totals
    groups = sorted((Group(*item) for item in by_name.items()), key=lambda g: (-g.totals.tally.served, g.name))
    if len(rest := groups[LISTED:]) > 1:
        groups[LISTED:] = [Group(f"({len(rest):,} others)", sum((group.totals for group in rest), Totals()))]
    return groups
