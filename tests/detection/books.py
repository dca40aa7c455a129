"""A generated year of honest purchases, and ways to plant what an auditor looks for."""

import numpy as np
import pandas as pd

from detection.tables.roles import Roles

BOOKS = Roles("booked", ("creditor", "iban"), "gross", categories=("clerk", "signer"), reference="doc", ledger=True)
LIMIT = 5000


def purchases(rows=2000, seed=0):
    """Thirty creditors on working days, with a chief who signs from the limit up, and a monthly rent."""
    rng = np.random.default_rng(seed)
    days = pd.bdate_range("2025-01-02", "2025-12-19", tz="UTC")
    creditor = rng.integers(0, 30, rows)
    gross = (rng.lognormal(6.5, 0.6, 30)[creditor] * rng.lognormal(0, 0.7, rows)).round(2)
    data = pd.DataFrame({"booked": rng.choice(days, rows), "creditor": creditor.astype(str), "gross": gross})
    months = pd.date_range("2025-01-01", periods=12, freq="MS", tz="UTC")
    data = pd.concat([data, pd.DataFrame({"booked": months, "creditor": "landlord", "gross": 3000.0})])
    data = data.sort_values("booked", kind="stable", ignore_index=True)
    return data.assign(
        creditor="firm " + data["creditor"],
        iban="account " + data["creditor"],
        doc=[f"RE-{number}" for number in rng.choice(np.arange(100_000, 999_999), len(data), replace=False)],
        clerk=rng.choice(["ana", "ben", "cem"], len(data)),
        signer=np.where(data["gross"] >= LIMIT, "chief", rng.choice(["dora", "eli"], len(data))),
    )


def with_rows(data, *changes):
    """Further rows, each a copy of one honest row but for the cells given."""
    model = data[data["creditor"] == "firm 3"].iloc[-5].to_dict() | {"gross": 1234.56, "signer": "dora"}
    rows = [model | {"doc": f"X-{place}"} | change for place, change in enumerate(changes)]
    added = pd.DataFrame(rows)
    return pd.concat([data, added.assign(booked=pd.to_datetime(added["booked"], utc=True))], ignore_index=True)


def on(date, **cells):
    return {"booked": pd.Timestamp(date, tz="UTC"), **cells}


PLANTED = {
    "duplicate": [on("2025-03-04", doc="A-17"), on("2025-04-15", doc="A-17")],
    "retyped duplicate": [on("2025-05-06", doc="B-0482", gross=777.77), on("2025-06-17", doc="b 428", gross=777.77)],
    "near duplicate": [on("2025-07-08", gross=888.88), on("2025-07-10", gross=888.88)],
    "split": [on("2025-08-12", gross=gross) for gross in (4890.1, 4950.25, 4975.0)],
    "round amount": [on("2025-09-09", gross=4000.0)],
    "weekend": [on("2025-09-14", gross=345.67)],
    "same person": [on("2025-10-07", clerk="Dora", gross=456.78)],
    "changed detail": [on("2025-12-19", iban="account elsewhere", gross=567.89)],
    "new or dormant payee": [on("2025-11-11", creditor="firm new", iban="account new", gross=4321.09)],
}
"""The last row of each is the hit."""
