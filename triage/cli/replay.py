"""`triage replay`: what the daily queue would have found in a labelled file."""

from pathlib import Path

import click

import detection
from triage.cli import options
from triage.cli.output import check_output, print_table, progress_bar, write_csv


@click.command()
@options.file_and_role_options
@click.option("--label", required=True, metavar="COL", help="The known outcome, which plays the analyst.")
@options.incident_value_option
@click.option("--capacity", required=True, type=click.IntRange(1), metavar="K", help="Reviews a day.")
@click.option("--days", type=click.IntRange(1), metavar="D", help="[default: the last arrival day, or 10]")
@click.option("--arrival", metavar="COL", help="Each row's review day, from 1.  [default: the time column's dates]")
@click.option(
    "--backlog",
    type=click.IntRange(0),
    metavar="DAYS",
    help="How long a row stays eligible after its arrival day.  [default: 30 if timed, else always]",
)
@click.option(
    "--audit",
    type=click.FloatRange(0, 1),
    callback=options.finite,
    metavar="SHARE",
    help="Slots for random audits.  [default: 0.05]",
)
@click.option("--follow", metavar="COL", help="An actor: each gets one pick a day, and none once it is confirmed.")
@options.score_option
@options.rank_by_option
@options.seed_option
@click.option("--picks", type=options.output_path, metavar="CSV", help="Write day,row here, and skip the comparison.")
def replay(
    source: options.Source,
    label: str,
    incident_values: tuple[str, ...],
    capacity: int,
    days: int | None,
    arrival: str | None,
    backlog: int | None,
    audit: float | None,
    follow: str | None,
    scores: tuple[str, ...],
    rank_by: str,
    seed: int,
    picks: Path | None,
) -> None:
    """Play the daily loop on FILE, revealing only the labels of the rows that it picks."""
    check_output(picks, source.file, *source.lookup_files.values())
    table = source.read()
    with progress_bar("Replaying") as progress:
        played = detection.replay(
            table,
            label,
            capacity,
            scores,
            incident_values=incident_values,
            days=days,
            arrival=arrival,
            backlog=backlog,
            audit=audit,
            follow=follow,
            rank_by=rank_by,
            seed=seed,
            baselines=not picks,
            progress=progress,
            **source.role_keywords,
        )
    if picks:
        write_csv(picks, ("day", "row"), ([day, row] for row, day in played.picks["day"].items()))
    gain = played.gain
    rows = [(run.name, f"{len(run.reviews):,}", f"{run.found:,}", run.precision, run.share_caught) for run in gain.runs]
    title = f"Review days: {gain.days:,}. Incidents that arrived: {gain.incidents:,}."
    print_table(title, ("Queue", "Reviews", "Finds", "Precision", "Share of incidents"), rows)
