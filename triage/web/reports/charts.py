"""The charts of the live reports."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

import numpy as np

from detection.evaluation.intervals import Estimate
from detection.evaluation.precision import Tally
from triage.domain.figures.reports.report import Report
from triage.domain.figures.threshold.calibrations import Reliability
from triage.web.charts import Axis, Chart, Mark, Series, Tone

MOST_POINTS = 300
SHARE = Axis("percent", high=1)
VERDICT_TONES: dict[str, Tone] = {"confirmed": "accent", "rejected": "muted", "unsure": "warn", "unreviewed": "other"}


def precision_at_k(report: Report) -> Chart:
    tallies = list(report.at_every_k.items())
    shown = sorted({round(k) for k in np.geomspace(1, len(tallies), MOST_POINTS)}) if tallies else []
    return Chart(
        "Precision over each day's first k alerts, for every k",
        _precision([tallies[count - 1] for count in shown]),
        x=Axis(title="k", whole=True),
        y=SHARE,
        marks=[Mark(f"k = {report.k:,}", x=report.k)] if report.k < report.deepest else [],
    )


def precision_by_day(report: Report) -> Chart:
    series = _precision((_named(day.date), day.first_k) for day in report.days)
    return Chart("Precision by day", series, x=Axis("category"), y=SHARE)


def volume_by_day(report: Report) -> Chart:
    tallies = [(_named(day.date), day.all_alerts.tally) for day in report.days]
    series = [
        Series(name.capitalize(), [(day, getattr(tally, name)) for day, tally in tallies], "bar", tone, stacked=True)
        for name, tone in VERDICT_TONES.items()
    ]
    return Chart("Alerts of each day, by verdict", series, x=Axis("category"), y=Axis(whole=True))


def reliability_chart(reliability: Reliability) -> Chart:
    return Chart(
        "The share of alerts that were real, against the chance that was given to them",
        [
            *_with_interval("Were real", [(each.predicted, each.observed) for each in reliability.bins]),
            Series("Perfect", [(0, 0), (1, 1)], "dashes", "muted"),
        ],
        x=Axis("percent", title="Chance given", high=1),
        y=SHARE,
    )


def _precision(tallies: Iterable[tuple[Any, Tally]]) -> list[Series]:
    return _with_interval("Precision", [(x, precision) for x, tally in tallies if (precision := tally.precision)])


def _with_interval(name: str, estimates: Sequence[tuple[Any, Estimate]]) -> list[Series]:
    values = [(x, estimate.value) for x, estimate in estimates]
    if len(estimates) > 1:
        band = [(x, estimate.low, estimate.high) for x, estimate in estimates]
        return [Series(name, values, tone="accent"), Series("90% interval", band, "band", "accent")]
    # A line or a band over one point would have no width.
    ends = [(x, end) for x, estimate in estimates for end in (estimate.low, estimate.high)]
    return [Series(name, values, "highlight", "accent"), Series("90% interval", ends, "dots", "muted")]


def _named(day: date) -> str:
    """Review days stand side by side, so days off leave no holes."""
    return f"{day.day} {day:%b %y}"
