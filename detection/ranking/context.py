"""All that one ranking may know. Its steps speak of a row by its position in the context's assessment."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from detection.arrays import Keys, Scores, among
from detection.clock import exact_seconds
from detection.currencies import comparable_amounts
from detection.ranking.assessment import Assessment
from detection.ranking.picks import Feedback, QueueState
from detection.ranking.settings import RankBy, RankingSettings
from detection.series.timeline import Places, series_numbers
from detection.signals.families.text import PROSE


@dataclass(frozen=True)
class RankingContext:
    assessment: Assessment
    feedback: Feedback
    """Only of assessed rows, in their order."""
    settings: RankingSettings
    state: QueueState
    open: Keys
    """The eligible rows that are neither decided, pending nor hidden, in rising order."""
    pending: Keys
    """The rows that were served and have no outcome yet."""
    stands_for: Scores | None = None
    """In a thinned pool, how many rows each represents. One that represents others is audited, and never ranked."""

    @classmethod
    def of(
        cls, assessment: Assessment, feedback: Feedback, settings: RankingSettings, eligible: Keys, state: QueueState
    ) -> Self:
        keys = assessment.keys
        feedback = feedback.of_rows(keys)
        is_decided, is_served = among(keys, feedback.keys), among(keys, state.pending)
        is_open = among(keys, eligible) & ~is_decided & ~is_served & ~among(keys, state.hidden)
        if settings.learn:
            is_pending = is_served & ~is_decided
        else:
            feedback, is_pending = Feedback.none(), is_served | is_decided
        return cls(assessment, feedback, settings, state, np.flatnonzero(is_open), np.flatnonzero(is_pending))

    @cached_property
    def judged(self) -> Keys:
        """The rows of the feedback, in its order."""
        return self.assessment.positions(self.feedback.keys)

    @property
    def confirmed(self) -> Keys:
        return self.judged[self.feedback.confirmed]

    @property
    def rejected(self) -> Keys:
        return self.judged[~self.feedback.confirmed]

    @property
    def served(self) -> Keys:
        return np.r_[self.judged, self.pending]

    @property
    def is_by_value(self) -> bool:
        return self.settings.rank_by == RankBy.VALUE and self.assessment.roles.has_stakes

    @cached_property
    def stakes(self) -> Scores:
        """What finding each row would be worth: the size of its amount when ranking by value, and otherwise 1."""
        if not self.is_by_value:
            return np.ones(len(self.assessment.rows))
        return np.nan_to_num(np.abs(comparable_amounts(self.assessment.rows, self.assessment.roles)), posinf=0)

    @property
    def prose_columns(self) -> list[str]:
        """The texts that people wrote. None beside numbers, which say more of a row than its words do."""
        roles, newest = self.assessment.roles, self.assessment.batch_details[-1]
        return [] if roles.numbers else [column for column in roles.texts if newest.get(PROSE.of(column))]

    @cached_property
    def series(self) -> Places:
        return series_numbers(self.assessment.rows, self.assessment.roles)

    @cached_property
    def seconds(self) -> Scores:
        """Of timed rows. NaN for a blank."""
        return exact_seconds(self.assessment.rows[self.assessment.roles.time])
