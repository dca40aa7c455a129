"""The daily loop with audits, on feeds whose rows wait in the pool for many days and whose truth is known."""

import numpy as np
import pytest

from detection.evaluation.misses import Audits, estimate_misses
from detection.ranking.audit import draw_audits

ROWS, DAYS, RUNS = 20_000, 8, 60


def simulate(rng, base_rate, audits, *, backlog, ranked=30, separation=2.0):
    """With a backlog rows arrive daily and wait that many days; without one, all are there from the first day."""
    real = rng.random(ROWS) < base_rate
    scores = rng.normal(size=ROWS) + separation * real
    order = np.argsort(-scores)
    real, scores = real[order], scores[order]
    arrival = rng.integers(DAYS, size=ROWS) if backlog else np.zeros(ROWS, int)
    reviewed, days = np.zeros(ROWS, bool), []
    for day in range(DAYS):
        pool = np.flatnonzero(~reviewed & (arrival <= day) & (day - arrival <= (backlog or DAYS)))
        rest = pool[ranked:]
        draw = draw_audits(scores[rest], audits // DAYS, rng)
        reviewed[pool[:ranked]] = reviewed[rest[draw.positions]] = True
        days.append((rest, draw))
    entries = [
        np.broadcast_arrays(
            real[rest[draw.positions]],
            draw.probabilities,
            (reviewed & real)[rest].sum(),
            reviewed[rest].sum(),
        )
        for rest, draw in days
    ]
    found = int(real[reviewed].sum())
    evidence = Audits(*map(np.concatenate, zip(*entries, strict=True)))
    estimate = estimate_misses(evidence, rows=ROWS, reviewed=int(reviewed.sum()), found=found)
    return estimate, {"missed": real.sum() - found, "base_rate": real.mean(), "recall": found / real.sum()}


def covers(estimate, truth):
    if estimate.missed is None:
        return truth["missed"] <= estimate.missed_at_most
    return all(getattr(estimate, name).low <= value <= getattr(estimate, name).high for name, value in truth.items())


@pytest.mark.parametrize("backlog", [None, 3], ids=["one pool", "daily feed"])
@pytest.mark.parametrize("base_rate", [0.001, 0.005, 0.02, 0.05])
def test_intervals_cover_the_truth(base_rate, backlog):
    rng = np.random.default_rng(0)
    coverage = np.mean([covers(*simulate(rng, base_rate, 400, backlog=backlog)) for _ in range(RUNS)])
    print(f"coverage {coverage:.2f}")
    assert coverage >= 0.85


@pytest.mark.parametrize("backlog", [None, 3], ids=["one pool", "daily feed"])
def test_two_thousand_audits_give_intervals_narrower_than_the_true_value(backlog):
    rng = np.random.default_rng(0)
    runs = [simulate(rng, 0.02, 2000, backlog=backlog) for _ in range(20)]
    for name in ("missed", "base_rate", "recall"):
        figures = [(getattr(estimate, name), truth[name]) for estimate, truth in runs]
        width = np.median([(figure.high - figure.low) / true for figure, true in figures])
        ratio = np.mean([figure.value / true for figure, true in figures])
        print(f"{name}: median width {width:.2f} of the true value, mean estimate {ratio:.2f} of it")
        assert width < 1
        assert ratio == pytest.approx(1, abs=0.12)
