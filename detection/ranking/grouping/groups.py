"""The group of each row that may be served: copies of one event, an episode, an actor's rows, or a silence."""

from dataclasses import dataclass

import numpy as np

from detection.arrays import Codes, Keys, among
from detection.ranking.assessment import Assessment
from detection.ranking.context import RankingContext
from detection.ranking.grouping.actors import followed_rows
from detection.ranking.grouping.episodes import open_episodes
from detection.ranking.grouping.records import as_codes, hashed, open_groups, record_groups
from detection.ranking.grouping.silences import Silence
from detection.ranking.settings import RankingSettings
from detection.series.timeline import series_numbers


@dataclass(frozen=True)
class Groups:
    rows: Keys
    """The open rows that may still raise an alert, in rising order."""
    numbers: Codes
    """For each assessed row, a number that its group shares, or `ALONE`."""
    silences: dict[int, Silence]
    """By the number of their group."""
    followed: Keys
    """The open rows that use no slot, since their actor is followed."""


def group(context: RankingContext, silences: list[Silence]) -> Groups:
    assessment = context.assessment
    numbers, rows = open_episodes(context) if assessment.roles.series else open_groups(context)
    followed = followed_rows(context)
    rows = rows[~among(rows, followed)]

    # A silence is an alert of its own, whatever became of the group of the row that it is raised on.
    by_number = {-place: silence for place, silence in enumerate(silences, 1)}
    for number, silence in by_number.items():
        numbers[assessment.positions(silence.keys)] = number
    if silences:
        is_open = numbers < 0
        is_open[rows] = True
        rows = np.flatnonzero(is_open)
    return Groups(rows, numbers, by_number, followed)


def rough_groups(batch: Assessment, settings: RankingSettings) -> Codes:
    """The groups as far as one batch shows them, which is enough for thinning to keep or drop each whole."""
    if not batch.roles.series:
        return record_groups(batch, settings)
    return hashed([series_numbers(batch.rows, batch.roles), as_codes(batch.detail("from"))], len(batch.rows))
