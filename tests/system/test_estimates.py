"""A small run of `benchmarks.figures`: the app's estimates against a truth that it is not told."""

import numpy as np
import pyarrow as pa

from benchmarks.figures.trial import Trial
from detection.ranking.replay import Recording
from detection.ranking.settings import RankingSettings
from detection.tables.roles import Roles
from tests.support.factories import make_user


def test_the_intervals_hold_the_truth_and_only_a_broken_feed_raises_notices(db):
    rng, rows, days = np.random.default_rng(0), 1200, 4
    real = rng.random(rows) < 0.1
    columns = {"size": rng.lognormal(3 + real, 0.6), "speed": rng.normal(real), "kind": rng.choice(list("abc"), rows)}
    roles = Roles(measures=("size", "speed"), categories=("kind",))
    recording = Recording(pa.table(columns), real.astype(np.int8), lambda _: roles, np.arange(rows) * days // rows + 1)
    trial = Trial(make_user("lead"), recording, 30, days, RankingSettings())

    judged = trial.run()

    assert "bound on misses" in {each.figure for each in judged}
    assert np.mean([each.holds for each in judged]) >= 0.8, [each for each in judged if not each.holds]
    assert trial.uploads_with_a_notice == [False] * 3
    assert list(trial.changes_noticed.values()) == [True] * 3
