from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill an empty installation from the backup in FILE."""
    from triage.server.startup import open_installation

    open_installation()

    from triage.domain.upkeep.backups import zip_files

    click.echo(f"Restored {zip_files.restore(file)}.")
    click.echo("It pulls and sends nothing until an admin resumes on the Connections page.")
