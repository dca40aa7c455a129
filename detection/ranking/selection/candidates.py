"""A ranking's cost is bounded: from a very large pool it sees the likeliest rows and a random part of the others."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from detection import tuning
from detection.arrays import Keys, Mask, Scores, among, best_first
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import Assessment
from detection.ranking.picks import Feedback, QueueState
from detection.ranking.selection.lookalikes import Lookalikes
from detection.ranking.selection.pool import Proxies
from detection.ranking.settings import RankingSettings


@dataclass(frozen=True)
class Candidates:
    assessment: Assessment
    eligible: Keys
    proxies: Proxies | None = None


def find_candidates(
    blocks: AssessedBlocks, feedback: Feedback, settings: RankingSettings, eligible: Keys, state: QueueState
) -> Candidates:
    """The rows for one ranking. Each has its own draw, so that in time the learner sees every row."""
    tuned = tuning.candidates
    needed = np.r_[state.pending, state.watchlist, state.waiting].astype(np.int64)
    # An episode or a group needs all of its rows.
    if len(eligible) <= tuned.whole_up_to or blocks.roles.series or settings.group_by:
        return Candidates(blocks.whole, eligible)
    rows = np.flatnonzero(among(blocks.keys, eligible))
    keys = blocks.keys[rows]
    is_certain = among(keys, needed)
    is_certain[-tuned.newest :] = True
    is_certain[best_first(blocks.gather(_highest_surprise)[rows], tuned.oddest)] = True
    confirmed = blocks.take(feedback.keys[feedback.confirmed])
    is_certain[np.flatnonzero(blocks.gather(partial(_shares_an_entity, confirmed))[rows])[-tuned.related :]] = True

    rng = np.random.default_rng([settings.seed, state.day, state.served, len(keys)])
    if len(confirmed.rows):
        ordinary = blocks.take(rng.choice(keys, tuning.encoding.sample_rows))
        likeness = blocks.gather(Lookalikes.fit(confirmed, ordinary).scores)[rows]
        is_certain[best_first(likeness, tuned.lookalikes)] = True

    others = keys[~is_certain]
    drawn = rng.choice(others, min(tuned.drawn + tuned.proxies, len(others)), replace=False)
    seen, proxies = np.sort(np.r_[keys[is_certain], drawn]), drawn[tuned.drawn :]
    return Candidates(
        blocks.take(np.r_[seen, needed, feedback.keys]),
        seen,
        Proxies(proxies, (len(others) - tuned.drawn) / len(proxies)) if len(proxies) else None,
    )


def _highest_surprise(batch: Assessment) -> Scores:
    highest = np.zeros(len(batch.views), np.float32)
    for _, surprises in batch.views.items():
        np.fmax(highest, surprises.to_numpy(), out=highest)
    return highest


def _shares_an_entity(confirmed: Assessment, batch: Assessment) -> Mask:
    shares = np.zeros(len(batch.rows), bool)
    for entity in batch.roles.entities if len(confirmed.rows) else ():
        shares |= batch.rows[entity].isin(confirmed.rows[entity].dropna().unique().tolist()).to_numpy()
    return shares
