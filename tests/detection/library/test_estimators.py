import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import detection
from detection.detectors.registry import DETECTORS
from tests.support.feeds import payments

ON_A_MATRIX = [name for name, info in DETECTORS.items() if not info.timed]


@pytest.mark.parametrize("name", ON_A_MATRIX)
def test_each_detector_passes_the_estimator_checks(name):
    least_work = {each.name: each.low for each in DETECTORS[name].parameters if each.name in ("steps", "trees")}
    check_estimator(detection.DetectorEstimator(name, least_work), on_skip=None)


def test_the_ranker_passes_the_estimator_checks():
    check_estimator(detection.RankerEstimator(), on_skip=None)


@pytest.mark.parametrize("estimator", [detection.DetectorEstimator("knn"), detection.RankerEstimator()], ids=repr)
def test_a_pipeline_flags_a_far_row_among_new_ones(estimator):
    rows = np.random.default_rng(0).normal(size=(400, 3))
    rows[350] = 9
    pipeline = make_pipeline(StandardScaler(), estimator).fit(rows[:300])
    assert pipeline.score_samples(rows[300:]).argmin() == 50
    assert pipeline.predict(rows[300:])[50] == -1
    assert (pipeline.predict(rows[300:]) == -1).sum() < 20


def test_the_ranker_takes_a_frame_of_events():
    frame = payments(800, days=8)
    fraud = frame.pop("fraud")
    scores = detection.RankerEstimator().fit(frame.iloc[:600]).score_samples(frame.iloc[600:])
    assert fraud.iloc[600 + np.argsort(scores)[:5]].sum() >= 4


@pytest.mark.parametrize("name", sorted(DETECTORS.keys() - ON_A_MATRIX))
def test_a_timed_detector_takes_a_frame_of_readings(name):
    hours = np.arange(700)
    load = np.sin(hours / 24 * 2 * np.pi) * 10 + np.random.default_rng(0).normal(0, 0.3, 700) + 15 * (hours == 498)
    frame = pd.DataFrame({"load": load}, pd.date_range("2024-03-01", periods=700, freq="h"))
    assert abs(detection.RankerEstimator(name).fit(frame).score_samples(frame).argmin() - 498) < 16
