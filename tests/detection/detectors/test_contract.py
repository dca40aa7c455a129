"""What every registered detector must do. A new one is covered by registering it."""

import contextlib
import dataclasses
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from detection.detectors import base
from detection.detectors.base import NotApplicable
from detection.detectors.registry import DETECTORS, check_parameters, create_detector
from detection.errors import InputError
from tests.detection.readings import on_timeline, readings

pytestmark = pytest.mark.filterwarnings("error")
every_detector = pytest.mark.parametrize("name", DETECTORS)
matrix_detectors = pytest.mark.parametrize("name", [name for name, info in DETECTORS.items() if not info.timed])


def briefly_trained(name):
    return {
        parameter.name: parameter.low
        for parameter in DETECTORS[name].parameters
        if parameter.name in ("steps", "trees")
    }


def scores_of(name, rows, parameters=None):
    """The rows against themselves. For a timed detector they are readings six hours apart."""
    rows = np.array(rows, float).reshape(len(rows), -1)
    detector = DETECTORS[name].create(briefly_trained(name) | (parameters or {}))
    if not DETECTORS[name].timed:
        return detector.fit(rows).score(rows)
    timeline, measures = on_timeline(readings("6h", **{f"m{n}": column for n, column in enumerate(rows.T)}))
    return np.max([detector.fit(timeline).score(measure) for measure in measures], axis=0)


def is_first(row, scores, name):
    """A window detector scores alike every row whose window holds the odd one."""
    return (
        abs(scores.argmax() - row) <= 8 and scores[row] > 0.9 * scores.max()
        if name == "window"
        else scores.argmax() == row
    )


def cloud(rows=200, columns=3):
    random = np.random.default_rng(0)
    return random.normal(size=(rows, 1)) + 0.5 * random.normal(size=(rows, columns))


@every_detector
def test_a_far_row_scores_highest(name):
    rows = cloud()
    rows[120] = 12, -12, 0
    assert is_first(120, scores_of(name, rows), name)


@every_detector
def test_the_same_seed_gives_the_same_scores(name):
    assert np.array_equal(scores_of(name, cloud()), scores_of(name, cloud()))


@every_detector
def test_units_and_origin_do_not_matter(name):
    moved = cloud() * [1e-200, 1e200, 1] + [0, 0, 1e6]
    assert scores_of(name, moved) == pytest.approx(scores_of(name, cloud()), rel=1e-3, abs=1e-4)


@every_detector
@pytest.mark.parametrize("enormous", [1e30, -1.7e308])
def test_one_enormous_value_comes_first_and_overflows_nothing(name, enormous):
    rows = cloud()
    rows[120, 0] = enormous
    scores = scores_of(name, rows)
    assert np.isfinite(scores).all()
    assert is_first(120, scores, name)


@every_detector
def test_rounding_noise_in_a_constant_column_is_not_scored(name):
    constant = np.full(200, 14.62)
    rounded = np.where(np.arange(200) % 50, constant, np.nextafter(14.62, 15))
    assert np.array_equal(scores_of(name, np.c_[cloud(), rounded]), scores_of(name, np.c_[cloud(), constant]))


@every_detector
@pytest.mark.parametrize(
    "rows",
    [
        pytest.param([2] * 7 + [3, 5, 9], id="zero spread"),
        pytest.param([[value, 2 * value] for value in [2] * 7 + [3, 5, 9]], id="singular"),
        pytest.param([1] * 37 + [-1] * 13, id="two values"),
        pytest.param([14.62] * 1000, id="constant"),
        pytest.param([[np.nan, 1], [np.inf, 2], [np.nan, np.nan]] * 9, id="blanks"),
        *(pytest.param(cloud(count), id=f"{count} rows") for count in (1, 2, 3, 17)),
        pytest.param(cloud(5, 40), id="wide"),
    ],
)
def test_awkward_rows_get_finite_scores_or_a_reason(name, rows):
    try:
        scores = scores_of(name, rows)
    except NotApplicable:
        assert DETECTORS[name].timed
    else:
        assert scores.shape == (len(rows),)
        assert np.isfinite(scores).all()


