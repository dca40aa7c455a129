from dataclasses import replace

import numpy as np
import pytest

from detection.evaluation.misses import Misses
from detection.ranking.audit import draw_audits


def misses(unknown, audits, audit_finds):
    return Misses(unknown + audits, audit_finds, 0, 0, 0, unknown, audits, audit_finds)


@pytest.mark.parametrize("rate", [0.002, 0.02, 0.2])
@pytest.mark.parametrize("audits", [5, 40, 300])
def test_the_bound_holds_nine_times_in_ten_when_the_scores_say_nothing(rate, audits):
    rng, held = np.random.default_rng(0), []
    for _ in range(100):
        real = rng.random(2000) < rate
        finds = int(real[draw_audits(rng.random(2000), audits, rng).positions].sum())
        held.append(misses(2000 - audits, audits, finds).missed_at_most >= real.sum() - finds)

    assert np.mean(held) >= 0.9


def test_no_audit_speaks_for_the_rows_of_a_followed_actor():
    others, with_followed = misses(1000, 300, 0), replace(misses(1200, 300, 0), followed=200)

    assert with_followed.missed_at_most == others.missed_at_most + 200
    assert with_followed.more_audits == others.more_audits


def test_without_audits_there_is_no_bound():
    assert (misses(100, 0, 0).missed_at_most, misses(0, 0, 0).missed_at_most) == (None, 0)


def test_a_sample_that_finds_nothing_gives_the_bound_that_was_asked_for():
    size = misses(5000, 20, 0).sample_size(within=40)

    assert misses(5000 - size, 20 + size, 0).missed_at_most <= 40 < misses(5001 - size, 19 + size, 0).missed_at_most
    assert misses(5000, 20, 0).sample_size(within=0) == 5000
