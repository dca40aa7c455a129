"""The one way to fill a queue: assessed rows, feedback and settings in, picks out."""

import heapq
from dataclasses import replace
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from detection.arrays import Keys, Scores, among, best_first
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import Assessment
from detection.ranking.audit import draw_audits
from detection.ranking.explain.records import explain_records
from detection.ranking.explain.series import explain_episodes
from detection.ranking.picks import Feedback, Pick, QueueState, Selection, Slot
from detection.ranking.selection.candidates import find_candidates
from detection.ranking.selection.pool import RankingContext
from detection.ranking.selection.records import RecordPool
from detection.ranking.selection.series import SeriesPool
from detection.ranking.selection.silences import find_silences
from detection.ranking.settings import RankingSettings
from detection.signals.known_rows import RowSource

_FIRST_QUEUE = QueueState()


def pick(
    assessment: Assessment | AssessedBlocks,
    feedback: Feedback,
    settings: RankingSettings,
    *,
    eligible: Keys,
    slots: int,
    state: QueueState = _FIRST_QUEUE,
    explain: bool = True,
    source: RowSource | None = None,
) -> Selection:
    """Choose up to `slots` of the eligible rows. Between equal scores, the row with the lower key comes first.

    Reasons count the rows of `source`, and by default those that were assessed.
    """
    blocks = assessment if isinstance(assessment, AssessedBlocks) else AssessedBlocks([assessment])

    def pool_beside(silences: list[Pick]) -> RecordPool | SeriesPool:
        rest = eligible[~among(eligible, [key for each in silences for key in each.keys])] if silences else eligible
        found = find_candidates(blocks, feedback, settings, rest, state)
        return _pool(RankingContext.of(found.assessment, feedback, settings, found.eligible, state, found.proxies))

    # On matrices this small, more threads only take cores from those who wait for a page.
    with threadpool_limits(1):
        silences = find_silences(blocks, feedback, settings, eligible, state)
        urgent_scores = {each.key: each.score for each in silences if each.score >= state.urgent_from}
        # A silence takes its row's place, unless that row is a suspect in its own right.
        suspects = [] if blocks.roles.series else list(state.watchlist)
        if silences and np.isfinite(state.urgent_from):
            suspects += _urgent_scores(pool_beside([]), state)
        beside_suspects = [each for each in silences if among(each.keys, suspects).any()]
        silences = [each for each in silences if each not in beside_suspects]

        pool = pool_beside(silences)
        picks = _fill(pool, silences, slots, state, np.random.default_rng([settings.seed, state.day, state.served]))
        # A silence comes with its reason.
        if explain and (bare := [each for each in picks if not each.reasons]):
            if isinstance(pool, SeriesPool):
                explained = iter(explain_episodes(pool, bare))
            else:
                explained = iter(explain_records(pool, bare, feedback, settings, source or blocks.as_source()))
            picks = [each if each.reasons else next(explained) for each in picks]
        for silence in beside_suspects:
            picks = [_telling_of(silence, each, state) for each in picks]
        return Selection(
            tuple(picks), pool.keys, pool.scores, pool.weights, urgent_scores | _urgent_scores(pool, state)
        )


def _pool(context: RankingContext) -> RecordPool | SeriesPool:
    return SeriesPool(context) if context.assessment.roles.series else RecordPool(context)


def _fill(
    pool: RecordPool | SeriesPool, silences: list[Pick], slots: int, state: QueueState, rng: np.random.Generator
) -> list[Pick]:
    leaders = _leaders(pool, slots, state)
    silences = [_with_precedence(each, state) for each in silences]
    leading = [*leaders.values(), *filter(_leads, silences)]
    picks = sorted(leading, key=lambda each: not each.is_urgent)[:slots]

    watched = np.array(list(leaders), np.int64)
    free_slots = max(slots - len(picks) - state.audits, 0)
    chosen = pool.choose(free_slots, state.floor, watched)
    silences = [each for each in silences if not _leads(each) and each.score >= (state.floor or 0)]
    picks += islice(heapq.merge(silences, (choice for _, choice in chosen), key=lambda each: -each.score), free_slots)

    picked = {each.key for each in picks}
    rest = np.delete(np.arange(len(pool.keys)), [*watched, *(place for place, each in chosen if each.key in picked)])
    weights = None if pool.weights is None else pool.weights[rest]
    audited = draw_audits(pool.scores[rest], min(state.audits, slots - len(picks)), rng, weights)
    for place, probability in zip(rest[audited.positions], audited.probabilities, strict=True):
        audit = replace(pool.pick_at(place), slot=Slot.AUDIT, audit_probability=float(probability))
        picks.insert(int(rng.integers(len(leading), len(picks) + 1)), audit)
    return picks


def _with_precedence(silence: Pick, state: QueueState) -> Pick:
    """A silence has taken its rows out of the pool, so it leads the queue wherever one of them would."""
    slot = Slot.WATCHLIST if among(silence.keys, state.watchlist).any() else silence.slot
    is_urgent = silence.score >= state.urgent_from or bool(among(silence.keys, state.urgent).any())
    return replace(silence, slot=slot, is_urgent=is_urgent)


def _telling_of(silence: Pick, choice: Pick, state: QueueState) -> Pick:
    """A pick that holds a row of the silence gives the silence's reasons after its own."""
    if set(silence.keys).isdisjoint(choice.keys):
        return choice
    is_urgent = choice.is_urgent or silence.score >= state.urgent_from
    return replace(choice, reasons=(*choice.reasons, *silence.reasons), is_urgent=is_urgent)


def _leads(choice: Pick) -> bool:
    return choice.is_urgent or choice.slot == Slot.WATCHLIST


def _leaders(pool: RecordPool | SeriesPool, slots: int, state: QueueState) -> dict[int, Pick]:
    """The picks that go before the ranked ones, by place: urgent rules' hits, urgent scores, then the watchlist."""
    urgent, watched = (pool.places_of(np.asarray(keys, np.int64)) for keys in (state.urgent, state.watchlist))
    leaders: dict[int, Pick] = {}

    def lead(places: Keys, up_to: int, *, is_urgent: bool) -> None:
        places = places[~among(places, list(leaders))]
        for place in places[best_first(pool.scores[places], max(up_to - len(leaders), 0))].tolist():
            slot = Slot.WATCHLIST if place in watched else Slot.RANKED
            leaders[place] = replace(pool.pick_at(place), slot=slot, is_urgent=is_urgent)

    lead(urgent, slots, is_urgent=True)
    lead(_with_urgent_scores(pool, state), slots - state.audits, is_urgent=True)
    lead(watched, slots, is_urgent=False)
    return leaders


def _with_urgent_scores(pool: RecordPool | SeriesPool, state: QueueState) -> Keys:
    places = np.flatnonzero(pool.scores >= state.urgent_from)
    # A proxy stands for other rows, and is never ranked.
    return places if pool.weights is None else places[pool.weights[places] <= 1]


def _urgent_scores(pool: RecordPool | SeriesPool, state: QueueState) -> dict[int, float]:
    places = _with_urgent_scores(pool, state)
    return dict(zip(pool.keys[places].tolist(), pool.scores[places].tolist(), strict=True))


def row_scores(assessment: Assessment, feedback: Feedback, settings: RankingSettings, keys: Keys) -> Scores:
    """Each of these rows' own score, whatever its group or episode, and NaN for one that the feedback settles."""
    pool = _pool(RankingContext.of(assessment, feedback, replace(settings, group_by=None), keys, _FIRST_QUEUE))
    return np.where(among(keys, feedback.keys), np.nan, pool.row_scores().reindex(keys))
