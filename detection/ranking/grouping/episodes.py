"""Rows of series gathered into episodes, also across the batches in which they arrived."""

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Codes, Keys, Scores, among
from detection.ranking.assessment import Assessment
from detection.ranking.context import RankingContext
from detection.series.timeline import Places
from detection.series.views import VIEWS, ViewKind
from detection.signals.series.describe import view_signal

TOGETHER_STEPS, TOGETHER_BY_CHANCE = 2, 0.05
"""Strong episodes that begin within so many steps are one alert, unless chance would do that more often than this."""
ESCALATION = 16
"""An episode that was rejected comes back if it grows so many times stronger, which is twice as odd."""

_PLAIN_VIEWS = [view_signal(view) for view in VIEWS if view.width == 1 and view.kind is not ViewKind.JUMP]


def open_episodes(context: RankingContext) -> tuple[Codes, Keys]:
    """Each row's episode, from 1, and the open rows whose episode is neither muted nor decided."""
    assessment, strengths = context.assessment, strengths_of(context.assessment)
    numbers = number_episodes(context.series, assessment.detail("from"), assessment.detail("to"))
    rows = _unmuted(context, numbers, strengths)
    numbers = _joined_across_series(context, numbers)

    bars = ESCALATION * _highest(strengths, numbers, context.rejected)
    bars[numbers[np.r_[context.pending, context.confirmed]]] = np.inf
    is_open = _highest(strengths, numbers, rows) > bars
    return numbers + 1, rows[is_open[numbers[rows]]]


def strengths_of(assessment: Assessment) -> Scores:
    """How odd each reading is, where 1 is every view at its usual peak."""
    strengths = np.zeros(len(assessment.views))
    for _, view in assessment.views.items():
        strengths += np.fmax(view.to_numpy(), 0)
    # Many measures add up to more than one does, on ordinary days too.
    return strengths / np.sqrt(len(assessment.roles.numbers))


def number_episodes(series: Places, firsts: Scores, lasts: Scores) -> Places:
    """Rows whose extents overlap in one series share an episode."""
    order = np.lexsort((firsts, series))
    series, firsts = series[order], firsts[order]
    # NumPy orders complex numbers by their real part first, so each series starts afresh.
    ends = np.empty(len(order), complex)
    ends.real, ends.imag = series, lasts[order]
    reach = np.maximum.accumulate(ends, out=ends).imag
    begins = np.ones(len(order), bool)
    begins[1:] = (series[1:] != series[:-1]) | (firsts[1:] > reach[:-1])
    numbers = np.empty(len(order), np.intp)
    numbers[order] = begins.cumsum() - 1
    return numbers


def cluster_onsets(onsets: Scores, steps: Scores) -> Places:
    """Each joins the latest cluster if that began within reach, so that a steady trickle forms no endless chain."""
    clusters, began, cluster = np.empty(len(onsets), np.intp), -np.inf, -1
    for place in np.argsort(onsets, kind="stable"):
        if onsets[place] - began > TOGETHER_STEPS * steps[place]:
            began, cluster = onsets[place], cluster + 1
        clusters[place] = cluster
    return clusters


def aftermath_penalties(context: RankingContext, rows: Keys, alerts: Keys) -> Scores:
    """The log odds that each row loses near an alert of its series: a run-up or aftermath is seldom a new incident."""
    tuned, assessment, penalties = tuning.episodes, context.assessment, np.zeros(len(rows))
    places = np.flatnonzero(np.isin(context.series[rows], context.series[alerts]))
    if not len(places):
        return penalties
    rows = rows[places]
    # NumPy orders complex numbers by their real part first.
    own, theirs = (context.series[some] + 1j * np.nan_to_num(context.seconds[some]) for some in (rows, alerts))
    theirs.sort()
    after = np.searchsorted(theirs, own)
    offsets = theirs.take([after - 1, after], mode="clip") - own
    seconds = np.where(offsets.real == 0, np.abs(offsets.imag), np.inf).min(axis=0)
    reaches = tuned.aftermath_blocks * assessment.detail("block", rows) * assessment.detail("step", rows) + 1e-9
    penalties[places] = tuned.aftermath_penalty * np.exp(-seconds / reaches)
    return penalties


def _unmuted(context: RankingContext, numbers: Places, strengths: Scores) -> Keys:
    """The open rows whose episode is not led by a hidden row, or goes on half as strongly without the hidden ones."""
    assessment, rows = context.assessment, context.open
    hidden = assessment.positions(context.state.hidden)
    if not len(hidden):
        return rows
    # Wide views smear a hidden reading onto its neighbours.
    plain = assessment.views.reindex(columns=_PLAIN_VIEWS).sum(axis=1).to_numpy()
    stays = _highest(strengths, numbers, rows) > _highest(strengths, numbers, hidden)
    stays |= _highest(plain, numbers, rows) >= _highest(plain, numbers, hidden) / 2
    stays[numbers[among(assessment.keys, context.state.watchlist)]] = True
    return rows[stays[numbers[rows]]]


def _joined_across_series(context: RankingContext, numbers: Places) -> Places:
    """Only a strong episode has an onset."""
    onsets = context.assessment.detail("onset")
    rows = np.flatnonzero(onsets)
    facts = {"onset": onsets[rows], "series": context.series[rows], "step": context.assessment.detail("step", rows)}
    strong = pd.DataFrame(facts).groupby(numbers[rows]).min()
    if strong["series"].nunique() < 2:
        return numbers
    from scipy.special import pdtrc  # Most rankings are spared the time that SciPy takes to load.

    steps = strong["step"].to_numpy()
    clusters = strong.reset_index(names="number").groupby(cluster_onsets(strong["onset"].to_numpy(), steps))
    sizes = clusters["series"].transform("nunique").to_numpy()
    span = max(np.nanmax(context.seconds) - np.nanmin(context.seconds), 1)
    by_chance = (len(strong) - sizes) * 2 * TOGETHER_STEPS * steps / span
    # Among many clusters, some are large by chance.
    chances = clusters.ngroups * pdtrc(np.maximum(sizes - 2, 0), by_chance)
    is_joined = (sizes > 1) & (chances < TOGETHER_BY_CHANCE)
    renumbered = np.arange(len(numbers))
    renumbered[strong.index[is_joined]] = clusters["number"].transform("min")[is_joined]
    return renumbered[numbers]


def _highest(values: Scores, numbers: Places, rows: Keys) -> Scores:
    """By episode, among these rows."""
    highest = np.full(len(numbers), -np.inf)
    np.maximum.at(highest, numbers[rows], values[rows])
    return highest
