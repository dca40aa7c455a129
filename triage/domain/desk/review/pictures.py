"""Which pictures suit an alert, and the figures to draw them from."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from itertools import islice

import numpy as np
import pandas as pd

from detection.reasons import Reason
from detection.series.stretch import Stretch, stretch
from detection.tables.roles import Role, Roles
from triage.domain.desk.review.amounts import shown_role
from triage.domain.desk.review.surroundings import Surroundings
from triage.domain.store.privacy.reader import reader_of
from triage.models import Alert

MAX_PICTURES = 5
# More points show finer shapes, and each slows the next alert a little.
DOTS = 400
SAMPLED_ROWS = 50_000
SERIES_ROWS = 12_000
BINS = 50
CATEGORIES = 12
VOLUME_STEPS = [pd.Timedelta(step) for step in ("1s", "1min", "10min", "1h", "6h", "1D", "7D")]
VOLUME_BARS = 150
"""At most, on either side of an outage. Its step is the longest of which three fit into it."""

Point = tuple[datetime | float | str, float]


class Kind(Enum):
    SERIES = auto()
    TIMELINE = auto()
    DISTRIBUTION = auto()
    RELATION = auto()
    SHARES = auto()
    VOLUME = auto()


@dataclass(frozen=True)
class Subject:
    kind: Kind
    column: str
    """What is measured. A timeline without one counts rows."""
    against: str = ""
    """A timeline's entity, a relation's other column, or the group within which a distribution is taken."""


@dataclass(frozen=True)
class Plot:
    others: list[Point]
    own: list[Point]
    rows: int
    """How many rows it stands for."""


def subjects_for(alert: Alert, rows: Surroundings) -> list[Subject]:
    """A picture for each reason in turn, then those that suit any alert of the dataset."""
    dataset, roles = alert.dataset, alert.dataset.roles
    for name in (*roles.numbers, *roles.scores, roles.time):
        if name and not shown_role(dataset, name):
            roles = roles.with_role(name, Role.IGNORED)
    if alert.is_outage:
        return [Subject(Kind.VOLUME, "")] if roles.time else []
    topics = [reason["columns"] for reason in alert.reasons]
    topics += [[name] for name in (*roles.entities, *roles.numbers[:3], *roles.categories[:1])]
    wanted = dict.fromkeys(subject for columns in topics for subject in _subjects(columns, roles))
    return list(islice((subject for subject in wanted if _can_draw(subject, rows)), MAX_PICTURES))


def _subjects(columns: list[str], roles: Roles) -> Iterator[Subject]:
    numbers = [name for name in columns if name in (*roles.numbers, *roles.scores)]
    groups = [name for name in columns if name in roles.entities + roles.categories]
    measured = next(iter([*numbers, *roles.numbers]), "")
    if roles.series and roles.time and measured:
        yield Subject(Kind.SERIES, measured)
        return
    if roles.time:
        yield from (Subject(Kind.TIMELINE, measured, name) for name in groups if name in roles.entities)
    if len(numbers) > 1:
        yield Subject(Kind.RELATION, numbers[0], numbers[1])
    elif numbers:
        yield Subject(Kind.DISTRIBUTION, numbers[0], next((name for name in groups if name in roles.categories), ""))
    else:
        yield from (Subject(Kind.SHARES, name) for name in groups if name in roles.categories)


def _can_draw(subject: Subject, rows: Surroundings) -> bool:
    if subject.kind is Kind.SERIES:
        return pd.notna(rows.times.iloc[rows.position])
    if subject.kind is Kind.SHARES:
        return True
    if any(name and pd.isna(rows.column(name).iloc[rows.position]) for name in (subject.column, subject.against)):
        return False
    return subject.kind is not Kind.TIMELINE or len(rows.sharing([subject.against])) > 1


def series_reason(alert: Alert, column: str) -> Reason:
    """The first of the alert's reasons that is about this measure, or else one that says nothing."""
    stored: dict = next((reason for reason in alert.reasons if list(reason["columns"][:1]) == [column]), {})
    figures: dict = {name: stored.get(name) for name in ("actual", "expected", "low", "high", "picture")}
    return Reason("", (column,), **figures)


