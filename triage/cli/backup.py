from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy the database and the stored files into FILE, while Triage runs."""
    from triage.infrastructure.environment import data_dir_named
    from triage.server.startup import open_installation

    # Opening an installation would create its folder.
    if not (folder := data_dir_named()).is_dir() or not any(folder.iterdir()):
        raise click.ClickException(f"There is no installation in {folder}. Set TRIAGE_DATA_DIR as the server has it.")
    open_installation(migrate=False)

    from triage.domain.upkeep.backups.zip_files import back_up

    click.echo(f"Saved {back_up(file)} in {file}.")
