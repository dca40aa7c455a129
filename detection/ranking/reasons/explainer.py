"""Up to three reasons for a row, in the order of what drove its score."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from detection.arrays import Keys, Scores
from detection.detectors.registry import DETECTORS
from detection.features.kinds import Kind, parse
from detection.features.series.events import timed_reason
from detection.features.space import Space
from detection.ranking.assessment import Assessment
from detection.ranking.picks import Reason
from detection.ranking.reasons.contexts import Facts, context_reason
from detection.ranking.reasons.values import CLASSIC_Z, MOST_REASONS, PLAINLY_EXTREME, Values
from detection.ranking.wording import counted, quoted

if TYPE_CHECKING:
    from detection.ranking.learning.learner import Learner

LEARNER = "learner"
WORTH_TELLING, SHARE_OF_THE_FIRST = 4.0, 0.4
"""A further view is told if it has this surprise, about one row in fifty, and this share of the strongest one's."""
LEAST_CREDIT = 0.25
"""A feature is told if it added this much to the learner's log odds."""
ALIKE_WITHIN = 0.3
"""Spreads within which a confirmed row's feature counts as the same."""
VAGUE_WEIGHT = 0.6
"""A distance grows whatever the cause, so a view that names one comes first unless it is much the weaker."""
_ALIKE = Reason("As a whole it is much more like a confirmed alert than like any ordinary row")
_BY_COLUMN = (Kind.EXTREME, "zscore", "iqr", "gaussian")
_BY_RELATION = (Kind.RELATION, "mahalanobis", "pca")
_VAGUE = (Kind.DISTANT, Kind.GAP, Kind.LOCAL, Kind.PATTERN)
_BY_NEIGHBOURS = (*_VAGUE, *DETECTORS)


