"""From a choice to a pick: the rows that its verdict will cover, when they happened, and its reasons."""

from dataclasses import replace

import numpy as np

from detection.arrays import Keys
from detection.clock import local_days
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.candidates import Candidates, Choice
from detection.ranking.explain.episode_parts import Parts
from detection.ranking.explain.records import explain_records
from detection.ranking.explain.series import explain_episode
from detection.ranking.grouping.silences import Silence
from detection.ranking.learning.series import strongest_views
from detection.ranking.picks import Pick, Slot
from detection.reasons import EpisodeKind
from detection.series.views import SILENCE
from detection.signals.known_rows import RowSource
from detection.tables.roles import Roles

SUSPICIOUS_SHARE = 0.5
"""An actor's alert covers its other rows of that date which score at least this share of the first."""
SOON_SERVED = 10
"""So many alerts at the head of a queue get fresh reasons from a new learner. Each takes about 10 ms."""


def as_picks(
    candidates: Candidates,
    choices: list[Choice],
    blocks: AssessedBlocks,
    source: RowSource | None,
    *,
    with_reasons: bool,
) -> list[Pick]:
    picks = [_bare_pick(candidates, choice) for choice in choices]
    if not picks:
        return []
    members = [candidates.members(choice.place) for choice in choices]
    if blocks.roles.series:
        picks = _episodes(candidates, picks, members, blocks, with_reasons=with_reasons)
    else:
        picks = [_with_group(candidates, pick, rows) for pick, rows in zip(picks, members, strict=True)]
        if with_reasons:
            picks = _with_reasons(candidates, picks, source or blocks.as_source())
    silences = (candidates.silence_at(choice.place) for choice in choices)
    return [
        _with_silence(pick, silence, blocks.roles) if silence else pick
        for pick, silence in zip(picks, silences, strict=True)
    ]


def _with_reasons(candidates: Candidates, picks: list[Pick], source: RowSource) -> list[Pick]:
    state = candidates.context.state
    worded = set(state.worded).difference(candidates.keys[candidates.silent])
    head = 0 if state.learner else SOON_SERVED
    due = [pick for place, pick in enumerate(picks) if place < head or pick.key not in worded]
    explained = {pick.key: pick for pick in explain_records(candidates, due, source)} if due else {}
    return [explained.get(pick.key, pick) for pick in picks]


def _bare_pick(candidates: Candidates, choice: Choice) -> Pick:
    place = choice.place
    return Pick(
        int(candidates.keys[place]),
        float(candidates.scores[place]) if choice.score is None else choice.score,
        choice.slot,
        choice.source or candidates.scoring.source or _strongest_view(candidates, candidates.rows[place]),
        audit_probability=choice.audit_probability,
        stake=float(candidates.stakes[place]),
        is_urgent=choice.is_urgent,
    )


def _strongest_view(candidates: Candidates, row: int) -> str:
    if oddness := candidates.scoring.oddness:
        return oddness.kinds[oddness.at(np.array([row])).argmax()].name
    return str(strongest_views(candidates.context.assessment, np.array([row]))[0])


def _with_group(candidates: Candidates, pick: Pick, members: Keys) -> Pick:
    if len(members) == 1:
        return pick
    assessment, time = candidates.context.assessment, candidates.context.assessment.roles.time
    if candidates.context.settings.follow:
        dates = local_days(assessment.rows[time].iloc[members]) if time else np.zeros(len(members))
        chances = candidates.scoring.chances[members]
        members = members[(dates == dates[0]) & (chances >= SUSPICIOUS_SHARE * chances[0])]
    pick = replace(pick, covers=tuple(sorted(assessment.keys[members[1:]].tolist())))
    if not time or len(times := assessment.rows[time].iloc[members].dropna()) < 2:
        return pick
    return replace(pick, start=times.min().to_pydatetime(), end=times.max().to_pydatetime())


def _episodes(
    candidates: Candidates, picks: list[Pick], members: list[Keys], blocks: AssessedBlocks, *, with_reasons: bool
) -> list[Pick]:
    """An episode covers the rows of its span, and not those onto which wide views have smeared it."""
    context, described = candidates.context, []
    all_parts = Parts(context, blocks, np.concatenate(members))
    for pick, rows in zip(picks, members, strict=True):
        parts = all_parts.of(rows[np.argsort(-candidates.scoring.chances[rows], kind="stable")], pick.key)
        covered = context.assessment.keys[rows[1:]]
        if parts:
            covered = covered[np.isin(covered, np.concatenate([part.keys for part in parts]))]
            pick = replace(pick, start=min(part.start for part in parts), end=max(part.end for part in parts))
        pick = replace(pick, covers=tuple(sorted(covered.tolist())))
        described.append(explain_episode(candidates, pick, parts) if with_reasons else pick)
    return described


def _with_silence(pick: Pick, silence: Silence, roles: Roles) -> Pick:
    """A row that is watched, or a greater suspect than the silence beside it, gives its own reasons first."""
    pick = replace(pick, covers=tuple(sorted(set(silence.keys) - {pick.key})))
    if pick.score > silence.score or (pick.slot is Slot.WATCHLIST and not roles.series):
        return replace(pick, reasons=(*pick.reasons, *silence.reasons))
    start, end = silence.start.to_pydatetime(), silence.end.to_pydatetime()
    return replace(pick, source=SILENCE.kind.value, reasons=silence.reasons, start=start, end=end, kind=EpisodeKind.GAP)
