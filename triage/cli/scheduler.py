import click

from triage.server.stopping import idle, until_stopped


@click.command()
def scheduler() -> None:
    """Run only the scheduler."""
    from triage.server.startup import open_installation

    with until_stopped():
        open_installation(migrate=False)

        from triage.server.scheduler import scheduling

        with scheduling():
            idle()
