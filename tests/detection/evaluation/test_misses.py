import numpy as np
import pytest

from detection.evaluation.intervals import Range
from detection.evaluation.misses import Audits, Census, draw_unseen, estimate_misses


def misses_of(audits, finds, *, unknown=10_000, later_finds=0, chance=1, **known):
    same, pool = np.ones(audits), unknown + later_finds
    drawn = Audits(np.arange(audits) < finds, same * chance / max(pool, 1), same * pool, *[same * later_finds] * 2)
    census = Census(unknown + sum(known.values()), unknown=unknown, **known)
    return estimate_misses(census, drawn, draw_unseen(drawn, unknown))


def test_many_audits_give_the_rate_that_they_saw():
    misses = misses_of(2000, 40, found=300)

    assert misses.missed.value == pytest.approx(200, rel=0.05)
    assert (misses.missed.low, misses.missed.high) == pytest.approx((145, 260), rel=0.06)
    assert misses.recall.value == pytest.approx(300 / 500, abs=0.02)
    assert misses.base_rate.value == pytest.approx(500 / 10_300, rel=0.05)
    assert misses.more_audits is None


def test_incidents_that_were_caught_after_the_audit_were_not_missed():
    misses = misses_of(5000, 250, later_finds=300, found=300)

    assert misses.missed.value == pytest.approx(0.05 * 10_300 - 300, rel=0.1)


def test_two_lucky_audits_do_not_make_every_row_an_incident():
    misses = misses_of(2, 2, unknown=3149, chance=3, found=27)

    assert (misses.missed.value, misses.base_rate.value, misses.recall.value) == (None, None, None)
    assert misses.missed.low < 364 < misses.missed.high < 3149


def test_unlucky_audits_never_prove_that_nothing_was_missed():
    misses = misses_of(20, 0, unknown=2799, later_finds=150, found=290)

    assert (misses.missed.value, misses.recall.value) == (None, None)
    assert misses.missed.low < 101 < misses.missed.high


def test_the_audits_that_are_asked_for_make_the_estimate_narrow_enough():
    audits = 40 + misses_of(40, 4).more_audits

    assert misses_of(round(1.2 * audits), round(0.12 * audits)).missed.value is not None
    assert misses_of(audits // 2, audits // 20).missed.value is None


def test_known_outcomes_are_counted_and_only_the_rest_is_estimated():
    whole = misses_of(0, 0, unknown=0, found=30, known_misses=60, wrongly_rejected=10)
    partial = misses_of(50, 0, unknown=100, found=30, known_misses=60)

    assert (whole.missed, whole.recall, whole.more_audits) == (Range(60, 60, 60), Range(0.3, 0.3, 0.3), None)
    assert partial.missed.low == 60 < partial.missed.high < 70


def test_without_audits_there_is_no_estimate():
    misses = misses_of(0, 0, found=2)

    assert (misses.missed_at_most, misses.missed.value, misses.recall.value) == (None, None, None)
