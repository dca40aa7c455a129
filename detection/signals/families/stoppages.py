"""Events that stop for far longer than the same hours of other days explain, and regular jobs that do not run."""

import numpy as np
import pandas as pd

from detection.arrays import Codes, Keys
from detection.clock import are_regular
from detection.series.silence import JUDGED_STEPS, find_stoppages
from detection.signals.batch import Batch
from detection.signals.family import Family
from detection.signals.signal import SignalKind, Signals
from detection.signals.text.templates import as_detail
from detection.tables.roles import Roles

STOPPAGE = SignalKind("stoppage")
STRENGTH, SECONDS, USUAL_ROWS = (STOPPAGE.of(part) for part in ("strength", "seconds", "usual rows"))
"""Details of the row that ends one. The row itself is not odd, so `grouping.silences` raises it, and no view does."""
JOB, JOB_COLUMN = STOPPAGE.of("job"), STOPPAGE.of("job column")
"""Details where rows are the runs of several jobs: a number for the row's job, and its place in `labels_of`, from 1."""

MOST_LABELS, MOST_JOBS = 6, 200


def labels_of(roles: Roles) -> list[str]:
    return sorted({*roles.entities, *roles.categories})[:MOST_LABELS]


def stoppage_signals(batch: Batch) -> Signals:
    if not batch.clock:
        return Signals()
    signals, clock = Signals(), batch.clock
    order = batch.by_time[clock.is_timed[batch.by_time]]
    feeds = [order]
    if column := _job_column(batch, order):
        codes = batch.codes(column)[order]
        feeds = [order[codes == code] for code in np.unique(codes)]
        signals.details[JOB] = as_detail(pd.util.hash_pandas_object(batch.known[column], index=False).to_numpy())
        signals.details[JOB_COLUMN] = np.full(len(batch.known), labels_of(batch.roles).index(column) + 1)
    for feed in feeds:
        found = find_stoppages(clock.local[feed].astype(np.float64))
        ends, starts = feed[found.ends], feed[found.ends - 1]
        if (ends >= batch.earlier).any():
            seconds = clock.seconds[ends] - clock.seconds[starts]
            for signal, values in ((STRENGTH, found.strengths), (SECONDS, seconds), (USUAL_ROWS, found.usual_rows)):
                signals.details.setdefault(signal, np.zeros(len(batch.known)))[ends] = np.nan_to_num(values)
    return signals.mapped(lambda values: values[batch.earlier :])


def _job_column(batch: Batch, order: Keys) -> str | None:
    """The label whose values each come at regular times."""
    assert batch.clock
    newest = order[-JUDGED_STEPS:]
    local = batch.clock.local[newest]
    for column in labels_of(batch.roles):
        codes = batch.codes(column)
        if 1 < np.count_nonzero(np.bincount(codes)) <= MOST_JOBS and _each_is_regular(codes[newest], local):
            return column
    return None


def _each_is_regular(jobs: Codes, times: Codes) -> bool:
    """Each job has a step of its own. Those that are irregular may hold a fifth of the rows."""
    runs = np.bincount(jobs)
    if not are_regular(np.diff(times[jobs == runs.argmax()])):
        return False  # As for nearly every file, which then costs no more.
    steps = (np.diff(times[jobs == job]) for job in np.flatnonzero(runs > 2))
    return sum(len(own) + 1 for own in steps if are_regular(own)) >= 0.8 * len(jobs)


FAMILY = Family(stoppage_signals, {}, has_features=False)
