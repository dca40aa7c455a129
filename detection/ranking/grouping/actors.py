"""Following an actor: once it is confirmed, its further rows use no slot unless they are odd in a new way."""

import numpy as np
import pandas as pd

from detection.arrays import Keys, among, codes_of
from detection.ranking.context import RankingContext
from detection.ranking.learning.oddness import kinds_of, surprises_by_kind

NEW_KIND_SURPRISE = 9.0
"""About one row in 8,000. A row's oddest view is new if none of its actor's served rows had half as much."""


def followed_rows(context: RankingContext) -> Keys:
    assessment, column = context.assessment, context.settings.follow
    if column not in assessment.roles.entities or not len(context.state.followed):
        return np.empty(0, np.int64)
    actors = codes_of(assessment.rows[column])
    is_followed = np.isin(actors, actors[assessment.positions(context.state.followed)]) & (actors > 0)
    rows, served = context.open[is_followed[context.open]], context.served[is_followed[context.served]]

    # A distance names no kind of oddness, and a burst is only more of the same.
    kinds = [kind for kind in kinds_of(assessment.views) if not (kind.is_vague or kind.is_collective)]
    shown = pd.DataFrame(surprises_by_kind(assessment.views, kinds, served).T).groupby(actors[served]).max()
    was_shown = shown.reindex(actors[rows]).to_numpy().T > NEW_KIND_SURPRISE / 2
    surprises = surprises_by_kind(assessment.views, kinds, rows)
    is_oddest = surprises >= surprises.max(axis=0, initial=NEW_KIND_SURPRISE)
    is_watched = among(assessment.keys[rows], context.state.watchlist)
    return rows[~(is_oddest & ~was_shown).any(axis=0) & ~is_watched]
