"""Scores against independent implementations."""

import os
import subprocess
import sys

import numpy as np
import pytest
from pyod.models.gmm import GMM
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from pyod.models.lof import LOF
from pyod.models.ocsvm import OCSVM
from scipy import linalg, stats
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN

from detection.detectors.registry import DETECTORS, create_detector
from detection.scaling import Scale
from tests.detection.readings import noise, on_timeline, readings

RAW = np.random.default_rng(0).normal(size=(400, 3)) @ [[1, 0.5, 0], [0, 1, 0.5], [0, 0, 1]] * [1, 50, 0.01]
SCALED = Scale.of(RAW).apply(RAW)


def ours(name, **parameters):
    return create_detector(name, parameters).fit(RAW).score(RAW)


def up_to_a_constant(scores):
    return pytest.approx(scores - scores.mean())


def test_zscore_is_scipys():
    assert ours("zscore") == pytest.approx(np.abs(stats.zscore(RAW)).max(axis=1))


def test_iqr_passes_one_and_a_half_at_tukeys_fences():
    low, high = np.percentile(RAW, [25, 75], axis=0)
    outside = ((low - 1.5 * stats.iqr(RAW, axis=0) > RAW) | (high + 1.5 * stats.iqr(RAW, axis=0) < RAW)).any(axis=1)
    assert outside.any()
    assert np.array_equal(ours("iqr") > 1.5, outside)


def test_gaussian_is_scipys_log_density():
    scores = ours("gaussian")
    assert scores - scores.mean() == up_to_a_constant(-stats.norm(RAW.mean(0), RAW.std(0)).logpdf(RAW).sum(axis=1))


def test_mahalanobis_is_scipys_but_for_shrinkage():
    assert ours("mahalanobis") == pytest.approx(cdist(RAW, [RAW.mean(axis=0)], "mahalanobis")[:, 0], rel=0.05)


def test_pca_is_the_residual_of_scipys_decomposition():
    centred = SCALED - SCALED.mean(axis=0)
    assert ours("pca", variance_kept=0.99) == pytest.approx((centred @ linalg.svd(centred)[2][-1]) ** 2)


@pytest.mark.parametrize(
    ("name", "model"),
    [("knn", KNN(n_neighbors=5)), ("lof", LOF(n_neighbors=20)), ("gmm", GMM(4, reg_covar=1e-3, random_state=0))],
)
def test_scores_are_pyods(name, model):
    assert ours(name) == pytest.approx(model.fit(SCALED).decision_scores_)


@pytest.mark.parametrize(("name", "model"), [("iforest", IForest(random_state=0)), ("ocsvm", OCSVM(nu=0.1))])
def test_the_order_is_pyods(name, model):
    assert stats.spearmanr(ours(name), model.fit(SCALED).decision_scores_).statistic > 0.9999


@pytest.mark.parametrize("radius", [0.4, 0.6, 0.9])
def test_dbscan_noise_is_every_row_that_scores_above_the_radius(radius):
    assert np.array_equal(ours("dbscan") > radius, DBSCAN(radius, min_samples=10).fit_predict(SCALED) == -1)


def test_window_is_stumpys_matrix_profile(tmp_path):
    values, length = np.sin(np.arange(160) / 3) + 0.3 * noise(160), 16
    np.save(tmp_path / "values.npy", values)
    # Compiling stumpy takes half a minute, and only a fresh process can turn that off.
    code = (
        "import numpy, stumpy; stumpy.config.STUMPY_EXCL_ZONE_DENOM = 16 / 14.9;"
        "numpy.save('profile.npy', stumpy.aamp(numpy.load('values.npy'), 16)[:, 0].astype(float))"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)
    profile = np.load(tmp_path / "profile.npy")
    timeline, (measure,) = on_timeline(readings(value=values))
    scores = DETECTORS["window"].create({"length": length}).fit(timeline).score(measure)[length // 2 :][: len(profile)]
    assert scores / scores.mean() == pytest.approx(profile / profile.mean(), rel=1e-3)
