"""What the commands print and write."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from detection.account_numbers import mask_account_numbers
from detection.errors import InputError
from detection.evaluation.wording import figure
from detection.sentences import Sentence

STEPS = 1000


def printable(message: str) -> str:
    """In words, with control characters spelled out, so that a quoted cell cannot drive the terminal."""
    words = Sentence.parse(message).worded(lambda quote: mask_account_numbers(quote.value))
    return "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in words)


def print_note(note: str) -> None:
    click.echo(f"Note: {printable(note)}", err=True)


def print_json(figures: Any) -> None:
    click.echo(json.dumps(asdict(figures), indent=2, allow_nan=False))


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str | float | None]]) -> None:
    """A name in the first column, and figures in the others."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(name, justify="right" if place else "left", overflow="fold") for place, name in enumerate(header))
    table = Table(*columns, box=SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*(printable(cell) if isinstance(cell, str) else figure(cell) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(title, style="bold")
    console.print(table, "")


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
