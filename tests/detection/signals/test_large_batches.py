"""What is done to spare time and memory on large or wide batches loses nothing."""

import tracemalloc

import numpy as np
import pandas as pd

from detection.ranking.assessment import assess
from detection.ranking.settings import RankingSettings
from detection.signals.covariance import residual_weights, whitening
from detection.signals.families import geometry
from detection.signals.series import describe
from detection.tables.roles import Roles
from tests.detection.readings import hosts, readings, roles_of


def views_of(matrix):
    rows = pd.DataFrame(matrix).add_prefix("measure ")
    return assess(rows, None, Roles(measures=tuple(rows)), RankingSettings()).views


def test_screening_keeps_the_rows_that_lie_between_many_clusters(monkeypatch):
    rng = np.random.default_rng(0)
    centres = 3 * rng.normal(size=(40, 12))
    matrix = centres[rng.integers(0, 40, 20_000)] + 0.5 * rng.normal(size=(20_000, 12))
    matrix[:20] = (centres[:20] + centres[20:]) / 2
    monkeypatch.setattr("detection.signals.nearest.REFINED_ROWS", 2_000)
    unscreened = views_of(matrix)
    monkeypatch.setattr("detection.signals.nearest.SCREENED_ROWS", 10_000)
    screened = views_of(matrix)

    for view in (geometry.GAP.of(), geometry.ISOLATED.of()):
        assert not screened[view].equals(unscreened[view])
        planted = [{row for row in each[view].nlargest(40).index if row < 20} for each in (screened, unscreened)]
        assert planted[0] >= planted[1]
        assert len(planted[0]) >= 10


def test_the_costly_views_of_a_wide_batch_see_the_rows_that_break_its_pattern(monkeypatch):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(5_000, 5)) @ rng.normal(size=(5, 80)) + 0.2 * rng.normal(size=(5_000, 80))
    matrix[:10, :40] = matrix[10:20, :40]
    monkeypatch.setattr("detection.signals.batch.SAMPLE_ROWS", 500)
    unscreened = views_of(matrix)
    monkeypatch.setattr("detection.signals.nearest.SCREENED_ROWS", 1_000)
    screened = views_of(matrix)

    for view in (kind.of() for kind in geometry.COSTLY):
        assert screened[view].value_counts().max() > 3_000
        planted = [{row for row in each[view].nlargest(20).index if row < 10} for each in (screened, unscreened)]
        assert planted[0] >= planted[1]
        assert len(planted[0]) >= 5


def test_memory_grows_linearly_with_the_columns(monkeypatch):
    monkeypatch.setattr("detection.signals.covariance.RELATED_DIMENSIONS", 50)

    def peak(columns):
        reference = np.random.default_rng(0).normal(size=(columns, 60))
        tracemalloc.start()
        whitening(reference) @ (residual_weights(reference) @ reference)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(2_000) < 5 * peak(500)


def test_a_broken_relation_is_found_in_any_group_of_columns(monkeypatch):
    monkeypatch.setattr("detection.signals.covariance.RELATED_DIMENSIONS", 4)
    matrix = np.random.default_rng(0).normal(size=(500, 8))
    matrix[:, 7] = matrix[:, 6] + 0.05 * matrix[:, 7]
    matrix[123, 6:] = 1, -1

    assert views_of(matrix)[geometry.RELATION.of()].idxmax() == 123


def test_series_are_judged_alike_however_they_are_parted(monkeypatch):
    rng = np.random.default_rng(0)
    daily = np.sin(np.arange(300) * np.pi / 12)
    rows = hosts([readings(cpu=daily + rng.normal(0, 0.1, 300), load=rng.normal(size=300)) for _ in range(5)])
    rows.loc[702, "cpu"] = np.nan
    together = assess(rows, None, roles_of(rows), RankingSettings())
    monkeypatch.setattr(describe, "PART_READINGS", 500)
    apart = assess(rows, None, roles_of(rows), RankingSettings())

    pd.testing.assert_frame_equal(apart.views, together.views, check_like=True, atol=1e-4, rtol=1e-3)
    pd.testing.assert_frame_equal(apart.details[["from", "to"]], together.details[["from", "to"]])
