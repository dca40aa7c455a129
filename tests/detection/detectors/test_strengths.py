"""Each detector finds what it exists for, where a simpler one does not."""

import numpy as np
import pytest

from detection.detectors import deep_svdd
from detection.detectors.base import NotApplicable
from detection.detectors.registry import create_detector
from detection.ranking.settings import RankingSettings
from tests.detection.readings import alerts, noise, readings, sign_ins


def blob(centre, spread=1.0, rows=200, seed=0):
    return centre + spread * np.random.default_rng(seed).normal(size=(rows, len(centre)))


def ring(rows=600):
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, rows)
    return np.c_[np.cos(angles), np.sin(angles)] + blob([0, 0], 0.03, rows)


def line(columns):
    return np.linspace(-2, 2, 400)[:, None] + blob([0] * columns, 0.05, 400, seed=1)


def s_curve():
    x = np.linspace(-2, 2, 600)
    return np.c_[x, np.tanh(4 * x)] + blob([0, 0], 0.02, 600)


CASES = {
    # name: (the simpler detector, the normal rows, the odd rows)
    "iqr": ("zscore", blob([0, 0]), np.c_[np.linspace(30, 60, 40), np.zeros(40)]),
    "gaussian": ("zscore", blob([0] * 20), [[2.0] * 20]),
    "mahalanobis": ("gaussian", line(2), [[1, -1]]),
    "pca": ("gaussian", line(8), [[0.5, -0.5] * 4]),
    "gmm": ("mahalanobis", np.r_[blob([-8, -8]), blob([8, 8], seed=1)], [[0, 0]]),
    "knn": ("mahalanobis", ring(), [[0, 0]]),
    "lof": ("knn", np.r_[blob([0, 0], 0.02), blob([9, 9], 2, seed=1)], [[0.5, 0.5]]),
    "dbscan": ("knn", ring(), blob([0, 0], 0.001, 8)),
    "iforest": ("zscore", np.r_[blob([-8] * 6), blob([8] * 6, seed=1)], [[0] * 6]),
    "ocsvm": ("mahalanobis", np.r_[blob([-8, -8], 0.5), blob([8, 8], 0.5, seed=1)], [[0, 0]]),
    "autoencoder": ("pca", s_curve(), [[0.7, 0.4]]),
    "deep-svdd": ("mahalanobis", ring(), [[0, 0]]),
}


def finds(name, normal, odd):
    rows = np.r_[normal, odd]
    scores = create_detector(name).fit(rows).score(rows)
    return scores[len(normal) :].min() > scores[: len(normal)].max()


@pytest.mark.parametrize("name", CASES)
def test_it_finds_what_a_simpler_detector_misses(name):
    simpler, normal, odd = CASES[name]
    assert finds(name, normal, odd)
    assert not finds(simpler, normal, odd)


def test_the_z_score_finds_a_value_that_is_small_in_raw_units():
    normal, odd = blob([0, 0]) * [1000, 0.001], [[0, 0.008]]
    assert finds("zscore", normal, odd)
    assert np.linalg.norm(odd) < np.median(np.linalg.norm(normal, axis=1))


@pytest.mark.parametrize("name", ["mahalanobis", "gmm", "knn", "lof", "dbscan", "pca", "autoencoder", "deep-svdd"])
def test_ordinary_values_that_break_a_relation_are_found(name):
    assert finds(name, line(2), [[1, -1]])


def test_duplicates_do_not_blow_up_their_neighbours_under_lof():
    rows = np.r_[[5] * 10, np.linspace(5.01, 6, 30), 100][:, None]
    *others, last = create_detector("lof", {"neighbours": 5}).fit(rows).score(rows)
    assert last > 100
    assert max(others) < 1.5


def test_a_much_repeated_row_is_not_an_outlier_under_lof():
    assert finds("lof", np.r_[np.zeros((300, 2)), blob([20, 20])], [[26, 26]])


def test_deep_svdd_keeps_its_spread_after_long_training():
    detector = create_detector("deep-svdd", {"steps": 2500}).fit(ring())
    assert detector.score(np.array([[0, 0], [3, 3.0]])).min() > 0.5 > np.median(detector.score(ring()))


def test_a_collapsed_deep_svdd_steps_aside(monkeypatch):
    monkeypatch.setattr(deep_svdd.DeepSvdd, "_distances", lambda self, rows: np.zeros(len(rows)))
    with pytest.raises(NotApplicable, match="collapsed"):
        create_detector("deep-svdd", {"steps": 100}).fit(ring())


def first_by(name, frame):
    return alerts(frame, 1, settings=RankingSettings(detectors={name: {}}))[0].key


def test_seasonal_finds_a_monday_morning_count_on_a_sunday_night():
    frame, sunday_night = sign_ins(), 4 * 168 - 1
    frame.loc[sunday_night, "sign_ins"] = 200
    assert first_by("seasonal", frame) == sunday_night
    assert first_by("zscore", frame) != sunday_night


def test_window_finds_ordinary_values_in_a_new_shape():
    phase = np.arange(1500.0)
    phase[900:930] *= 3
    frame = readings("min", value=np.sin(phase / 5.9) + 0.1 * noise(1500))
    assert 892 <= first_by("window", frame) < 938
    assert not 892 <= first_by("zscore", frame) < 938
