"""The commands that run an installation. Each sets Django up before it imports the application."""

import click

from triage.server.startup import open_installation
from triage.server.stopping import idle, until_stopped

LANES = ("quick", "long")  # As in triage.models.jobs.Lane, which cannot be imported until Django is set up.

host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="Use 0.0.0.0, with TRIAGE_URL set, to serve other machines."
)
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port."
)


@click.command()
@host_option
@port_option
def serve(host: str, port: int) -> None:
    """Run the web server, the workers and the scheduler."""

    with until_stopped():
        open_installation()

        from triage.models.jobs import Lane
        from triage.server.scheduler import scheduling
        from triage.server.supervisor import supervised_workers
        from triage.server.web import listen, serve_requests

        with listen(host, port) as listener, supervised_workers(Lane.values), scheduling():
            serve_requests(listener)


@click.command()
@host_option
@port_option
def web(host: str, port: int) -> None:
    """Run only the web server."""

    with until_stopped():
        open_installation(migrate=False)

        from triage.server.web import listen, serve_requests

        with listen(host, port) as listener:
            serve_requests(listener)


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

    with until_stopped():
        open_installation(migrate=False)

        from triage.server.supervisor import supervised_workers

        with supervised_workers([*lanes, *["pull"] * lanes.count("long")]):
            idle()


@click.command()
def scheduler() -> None:
    """Run only the scheduler."""

    with until_stopped():
        open_installation(migrate=False)

        from triage.server.scheduler import scheduling

        with scheduling():
            idle()


@click.command()
def migrate() -> None:
    """Create the database's tables, or bring them up to this version."""

    open_installation()
    click.echo("The database is up to date.")
