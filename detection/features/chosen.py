"""The detectors that a lead chose, and the team's own score, as views of tables and events."""

from dataclasses import replace

import numpy as np

from detection.arrays import Matrix
from detection.detectors.base import NotApplicable
from detection.detectors.registry import DETECTORS, create_detector
from detection.features.kinds import Kind
from detection.features.scene import Scene
from detection.features.series.chosen import USUAL_SURPRISE
from detection.features.series.describe import describe_series
from detection.features.signals import Signals
from detection.ranking.settings import RankingSettings


def outside_signals(scene: Scene) -> Signals:
    """A blank score is as ordinary as the lowest."""
    column = scene.roles.score
    if not column or scene.known[column].isna().all():
        return Signals()
    scores = scene.known[column].fillna(scene.known[column].min()).to_numpy()
    unit = np.abs(scores[scene.sample]).mean() or 1.0
    return Signals(views={Kind.OUTSIDE.of(column): scene.view(np.arcsinh(scores / unit))})


def chosen_signals(scene: Scene, settings: RankingSettings) -> Signals:
    """One view for each chosen detector, under its name, or a note on why it stepped aside."""
    signals = Signals()
    timed = {name: values for name, values in settings.detectors.items() if name in DETECTORS and DETECTORS[name].timed}
    if timed:
        signals.update(_as_one_series(scene, replace(settings, detectors=timed, outside_score_only=False)))
    untimed = [name for name in settings.detectors if name not in timed]
    matrix = _matrix(scene) if untimed else np.empty((0, 0))
    for name in untimed:
        detector = create_detector(name, settings.detectors[name], seed=settings.seed)
        try:
            scores = detector.fit(matrix[scene.is_usual]).score(matrix[scene.scored_positions])
            signals.views[name] = scene.view(scores)
        except NotApplicable as reason:
            signals.notes[name] = str(reason)
        except (ArithmeticError, MemoryError, ValueError) as error:
            signals.notes[name] = f"It failed on these rows: {error}"
    return signals


def _matrix(scene: Scene) -> Matrix:
    """The numbers as they are. Without any, how common each of a row's labels is."""
    if scene.roles.numbers:
        return scene.known[list(scene.roles.numbers)].to_numpy(float)
    labels = map(scene.codes, (*scene.roles.entities, *scene.roles.categories))
    commonness = [np.log1p(scene.count_usual(codes))[codes] for codes in labels]
    return np.reshape(commonness, (-1, len(scene.known))).T


def _as_one_series(scene: Scene, settings: RankingSettings) -> Signals:
    roles = replace(scene.roles, entities=(), categories=(), score=None, series=True)
    rows, history = scene.known.iloc[scene.earlier :], scene.known.iloc[: scene.earlier]
    if not (roles.time and roles.numbers) or rows[roles.time].isna().all():
        return Signals(notes=dict.fromkeys(settings.detectors, "It needs a time column and a column of numbers."))
    normal = None if scene.is_usual.all() else scene.known[scene.is_usual]
    found = describe_series(rows, history, roles, settings, normal, np.empty(0, np.int64))
    views = {name: USUAL_SURPRISE * found.views[name] ** 0.25 for name in settings.detectors if name in found.views}
    return Signals(views=views, evidence=found.evidence, notes=found.notes)
