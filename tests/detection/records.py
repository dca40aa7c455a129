"""Generated tables and events, and the two ranking steps in one call."""

import numpy as np
import pandas as pd
import pyarrow as pa

from detection.ranking.assessment import assess
from detection.ranking.picks import Feedback, QueueState
from detection.ranking.ranker import pick
from detection.ranking.settings import RankingSettings
from detection.tables.frames import to_frame
from detection.tables.roles import Roles

AUTOMATIC = RankingSettings()
START = pd.Timestamp("2025-03-03", tz="UTC")
PAYMENTS = Roles("time", ("card", "device"), "amount", categories=("country", "shop"))


def typed(data, roles, first_key=0):
    keys = np.arange(first_key, first_key + len(data))
    return to_frame(pa.Table.from_pandas(data, preserve_index=False), roles, keys)


def roles_for(data):
    numbers = tuple(data.select_dtypes("number"))
    return Roles(measures=numbers, categories=tuple(name for name in data if name not in numbers))


def assessed(data, roles=None, settings=AUTOMATIC, **options):
    roles = roles or roles_for(data)
    return assess(typed(data, roles), None, roles, settings, **options)


def verdicts(confirmed=(), rejected=()):
    keys = np.array([*confirmed, *rejected], np.int64)
    return Feedback(keys, np.arange(len(keys)) < len(confirmed))


def queue(assessment, slots, feedback=None, settings=AUTOMATIC, eligible=None, explain=True, source=None, **state):
    eligible, feedback = assessment.keys if eligible is None else eligible, feedback or Feedback.none()
    return pick(
        assessment,
        feedback,
        settings,
        eligible=eligible,
        slots=slots,
        state=QueueState(**state),
        explain=explain,
        source=source,
    ).picks


def keys_of(picks):
    return [each.key for each in picks]


def noise(rows=1000, columns="abcd", seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(50, 5, (rows, len(columns))), columns=list(columns))


def payments(rows=6000, cards=150, days=30, seed=0):
    """Each card has its own usual amount, hour, device and country. Rows are not in time order."""
    rng = np.random.default_rng(seed)
    card = rng.integers(0, cards, rows)
    hours = rng.uniform(0, 24, cards)[card] + rng.uniform(-2, 2, rows)
    seconds = rng.integers(0, days, rows) * 86_400 + (hours % 24 * 3600).astype(int)
    return pd.DataFrame(
        {
            "time": START + pd.to_timedelta(seconds, unit="s"),
            "card": [f"c{number}" for number in card],
            "device": [f"d{number}" for number in card],
            "amount": (rng.lognormal(4, 1, cards)[card] * rng.lognormal(0, 0.2, rows)).round(2),
            "country": rng.choice(["DE", "FR", "NL", "PL"], cards)[card],
            "shop": rng.choice(["food", "fuel", "books"], rows),
        }
    )
