"""Several grids as one table: the files of an archive, or the blocks of one file."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from detection.errors import InputError
from detection.tables.grid import Grid
from detection.tables.names import listed, match_names, tidy_names
from detection.tables.table import as_text

MOST_NOTICES = 50


def joined_files(grids: dict[str, Grid]) -> Grid:
    """Files of records may differ in their fields. Any others must have the same columns."""
    (first_file, first), *others = grids.items()
    wanted = tidy_names(first.header)
    for file, grid in others:
        names = _spelled_like(wanted, grid)
        is_alike = grid.layout.format.is_sparse and grid.layout.format is first.layout.format and {*names} & {*wanted}
        if (differing := sorted(set(names) ^ set(wanted))) and not is_alike:
            raise InputError(
                f"The files in the ZIP archive have different columns: only one of {first_file} and {file} has "
                f"{listed(differing)}. Send them one by one."
            )
    return joined(grids, f"Read {len(grids):,} files as one table, in the order of their names.")


def joined(grids: dict[str, Grid], notice: str) -> Grid:
    """The rows one after another, with their columns matched by name. Each key says where its grid is from."""
    first, *others = grids.values()
    if not others:
        return first
    wanted = tidy_names(first.header)
    tables = [pa.table(grid.columns, _spelled_like(wanted, grid)) for grid in grids.values()]
    header = list(dict.fromkeys(name for table in tables for name in table.column_names))
    mixed = {name for name in header if len({t[name].type for t in tables if name in t.column_names}) > 1}
    tables = [pa.table({n: as_text(t[n]) if n in mixed else t[n] for n in t.column_names}) for t in tables]
    starts = np.cumsum([0, *map(len, tables)])
    numeric = {t.column_names[i] for t, grid in zip(tables, grids.values(), strict=True) for i in grid.numeric}
    notices = [f"{name}: {notice}" for name, grid in grids.items() for notice in grid.notices]
    return replace(
        first,
        header=header,
        columns=pa.concat_tables(tables, promote_options="default").columns,
        notices=[notice, *notices[:MOST_NOTICES]],
        left_out=np.concatenate([grid.left_out + start for grid, start in zip(grids.values(), starts, strict=False)]),
        numeric={index for index, name in enumerate(header) if name in numeric},
        questions=[question for grid in grids.values() for question in grid.questions],
    )


def _spelled_like(wanted: list[str], grid: Grid) -> list[str]:
    names = tidy_names(grid.header)
    spelled = {here: there for there, here in match_names(wanted, names).items()}
    return [spelled.get(name, name) for name in names]
