"""`triage backup` and `triage restore`."""

from pathlib import Path

import click

from triage.infrastructure.environment import data_dir_named
from triage.server.startup import open_installation


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy the database and the stored files into FILE, while Triage runs."""

    # Opening an installation would create its folder.
    if not (folder := data_dir_named()).is_dir() or not any(folder.iterdir()):
        raise click.ClickException(f"There is no installation in {folder}. Set TRIAGE_DATA_DIR as the server has it.")
    open_installation(migrate=False)

    from triage.domain.upkeep.backups.zip_files import back_up

    click.echo(f"Saved {back_up(file)} in {file}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill an empty installation from the backup in FILE."""

    open_installation()

    from triage.domain.upkeep.backups import zip_files

    click.echo(f"Restored {zip_files.restore(file)}.")
    click.echo("It pulls and sends nothing until an admin resumes on the Connections page.")
