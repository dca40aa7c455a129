"""Alerts about rows that did not come: events that stopped, and any silence that still lasts.

Each is raised on the row beside it. A gap in a series that has ended is an episode like any other.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import compress

import numpy as np
import pandas as pd

from detection.arrays import Keys, Mask, Scores, among
from detection.clock import exact_seconds, local_seconds
from detection.glossary import Glossary
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import Assessment
from detection.ranking.context import RankingContext
from detection.ranking.grouping.episodes import cluster_onsets
from detection.ranking.picks import Feedback, QueueState
from detection.ranking.settings import RankingSettings
from detection.reasons import Reason
from detection.series.pauses import Schedule
from detection.series.silence import find_stoppages, missed_between, silence_size
from detection.series.tally import weighted_strength
from detection.series.timeline import Places, series_numbers
from detection.series.views import SILENCE
from detection.signals.families import stoppages
from detection.signals.series.describe import view_signal
from detection.signals.series.silences import missed_events, missed_readings, together
from detection.tables.matching.recurring import during_any

MOMENTS_TRIED = 9
"""A gap is maintenance if so many evenly spread moments of it all are."""


@dataclass(frozen=True)
class Silence:
    key: int
    """The row that it is raised on."""
    strength: float
    """The odds that it is an incident."""
    reasons: tuple[Reason, ...]
    start: pd.Timestamp
    end: pd.Timestamp
    covers: tuple[int, ...] = ()
    """The last rows of the other series that stopped with it."""

    @property
    def keys(self) -> list[int]:
        return [self.key, *self.covers]

    @property
    def score(self) -> float:
        return float(self.strength / (1 + self.strength))


def find_silences(
    blocks: AssessedBlocks, feedback: Feedback, settings: RankingSettings, eligible: Keys, state: QueueState
) -> list[Silence]:
    roles = blocks.roles
    if not roles.time or settings.detectors or settings.outside_score_only or not len(eligible):
        return []
    served = np.r_[feedback.keys, state.pending].astype(np.int64)
    if roles.series:
        return _silent_series(blocks.whole, _open_among(blocks.keys, eligible, served, state), settings, state)
    silences = [*_ended_stoppages(blocks, served, settings), *_lasting_stoppage(blocks, eligible, settings, state)]
    # One row can end a silence and begin the next, which then is the one to tell.
    silences = list({silence.key: silence for silence in silences}.values())
    is_open = _open_among(np.array([silence.key for silence in silences], np.int64), eligible, served, state)
    return [silence for silence in compress(silences, is_open) if not _is_maintenance(silence, 0, state)]


def without_known_gaps(context: RankingContext) -> RankingContext:
    """A gap in a series is not odd in a maintenance window, or if it was raised on the row before while it lasted."""
    assessment, served, view = context.assessment, context.served, view_signal(SILENCE)
    ends = np.setdiff1d(np.flatnonzero(assessment.detail("missed")), served)
    if not len(ends) or view not in assessment.views:
        return context
    series, seconds, gaps = context.series, context.seconds, assessment.detail("gap", ends)
    starts = pd.MultiIndex.from_arrays([series[ends], (seconds[ends] - gaps).round(3)])
    is_known = starts.isin(pd.MultiIndex.from_arrays([series[served], seconds[served].round(3)]))
    if windows := context.state.maintenance:
        times = assessment.rows[assessment.roles.time].iloc[ends]
        is_known |= _in_maintenance(times, gaps, assessment.detail("step", ends), windows)
    if not is_known.any():
        return context
    views = assessment.views.copy()
    views.iloc[ends[is_known], list(views).index(view)] = 0
    return replace(context, assessment=replace(assessment, views=views))


def _in_maintenance(ends: pd.Series, gaps: Scores, steps: Scores, windows: Sequence[str]) -> Mask:
    """For gaps that end at these times, whether all that was due in them fell in a maintenance window."""
    inset = np.minimum(np.maximum(steps, gaps / (MOMENTS_TRIED + 1)), gaps / 2)
    moments = (ends - pd.to_timedelta(back, "s") for back in np.linspace(inset, gaps - inset, MOMENTS_TRIED))
    return np.logical_and.reduce([during_any(times, list(windows)) for times in moments])


def _open_among(keys: Keys, eligible: Keys, served: Keys, state: QueueState) -> Mask:
    return among(keys, eligible) & ~among(keys, served) & ~among(keys, state.hidden)


def _is_maintenance(silence: Silence, step: float, state: QueueState) -> bool:
    gap = np.array([(silence.end - silence.start).total_seconds()])
    return bool(_in_maintenance(pd.Series([silence.end]), gap, np.array([step]), state.maintenance)[0])


def _ended_stoppages(blocks: AssessedBlocks, served: Keys, settings: RankingSettings) -> Iterator[Silence]:
    """But for one that was already raised while it lasted, on the row before it."""
    is_end = blocks.gather(lambda batch: batch.detail(stoppages.STRENGTH) > 0)
    if not is_end.any():
        return
    ends, time = blocks.take(blocks.keys[is_end]), str(blocks.roles.time)
    told, glossary = np.floor(exact_seconds(blocks.take(served).rows[time])), settings.glossary(blocks.roles)
    facts = (ends.detail(signal) for signal in (stoppages.STRENGTH, stoppages.SECONDS, stoppages.USUAL_ROWS))
    for (key, end), strength, seconds, usual_rows in zip(ends.rows[time].items(), *facts, strict=True):
        start = (end - timedelta(seconds=seconds)).floor("s", ambiguous=bool(end.dst()))
        if start.timestamp() not in told:
            reason = missed_events(glossary, seconds, usual_rows, _job_of(ends, key, glossary))
            yield Silence(int(key), strength, (reason,), start, end)


def _lasting_stoppage(
    blocks: AssessedBlocks, eligible: Keys, settings: RankingSettings, state: QueueState
) -> Iterator[Silence]:
    if state.now is None:
        return
    time, now = str(blocks.roles.time), pd.Timestamp(state.now).tz_convert(blocks.roles.timezone)
    local = blocks.gather(lambda batch: local_seconds(batch.rows[time]))
    # Of older rows only the judged ones are here, which would make the past look quiet.
    earliest = np.fmin.reduce(local[among(blocks.keys, eligible)], initial=np.inf)
    until, glossary = now.tz_localize(None).timestamp(), settings.glossary(blocks.roles)
    recent = np.flatnonzero(local >= earliest)
    recent = recent[np.argsort(local[recent], kind="stable")]
    jobs = blocks.gather(lambda batch: batch.detail(stoppages.JOB))[recent]
    # Rows from before the jobs could be told apart belong to none.
    for job in np.unique(jobs[jobs != 0]) if jobs[-1:].any() else [None]:
        feed = recent if job is None else recent[jobs == job]
        if not len(feed) or until <= local[feed[-1]]:
            continue
        found = find_stoppages(np.r_[local[feed], until])
        if len(feed) in found.ends:
            last = blocks.take(blocks.keys[feed[-1:]])
            key, start = last.keys[0], last.rows[time].iloc[0]
            seconds, name = (now - start).total_seconds(), _job_of(last, key, glossary)
            reason = missed_events(glossary, seconds, found.usual_rows[-1], name, lasts=True)
            yield Silence(int(key), found.strengths[-1], (reason,), start, now)


def _job_of(rows: Assessment, key: int, glossary: Glossary) -> str:
    place = int(rows.detail(stoppages.JOB_COLUMN)[rows.locate([key])[0]])
    if not place:
        return ""
    column = stoppages.labels_of(rows.roles)[place - 1]
    return glossary.label(column, rows.rows.loc[key, column])


def _silent_series(
    assessment: Assessment, is_open: Mask, settings: RankingSettings, state: QueueState
) -> list[Silence]:
    """Series that stopped together are one alert."""
    times = assessment.rows[assessment.roles.time]
    series, seconds = series_numbers(assessment.rows, assessment.roles), exact_seconds(times)
    timed = np.flatnonzero(np.isfinite(seconds))[::-1]
    lasts = pd.Series(seconds[timed], timed).groupby(series[timed]).idxmax().to_numpy()
    lasts = lasts[assessment.detail("step")[lasts] > 0]
    steps = assessment.detail("step")[lasts]
    if not len(lasts):
        return []
    now = times.iloc[lasts].max()
    is_overdue = is_open[lasts]
    if state.now and state.now > now:
        now = pd.Timestamp(state.now).tz_convert(now.tz)
    else:
        is_overdue &= _was_left_behind(series, seconds, lasts, steps)
    is_overdue &= now.timestamp() - seconds[lasts] >= 1.5 * steps
    lasts, steps = lasts[is_overdue], steps[is_overdue]
    if not len(lasts):
        return []

    missed = _missed_since(times, series, lasts, steps, now)
    strengths = weighted_strength(SILENCE, silence_size(missed, steps) / assessment.detail("usual silence")[lasts])
    glossary, silences = settings.glossary(assessment.roles), {}
    for own in np.flatnonzero(strengths > 1):
        start = times.iloc[lasts[own]]
        reason = missed_readings(glossary, (now - start).total_seconds(), steps[own], missed[own], lasts=True)
        silence = Silence(int(assessment.keys[lasts[own]]), strengths[own], (reason,), start, now)
        if not _is_maintenance(silence, steps[own], state):
            silences[own] = silence
    raised = np.array(list(silences), np.intp)
    clusters = cluster_onsets(seconds[lasts[raised]], steps[raised])
    groups = ([silences[own] for own in raised[clusters == cluster]] for cluster in np.unique(clusters))
    return [_as_one(group, assessment, glossary) for group in groups]


def _was_left_behind(series: Places, seconds: Scores, lasts: Places, steps: Scores) -> Mask:
    """Whether each series ended while others, which still run, were running. Where most end apart, that is usual."""
    is_running = seconds[lasts].max() - seconds[lasts] <= 2 * steps
    if is_running.mean() < 0.5:
        return np.zeros(len(lasts), bool)
    return seconds[lasts] >= np.nanmin(seconds[np.isin(series, series[lasts[is_running]])])


def _missed_since(times: pd.Series, series: Places, lasts: Places, steps: Scores, now: pd.Timestamp) -> Scores:
    local = local_seconds(times)
    own = np.isin(series, series[lasts]) & np.isfinite(local)
    stops = np.full(len(lasts), now.tz_localize(None).timestamp())
    return missed_between(Schedule(series[own], local[own]), series[lasts], local[lasts], stops, steps)


def _as_one(silences: list[Silence], assessment: Assessment, glossary: Glossary) -> Silence:
    first, *others = sorted(silences, key=lambda silence: silence.start)
    covers = sorted(silence.key for silence in others)
    named = together(glossary, assessment.rows.loc[[first.key, *covers]])
    strength = max(silence.strength for silence in silences)
    return replace(first, strength=strength, covers=tuple(covers), reasons=(*first.reasons, *named))
