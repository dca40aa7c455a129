"""What finding each row would be worth."""

import numpy as np

from detection.arrays import Scores
from detection.ranking.assessment import Assessment
from detection.ranking.settings import RankBy, RankingSettings


def stakes_of(assessment: Assessment, settings: RankingSettings) -> Scores:
    """The size of its amount when ranking by value, and otherwise the same for all."""
    amount = assessment.roles.amount
    if settings.rank_by != RankBy.VALUE or not amount:
        return np.broadcast_to(1.0, len(assessment.rows))
    return np.nan_to_num(np.abs(assessment.rows[amount].to_numpy(float)), posinf=0)
