import click

from triage.cli.address import host_option, port_option
from triage.server.stopping import until_stopped


@click.command()
@host_option
@port_option
def serve(host: str, port: int) -> None:
    """Run the web server, the workers and the scheduler."""
    from triage.server.startup import open_installation

    with until_stopped():
        open_installation()

        from triage.models.jobs import Lane
        from triage.server.scheduler import scheduling
        from triage.server.supervisor import supervised_workers
        from triage.server.web import listen, serve_requests

        with listen(host, port) as listener, supervised_workers(Lane.values), scheduling():
            serve_requests(listener)
