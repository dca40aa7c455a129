"""The detectors that a lead chose, and the team's own score, as views of tables and events."""

import numpy as np

from detection.arrays import Matrix
from detection.detectors.base import stepping_aside
from detection.detectors.registry import DETECTORS, check_parameters, create_detector
from detection.detectors.scaling import Scale
from detection.features.kinds import Kind
from detection.features.scene import Scene
from detection.features.series.events import describe_timed_events
from detection.features.signals import Signals
from detection.ranking.settings import RankingSettings


def outside_signals(scene: Scene) -> Signals:
    """A blank score is as ordinary as the lowest."""
    column = scene.roles.score
    if not column or scene.known[column].isna().all():
        return Signals()
    scores = scene.known[column].fillna(scene.known[column].min()).to_numpy()
    spreads = Scale.of(scores[scene.sample, None]).apply(scores[:, None])[:, 0]
    return Signals(views={Kind.OUTSIDE.of(column): scene.view(spreads)})


def chosen_signals(scene: Scene, settings: RankingSettings) -> Signals:
    """One view for each chosen detector, under its name, or a note on why it stepped aside."""
    signals = Signals()
    for name in settings.detectors:
        check_parameters(name, settings.detectors[name])
        with stepping_aside(name, signals.notes):
            signals.update((_timed if DETECTORS[name].timed else _untimed)(scene, name, settings))
    return signals


def _untimed(scene: Scene, name: str, settings: RankingSettings) -> Signals:
    matrix = _matrix(scene)
    detector = create_detector(name, settings.detectors[name], seed=settings.seed).fit(matrix[scene.is_usual])
    return Signals(views={name: scene.view(detector.score(matrix[scene.scored_positions]))})


def _timed(scene: Scene, name: str, settings: RankingSettings) -> Signals:
    rows, history = scene.known.iloc[scene.earlier :], scene.known.iloc[: scene.earlier]
    normal = None if scene.is_usual.all() else scene.known[scene.is_usual]
    return describe_timed_events(name, rows, history, scene.roles, settings, normal, np.empty(0, np.int64))


def _matrix(scene: Scene) -> Matrix:
    """The numbers as they are. Without any, how common each of a row's labels is."""
    if scene.roles.numbers:
        return scene.known[list(scene.roles.numbers)].to_numpy(float)
    labels = map(scene.codes, (*scene.roles.entities, *scene.roles.categories))
    commonness = [np.log1p(scene.count_usual(codes))[codes] for codes in labels]
    return np.reshape(commonness, (-1, len(scene.known))).T
