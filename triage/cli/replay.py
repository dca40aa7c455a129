"""`triage replay`: what the daily queue would have found in a labelled file."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from detection.errors import InputError
from triage.cli.figures import finite, print_table
from triage.cli.options import Source, file_and_role_options, incident_value_option
from triage.cli.output import check_output, output_path, progress_bar, rank_by_option, seed_option, write_csv

if TYPE_CHECKING:
    import pyarrow as pa

    from detection.arrays import Keys
    from detection.evaluation.gain import Gain
    from detection.ranking.replay import Recording, Strategy
    from detection.tables.roles import Roles
    from detection.tables.table import Table

MOST_DAYS = 36_500


@click.command()
@file_and_role_options
@click.option("--label", required=True, metavar="COL", help="The known outcome, which plays the analyst.")
@incident_value_option
@click.option("--capacity", required=True, type=click.IntRange(1), metavar="K", help="Reviews a day.")
@click.option("--days", type=click.IntRange(1, MOST_DAYS), metavar="D", help="[default: the last arrival day, or 10]")
@click.option("--arrival", metavar="COL", help="Each row's review day, from 1.  [default: the time column's dates]")
@click.option(
    "--backlog",
    type=click.IntRange(0, MOST_DAYS),
    metavar="DAYS",
    help="How long a row stays eligible after its arrival day.  [default: 30 if timed, else always]",
)
@click.option(
    "--audit",
    type=click.FloatRange(0, 1),
    callback=finite,
    metavar="SHARE",
    help="The share of slots that are random audits.  [default: 0.05]",
)
@rank_by_option
@seed_option
@click.option("--picks", type=output_path, metavar="CSV", help="Write day,row here, and skip the comparison.")
def replay(
    source: Source,
    label: str,
    incident_values: tuple[str, ...],
    capacity: int,
    days: int | None,
    arrival: str | None,
    backlog: int | None,
    audit: float | None,
    rank_by: str,
    seed: int,
    picks: Path | None,
) -> None:
    """Play the daily loop on FILE, revealing only the labels of the rows that it picks."""
    from detection.evaluation.gain import LEARNING, compare_strategies, usual_strategies
    from detection.evaluation.strategies import Ranker
    from detection.ranking.audit import DEFAULT_SHARE
    from detection.ranking.replay import ReplayPlan
    from detection.ranking.settings import RankBy, RankingSettings

    check_output(picks, source.file)
    table, recording = read_recording(source, label, incident_values, arrival)
    plan = ReplayPlan(capacity, days, backlog, DEFAULT_SHARE if audit is None else audit)
    settings = RankingSettings(seed, rank_by=RankBy(rank_by))
    if settings.rank_by == RankBy.VALUE:
        settings.check_amount(recording.roles(len(table)))
    strategies: dict[str, Strategy] = (
        {LEARNING: Ranker(recording, settings)} if picks else usual_strategies(recording, settings)
    )
    with progress_bar("Replaying") as progress:
        gain = compare_strategies(recording, plan, strategies, progress)
    if picks:
        write_csv(picks, ("day", "row"), ([each.day, int(table.rows[each.position])] for each in gain.runs[0].reviews))
    print_gain(gain)


def read_recording(
    source: Source, label: str, incident_values: tuple[str, ...] = (), arrival: str | None = None
) -> tuple[Table, Recording]:
    from detection.ranking.replay import Recording, arrivals_by_date
    from detection.tables.names import find_column
    from detection.tables.outcomes import label_outcomes
    from detection.tables.roles import Roles

    table = source.read()
    hidden = [find_column(arrival, table.names)] if arrival else []

    def roles_of(values: pa.Table) -> Roles:
        return source.roles(replace(table, values=values), label, incident_values, hidden)

    labelled = Roles(label=find_column(label, table.names), incident_values=incident_values)
    outcomes = label_outcomes(table.values, labelled)
    arrivals = _review_days(table, hidden[0]) if arrival else arrivals_by_date(table.values, roles_of(table.values))
    return table, Recording(table.values, outcomes, roles_of, arrivals)


def _review_days(table: Table, name: str) -> Keys:
    import numpy as np

    from detection.tables.table import ColumnType

    is_number = table.columns[table.names.index(name)].type in (ColumnType.NUMBER, ColumnType.BOOLEAN)
    days = table.values[name].to_numpy().astype(float) if is_number else np.full(len(table), np.nan)
    wrong = np.flatnonzero(~((days >= 1) & (days <= MOST_DAYS) & (days == np.round(days))))
    if len(wrong):
        row = table.rows[wrong[0]]
        cell = table.cells([row])[0][table.names.index(name)]
        raise InputError(
            f'Column "{name}", row {row}: "{cell}" is not a review day. '
            f"Give whole numbers from 1 to {MOST_DAYS:,}, or leave out --arrival to use the time column's dates."
        )
    return days.astype(np.int64)


def print_gain(gain: Gain) -> None:
    rows = [
        (
            run.name,
            f"{len(run.reviews):,}",
            f"{run.found:,}",
            run.precision,
            run.found / gain.incidents if gain.incidents else None,
        )
        for run in gain.runs
    ]
    title = f"Review days: {gain.days:,}. Incidents that arrived: {gain.incidents:,}."
    print_table(title, ("Queue", "Reviews", "Finds", "Precision", "Share of incidents"), rows)
