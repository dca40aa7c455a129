"""The one reader, for the browser, the API and the commands."""

from functools import partial
from pathlib import Path

from detection.errors import InputError
from detection.tables.capped import Meanwhile, run_capped
from detection.tables.files import size_of
from detection.tables.limits import Allowance
from detection.tables.options import ReadOptions
from detection.tables.parsing import parse_table
from detection.tables.table import Table


def draft_table(
    path: Path | str, options: ReadOptions | None = None, most_rows: int | None = None, meanwhile: Meanwhile = None
) -> Table:
    """Read and type a file in a child process with a cap on its memory and time.

    Ambiguities come back as questions, and reading may stop soon after `most_rows`.
    """
    parse = partial(parse_table, Path(path).absolute(), options or ReadOptions(), most_rows)
    return run_capped(parse, Allowance.for_size(size_of(Path(path))), meanwhile)


def require_answered(table: Table) -> Table:
    """The table, or an InputError if a question about it is open."""
    if table.questions:
        raise InputError(" ".join({question.option: str(question) for question in table.questions[::-1]}.values()))
    return table


def read_table(path: Path | str, options: ReadOptions | None = None) -> Table:
    """Read and type a whole file. Raises InputError if it cannot be read, or can be read in two ways.

    For scripts, this reads in the caller's own process: on macOS and Windows a child would run the script again.
    """
    return require_answered(parse_table(Path(path), options or ReadOptions()))
