"""How the commands that judge rankings read and print figures."""

import math
from collections.abc import Sequence

import click

from detection.evaluation.wording import figure
from triage.cli.main import printable


def finite(context: click.Context, option: click.Parameter, number: float | None) -> float | None:
    """An option's callback. Click's own floats and ranges let "nan" through."""
    if number is not None and not math.isfinite(number):
        raise click.BadParameter(f"{number} is not a finite number.")
    return number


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
