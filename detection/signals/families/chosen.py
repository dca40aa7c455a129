"""The detectors that a lead chose, each as a view under its own name."""

from collections.abc import Iterator

import numpy as np

from detection.arrays import Matrix
from detection.detectors.base import stepping_aside
from detection.detectors.registry import DETECTORS, check_parameters, create_detector
from detection.reasons import Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.families.categories import explain_rarest
from detection.signals.families.geometry import explain_distance, explain_extreme, explain_relation
from detection.signals.family import Family
from detection.signals.series.events import describe_timed_events, timed_reason
from detection.signals.signal import Signal, SignalKind, Signals

_EXPLAINED_AS = {
    **dict.fromkeys(("zscore", "iqr", "gaussian"), explain_extreme),
    **dict.fromkeys(("mahalanobis", "pca"), explain_relation),
}


def chosen_signals(batch: Batch) -> Signals:
    """One view for each chosen detector, or a note on why it stepped aside."""
    signals = Signals()
    for name, parameters in batch.settings.detectors.items():
        check_parameters(name, parameters)
        with stepping_aside(name, signals.notes):
            signals.update(_timed(batch, name) if DETECTORS[name].timed else _untimed(batch, name))
    return signals


def _untimed(batch: Batch, name: str) -> Signals:
    matrix, settings = _matrix(batch), batch.settings
    detector = create_detector(name, settings.detectors[name], seed=settings.seed).fit(matrix[batch.is_usual])
    scores = detector.score(matrix[batch.scored_positions])
    return Signals(views={SignalKind(name).of(): batch.view(scores)})


def _timed(batch: Batch, name: str) -> Signals:
    rows, history = batch.known.iloc[batch.earlier :], batch.known.iloc[: batch.earlier]
    normal = None if batch.is_usual.all() else batch.known[batch.is_usual]
    return describe_timed_events(name, rows, history, batch.roles, batch.settings, normal, np.empty(0, np.int64))


def _matrix(batch: Batch) -> Matrix:
    """The numbers as they are. Without any, how common each of a row's labels is."""
    if batch.roles.numbers:
        return batch.known[list(batch.roles.numbers)].to_numpy(float)
    labels = map(batch.codes, (*batch.roles.entities, *batch.roles.categories))
    commonness = [np.log1p(batch.count_usual(codes))[codes] for codes in labels]
    return np.reshape(commonness, (-1, len(batch.known))).T


def _explain_detector(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    name = signal.kind.name
    if DETECTORS[name].timed:
        yield timed_reason(name, facts.row.iloc[0], facts.details, facts.roles)
    elif facts.roles.numbers:
        yield from _EXPLAINED_AS.get(name, explain_distance)(facts, signal)
    else:
        yield from explain_rarest(facts)


FAMILY = Family(chosen_signals, {SignalKind(name): _explain_detector for name in DETECTORS}, has_features=False)
