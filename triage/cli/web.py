import click

from triage.cli.address import host_option, port_option
from triage.server.stopping import until_stopped


@click.command()
@host_option
@port_option
def web(host: str, port: int) -> None:
    """Run only the web server."""
    from triage.server.startup import open_installation

    with until_stopped():
        open_installation(migrate=False)

        from triage.server.web import listen, serve_requests

        with listen(host, port) as listener:
            serve_requests(listener)
