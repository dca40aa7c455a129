import click

from triage.server.stopping import idle, until_stopped

LANES = ("quick", "long")  # As in triage.models.jobs.Lane, which cannot be imported without loading Django.


@click.command()
@click.option(
    "--lane",
    "lanes",
    type=click.Choice(LANES),
    multiple=True,
    default=LANES,
    help="Start a process for this lane. Repeat it for more. Each long one comes with one for pulls.",
)
def worker(lanes: tuple[str, ...]) -> None:
    """Run only workers, and restart any that dies."""
    from triage.server.startup import open_installation

    with until_stopped():
        open_installation(migrate=False)

        from triage.server.supervisor import supervised_workers

        with supervised_workers([*lanes, *["pull"] * lanes.count("long")]):
            idle()
