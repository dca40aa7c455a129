"""The one way to fill a queue: assessed rows, feedback and settings in, picks out."""

from dataclasses import replace

import numpy as np

from detection.arrays import Keys, Scores, among
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import Assessment
from detection.ranking.candidates import Candidates
from detection.ranking.context import RankingContext
from detection.ranking.explain.alerts import as_picks
from detection.ranking.grouping.groups import group
from detection.ranking.grouping.silences import find_silences
from detection.ranking.picks import Feedback, QueueState, Selection
from detection.ranking.scoring import score
from detection.ranking.settings import RankingSettings
from detection.ranking.sharing.slots import share_out
from detection.ranking.thinning import shortlist_of, thinned_context
from detection.signals.known_rows import RowSource
from detection.threads import single_threaded_libraries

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
    """Choose up to `slots` of the eligible rows. Between equal scores, the earlier row comes first.

    Reasons count the rows of `source`, and by default those that were assessed.
    """
    blocks = assessment if isinstance(assessment, AssessedBlocks) else AssessedBlocks([assessment])
    # On matrices this small, more threads only take cores from those who wait for a page.
    with single_threaded_libraries():
        silences = find_silences(blocks, feedback, settings, eligible, state)
        context = thinned_context(blocks, feedback, settings, eligible, state, silences)

        groups = group(context, silences)
        scoring = score(context, groups)
        candidates = Candidates.of(context, groups, scoring)
        choices = share_out(candidates, slots)
        picks = as_picks(candidates, choices, blocks, source, with_reasons=explain)

    keys, urgent = context.assessment.keys, candidates.with_urgent_scores()
    return Selection(
        tuple(picks),
        candidates.keys,
        candidates.scores,
        candidates.weights,
        shortlist=keys[:0] if state.is_final else shortlist_of(candidates, slots),
        learner=scoring.learner,
        urgent_scores=_by_key(candidates.keys[urgent], candidates.scores[urgent]),
        followed_scores=_by_key(keys[groups.followed], scoring.chances[groups.followed]),
    )


def row_scores(assessment: Assessment, feedback: Feedback, settings: RankingSettings, keys: Keys) -> Scores:
    """Each of these rows' own score, whatever its group or episode, and NaN for one that the feedback decides."""
    context = RankingContext.of(assessment, feedback, replace(settings, group_by=None), keys, _FIRST_QUEUE)
    chances = score(context, group(context, [])).chances
    return np.where(among(keys, feedback.keys), np.nan, chances[assessment.locate(keys)])


def _by_key(keys: Keys, scores: Scores) -> dict[int, float]:
    return dict(zip(keys.tolist(), scores.tolist(), strict=True))
