"""What the commands that rank share: their seed, their progress bar and their output file."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from detection.errors import InputError

STEPS = 1000

output_path = click.Path(dir_okay=False, writable=True, readable=False, path_type=Path)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    show_default=True,
    metavar="N",
    help="The same file and seed give the same result.",
)
score_option = click.option(
    "--score", "scores", multiple=True, metavar="COL", help="Your own model's score; higher is riskier. Repeatable."
)
rank_by_option = click.option(
    "--rank-by",
    type=click.Choice(["chance", "value"]),
    default="chance",
    show_default=True,
    help="Value is the chance of an incident times the amount.",
)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the fraction done. The bar shows only on a terminal."""
    with click.progressbar(length=STEPS, label=label, file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        yield lambda fraction: bar.update(round(fraction * STEPS) - bar.pos)


def check_output(path: Path | None, *sources: Path) -> None:
    """Refuse, before the work starts, a file that could not be written or must not be."""
    if path and not path.parent.is_dir():
        raise InputError(f'There is no folder "{path.parent}" to write in. Create it, or name another.')
    if path and path.exists() and any(map(path.samefile, sources)):
        raise InputError(f'Writing to "{path}" would replace the file that is being read. Name another.')


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    from detection.tables.export import ExportFormat, write_table

    with path.open("wb") as file:
        write_table(file, ExportFormat.CSV, header, rows)
