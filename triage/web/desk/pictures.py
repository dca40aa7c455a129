"""An alert's pictures as charts."""

from dataclasses import dataclass

from detection.reasons import Picture
from detection.wording import duration
from triage.domain.desk.review import pictures
from triage.domain.desk.review.pictures import Kind, Subject
from triage.domain.desk.review.surroundings import Surroundings, surroundings_of
from triage.domain.store.privacy.shown import Shown
from triage.models import Alert
from triage.web.charts import Axis, Chart, Mark, Series, Span
from triage.web.desk.rows import label_of

OWN = "This alert"


@dataclass(frozen=True)
class Gallery:
    titles: list[str]
    shown: int
    chart: Chart


def gallery_for(alert: Alert, index: int = 0) -> Gallery | None:
    """Every picture's title, and one of them drawn."""
    rows = surroundings_of(alert)
    subjects = pictures.subjects_for(alert, rows) if rows else []
    if not (rows and subjects):
        return None
    index %= len(subjects)
    titles = [_title(_worded(alert, subject)) for subject in subjects]
    return Gallery(titles, index, DRAW[subjects[index].kind](alert, rows, subjects[index]))


def _worded(alert: Alert, subject: Subject) -> Subject:
    """With the team's names for its columns."""
    words = alert.dataset.ranking
    return Subject(subject.kind, label_of(words, subject.column), label_of(words, subject.against))


def _title(subject: Subject) -> str:
    if subject.kind is Kind.VOLUME:
        return "Number of rows"
    if subject.kind is Kind.TIMELINE:
        return f"This {subject.against}"
    if subject.kind is Kind.RELATION:
        return f"{subject.column} against {subject.against}"
    return f"{subject.column} within {subject.against}" if subject.against else subject.column


def _spans(label: str, alert: Alert) -> list[Span]:
    shown = Shown(alert)
    return [Span(label, shown.start, shown.end)] if shown.start != shown.end else []


def _series(alert: Alert, rows: Surroundings, subject: Subject) -> Chart:
    reason = pictures.series_reason(alert, subject.column)
    stretch = pictures.series_stretch(alert, rows, reason)
    name = "Increase of " * (reason.picture == Picture.RATE) + _worded(alert, subject).column
    lines = [Series(name, list(zip(stretch.times, stretch.values, strict=True)), tone="accent")]
    if reason.low is not None:
        lines.insert(0, Series("Usual range", [(at, reason.low, reason.high) for at in stretch.band], "band", "muted"))
    if len(stretch.told) > 1:
        lines.append(Series("Its average", stretch.told, "line", "bad"))
    elif stretch.told:
        lines.append(Series(OWN, stretch.told, "highlight", "bad"))
    spans = _spans("Episode", alert)
    return Chart(
        f"{name} around the episode",
        lines,
        x=Axis("time"),
        y=Axis(from_zero=False),
        marks=[] if spans or stretch.told else [Mark(OWN, x=rows.times.iloc[rows.position], tone="bad")],
        spans=spans,
    )


def _timeline(alert: Alert, rows: Surroundings, subject: Subject) -> Chart:
    plot, names = pictures.timeline(alert, rows, subject), _worded(alert, subject)
    measured = names.column or "Rows so far"
    return Chart(
        f"{measured} over time for this {names.against}, which has {plot.rows:,} rows",
        [Series("Its other rows", plot.others, "dots", "accent"), Series(OWN, plot.own, "highlight", "bad")],
        x=Axis("time"),
        y=Axis(title=measured),
    )


def _relation(alert: Alert, rows: Surroundings, subject: Subject) -> Chart:
    plot, names = pictures.relation(rows, subject), _worded(alert, subject)
    return Chart(
        f"{_title(names)}, for this alert and a sample of {plot.rows:,} rows",
        [Series("Other rows", plot.others, "dots", "accent"), Series(OWN, plot.own, "highlight", "bad")],
        x=Axis(title=names.against, from_zero=False),
        y=Axis(title=names.column, from_zero=False),
    )


def _distribution(alert: Alert, rows: Surroundings, subject: Subject) -> Chart:
    plot, names = pictures.distribution(rows, subject), _worded(alert, subject)
    return Chart(
        f"Where this alert's {names.column} falls among {plot.rows:,} rows",
        [Series("Share of rows", plot.others, "bar", "accent")],
        x=Axis(title=names.column, from_zero=False),
        y=Axis("percent", title="Share of rows"),
        marks=[Mark(OWN, x=plot.own[0][0], tone="bad")],
    )


def _shares(alert: Alert, rows: Surroundings, subject: Subject) -> Chart:
    plot, names = pictures.shares(rows, subject), _worded(alert, subject)
    return Chart(
        f"How common this alert's {names.column} is among {plot.rows:,} rows",
        [Series("Other values", plot.others, "bar", "accent", stacked=True), Series(OWN, plot.own, "bar", "bad", True)],
        x=Axis("category"),
        y=Axis("percent", title="Share of rows"),
        horizontal=True,
    )


def _volume(alert: Alert, rows: Surroundings, subject: Subject) -> Chart:
    bars, step = pictures.volume(alert, rows)
    name = f"Rows per {duration(step.total_seconds()).removeprefix('1 ')}"
    return Chart(
        f"{name} around the silence",
        [Series(name, bars, "bar", "accent")],
        x=Axis("time"),
        y=Axis(title=name, whole=True),
        spans=_spans("Silence", alert),
    )


DRAW = {
    Kind.VOLUME: _volume,
    Kind.SERIES: _series,
    Kind.TIMELINE: _timeline,
    Kind.RELATION: _relation,
    Kind.DISTRIBUTION: _distribution,
    Kind.SHARES: _shares,
}
