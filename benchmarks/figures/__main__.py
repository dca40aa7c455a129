"""Work labelled files through the app with their labels hidden, and print how often its estimates hold the truth.

    uv run python -m benchmarks.figures CASES [--seeds N] [--keep FOLDER]

Each line of CASES holds a kind, the column to group alerts by or "-", and the arguments of one `triage replay`, such as
`events - payments.csv --label fraud --capacity 20 --days 10`.
"""

import logging
import os
import shlex
import tempfile
from dataclasses import fields
from hashlib import sha256
from itertools import product
from pathlib import Path

import click
import django
import pandas as pd
from django.core.management import call_command

from detection.library.replaying import recording_of
from detection.library.rows import CallersRows
from detection.ranking.replay import ReplayPlan
from detection.ranking.settings import RankingSettings
from triage.cli.options import Source
from triage.cli.replay import replay


def run_case(line: str, seed: int) -> pd.DataFrame:
    """A line for each estimate that was judged, and one for each chance to raise a notice."""
    from benchmarks.figures.trial import Trial
    from triage.models import User

    kind, group_by, *words = shlex.split(line)
    arguments = replay.make_context("replay", words).params
    source = Source(**{field.name: arguments[field.name] for field in fields(Source)})
    rows = CallersRows.read(
        source.read(), arguments["label"], incident_values=arguments["incident_values"], **source.role_keywords
    )
    recording = recording_of(rows, arguments["arrival"])
    days = ReplayPlan(arguments["capacity"], arguments["days"]).length(recording)
    settings = RankingSettings(seed=seed, group_by=None if group_by == "-" else group_by)
    lead = User.objects.get_or_create(username="lead", role="lead")[0]
    trial = Trial(lead, recording, arguments["capacity"], days, settings)
    estimates = [
        {"figure": each.figure, "truth": each.truth, "holds": each.holds, **vars(each.estimate)} for each in trial.run()
    ]
    sent = [*(("ordinary upload", raised) for raised in trial.uploads_with_a_notice), *trial.changes_noticed.items()]
    sent += [(f"days of {source.file.stem} called chance", warned) for warned in trial.warned_of_chance]
    drift = [{"sent": what, "raised": raised} for what, raised in sent]
    return pd.DataFrame([*estimates, *drift]).assign(kind=kind, file=source.file.stem, seed=seed)


def run_cases(cases: Path, seeds: int, results: Path) -> pd.DataFrame:
    """A run whose results are in the folder already is not made again."""
    lines = [line for line in cases.read_text().splitlines() if line.strip()]
    runs = []
    for seed, line in product(range(seeds), lines):
        path = results / f"{sha256(line.encode()).hexdigest()[:12]}-{seed}.csv"
        if not path.exists():
            click.echo(f"Seed {seed}: {line}", err=True)
            run_case(line, seed).to_csv(path, index=False)
        runs.append(pd.read_csv(path))
    return pd.concat(runs, ignore_index=True)


def summary_of(estimates: pd.DataFrame) -> pd.DataFrame:
    width = (estimates["high"] - estimates["low"]) / estimates["truth"].where(estimates["truth"] > 0)
    by_figure = estimates.assign(width=width).groupby("figure")
    return by_figure.agg(estimates=("holds", "size"), coverage=("holds", "mean"), median_width=("width", "median"))


@click.command(help=__doc__)
@click.argument("cases", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--seeds", type=click.IntRange(1), default=2, show_default=True)
@click.option("--keep", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Keep each run's results.")
def main(cases: Path, seeds: int, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        # The trial must not reach an installation that the shell points at.
        for name in [name for name in os.environ if name.startswith("TRIAGE_")]:
            del os.environ[name]
        os.environ.update(TRIAGE_DATA_DIR=folder, DATABASE_URL="", REDIS_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "triage.settings"
        django.setup()
        logging.disable(logging.INFO)
        call_command("migrate", verbosity=0)
        results = run_cases(cases, seeds, keep or Path(folder))
    estimates = results[results["figure"].notna()].astype({"holds": bool})
    drift = results.reindex(columns=["sent", "raised"]).dropna().astype({"raised": bool})
    click.echo("Widths are in multiples of the truth.")
    click.echo(summary_of(estimates).round(2).to_string())
    click.echo(estimates.pivot_table("holds", "figure", "kind").round(2).to_string())
    click.echo(drift.groupby("sent")["raised"].agg(["sum", "size"]).to_string())


if __name__ == "__main__":
    main()
