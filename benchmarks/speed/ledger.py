"""How the time of the ledger checks grows with the rows."""

from collections.abc import Iterator
from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa

from benchmarks.speed.inputs import Inputs
from benchmarks.speed.timing import Result, Timing, clock
from detection.glossary import Glossary
from detection.ledger.checks import CHECKS
from detection.ledger.ledger import Ledger
from detection.samples.invoices import INVOICES, supplier_invoices
from detection.tables.frames import to_frame
from detection.tables.roles import Roles

ROLES = Roles(
    "posted",
    ("supplier", "bank_account"),
    "amount",
    categories=("cost_type", "entered_by", "approved_by"),
    reference="invoice_number",
    ledger=True,
)


def check_growth(inputs: Inputs) -> Iterator[Result]:
    large, small = (_time_checks(inputs.count(rows)) for rows in (500_000, 50_000))
    yield Result(f"All ledger checks, {inputs.count(500_000):,} invoices", large, "A tenth of the invoices", small)


def invoices(rows: int) -> pd.DataFrame:
    """The sample's year, for as many groups of suppliers as it takes. Each brings its own hits."""
    groups = [supplier_invoices(datetime(2026, 1, 1, tzinfo=UTC), seed) for seed in range(max(rows // INVOICES, 1))]
    return pd.concat(group.assign(supplier=group["supplier"] + f"-{place}") for place, group in enumerate(groups))


def _time_checks(count: int) -> Timing:
    data = invoices(count).reset_index(drop=True)
    values = pa.Table.from_pandas(data.assign(posted=data["posted"].dt.tz_localize(UTC)))
    rows = to_frame(values, ROLES, data.index.to_numpy())

    def run_checks() -> None:
        ledger = Ledger.of(rows, Glossary(ROLES))
        assert ledger
        for check in CHECKS:
            check.findings(ledger)

    return clock(run_checks, repeats=3)
