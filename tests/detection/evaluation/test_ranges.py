import numpy as np
import prts
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detection.evaluation.ranges import range_figures


def marks(picture):
    return np.array([mark == "#" for mark in picture])


def test_a_worked_example():
    incident = marks(".####...##..")
    flagged = marks("....##.....#")

    figures = range_figures(incident, flagged, np.zeros(12, int))

    assert (figures.incidents, figures.incidents_caught, figures.flagged_ranges) == (2, 1, 2)
    assert figures.recall == (1 / 4 + 0) / 2
    assert figures.precision == (1 / 2 + 0) / 2
    assert figures.point_adjusted_f1 == 2 * 4 / (2 * 4 + 2 + 2)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), max_size=30))
def test_range_figures_agree_with_prts(rows):
    incident, flagged = np.array([(True, False), *rows, (False, True)]).T
    real, predicted = incident.astype(int), flagged.astype(int)

    figures = range_figures(incident, flagged, np.zeros(len(real), int))

    assert figures.precision == pytest.approx(prts.ts_precision(real, predicted))
    assert figures.recall == pytest.approx(prts.ts_recall(real, predicted))
    assert figures.incidents_caught / figures.incidents == pytest.approx(prts.ts_recall(real, predicted, alpha=1))


def test_a_run_ends_with_its_series():
    figures = range_figures(marks(".##."), marks(".#.."), np.array([0, 0, 1, 1]))

    assert (figures.incidents, figures.incidents_caught) == (2, 1)


def test_figures_without_any_range_are_unknown():
    figures = range_figures(marks("..."), marks("..."), np.zeros(3, int))

    assert (figures.precision, figures.recall, figures.point_adjusted_f1) == (None, None, None)