def series_stretch(alert: Alert, rows: Surroundings, reason: Reason) -> Stretch:
    """The alert's own series. Series that went wrong with it may have begun sooner, or gone on for longer."""
    time, column = str(alert.dataset.roles.time), reason.columns[0]
    near = rows.nearest(rows.sharing(alert.dataset.roles.entities), SERIES_ROWS)
    frame = pd.DataFrame({name: rows.column(name).iloc[near] for name in (time, column)}).dropna(subset=time)
    covered = frame[time][frame.index.isin(alert.keys)]
    return stretch(frame, time, reason, covered.min(), covered.max())


def timeline(alert: Alert, rows: Surroundings, subject: Subject) -> Plot:
    """The entity's rows around the alert's time. Without a column, each row stands at its running count."""
    column, everything = subject.column, rows.sharing([subject.against])
    near = rows.nearest(everything, DOTS)
    times = rows.times.iloc[near]
    values = rows.column(column).iloc[near] if column else pd.Series(np.arange(1.0, len(near) + 1), times.index)
    is_own = times.index.isin(alert.keys)
    return Plot(_points(times[~is_own], values[~is_own]), _points(times[is_own], values[is_own]), len(everything))


def volume(alert: Alert, rows: Surroundings) -> tuple[list[Point], pd.Timedelta]:
    """The number of rows in each step of time around an outage, and that step."""
    start, end = pd.Timestamp(alert.start), pd.Timestamp(alert.end)
    step = max((step for step in VOLUME_STEPS if 3 * step <= end - start), default=VOLUME_STEPS[0])
    around = min(VOLUME_BARS * step, 6 * (end - start))
    times = rows.times[rows.times.between(start - around, end + around)]
    counts = np.bincount((times - times.min()) // step, minlength=(end - times.min()) // step)
    return [(times.min() + place * step, float(count)) for place, count in enumerate(counts)], step


def relation(rows: Surroundings, subject: Subject) -> Plot:
    x, y, own = rows.column(subject.against), rows.column(subject.column), [rows.position]
    some = _spread(len(x), 2 * DOTS)
    return Plot(_points(x.iloc[some], y.iloc[some]), _points(x.iloc[own], y.iloc[own]), len(x))


def distribution(rows: Surroundings, subject: Subject) -> Plot:
    """The share of rows in each bin. The range leaves out the rarest extremes, unless the alert is one of them."""
    values = rows.column(subject.column).to_numpy()
    own = float(values[rows.position])
    values = values[rows.sharing([subject.against])] if subject.against else values
    sample = values[_spread(len(values), SAMPLED_ROWS)]
    sample = np.append(sample[~np.isnan(sample)], own)
    low, high = np.quantile(sample, [0.002, 0.998], method="nearest")
    low, high = min(low, own), max(high, own)
    shown = sample[(low <= sample) & (sample <= high)]
    width = _bin_width(np.unique(shown))
    counts = np.bincount((shown / width - low / width + 0.501).astype(int))
    bars: list[Point] = [
        (float((low / width + step) * width), float(count / len(sample))) for step, count in enumerate(counts)
    ]
    return Plot(bars, [(own, 0)], len(values))


def shares(rows: Surroundings, subject: Subject) -> Plot:
    """The commonest values, and the alert's own."""
    values, reader = rows.column(subject.column), reader_of(rows.source.dataset)
    codes, names = values.array.codes.astype(np.intp) + 1, ["(blank)", *values.array.categories]
    counts, own = np.bincount(codes), codes[rows.position]
    common = [code for code in np.argsort(-counts, kind="stable")[:CATEGORIES] if code != own and counts[code]]
    bars: list[Point] = [
        (reader.value(subject.column, names[code]) if code else names[code], float(counts[code] / len(codes)))
        for code in [*common, own]
    ]
    return Plot(bars[:-1], bars[-1:], len(codes))


def _bin_width(distinct: np.ndarray) -> float:
    """A whole number of the data's own steps, or the bins would hold two values and one by turns."""
    if len(distinct) == 1:
        return 1
    rough = distinct[-1] / BINS - distinct[0] / BINS  # Divided first, so as not to overflow.
    step = np.diff(distinct / BINS).min() * BINS
    return float(np.ceil(rough / step) * step if rough / BINS < step < 10 * rough else rough)


def _spread(length: int, count: int) -> slice | np.ndarray:
    """The same rows each time, drawn at random since every nth row could fall in step with a pattern."""
    return slice(None) if length <= count else np.random.default_rng(0).integers(length, size=count)


def _points(x: pd.Series, y: pd.Series) -> list[Point]:
    is_whole = x.notna().to_numpy() & y.notna().to_numpy()
    return list(zip(x[is_whole].tolist(), y[is_whole].tolist(), strict=True))