class Explainer:
    """For the assessed rows at `positions`. `confirmed` are positions too."""

    def __init__(
        self, assessment: Assessment, positions: Keys, space: Space, learner: Learner | None, confirmed: Keys
    ) -> None:
        self._assessment, self._positions, self._learner, self._confirmed = assessment, positions, learner, confirmed
        self._values = Values(assessment.reference, space, assessment.rows.iloc[positions])

    def reasons(self, sources: Sequence[str]) -> list[tuple[Reason, ...]]:
        """`sources` name what put each row forward."""
        about, positions, all_reasons = self._assessment, self._positions, []
        rows = about.rows.iloc[positions]
        features, views, evidence = (
            _one_block(table.iloc[positions]) for table in (about.features, about.views, about.evidence)
        )
        views = views.sort_index(axis=1)
        views.loc[:, [name in _VAGUE for name in views]] *= VAGUE_WEIGHT
        if self._learner:
            lines = self._learner.encoding.at(positions)
            credit, kinship = self._learner.credit(lines), self._learner.kinship(lines)
        for place, source in enumerate(sources):
            norms = about.norms_at(positions[place])
            facts = Facts(rows.iloc[[place]], features.iloc[place], evidence.iloc[place], norms, about.roles.time)
            surprises = views.iloc[place].dropna().sort_values(ascending=False, kind="stable")
            reasons = self._from_views(facts, surprises, source)
            if source == LEARNER:
                whole = [_ALIKE] if kinship[place] > max(credit[:, place].max(), LEAST_CREDIT) else []
                reasons = chain(whole, self._from_learner(facts, surprises, lines[:, place], credit[:, place]), reasons)
            all_reasons.append(_distinct(reasons) or _distinct(islice(self._notable(facts), 1)))
        return all_reasons

    def _from_views(self, facts: Facts, surprises: pd.Series, source: str) -> Iterator[Reason]:
        if source == Kind.OUTSIDE:
            yield self._values.against_column(facts.row, str(self._assessment.roles.score))
        bar, is_told = max(WORTH_TELLING, SHARE_OF_THE_FIRST * surprises.max()), False
        for kind, name in _strongest_of_each_kind(surprises).items():
            if not is_told or surprises[name] >= bar or kind == source:
                for reason in self._from_view(facts, name):
                    is_told = True
                    yield reason

    def _from_view(self, facts: Facts, name: str) -> Iterator[Reason]:
        kind = parse(name)[0]
        roles, row = self._assessment.roles, facts.row
        if kind == Kind.OUTSIDE:
            yield self._values.against_column(row, str(roles.score))
        elif kind in DETECTORS and DETECTORS[kind].timed:
            yield timed_reason(kind, row.iloc[0], facts.evidence, roles)
        elif kind in DETECTORS and not roles.numbers:
            yield from self._notable(facts)
        elif kind in _BY_COLUMN:
            yield from self._values.extremes(row, CLASSIC_Z) or self._values.extremes(row, 0)[:1]
        elif kind in (*_BY_RELATION, *_BY_NEIGHBOURS):
            yield from (
                self._values.extremes(row, PLAINLY_EXTREME)
                or list(self._values.against_relation(row, 0 if kind in _BY_RELATION else PLAINLY_EXTREME))
                or self._values.against_neighbours(row)
            )
        elif reason := context_reason(name, facts):
            yield reason

    def _notable(self, facts: Facts) -> Iterator[Reason]:
        """The least usual facts, however mild. An audit must not give itself away by having no reason."""
        roles = self._assessment.roles
        yield from self._values.extremes(facts.row, 0)
        rarest = sorted(map(Kind.RARE.of, roles.categories), key=lambda name: facts.features.get(name, 0))
        names = [*rarest, *map(Kind.ACTIVITY.of, roles.entities)]
        yield from filter(None, (context_reason(name, facts) for name in names))
        yield from (self._values.against_column(facts.row, name) for name in (*roles.numbers, roles.score) if name)
        yield from (
            Reason(f"{name} is {quoted(facts.cell(name))}", (name,)) for name in (*roles.entities, *roles.categories)
        )

    def _from_learner(self, facts: Facts, surprises: pd.Series, line: Scores, credit: Scores) -> Iterator[Reason]:
        assert self._learner
        lessons, names = self._learner.lessons, self._learner.encoding.names
        bar, told = max(LEAST_CREDIT, SHARE_OF_THE_FIRST * credit.max()), set()
        for place in np.argsort(-credit, kind="stable")[: int((credit > bar).sum())]:
            kind, about = parse(names[place])
            if kind in told and kind not in (Kind.VALUE, Kind.LEVEL):
                continue
            told.add(kind)
            if kind == Kind.CONFIRMED:
                yield from self._same_label(facts, about[0])
            elif reason := self._from_feature(facts, surprises, names[place]):
                alike = int((np.abs(lessons.judged[lessons.confirmed, place] - line[place]) <= ALIKE_WITHIN).sum())
                ending = f". {counted(alike, 'confirmed alert')} had much the same" if alike else ""
                yield replace(reason, text=reason.text + ending)

    def _from_feature(self, facts: Facts, surprises: pd.Series, name: str) -> Reason | None:
        kind, about = parse(name)
        if kind == Kind.VALUE:
            return self._values.against_column(facts.row, about[0])
        return next(self._from_view(facts, name if about else _strongest_of_each_kind(surprises).get(kind, kind)), None)

    def _same_label(self, facts: Facts, column: str) -> Iterator[Reason]:
        alike = int((self._assessment.rows[column].iloc[self._confirmed] == facts.cell(column)).sum())
        if alike:
            yield Reason(f"Like {counted(alike, 'confirmed alert')} with {facts.named(column)}", (column,))


def _one_block(table: pd.DataFrame) -> pd.DataFrame:
    """Taking a row from it is then a slice, and no longer a visit to every column."""
    return pd.DataFrame(table.to_numpy(float), columns=table.columns)


def _strongest_of_each_kind(surprises: pd.Series) -> dict[str, str]:
    """A burst on a card is often a burst on its user and its device too, and is told once."""
    names: dict[str, str] = {}
    for name in surprises.index:
        names.setdefault(parse(name)[0], name)
    return names


def _distinct(reasons: Iterable[Reason]) -> tuple[Reason, ...]:
    """The first few that are about different columns."""
    told: dict[frozenset[str], Reason] = {}
    for reason in reasons:
        told.setdefault(frozenset(reason.columns), reason)
        if len(told) == MOST_REASONS:
            break
    return tuple(told.values())
