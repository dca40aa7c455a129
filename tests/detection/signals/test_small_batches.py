"""A few rows after a long history are judged among a part of it, and come out as they would among all."""

import numpy as np
import pandas as pd
import pyarrow as pa

from detection.ranking.assessment import assess
from detection.ranking.settings import RankingSettings
from detection.signals import batch
from detection.signals.families.activity import BURST, PAUSE
from detection.signals.families.baselines import BASELINE
from detection.tables.frames import to_frame
from detection.tables.roles import Roles

ROLES = Roles(time="time", entities=("card", "shop"), amount="amount")


def test_a_small_batch_is_judged_among_all_rows_of_its_own_entities(monkeypatch):
    rng, count = np.random.default_rng(0), 40_000
    cards = rng.integers(0, 8_000, count)
    cards[-5:] = cards[0]
    cells = {
        "time": pd.date_range("2024-01-01", periods=count, freq="20s", tz="UTC"),
        "card": np.where(rng.random(count) < 0.02, None, cards.astype(str)),
        "shop": rng.integers(0, 4_000, count).astype(str),
        "amount": rng.lognormal(3 + cards % 3, 0.3),
    }
    cells["amount"][-20] *= 30
    rows = to_frame(pa.table(cells), ROLES, np.arange(count))

    narrowed = assess(rows[-100:], rows[:-100], ROLES, RankingSettings())
    monkeypatch.setattr(batch, "LEAST_NARROWED", count)
    whole = assess(rows[-100:], rows[:-100], ROLES, RankingSettings())

    exact = [signal for signal in whole.features if signal.kind in (BURST, PAUSE)]
    pd.testing.assert_frame_equal(narrowed.features[exact], whole.features[exact])
    assert not narrowed.views.equals(whole.views)
    for view in (BURST.of("card", "an hour"), BASELINE.of("card", "amount")):
        assert whole.views[view].max() > 8
        np.testing.assert_allclose(narrowed.views[view], whole.views[view], rtol=0.15, atol=0.3)


def test_a_small_batch_keeps_the_clock_of_a_history_with_hardly_any_times():
    count = 40_000
    times = pd.Series(pd.date_range("2024-01-01", periods=count, freq="20s", tz="UTC"))
    names = np.arange(count).astype(str)
    cells = {"time": times.where(times.index.isin([5, 30_000])), "card": names, "shop": names, "amount": np.ones(count)}
    rows = to_frame(pa.table(cells), ROLES, np.arange(count))

    assessed = assess(rows[-1:], rows[:-1], ROLES, RankingSettings())

    assert np.isfinite(assessed.views[BURST.of("card", "a day")]).all()
