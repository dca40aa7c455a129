"""A ranking's cost is bounded: of a large pool it sees the likeliest groups, and a random part of the others.

The likeliest are those on the shortlist of an earlier ranking, or without one, those that a quick screening finds.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from detection.arrays import Codes, Keys, Mask, Scores, among, best_first
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import Assessment
from detection.ranking.candidates import Candidates
from detection.ranking.context import RankingContext
from detection.ranking.grouping.groups import rough_groups
from detection.ranking.grouping.records import ALONE, hashed
from detection.ranking.grouping.silences import Silence, without_known_gaps
from detection.ranking.learning.embedding import SAMPLE_ROWS
from detection.ranking.lookalikes import Lookalikes
from detection.ranking.picks import Feedback, QueueState
from detection.ranking.settings import RankingSettings
from detection.signals.known_rows import is_among

WHOLE_UP_TO = 1_000_000
"""Eligible rows. A larger pool would take each ranking many seconds and gigabytes."""
SHARE_OF_EACH = 0.1
"""Each way of being seen brings this share of that number. More would be slower, and make the pool less ordinary."""
SHORTLISTED, SHORTLISTED_A_VIEW = 2_000, 300
"""The best of a ranking, and the oddest to each kind of view. More lets the learner move further before it misses."""


def thinned_context(
    blocks: AssessedBlocks,
    feedback: Feedback,
    settings: RankingSettings,
    eligible: Keys,
    state: QueueState,
    silences: list[Silence],
) -> RankingContext:
    seen = None
    if len(eligible) > WHOLE_UP_TO or len(state.shortlist):
        silent = [key for silence in silences for key in silence.keys]
        needed = np.r_[state.shortlist, state.watchlist, state.waiting, silent].astype(np.int64)
        seen = _thin(blocks, feedback, settings, eligible, needed, state)
        eligible = seen.index.to_numpy()
    if seen is None and not blocks.roles.series:
        assessment = blocks.whole
    else:
        # No other row may join two episodes.
        assessment = blocks.take(np.r_[eligible, feedback.keys, state.pending, state.hidden].astype(np.int64))
    context = without_known_gaps(RankingContext.of(assessment, feedback, settings, eligible, state))
    if seen is None:
        return context
    return replace(context, stands_for=seen.reindex(assessment.keys, fill_value=1).to_numpy())


def shortlist_of(candidates: Candidates, slots: int) -> Keys:
    """The keys that a ranking soon after this one would most likely pick from."""
    best = [best_first(candidates.priorities, SHORTLISTED + slots)]
    if oddness := candidates.scoring.oddness:
        best += [best_first(view[candidates.rows], SHORTLISTED_A_VIEW) for view in oddness.surprises]
    return candidates.keys[np.unique(np.concatenate(best))]


def _thin(
    blocks: AssessedBlocks,
    feedback: Feedback,
    settings: RankingSettings,
    eligible: Keys,
    needed: Keys,
    state: QueueState,
) -> pd.Series:
    """By key, how many rows each that is seen stands for. Each ranking draws afresh, so in time every row is seen."""
    rng = np.random.default_rng([settings.seed, state.day, state.served, len(eligible)])
    count = SHORTLISTED if len(state.shortlist) else int(SHARE_OF_EACH * WHOLE_UP_TO)
    is_eligible = among(blocks.keys, eligible)
    keys = blocks.keys[is_eligible]

    is_certain = among(keys, needed)
    confirmed = blocks.take(feedback.keys[feedback.confirmed])
    learns_from_rows = len(confirmed.rows) and not blocks.roles.series
    if learns_from_rows:
        is_related = blocks.gather(partial(_shares_a_value, confirmed, blocks.roles.entities))
        is_certain[np.flatnonzero(is_related[is_eligible])[-count:]] = True
    if settings.follow in blocks.roles.entities and len(state.followed):
        followed = blocks.take(np.asarray(state.followed))
        is_certain |= blocks.gather(partial(_shares_a_value, followed, [settings.follow]))[is_eligible]
    if not len(state.shortlist):
        is_certain[-2 * count :] = True
        is_certain[best_first(blocks.gather(_highest_surprise)[is_eligible], count)] = True
        if learns_from_rows:
            lookalikes = Lookalikes.fit(confirmed, ordinary=blocks.take(rng.choice(keys, SAMPLE_ROWS)))
            is_certain[best_first(blocks.gather(lookalikes.scores)[is_eligible], count)] = True

    groups = _groups_of(blocks, settings)[is_eligible]
    weights = _draw_groups(groups, is_certain, 2 * count, rng)[groups]
    seen = np.flatnonzero(weights)
    if len(state.shortlist) and settings.follow in blocks.roles.entities and blocks.roles.time:
        seen = seen[_is_on_a_needed_date(groups[seen], blocks.days[is_eligible][seen], is_certain[seen])]
    return pd.Series(weights[seen], keys[seen])


def _is_on_a_needed_date(actors: Codes, days: Codes, is_certain: Mask) -> Mask:
    """An actor's alert covers one date. So a certain row brings that date's rows alone, and a drawn actor all."""
    occasions = pd.Index(hashed([actors, days], len(actors)))
    return occasions.isin(occasions[is_certain]) | ~np.isin(actors, actors[is_certain])


def _draw_groups(groups: Codes, is_certain: Mask, rows: int, rng: np.random.Generator) -> Scores:
    """By group, how many it stands for: those with a certain row are seen, and of the others about so many rows."""
    sizes = np.bincount(groups)
    weights = np.zeros(len(sizes))
    weights[groups[is_certain]], sizes[groups[is_certain]] = 1, 0
    others = np.flatnonzero(sizes)
    share_drawn = min(rows / max(sizes.sum(), 1), 1)
    drawn = rng.choice(others, int(np.ceil(share_drawn * len(others))), replace=False)
    # Some of those drawn compete for slots. The rest stand for all that are unseen: in audits, counts and samples.
    standing = max(-(-len(drawn) // 4), min(len(drawn) * 3 // 4, SAMPLE_ROWS))
    representatives, competitors = np.array_split(drawn, [standing])
    weights[competitors] = 1
    weights[representatives] = (len(others) - len(competitors)) / max(len(representatives), 1)
    return weights


def _groups_of(blocks: AssessedBlocks, settings: RankingSettings) -> Codes:
    grouping = (settings.grouped_entity, settings.follow)
    if grouping not in blocks.groups:
        blocks.groups[grouping] = _numbered_from_zero(blocks.gather(partial(rough_groups, settings=settings)))
    return blocks.groups[grouping]


def _numbered_from_zero(groups: Codes) -> Codes:
    """With a number for each row that is alone too."""
    is_alone = groups == ALONE
    numbers = is_alone.cumsum() - 1
    numbers[~is_alone] = is_alone.sum() + pd.factorize(groups[~is_alone])[0]
    return numbers


def _highest_surprise(batch: Assessment) -> Scores:
    highest = np.zeros(len(batch.views), np.float32)
    for _, surprises in batch.views.items():
        np.fmax(highest, surprises.to_numpy(), out=highest)
    return highest


def _shares_a_value(others: Assessment, columns: Sequence[str], batch: Assessment) -> Mask:
    shares = np.zeros(len(batch.rows), bool)
    for column in columns:
        shares |= is_among(batch.rows[column].array, others.rows[column].dropna().unique().tolist())
    return shares
