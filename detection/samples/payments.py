"""Made-up card payments with planted incidents, for trying the product out."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

INCIDENT = "planted_fraud"
DAYS = 28
_TYPICAL_AMOUNTS = {"groceries": 38, "fuel": 52, "restaurants": 27, "travel": 180, "electronics": 140, "pharmacy": 18}
_HOUR_WEIGHTS = np.array([2, 1, 1, 1, 1, 2, 6, 14, 24, 28, 30, 34, 42, 38, 32, 32, 36, 44, 46, 38, 28, 18, 10, 5])
_HOMES, _ABROAD = ["GB", "FR", "DE", "ES"], ["US", "BR", "TH", "AE"]


def card_payments(rows: int = 12_000, seed: int = 0, end: datetime = datetime(2026, 1, 1, tzinfo=UTC)) -> pd.DataFrame:
    """About this many payments in the four weeks before `end`, of which some 2% are fraud of three kinds."""
    random = np.random.default_rng(seed)
    start = pd.Timestamp(end).tz_localize(None).normalize() - pd.Timedelta(days=DAYS)
    honest = _honest_payments(rows, start, random)
    planted = [plant(honest, max(1, rows // 1000), random) for plant in (_sprees, _card_tests, _skimmed_terminal)]
    payments = pd.concat([honest.assign(**{INCIDENT: False}), pd.concat(planted).assign(**{INCIDENT: True})])
    payments = payments.sort_values("time", kind="stable", ignore_index=True).round({"amount": 2})
    payments.insert(0, "payment_id", "P" + pd.Series(np.arange(len(payments)) + 100_001).astype(str))
    return payments


def _honest_payments(rows: int, start: pd.Timestamp, random: np.random.Generator) -> pd.DataFrame:
    cards, merchants = max(10, rows // 30), max(10, rows // 80)
    card, merchant = random.integers(cards, size=rows), random.integers(merchants, size=rows)
    kind = random.choice(len(_TYPICAL_AMOUNTS), merchants, p=[0.34, 0.16, 0.28, 0.05, 0.06, 0.11])[merchant]
    usual = np.array(list(_TYPICAL_AMOUNTS.values()))[kind] * random.lognormal(0, 0.4, cards)[card]
    hours = random.integers(DAYS, size=rows) * 24 + random.choice(24, rows, p=_HOUR_WEIGHTS / _HOUR_WEIGHTS.sum())
    home = random.choice(_HOMES, cards, p=[0.55, 0.2, 0.15, 0.1])[card]
    return pd.DataFrame(
        {
            "time": start + pd.to_timedelta(hours * 3600 + random.integers(3600, size=rows), "s"),
            "card": "C" + pd.Series(card + 1001).astype(str),
            "merchant": "M" + pd.Series(merchant + 101).astype(str),
            "category": np.array(list(_TYPICAL_AMOUNTS))[kind],
            # Honest people travel too, so that no one column gives the fraud away.
            "country": np.where(random.random(rows) < 0.02, random.choice(_ABROAD, rows), home),
            "channel": random.choice(["chip", "contactless", "online"], rows, p=[0.3, 0.45, 0.25]),
            "amount": usual * random.lognormal(0, 0.5, rows),
        }
    )


def _bursts(honest: pd.DataFrame, count: int, length: int, minutes: int, random: np.random.Generator) -> pd.DataFrame:
    """Runs of payments on one card each, minutes apart."""
    victims = honest.sample(count, random_state=random)
    runs = honest.sample(count * length, replace=True, random_state=random)
    waits = random.integers(20, minutes * 60, (count, length)).cumsum(axis=1).ravel()
    times = victims["time"].to_numpy().repeat(length) - pd.to_timedelta(waits, "s")
    return runs.assign(card=victims["card"].to_numpy().repeat(length), time=times, channel="online")


def _sprees(honest: pd.DataFrame, count: int, random: np.random.Generator) -> pd.DataFrame:
    runs = _bursts(honest, count, 5, 40, random)
    abroad = random.choice(_ABROAD, count).repeat(5)
    return runs.assign(amount=runs["amount"] * random.uniform(5, 14, len(runs)), country=abroad)


def _card_tests(honest: pd.DataFrame, count: int, random: np.random.Generator) -> pd.DataFrame:
    runs = _bursts(honest, count, 7, 2, random)
    return runs.assign(amount=random.uniform(0.5, 2.5, len(runs)))


def _skimmed_terminal(honest: pd.DataFrame, count: int, random: np.random.Generator) -> pd.DataFrame:
    """Many cards charged at one merchant. Each payment alone looks nearly ordinary."""
    victims, shop = honest.sample(6 * count, replace=True, random_state=random), honest.iloc[0]
    times = victims["time"].to_numpy() - pd.to_timedelta(random.integers(3600, 7200, len(victims)), "s")
    amounts = random.uniform(2, 5, len(victims)) * _TYPICAL_AMOUNTS[shop["category"]]
    return victims.assign(merchant="M100", category=shop["category"], channel="chip", amount=amounts, time=times)
