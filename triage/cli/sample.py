from datetime import UTC, datetime
from pathlib import Path

import click

from detection.errors import InputError


@click.command()
@click.argument("kind")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def sample(kind: str, file: Path) -> None:
    """Write generated data to a new FILE. KIND is payments, logs, ledger or metrics."""
    from detection.samples.catalogue import find_sample

    chosen = find_sample(kind)
    if file.exists():
        raise InputError(f"{file} exists already. Name a new file.")
    file.write_text(chosen.write(datetime.now(UTC)), encoding="utf-8")
    click.echo(f"Wrote {file}. Planted in it: {chosen.planted}")
