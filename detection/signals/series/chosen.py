"""The detectors that a lead chose, and the outside scores, on series."""

import numpy as np

from detection.arrays import Scores
from detection.detectors.base import stepping_aside
from detection.detectors.registry import DETECTORS, create_detector
from detection.series.measure import Measure
from detection.series.timeline import BLOCK_READINGS, Timeline
from detection.signals.settings import SignalSettings
from detection.signals.signal import OUTSIDE, Signal, SignalKind
from detection.signals.surprise import surprise
from detection.tables.roles import Roles

USUAL_SURPRISE = float(np.log(BLOCK_READINGS))
"""The surprise of the highest reading in an ordinary block, which is given a strength of 1."""


def chosen_strengths(
    timeline: Timeline, measures: list[Measure], roles: Roles, settings: SignalSettings
) -> tuple[dict[Signal, Scores], dict[str, str]]:
    """Each one's strength at every reading of the timeline, and why any stepped aside."""
    scores = {}
    notes: dict[str, str] = {}
    for column in roles.scores[:1] if settings.outside_score_only else roles.scores:
        outside = timeline.frame[column].fillna(timeline.frame[column].min()).fillna(0).to_numpy()
        scores[OUTSIDE.of(column)] = outside
    for name, parameters in {} if scores and settings.outside_score_only else settings.detectors.items():
        with stepping_aside(name, notes):
            scores[SignalKind(name).of()] = _scores(name, parameters, timeline, measures, settings.seed)
    surprises = {name: surprise(found, found[timeline.is_reference]) for name, found in scores.items()}
    return {name: (values / USUAL_SURPRISE) ** 4 for name, values in surprises.items()}, notes


def surprise_of(strengths: Scores) -> Scores:
    """Back from a chosen detector's strength to the scale that the views of records share."""
    return USUAL_SURPRISE * strengths**0.25


def _scores(name: str, parameters: dict[str, float], timeline: Timeline, measures: list[Measure], seed: int) -> Scores:
    if name in DETECTORS and DETECTORS[name].timed:
        detector = DETECTORS[name].create(parameters, seed=seed).fit(timeline)
        return np.max([detector.score(measure) for measure in measures], axis=0)
    matrix = np.column_stack([measure.values for measure in measures])
    return create_detector(name, parameters, seed=seed).fit(matrix[timeline.is_reference]).score(matrix)
