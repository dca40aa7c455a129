"""Time every feature through the commands, the API and the pages, and print a Markdown table."""

import tempfile
from pathlib import Path

import click

from benchmarks.speed import commands, desk, ledger, logs, server, unattended
from benchmarks.speed.inputs import Inputs

SUITES = {
    "rank": commands.rank,
    "steps": commands.steps,
    "lookup": commands.lookup,
    "adengine": commands.adengine,
    "growth": commands.growth,
    "logs": logs.logs,
    "log-growth": logs.log_growth,
    "ledger": ledger.check_growth,
    "commands": commands.other_commands,
    "start": server.start,
    "upload": server.upload,
    "desk": desk.desk,
    "entities": desk.entities,
    "pulls": unattended.pulls,
    "pushes": unattended.pushes,
}


@click.command(help=__doc__)
@click.argument("suites", nargs=-1, type=click.Choice(list(SUITES)))
@click.option("--scale", default=1.0, help="Multiplies every count of rows: 0.1 gives a quick look.")
@click.option(
    "--inputs",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(tempfile.gettempdir(), "triage-speed"),
    help="Where the generated files (about 2.5 GB) are kept between runs.",
)
def main(suites: tuple[str, ...], scale: float, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    click.echo("| Work | Triage | Against | Its figure | Time ratio |\n|---|--:|---|--:|--:|")
    for name in suites or SUITES:
        for result in SUITES[name](Inputs(folder, scale)):
            click.echo(f"| {' | '.join(result.cells())} |")


if __name__ == "__main__":
    main()
