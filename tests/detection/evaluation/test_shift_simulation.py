"""The daily loop on a feed whose truth is known, with a shift after ten days."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.special import expit

from detection.evaluation.calibration import Evidence
from detection.evaluation.pool import ScoreProfile
from detection.evaluation.threshold import Policy, recalibrate
from detection.ranking.audit import audits_due, draw_audits

ROWS, CAPACITY, DAYS_BEFORE, DAYS_AFTER, SEEDS = 4000, 50, 10, 5, 20


@dataclass(frozen=True)
class Feed:
    """Normal rows score around 0, and incidents around `separation`; `offset` moves both."""

    base_rate: float
    separation: float
    offset: float = 0

    def day(self, rng, rows=ROWS):
        real = rng.random(rows) < self.base_rate
        raw = rng.normal(size=rows) + self.separation * real + self.offset
        order = np.argsort(-raw)
        return expit(raw[order] - 2), real[order]


def line_after_shift(before, after, target, stop_at_line, seed):
    rng = np.random.default_rng(seed)
    served, pools, threshold, audited = [], [], None, 0
    for day, feed in enumerate([before] * DAYS_BEFORE + [after] * DAYS_AFTER):
        scores, real = feed.day(rng)
        audits = audits_due(day * CAPACITY, audited, CAPACITY)
        audited += audits
        ranked = CAPACITY - audits
        if stop_at_line and threshold:
            ranked = min(ranked, (scores >= threshold).sum())
        picks = np.append(np.arange(ranked), ranked + draw_audits(scores[ranked:], audits, rng).positions)
        served.append((scores[picks], real[picks], picks >= ranked, np.full(len(picks), day)))
        pools.insert(0, ScoreProfile.of(scores))
        # Unless it shortens the queue, a line has no effect on later days, so only two need drawing.
        if stop_at_line or day in (DAYS_BEFORE - 1, DAYS_BEFORE + DAYS_AFTER - 1):
            evidence = Evidence(*map(np.concatenate, zip(*served, strict=True)))
            policy = Policy(target_precision=target)
            threshold = recalibrate(evidence, pools, policy, threshold=threshold, capacity=CAPACITY).after.threshold
    return threshold


@pytest.mark.parametrize(
    ("before", "after", "target", "stop_at_line"),
    [
        pytest.param(Feed(0.02, 2.2), Feed(0.005, 2.2), 0.25, False, id="incidents become rarer"),
        pytest.param(Feed(0.005, 2.2), Feed(0.02, 2.2), 0.25, False, id="incidents become commoner"),
        pytest.param(Feed(0.01, 2.5), Feed(0.01, 1.7), 0.25, False, id="incidents hide better"),
        pytest.param(Feed(0.01, 2.2), Feed(0.01, 2.2, offset=1), 0.25, False, id="all scores rise"),
        pytest.param(Feed(0.01, 2.2), Feed(0.01, 2.2, offset=-1), 0.25, False, id="all scores fall"),
        pytest.param(Feed(0.03, 2.5), Feed(0.008, 2.5), 0.5, False, id="rarer, with a high target"),
        pytest.param(Feed(0.01, 2.2), Feed(0.01, 2.2, offset=-1), 0.25, True, id="scores fall, stopping at the line"),
    ],
)
def test_the_line_is_back_on_target_five_days_after_a_shift(before, after, target, stop_at_line):
    scores, real = after.day(np.random.default_rng(999), rows=100 * ROWS)
    true_precision = np.cumsum(real) / np.arange(1, len(real) + 1)
    ideal_volume = np.flatnonzero(true_precision >= target)[-1] + 1
    lines = [line_after_shift(before, after, target, stop_at_line, seed) for seed in range(SEEDS)]
    volumes = np.searchsorted(-scores, -np.array(lines), side="right")
    precision, volume = true_precision[volumes - 1].mean(), volumes.mean() / ideal_volume
    print(f"precision {precision:.3f} for a target of {target}, at {volume:.2f} of the ideal volume")
    assert precision == pytest.approx(target, abs=0.10)
    assert volume >= 0.5