@every_detector
@settings(max_examples=5)
@given(rows=arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=14)))
def test_any_floats_get_finite_scores(name, rows):
    with contextlib.suppress(NotApplicable):
        assert np.isfinite(scores_of(name, rows)).all()


@every_detector
def test_the_registry_states_the_detectors_own_parameters(name):
    fields = dataclasses.fields(DETECTORS[name].create())
    assert check_parameters(name, {}) == {field.name: field.default for field in fields if field.name != "seed"}


@every_detector
def test_each_parameter_works_at_both_ends_of_its_range(name):
    for parameter in DETECTORS[name].parameters:
        is_only_slow = parameter.name in briefly_trained(name)
        for value in (parameter.low,) if is_only_slow else (parameter.low, parameter.high):
            assert np.isfinite(scores_of(name, cloud(40), {parameter.name: value})).all()


@matrix_detectors
@pytest.mark.parametrize(
    "rows", [[2] * 7 + [3, 5, 9], [1, 2.5, 50], [1, 2] * 8 + [7], [[0, 1], [1, 0], [1, 1], [40, 30]]]
)
def test_among_a_few_rows_the_farthest_scores_highest(name, rows):
    *others, last = scores_of(name, rows)
    assert last > max(others)


@matrix_detectors
def test_after_equal_rows_a_copy_is_normal_and_another_row_is_not(name):
    detector = create_detector(name).fit(np.full((100, 3), 7.0))
    copy, other = detector.score(np.array([[7.0] * 3, [999.0] * 3]))
    assert copy < other


@matrix_detectors
def test_breaking_a_constant_is_odder_than_most_rows(name):
    reference = np.c_[cloud(), np.ones(200)]
    detector = create_detector(name, briefly_trained(name)).fit(reference)
    assert detector.score(np.array([[0, 0, 0, 2.0]]))[0] > np.quantile(detector.score(reference), 0.9)


@matrix_detectors
def test_a_row_scores_the_same_alone_and_among_its_copies(name):
    detector, row = create_detector(name, briefly_trained(name)).fit(cloud()), np.array([[3.0, -2, 1]])
    assert detector.score(np.vstack([row.repeat(50, axis=0), cloud()]))[:50] == pytest.approx(detector.score(row)[0])


@matrix_detectors
def test_memory_does_not_grow_with_the_rows_scored(name, monkeypatch):
    monkeypatch.setattr(base, "BLOCK_ROWS", 500)
    detector, peaks = create_detector(name, briefly_trained(name)).fit(cloud(60, 8)), []
    for rows in (cloud(1_000, 8), cloud(8_000, 8)):
        tracemalloc.start()
        scores = detector.score(rows)
        peaks.append(tracemalloc.get_traced_memory()[1] - scores.nbytes)
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]


@matrix_detectors
@pytest.mark.parametrize("shape", [(0, 3), (10, 0)])
def test_without_rows_or_numbers_it_steps_aside(name, shape):
    with pytest.raises(NotApplicable):
        create_detector(name).fit(np.empty(shape))


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("forest", {}, 'no detector "forest". Choose from: zscore'),
        ("knn", {"k": 3}, 'no parameter "k". It has: neighbours'),
        ("knn", {"neighbours": 0}, "whole number from 1 to 200"),
        ("knn", {"neighbours": 2.5}, "cannot be 2.5"),
        ("pca", {"variance_kept": float("nan")}, "number from 0.1 to 0.999"),
    ],
)
def test_a_bad_choice_is_refused_with_the_way_out(name, parameters, message):
    with pytest.raises(InputError, match=message):
        create_detector(name, parameters)


def test_listing_the_detectors_does_not_import_scikit_learn():
    code = "import sys, detection.detectors.registry; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
