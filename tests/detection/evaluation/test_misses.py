import numpy as np
import pytest

from detection.evaluation.misses import Audits, estimate_misses


def even_audits(count, finds, pool=1000, later_finds=0):
    same = np.ones(count)
    return Audits(np.arange(count) < finds, same / pool, same * later_finds, same * later_finds)


def test_a_worked_example():
    misses = estimate_misses(even_audits(100, 2), rows=1200, reviewed=200, found=30)
    assert misses.missed.value == pytest.approx(20)
    assert misses.recall.value == pytest.approx(30 / 50)
    assert misses.base_rate.value == pytest.approx(50 / 1200)
    assert misses.missed.low == pytest.approx(3.55, abs=0.01), "the exact Poisson limit for two events"


def test_auditing_one_pool_for_more_days_does_not_multiply_its_misses():
    few, many = (estimate_misses(even_audits(n, n // 50), rows=1000, reviewed=0, found=0) for n in (100, 1000))
    assert few.missed.value == pytest.approx(many.missed.value)


def test_incidents_that_were_caught_after_the_audit_were_not_missed():
    misses = estimate_misses(even_audits(100, 2, later_finds=15), rows=1000, reviewed=15, found=15)
    assert misses.missed.value == pytest.approx(5)


def test_unlucky_audits_never_prove_that_nothing_was_missed():
    misses = estimate_misses(even_audits(100, 0, later_finds=200), rows=1000, reviewed=200, found=200)
    assert misses.missed_at_most > 20


def test_without_audit_finds_there_is_only_an_upper_bound():
    misses = estimate_misses(even_audits(100, 0), rows=1100, reviewed=100, found=0)
    assert (misses.missed, misses.recall, misses.base_rate) == (None, None, None)
    assert misses.missed_at_most == pytest.approx(30, abs=0.1), "the rule of three"


def test_without_audits_nothing_is_known():
    misses = estimate_misses(even_audits(0, 0), rows=1000, reviewed=5, found=2)
    assert (misses.missed_at_most, misses.recall) == (None, None)
