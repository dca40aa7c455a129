"""A ranking's cost is bounded: of a very large pool it sees the likeliest groups, and a random part of the others."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from detection.arrays import Codes, Keys, Mask, Scores, among, best_first
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import Assessment
from detection.ranking.context import RankingContext
from detection.ranking.grouping.groups import rough_groups
from detection.ranking.grouping.records import ALONE
from detection.ranking.grouping.silences import Silence, without_known_gaps
from detection.ranking.learning.embedding import SAMPLE_ROWS
from detection.ranking.lookalikes import Lookalikes
from detection.ranking.picks import Feedback, QueueState
from detection.ranking.settings import RankingSettings

WHOLE_UP_TO = 1_000_000
"""Eligible rows. A larger pool would take each ranking many seconds and gigabytes."""
SHARE_OF_EACH = 0.1
"""Each way of being seen brings this share of that number. More would be slower, and make the pool less ordinary."""


def thinned_context(
    blocks: AssessedBlocks,
    feedback: Feedback,
    settings: RankingSettings,
    eligible: Keys,
    state: QueueState,
    silences: list[Silence],
) -> RankingContext:
    seen = None
    if len(eligible) > WHOLE_UP_TO:
        needed = np.r_[state.watchlist, state.waiting, *(silence.keys for silence in silences)].astype(np.int64)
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
    count = int(SHARE_OF_EACH * WHOLE_UP_TO)
    is_eligible = among(blocks.keys, eligible)
    keys = blocks.keys[is_eligible]
    groups = _numbered_from_zero(blocks.gather(partial(rough_groups, settings=settings))[is_eligible])

    is_certain = among(keys, needed)
    is_certain[-2 * count :] = True
    is_certain[best_first(blocks.gather(_highest_surprise)[is_eligible], count)] = True
    confirmed = blocks.take(feedback.keys[feedback.confirmed])
    if len(confirmed.rows) and not blocks.roles.series:
        is_certain[np.flatnonzero(blocks.gather(partial(_shares_an_entity, confirmed))[is_eligible])[-count:]] = True
        lookalikes = Lookalikes.fit(confirmed, ordinary=blocks.take(rng.choice(keys, SAMPLE_ROWS)))
        is_certain[best_first(blocks.gather(lookalikes.scores)[is_eligible], count)] = True

    weights = (np.bincount(groups, is_certain) > 0).astype(float)
    others = np.flatnonzero(weights == 0)
    share_drawn = min(2 * count / max((weights[groups] == 0).sum(), 1), 1)
    drawn = rng.choice(others, int(np.ceil(share_drawn * len(others))), replace=False)
    # Most of those drawn compete for slots. The rest stand for all that are unseen, in audits and counts.
    representatives, competitors = np.array_split(drawn, [-(-len(drawn) // 4)])
    weights[competitors] = 1
    weights[representatives] = (len(others) - len(competitors)) / max(len(representatives), 1)
    is_seen = weights[groups] > 0
    return pd.Series(weights[groups][is_seen], keys[is_seen])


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


def _shares_an_entity(confirmed: Assessment, batch: Assessment) -> Mask:
    shares = np.zeros(len(batch.rows), bool)
    for entity in batch.roles.entities:
        shares |= batch.rows[entity].isin(confirmed.rows[entity].dropna().unique().tolist()).to_numpy()
    return shares
