import click


@click.command()
def migrate() -> None:
    """Create the database's tables, or bring them up to this version."""
    from triage.server.startup import open_installation

    open_installation()
    click.echo("The database is up to date.")
