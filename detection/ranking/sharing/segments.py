"""The search for incidents that gather in a segment: rows with one label, a blank, or a number in a tail.

Any segment may be the risky one. A row that lies in many tests them all with one review.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from detection.arrays import Keys, Mask, Matrix, Scores, chance, codes_of
from detection.ranking.candidates import Candidates, Choice
from detection.ranking.learning.outside import USUAL_BASE_RATE
from detection.ranking.sharing.search import REMEMBERED

SEGMENTS = "risky segment"

TAILS = np.array([0.005, 0.02, 0.08, 0.3])
"""The shares of a number's lowest rows, and of its highest, that are segments."""
SHARE_OF_INCIDENTS, HIGHEST_RISK = 0.3, 0.5
"""What a risky segment is expected to hold, so that a small one is the riskier, up to a limit."""
MOST_LABELS, SAMPLE_CELLS = 30, 300_000
"""A column's commonest labels are segments, and so many cells of the pool are read. More is slower."""


def riskiest_segments(candidates: Candidates, is_free: Mask, queued: Keys, count: int) -> Iterator[Choice]:
    """The row with the highest expected risk, then the next as if that one had been rejected."""
    context, roles = candidates.context, candidates.context.assessment.roles
    columns = sorted((*roles.numbers, *roles.categories, *roles.entities))
    places = candidates.sample(is_free, SAMPLE_CELLS // len(columns))
    if not len(places):
        return
    judged, confirmed = context.judged[-REMEMBERED:], context.feedback.confirmed[-REMEMBERED:]
    cells = context.assessment.rows[columns].iloc[np.r_[candidates.rows[places], judged]]
    by_column = [_segments(cells[name], len(places)) for name in columns]
    holds_free, holds_judged = np.split(np.vstack(by_column, dtype=np.float32), [len(places)], axis=1)

    risks = np.minimum(USUAL_BASE_RATE * SHARE_OF_INCIDENTS / holds_free.mean(axis=1), HIGHEST_RISK)
    # One column is expected to have a risky segment, however many it has.
    rivals = np.concatenate([np.full(len(segments), len(segments) * len(columns)) for segments in by_column])
    log_odds = _evidence(holds_judged, confirmed, risks) - np.log(rivals)
    worth = candidates.stakes[places] + 1e-9
    for _ in places:
        beliefs = chance(log_odds)
        chances = USUAL_BASE_RATE + (beliefs * risks).astype(np.float32) @ holds_free
        riskiest = int((chances * worth).argmax())
        yield Choice(int(places[riskiest]), SEGMENTS)
        log_odds += holds_free[:, riskiest] * (1 - beliefs) * np.log1p(-risks)
        worth[riskiest] = -1


def _segments(cells: pd.Series, sampled: int) -> Mask:
    """By segment, the cells in it. Each holds some of the first so many cells, and not most of them."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        codes = codes_of(cells)
        segments = codes == pd.Series(codes[:sampled]).value_counts().index.to_numpy()[:MOST_LABELS, None]
    else:
        values = cells.to_numpy(float)
        lows, highs = (np.unique(cells.iloc[:sampled].quantile(shares, "nearest")) for shares in (TAILS, 1 - TAILS))
        segments = np.vstack([np.isnan(values), values <= lows[:, None], values >= highs[:, None]])
    shares = segments[:, :sampled].mean(axis=1)
    return segments[(shares > TAILS[0] / 2) & (shares < 1 - TAILS[-1])]


def _evidence(holds: Matrix, confirmed: Mask, risks: Scores) -> Scores:
    """How much likelier each segment's verdicts are if it adds its risk to the hit rate outside it, in logs."""
    finds, rejections = holds @ confirmed, holds @ ~confirmed
    outside = (confirmed.sum() - finds + 1) / (len(confirmed) - finds - rejections + 1 / USUAL_BASE_RATE)
    return finds * np.log(1 - risks + risks / outside) + rejections * np.log1p(-risks)
