"""The kind of an episode of a series, and its reasons."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from detection.glossary import Glossary
from detection.ranking.candidates import Candidates
from detection.ranking.explain.episode_parts import Part
from detection.ranking.learning.series import strongest_views
from detection.ranking.picks import Pick
from detection.reasons import EpisodeKind, Reason
from detection.series.findings import NO_COLUMN
from detection.signals.series.reasons import Account, Departure
from detection.signals.series.silences import missed_readings, together
from detection.signals.signal import OUTSIDE
from detection.wording import counted

MOST_REASONS = 3
NOTABLE_LIFT = 0.5
"""Verdicts are given as a reason when they add this much to the log odds."""


def explain_episode(candidates: Candidates, pick: Pick, parts: list[Part]) -> Pick:
    context, lift = candidates.context, candidates.scoring.lift
    assessment, roles, rows = context.assessment, context.assessment.roles, context.assessment.rows
    [position], glossary = assessment.locate([pick.key]), context.settings.glossary(roles)
    if not parts:
        time = str(roles.time)
        blank = Reason(f"{glossary.name(time)} is blank, so the row has no place in its series", (time,))
        return replace(pick, reasons=(blank,))

    accounts = list(_clear_accounts(parts[0], glossary)) or [_modest_account(pick, parts[0], glossary)]
    first, *others = [account for account in accounts if not account.is_slight] or accounts
    text = f"Only slightly unusual: {first.reason.markup}" if first.is_slight else first.reason.markup
    reasons = [replace(first.reason, markup=text)]
    if len(parts) > 1:
        reasons += together(glossary, rows.loc[[pick.key, *pick.covers]])
    reasons += [account.reason for account in others]
    scores = rows.loc[pick.key, list(roles.scores)].dropna() if pick.source == OUTSIDE.name else {}
    for name, score in scores.items():
        text = f"The outside score {glossary.name(name)} is {glossary.value(name, score)}"
        reasons.insert(0, Reason(text, (name,), float(score)))
    is_lifted = lift is not None and lift[position] > NOTABLE_LIFT
    if is_lifted and (alike := int((strongest_views(assessment, context.confirmed) == pick.source).sum())):
        reasons.insert(2, Reason(f"The same kind of departure as {counted(alike, 'known incident')} so far"))
    return replace(pick, reasons=tuple(reasons[:MOST_REASONS]), kind=first.kind)


def _clear_accounts(part: Part, glossary: Glossary) -> Iterator[Account]:
    if part.gap:
        yield Account(EpisodeKind.GAP, missed_readings(glossary, part.gap.seconds, part.excerpt.step, part.gap.missed))
    for finding in part.findings:
        is_told = finding.column != NO_COLUMN and finding.is_worth_telling(part.findings[0])
        if is_told and (account := Departure(part.excerpt, part.span, finding, glossary).clear_account()):
            yield account


def _modest_account(pick: Pick, part: Part, glossary: Glossary) -> Account:
    for finding in part.findings:
        if finding.column != NO_COLUMN:
            departure = Departure(part.excerpt, part.span, finding, glossary)
            return departure.modest_account(is_by_shape=pick.source == "window")
    name = glossary.roles.numbers[0]
    reading = part.excerpt.values(name)[part.span.start]
    value = "blank" if pd.isna(reading) else glossary.value(name, reading)
    return Account(EpisodeKind.SPIKE, Reason(f"Nothing stands out: {glossary.name(name)} is {value}", (name,)))
