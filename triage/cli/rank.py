"""`triage rank`: the rows of one file that are most worth a look."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from detection.errors import InputError
from detection.ranking.settings import RankingSettings
from triage.cli.main import printable
from triage.cli.options import Source, file_and_role_options, incident_value_option
from triage.cli.output import check_output, output_path, progress_bar, seed_option, write_csv

if TYPE_CHECKING:
    from collections.abc import Sequence

    from detection.ranking.picks import Pick
    from detection.tables.roles import Roles
    from detection.tables.table import Table

HEADER = ("rank", "row", "score", "reasons")
CELLS_SHOWN = 4
"""More of a row's own cells would leave a terminal no room for the reasons."""


@click.command()
@file_and_role_options
@click.option("--top", type=click.IntRange(1), default=20, show_default=True, metavar="K", help="Rows to list.")
@click.option("--detector", default="", metavar="NAME", help="Rank by this one.  [default: the automatic ensemble]")
@click.option("--label", metavar="COL", help="Known outcomes to learn from. Rows that have one are not listed.")
@incident_value_option
@seed_option
@click.option("--out", type=output_path, metavar="CSV", help="Write every cell here, instead of showing a table.")
def rank(
    source: Source,
    top: int,
    detector: str,
    label: str | None,
    incident_values: tuple[str, ...],
    seed: int,
    out: Path | None,
) -> None:
    """List the rows of FILE that are most worth a look, with reasons."""
    from detection.detectors.registry import check_parameters
    from detection.ranking.top import rank_table

    settings = RankingSettings(seed, {detector: check_parameters(detector, {})} if detector else {})
    check_output(out, source.file)
    table, roles = source.load(label, incident_values)
    with progress_bar("Ranking") as progress:
        best = rank_table(table, roles, settings, top, progress)
    if detector in best.notes:
        raise InputError(f'Detector "{detector}" cannot rank this file. {best.notes[detector]}')
    if out:
        cells = table.cells([pick.key for pick in best.picks])
        write_csv(out, (*HEADER, *table.names), _lines(best.picks, cells))
    else:
        _show(best.picks, table, roles)


def _lines(picks: Sequence[Pick], cells: list[list[str]]) -> list[list[str | float]]:
    return [
        [place, pick.key, pick.score, "; ".join(reason.text for reason in pick.reasons), *row]
        for place, (pick, row) in enumerate(zip(picks, cells, strict=True), 1)
    ]


def _show(picks: Sequence[Pick], table: Table, roles: Roles) -> None:
    from rich.box import HORIZONTALS
    from rich.console import Console
    from rich.table import Column
    from rich.table import Table as Grid

    names = [name for name in (roles.row_id, roles.time, *roles.entities, roles.amount) if name][:CELLS_SHOWN]
    figures = (Column(name, justify="right", no_wrap=True) for name in HEADER[:3])
    words = (Column(name, overflow="fold") for name in (HEADER[3], *(["cells"] if names else [])))
    grid = Grid(*figures, *words, box=HORIZONTALS, show_edge=False, show_lines=True)
    for place, (pick, cells) in enumerate(zip(picks, table.cells([pick.key for pick in picks]), strict=True), 1):
        own = ["\n".join(f"{name}: {cells[table.names.index(name)]}" for name in names)] if names else []
        reasons = "\n".join(reason.text for reason in pick.reasons)
        grid.add_row(str(place), str(pick.key), f"{pick.score:.3f}", *map(printable, (reasons, *own)))
    Console(markup=False, emoji=False, highlight=False).print(grid)
