"""The reasons that the learner gives: what a row has in common with the incidents found so far."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from detection.arrays import Keys, Scores
from detection.ranking.candidates import Candidates
from detection.ranking.explain.views import SHARE_OF_THE_FIRST, telling_weight, views_by_strength
from detection.ranking.learning.relations import Operation, Relation
from detection.ranking.learning.target_encoding import CONFIRMED
from detection.ranking.picks import Origin
from detection.reasons import Reason
from detection.sentences import excerpt, from_verdicts
from detection.signals.facts import RowFacts
from detection.signals.families.categories import BLANK, RARE
from detection.signals.registry import explain_signal
from detection.signals.signal import LEVEL, VALUE, Signal
from detection.wording import counted

if TYPE_CHECKING:
    from detection.ranking.learning.learner import Learner

LEAST_CREDIT = 0.25
"""A feature is told if it added this much to the learner's log odds."""
ALIKE_WITHIN = 0.3
"""Spreads within which a confirmed row's feature counts as the same."""


class LearnedReasons:
    """The features that raised the learner's estimate most, for the rows at `positions`."""

    def __init__(self, candidates: Candidates, learner: Learner, positions: Keys) -> None:
        context, encoding = candidates.context, learner.encoding
        assessment, feedback, hits = context.assessment, context.feedback, context.state.rule_hits
        self._text, self._positions, self._signals = candidates.scoring.text, positions, encoding.signals
        self._incidents, self._rejected = (
            assessment.rows.iloc[context.confirmed],
            assessment.rows.iloc[context.rejected],
        )
        self._incident_features = encoding.of(assessment, context.confirmed, hits)
        self._features = encoding.of(assessment, positions, hits)
        weights = np.array([telling_weight(signal) for signal in self._signals])
        self._credit = weights[:, None] * learner.credit(self._features)
        self._relations = {relation.signal: relation for relation in encoding.relations}
        were_all_alerts = (feedback.origins[feedback.confirmed] == Origin.VERDICT).all()
        self._noun = "confirmed alert" if were_all_alerts else "known incident"

    def reasons(self, facts: RowFacts, place: int) -> Iterator[Reason]:
        yield from self._same_words(facts, int(self._positions[place]))
        credit: Scores = self._credit[:, place]
        bar, told = SHARE_OF_THE_FIRST * credit.max(), set()
        for feature in np.argsort(-credit, kind="stable")[: int((credit > LEAST_CREDIT).sum())]:
            signal = self._signals[feature]
            # A confirmed entity is worth knowing of, however much else speaks against the row.
            if credit[feature] <= bar and signal.kind != CONFIRMED:
                continue
            if signal.kind in told and signal.kind not in (VALUE, LEVEL):
                continue
            is_alike = np.abs(self._incident_features[feature] - self._features[feature, place]) <= ALIKE_WITHIN
            if reason := self._reason(facts, signal, is_alike):
                told.add(signal.kind)
                yield reason

    def _reason(self, facts: RowFacts, signal: Signal, is_alike: np.ndarray) -> Reason | None:
        if signal.kind in (CONFIRMED, LEVEL):
            return self._same_label(facts, signal.about[0])
        if signal in self._relations:
            return self._same_relation(facts, self._relations[signal])
        if not signal.about:
            # The learner reads the views of one kind as one.
            signal = next((view for view in views_by_strength(facts) if view.kind == signal.kind), signal)
        for column in signal.about:
            # A rarity often only stands for the very value that the confirmed rows had.
            is_label = signal.kind == RARE or (signal.kind == BLANK and facts.is_blank(column))
            if is_label and (reason := self._same_label(facts, column)):
                return reason
        if reason := next(explain_signal(facts, signal), None):
            return reason
        return self._same_number(facts, signal.about[0], is_alike) if signal.kind == VALUE else None

    def _same_words(self, facts: RowFacts, position: int) -> Iterator[Reason]:
        column, words = self._text.telling_words(position) if self._text else ("", [])
        if words:
            quotes = ", ".join(excerpt(column, word, facts.key) for word in words)
            yield Reason(f"Its {facts.glossary.name(column)} is worded like a {self._noun}'s: {quotes}", (column,))

    def _same_label(self, facts: RowFacts, column: str) -> Reason | None:
        theirs = self._incidents[column]
        alike = theirs.index[theirs.isna() if facts.is_blank(column) else theirs == facts.cell(column)]
        if not len(alike):
            return None
        text = f"Like {counted(len(alike), self._noun)} with {facts.named(column)}"
        return Reason(from_verdicts(text, alike), (column,), related=tuple(alike[-3:].tolist()))

    def _same_relation(self, facts: RowFacts, relation: Relation) -> Reason | None:
        columns, alike = (relation.first, relation.second), self._incidents[relation.holds(self._incidents)]
        if not relation.holds(facts.row)[0] or alike.empty:
            return None
        glossary, incidents = facts.glossary, counted(len(alike), self._noun)
        [own], theirs = relation.figures(facts.row), relation.figures(alike)
        first, second = map(glossary.name, columns)
        if relation.operation is not Operation.EQUALS:
            had = glossary.range(relation.first, theirs.min(), theirs.max())
            text = f"{first} {relation.operation} {second} is {glossary.value(relation.first, own)}"
            text += f", and {incidents} had {had}"
        else:
            text = f"{first} {'equals' if own else 'differs from'} {second}, as in {incidents}"
        return Reason(from_verdicts(text, alike.index), columns, related=tuple(alike.index[-3:].tolist()))

    def _same_number(self, facts: RowFacts, column: str, is_alike: np.ndarray) -> Reason | None:
        """An ordinary number, which is telling only where confirmed rows lie nearer to it than any rejected one."""
        actual, glossary = float(facts.row[column].iloc[0]), facts.glossary
        to_rejected = np.nanmin(
            (facts.in_its_currency(self._rejected)[column] - actual).abs().to_numpy(), initial=np.inf
        )
        values = facts.in_its_currency(self._incidents)[column][is_alike]
        values = values[(values - actual).abs() < to_rejected]
        if values.empty:
            return None
        theirs = f"{counted(len(values), self._noun)} had {glossary.range(column, values.min(), values.max())}"
        text = f"{glossary.name(column)} is {glossary.value(column, actual)}, and {theirs}"
        return Reason(from_verdicts(text, values.index), (column,), actual)
