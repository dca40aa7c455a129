"""Up to three reasons for a row of a table or of events, in the order of what drove its score."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from detection.arrays import Keys, Scores
from detection.ranking.learning.target_encoding import CONFIRMED
from detection.ranking.picks import LEARNER, Pick
from detection.ranking.selection.records import RecordPool
from detection.reasons import Reason
from detection.signals.comparisons import MOST_REASONS, Comparisons
from detection.signals.facts import RowFacts
from detection.signals.families.categories import explain_rarest
from detection.signals.registry import explain_signal
from detection.signals.signal import LEVEL, OUTSIDE, VALUE, Signal, SignalKind
from detection.wording import counted, quoted

if TYPE_CHECKING:
    from detection.ranking.learning.learner import Learner

WORTH_TELLING, SHARE_OF_THE_FIRST = 4.0, 0.4
"""A further view is told if it has this surprise, about one row in fifty, and this share of the strongest one's."""
LEAST_CREDIT = 0.25
"""A feature is told if it added this much to the learner's log odds."""
ALIKE_WITHIN = 0.3
"""Spreads within which a confirmed row's feature counts as the same."""
VAGUE_WEIGHT = 0.6
"""A distance grows whatever the cause, so a view that names one comes first unless it is much the weaker."""
_ALIKE = Reason("As a whole it is much more like a confirmed alert than like any ordinary row")


def explain_records(pool: RecordPool, picks: list[Pick]) -> list[Pick]:
    positions = np.searchsorted(pool.assessment.keys, [pick.key for pick in picks])
    learned = _LearnedReasons(pool, pool.learner, positions) if pool.learner else None
    explained = []
    for place, (pick, facts) in enumerate(zip(picks, _facts_of(pool, positions), strict=True)):
        reasons = _from_views(facts, pick.source)
        if learned and pick.source == LEARNER:
            reasons = chain(learned.reasons(facts, place), reasons)
        explained.append(replace(pick, reasons=_distinct(reasons) or _distinct(islice(_notable(facts), 1))))
    return explained


def _facts_of(pool: RecordPool, positions: Keys) -> Iterator[RowFacts]:
    assessment = pool.assessment
    rows = assessment.rows.iloc[positions]
    features = _one_block(assessment.features.iloc[positions])
    views = _one_block(assessment.views.iloc[positions])
    details = _one_block(assessment.details.iloc[positions])
    compare = Comparisons(assessment.reference, pool.embedding.space, rows)
    for place, position in enumerate(positions):
        own = rows.iloc[[place]], features.iloc[place], views.iloc[place], details.iloc[place]
        yield RowFacts(assessment.roles, *own, assessment.norms_at(position), compare)


def _one_block(table: pd.DataFrame) -> pd.DataFrame:
    """Taking a row from it is then a slice, and no longer a visit to every column."""
    return pd.DataFrame(table.to_numpy(float), columns=table.columns)


def _strongest_views(facts: RowFacts) -> dict[SignalKind, tuple[Signal, float]]:
    """One of each kind, strongest first: a burst on a card is often one on its device too, and is told once."""
    views = {
        signal: value * (VAGUE_WEIGHT if signal.kind.is_vague else 1) for signal, value in facts.views.dropna().items()
    }
    strongest: dict[SignalKind, tuple[Signal, float]] = {}
    for signal in sorted(views, key=lambda signal: (-views[signal], signal)):
        strongest.setdefault(signal.kind, (signal, views[signal]))
    return strongest


def _from_views(facts: RowFacts, source: str) -> Iterator[Reason]:
    if source == OUTSIDE.name:
        yield facts.compare.against_column(facts.row, str(facts.roles.score))
    views = _strongest_views(facts).values()
    bar = max(WORTH_TELLING, SHARE_OF_THE_FIRST * max((surprise for _, surprise in views), default=0))
    is_told = False
    for signal, surprise in views:
        if not is_told or surprise >= bar or signal.kind.name == source:
            for reason in explain_signal(facts, signal):
                is_told = True
                yield reason


def _notable(facts: RowFacts) -> Iterator[Reason]:
    """The least usual facts, however mild. An audit must not give itself away by having no reason."""
    roles = facts.roles
    yield from facts.compare.extremes(facts.row, 0)
    yield from explain_rarest(facts)
    for name in filter(None, (*roles.numbers, roles.score)):
        yield facts.compare.against_column(facts.row, name)
    for name in (*roles.entities, *roles.categories):
        yield Reason(f"{name} is {quoted(facts.cell(name))}", (name,))


class _LearnedReasons:
    """The features that raised the learner's estimate most, for the rows at `positions`."""

    def __init__(self, pool: RecordPool, learner: Learner, positions: Keys) -> None:
        self._pool, self._signals = pool, learner.encoding.signals
        self._confirmed_lines = learner.training.judged[learner.training.confirmed]
        self._lines = learner.encoding.at(positions)
        self._credit, self._likeness = learner.credit(self._lines), learner.likeness(self._lines)

    def reasons(self, facts: RowFacts, place: int) -> Iterator[Reason]:
        credit: Scores = self._credit[:, place]
        if self._likeness[place] > max(credit.max(), LEAST_CREDIT):
            yield _ALIKE
        bar, told = max(LEAST_CREDIT, SHARE_OF_THE_FIRST * credit.max()), set()
        for line in np.argsort(-credit, kind="stable")[: int((credit > bar).sum())]:
            signal = self._signals[line]
            if signal.kind in told and signal.kind not in (VALUE, LEVEL):
                continue
            told.add(signal.kind)
            if signal.kind == CONFIRMED:
                yield from self._same_label(facts, *signal.about)
            elif reason := _from_feature(facts, signal):
                gaps = np.abs(self._confirmed_lines[:, line] - self._lines[line, place])
                alike = int((gaps <= ALIKE_WITHIN).sum())
                ending = f". {counted(alike, 'confirmed alert')} had much the same" if alike else ""
                yield replace(reason, text=reason.text + ending)

    def _same_label(self, facts: RowFacts, column: str) -> Iterator[Reason]:
        labels = self._pool.assessment.rows[column].iloc[self._pool.confirmed]
        if alike := int((labels == facts.cell(column)).sum()):
            yield Reason(f"Like {counted(alike, 'confirmed alert')} with {facts.named(column)}", (column,))


def _from_feature(facts: RowFacts, signal: Signal) -> Reason | None:
    if not signal.about:
        # The learner reads the views of one kind as one.
        signal, _ = _strongest_views(facts).get(signal.kind, (signal, 0))
    return next(explain_signal(facts, signal), None)


def _distinct(reasons: Iterable[Reason]) -> tuple[Reason, ...]:
    """The first few that are about different columns."""
    told: dict[frozenset[str], Reason] = {}
    for reason in reasons:
        told.setdefault(frozenset(reason.columns), reason)
        if len(told) == MOST_REASONS:
            break
    return tuple(told.values())
