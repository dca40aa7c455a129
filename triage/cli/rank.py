"""`triage rank`: the rows of one file that are most worth a look."""

from __future__ import annotations

import gc
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

import detection
from triage.cli import options
from triage.cli.output import check_output, printable, progress_bar, write_csv

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    import pandas as pd

    from detection.ranking.picks import Pick
    from detection.tables.roles import Roles

HEADER = ("rank", "row", "score", "reasons")
ALERTS_FOUND = 3
"""An exit code of its own: 1 is an error, and 2 a wrong option."""
CELLS_SHOWN = 4
"""More of a row's own cells would leave a terminal no room for the reasons."""


@click.command()
@options.file_and_role_options
@click.option("--top", type=click.IntRange(1), default=20, show_default=True, metavar="K", help="Rows to list.")
@click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    callback=options.finite,
    default=0.0,
    metavar="S",
    help="List none that scores less.",
)
@click.option(
    "--exit-code", is_flag=True, help=f"Exit with {ALERTS_FOUND} if any row is listed, and with 0 if none is."
)
@click.option(
    "--maintenance",
    multiple=True,
    metavar="WINDOW",
    help='Leave out a window that recurs, such as "Sun 02:00-04:00". Repeatable.',
)
@click.option("--detector", default="", metavar="NAME", help="Rank by this one.  [default: the automatic ensemble]")
@click.option("--label", metavar="COL", help="Known outcomes to learn from. Rows that have one are not listed.")
@options.incident_value_option
@options.score_option
@options.rank_by_option
@options.seed_option
@click.option(
    "--out", type=options.output_path, metavar="CSV", help="Write every cell here, instead of showing a table."
)
def rank(
    source: options.Source,
    top: int,
    min_score: float,
    exit_code: bool,
    maintenance: tuple[str, ...],
    detector: str,
    label: str | None,
    incident_values: tuple[str, ...],
    scores: tuple[str, ...],
    rank_by: str,
    seed: int,
    out: Path | None,
) -> None:
    """List the rows of FILE that are most worth a look, with reasons."""

    def load_ranker() -> None:
        """While the file is parsed. A wrong option is refused without waiting for that."""
        from detection.library.ranking import ranking_settings

        ranking_settings(seed, rank_by, detector, maintenance)

    check_output(out, source.file, *source.lookup_files.values())
    with _loading_libraries():
        from detection.tables.plain_numbers import cells_as_written

        table = source.read(meanwhile=load_ranker)
    with progress_bar("Ranking") as progress:
        best = detection.rank(
            table,
            top,
            label,
            scores,
            incident_values=incident_values,
            detector=detector,
            rank_by=rank_by,
            seed=seed,
            maintenance=maintenance,
            progress=progress,
            **source.role_keywords,
        )
    roles = best.roles
    options.print_roles(roles, table.names)
    picks = [pick for pick in best.picks if pick.score >= min_score]
    cells = cells_as_written(source.file, table, [pick.key for pick in picks])
    if out:
        _write(out, best[best["score"] >= min_score], cells, table.names)
    elif picks:
        _show(picks, cells, table.names, roles)
    if best.picks and not picks:
        highest = max(pick.score for pick in best.picks)
        click.echo(f"Nothing unusual: the highest score is {highest:.3f}.", err=bool(out))
    if exit_code and picks:
        click.get_current_context().exit(ALERTS_FOUND)


@contextmanager
def _loading_libraries() -> Iterator[None]:
    """Their objects live to the end, so none is searched for cycles."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _write(path: Path, ranked: pd.DataFrame, rows: list[list[str]], columns: list[str]) -> None:
    """The columns of episodes, if there are any, come after the row's own cells."""
    figures = ranked.reset_index()[list(HEADER)].to_numpy(object)
    episodes = ranked.filter(["start", "end", "kind"]).map(str, na_action="ignore").astype(object).fillna("")
    parts = zip(figures, rows, episodes.to_numpy(), strict=True)
    write_csv(path, (*HEADER, *columns, *episodes), ([*own, *cells, *episode] for own, cells, episode in parts))


def _show(picks: Sequence[Pick], rows: list[list[str]], columns: list[str], roles: Roles) -> None:
    from rich.box import HORIZONTALS
    from rich.console import Console
    from rich.table import Column
    from rich.table import Table as Grid

    names = [name for name in (roles.row_id, roles.time, roles.amount, *roles.entities) if name]
    figures = (Column(name, justify="right", no_wrap=True) for name in HEADER[:3])
    words = (Column(name, overflow="fold") for name in (HEADER[3], *(["cells"] if names else [])))
    grid = Grid(*figures, *words, box=HORIZONTALS, show_edge=False, show_lines=True)
    for place, (pick, cells) in enumerate(zip(picks, rows, strict=True), 1):
        filled = [f"{name}: {cell}" for name in names if (cell := cells[columns.index(name)])]
        own = ["\n".join(filled[:CELLS_SHOWN])] if names else []
        reasons = "\n".join(reason.text for reason in pick.reasons)
        if pick.kind:
            when = f"at {pick.start}" if pick.start == pick.end else f"from {pick.start} to {pick.end}"
            reasons += f"\n{pick.kind.capitalize()} {when}"
        grid.add_row(str(place), str(pick.key), f"{pick.score:.3f}", *map(printable, (reasons, *own)))
    Console(markup=False, emoji=False, highlight=False).print(grid)
