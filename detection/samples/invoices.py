"""A made-up year of suppliers' invoices, with what an auditor looks for planted in it."""

from datetime import datetime

import numpy as np
import pandas as pd

INVOICES, SUPPLIERS, APPROVAL_LIMIT = 2_500, 60, 5_000
_ACCOUNTS = ["materials", "freight", "repairs", "software", "consulting"]


def supplier_invoices(end: datetime, seed: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    days = pd.bdate_range(end=pd.Timestamp(end.date()), periods=250)
    honest = _honest_invoices(days, random)
    invoices = pd.concat([honest, _rent(days), _planted(honest, random)], ignore_index=True)
    invoices["approved_by"] = invoices["approved_by"].mask(invoices["amount"] >= APPROVAL_LIMIT, "director")
    return invoices.sort_values("posted", kind="stable", ignore_index=True)


def _honest_invoices(days: pd.DatetimeIndex, random: np.random.Generator) -> pd.DataFrame:
    supplier = random.integers(SUPPLIERS, size=INVOICES)
    numbers = random.choice(np.arange(10_000, 100_000), INVOICES, replace=False)
    amounts = random.lognormal(6.4, 0.7, SUPPLIERS)[supplier] * random.lognormal(0, 0.6, INVOICES)
    return pd.DataFrame(
        {
            "posted": random.choice(days, INVOICES),
            "supplier": [f"Supplier {number + 1:02}" for number in supplier],
            "invoice_number": [f"INV-{number}" for number in numbers],
            "amount": amounts.round(2),
            "cost_type": random.choice(_ACCOUNTS, SUPPLIERS)[supplier],
            "bank_account": [f"BANK-{number}" for number in random.integers(10**7, 10**8, SUPPLIERS)[supplier]],
            "entered_by": random.choice(["clerk 1", "clerk 2", "clerk 3"], INVOICES),
            "approved_by": random.choice(["manager 1", "manager 2"], INVOICES),
        }
    )


def _rent(days: pd.DatetimeIndex) -> pd.DataFrame:
    months = pd.date_range(days[0], days[-1], freq="BMS")
    fixed = {"supplier": "Landlord", "amount": 4_000.0, "cost_type": "rent", "bank_account": "BANK-10000001"}
    people = {"entered_by": "clerk 1", "approved_by": "manager 1"}
    return pd.DataFrame({"posted": months, "invoice_number": months.strftime("RENT-%Y-%m"), **fixed, **people})


def _planted(honest: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Each is a copy of an honest invoice with a few cells changed."""
    recent = honest.sort_values("posted").iloc[-INVOICES // 2 : -INVOICES // 10]
    twice, retyped, split, rounded, sunday, unchecked, diverted = recent.sample(7, random_state=random).to_dict(
        "records"
    )
    two_weeks = pd.Timedelta(weeks=2)
    parts = enumerate((4_870.40, 4_925.15, 4_960.00))
    return pd.DataFrame(
        [
            twice | {"posted": twice["posted"] + two_weeks},
            retyped | {"posted": retyped["posted"] + two_weeks, "invoice_number": retyped["invoice_number"][4:]},
            *(split | {"invoice_number": f"INV-10{part}", "amount": amount} for part, amount in parts),
            rounded | {"invoice_number": "INV-200", "amount": 3_000.0},
            sunday
            | {"invoice_number": "INV-300", "amount": 812.33, "posted": sunday["posted"] + pd.offsets.Week(weekday=6)},
            unchecked | {"invoice_number": "INV-400", "amount": 1_968.20, "approved_by": unchecked["entered_by"]},
            diverted | {"invoice_number": "INV-500", "amount": 4_312.75, "bank_account": "BANK-99990001"},
        ]
    )
