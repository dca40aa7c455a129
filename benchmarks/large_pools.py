"""Replay a generated pool whole and thinned, and print the incidents found.

    uv run python -m benchmarks.large_pools [--scale 0.1] [--seeds N]

The scale shrinks the pool and the limit of thinning alike.
"""

from unittest import mock

import click
import numpy as np
import pandas as pd
import pyarrow as pa

from detection.evaluation.gain import compare_strategies
from detection.evaluation.strategies import Ranker
from detection.ranking import thinning
from detection.ranking.replay import Recording, ReplayPlan
from detection.ranking.settings import RankingSettings
from detection.tables.outcomes import Outcome
from detection.tables.roles import Roles

ROWS, COLUMNS, INCIDENTS = 3_000_000, 8, 300
PLAN = ReplayPlan(capacity=30, days=10, audit_share=0)


def recording_of(rows: int, seed: int) -> Recording:
    """Incidents are a tight clump that is mildly high in four columns. A few are odd enough to be found first."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, COLUMNS))
    incidents = rng.choice(rows, INCIDENTS, replace=False)
    values[incidents, :4] = rng.normal(1.8, 0.3, (INCIDENTS, 4))
    values[incidents[:3], -1] = 8
    outcomes = np.full(rows, Outcome.NORMAL, np.int8)
    outcomes[incidents] = Outcome.INCIDENT
    table = pa.table({f"measure {number}": column for number, column in enumerate(values.T)})
    return Recording(table, outcomes, lambda _: Roles(measures=tuple(table.column_names)))


def finds(recording: Recording, seed: int, whole_up_to: int) -> int:
    with mock.patch.object(thinning, "WHOLE_UP_TO", whole_up_to):
        [run] = compare_strategies(recording, PLAN, {"Triage": Ranker(recording, RankingSettings(seed))}).runs
    return run.found


@click.command(help=__doc__)
@click.option("--scale", type=click.FloatRange(0.01), default=1.0, show_default=True)
@click.option("--seeds", type=click.IntRange(1), default=3, show_default=True)
def main(scale: float, seeds: int) -> None:
    rows = round(scale * ROWS)
    pools = {"whole": rows, "thinned": round(scale * thinning.WHOLE_UP_TO)}
    found = []
    for seed in range(seeds):
        recording = recording_of(rows, seed)
        found.append({name: finds(recording, seed, limit) for name, limit in pools.items()})
    click.echo(pd.DataFrame(found).rename_axis("seed").to_string())


if __name__ == "__main__":
    main()
