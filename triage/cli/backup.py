from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy the database and the stored files into FILE, while Triage runs."""
    from triage.server.startup import open_installation

    open_installation(migrate=False)

    from triage.domain.backups.zip_files import back_up

    click.echo(f"Saved {back_up(file)} in {file}.")
