"""Replay labelled files with Triage and its peers, and print each one's catch.

    uv run --group peers python -m benchmarks.catch CASES [--seeds N] [--no-peers] [--vary search.fatigue=0]...

Each line of CASES holds the arguments of one `triage replay`, such as
`payments.csv --label fraud --capacity 20 --backlog 0 --audit 0`.
"""

import ast
import shlex
from dataclasses import fields
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

from benchmarks.peers import peer_models
from detection import tuning
from detection.evaluation.gain import LEARNING, compare_strategies, incident_numbers
from detection.evaluation.strategies import Notebook, Ranker
from detection.ranking.audit import DEFAULT_SHARE
from detection.ranking.picks import Pick, Slot
from detection.ranking.replay import Recording, ReplayPlan, ReviewDay, Strategy
from detection.ranking.settings import RankingSettings
from triage.cli.options import Source
from triage.cli.replay import read_recording, replay

PERFECT = "Perfect"


def all_knowing(recording: Recording) -> Strategy:
    """Takes one row of each incident, first of those whose last row comes soonest."""
    numbers = pd.Series(incident_numbers(recording)[recording.positions])
    last_days = pd.Series(recording.days).groupby(numbers).transform("max")

    def strategy(today: ReviewDay) -> list[Pick]:
        open_incidents = numbers[today.eligible]
        unfound = open_incidents[~open_incidents.isin([-1, *numbers[today.feedback.keys]])].drop_duplicates()
        return [Pick(key, 1.0, Slot.RANKED, PERFECT) for key in last_days[unfound.index].nsmallest(today.slots).index]

    return strategy


def catches(arguments: dict[str, Any], seeds: int, with_peers: bool) -> pd.Series:
    source = Source(**{field.name: arguments[field.name] for field in fields(Source)})
    _, recording = read_recording(source, arguments["label"], arguments["incident_values"], arguments["arrival"])
    audit_share = DEFAULT_SHARE if arguments["audit"] is None else arguments["audit"]
    plan = ReplayPlan(arguments["capacity"], arguments["days"], arguments["backlog"], audit_share)
    finds = []
    for seed in range(seeds):
        strategies: dict[str, Strategy] = {
            PERFECT: all_knowing(recording),
            LEARNING: Ranker(recording, RankingSettings(seed)),
        }
        if with_peers:
            strategies |= {name: Notebook(recording, model) for name, model in peer_models(seed).items()}
        finds.append({run.name: run.found for run in compare_strategies(recording, plan, strategies).runs})
    means = pd.DataFrame(finds).mean()
    return means.drop(PERFECT) / (means[PERFECT] or np.nan)


@click.command(help=__doc__)
@click.argument("cases", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--seeds", type=click.IntRange(1), default=3, show_default=True)
@click.option("--peers/--no-peers", "with_peers", default=True)
@click.option(
    "--vary", "changes", multiple=True, metavar="SECTION.NAME=VALUE", help="Change a tuned value. Repeatable."
)
def main(cases: Path, seeds: int, with_peers: bool, changes: tuple[str, ...]) -> None:
    for change in changes:
        path, value = change.split("=")
        section, name = path.split(".")
        click.get_current_context().with_resource(tuning.varied(section, **{name: ast.literal_eval(value)}))
    rows = []
    for words in filter(None, (shlex.split(line, comments=True) for line in cases.read_text().splitlines())):
        arguments = replay.make_context("replay", words).params
        click.echo(arguments["file"], err=True)
        rows.append(catches(arguments, seeds, with_peers).rename(arguments["file"].stem))
    table = pd.DataFrame(rows)
    click.echo(pd.concat([table, table.mean().to_frame("mean").T]).to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
