"""The options that every command which reads a file shares."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from detection.tables.roles import Role, Roles
from triage.cli.output import print_note, printable

if TYPE_CHECKING:
    from detection.tables.capped import Meanwhile
    from detection.tables.options import ReadOptions
    from detection.tables.table import Table

Command = Callable[..., Any]

_FILE: click.ParamType = click.Path(exists=True, dir_okay=False, path_type=Path)
_TYPES = ("number", "time", "boolean", "text")
_READING = (
    click.option("--encoding", metavar="NAME", help="Needed only where the file leaves it unclear."),
    click.option("--separator", metavar="CHAR", help="One character, or comma, semicolon, tab or bar."),
    click.option("--header-row", type=click.IntRange(0), metavar="N", help="Counted from 1; 0 for no header."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet.  [default: the largest]"),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="For numbers such as 1.001."),
    click.option("--date-order", type=click.Choice(["day-first", "month-first"]), help="For 04/05/2024."),
    click.option("--pattern", metavar="REGEX", help="For a log's lines. Each (?P<name>...) becomes a column."),
    click.option("--unreadable", type=click.Choice(["skip"]), help="Go on without rows and cells that cannot be read."),
    click.option("--type", "types", multiple=True, metavar="COL=TYPE", help=f"One of {', '.join(_TYPES)}. Repeatable."),
)
_TIMEZONE = click.option("--timezone", metavar="ZONE", help="The zone of times that have no offset.  [default: UTC]")
_ROLES = (
    click.option("--time", metavar="COL", help="When each row happened."),
    click.option("--entity", "entities", multiple=True, metavar="COL", help="A card, user or host. Repeatable."),
    click.option("--amount", metavar="COL", help="The money or quantity at stake."),
    click.option("--currency", metavar="COL", help="The currency of each amount."),
    click.option("--minor-units", is_flag=True, help="--amount is in cents or the like, as ISO 4217 has --currency."),
    click.option("--measure", "measures", multiple=True, metavar="COL", help="A number to judge. Repeatable."),
    click.option("--category", "categories", multiple=True, metavar="COL", help="A kind of thing. Repeatable."),
    click.option("--text", "texts", multiple=True, metavar="COL", help="A message, request or the like. Repeatable."),
    click.option("--ignore", multiple=True, metavar="COL", help="Keep a column from the ranking. Repeatable."),
    click.option("--series", is_flag=True, help="The rows are regular readings, one series for each entity."),
    click.option("--ledger/--no-ledger", default=None, help="Run an auditor's checks.  [default: on firm evidence]"),
    click.option("--lookup", "lookups", multiple=True, metavar="COLUMN=FILE", help="Add a file's columns. Repeatable."),
    click.option("--repeated-keys", type=click.Choice(["first", "last"]), help="Which row of a lookup's key counts."),
)
incident_value_option = click.option(
    "--incident-value",
    "incident_values",
    multiple=True,
    metavar="VALUE",
    help="A label value that means an incident. Repeatable; * is any that is not known to be normal.",
)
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


def finite(context: click.Context, option: click.Parameter, number: float | None) -> float | None:
    """An option's callback. Click's own floats and ranges let "nan" through."""
    if number is not None and not math.isfinite(number):
        raise click.BadParameter(f"{number} is not a finite number.")
    return number


@dataclass(frozen=True)
class Source:
    """A file, and what the command line says about it."""

    file: Path
    timezone: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    pattern: str | None = None
    unreadable: Literal["skip"] | None = None
    types: tuple[str, ...] = ()
    time: str | None = None
    entities: tuple[str, ...] = ()
    amount: str | None = None
    measures: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    series: bool = False
    ledger: bool | None = None
    currency: str | None = None
    minor_units: bool = False
    lookups: tuple[str, ...] = ()
    repeated_keys: Literal["first", "last"] | None = None

    @property
    def role_keywords(self) -> dict[str, Any]:
        """For the library's calls."""
        names = {"ignore", *(field.name for field in fields(Roles))}
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name in names}

    @property
    def lookup_files(self) -> dict[str, Path]:
        files = {}
        for pair in self.lookups:
            column, _, file = pair.partition("=")
            if not column or not file or column in files:
                raise click.BadParameter("Write COLUMN=FILE, once for each column.", param_hint="--lookup")
            files[column] = _FILE.convert(Path(file).expanduser(), None, None)
        return files

    def read(self, meanwhile: Meanwhile = None) -> Table:
        """The typed table. What was left out or read as blank is reported on standard error."""
        from detection.library.roles import GivenRoles
        from detection.tables.lookups import read_with_lookups
        from detection.tables.minor_units import in_whole_units
        from detection.tables.reading import draft_table, require_answered

        def read_file(path: Path, options: ReadOptions) -> Table:
            return require_answered(draft_table(path, options, meanwhile=meanwhile))

        options = GivenRoles.from_keywords(**self.role_keywords).read_options(self.read_options())
        table = read_with_lookups(read_file, self.file, self.lookup_files, options, self.repeated_keys)
        if self.minor_units:
            if not (self.amount and self.currency):
                raise click.UsageError("--minor-units needs --amount and --currency.")
            table = in_whole_units(table, self.amount, self.currency)
        for notice in table.notices:
            print_note(notice)
        return table

    def read_options(self) -> ReadOptions:
        from detection.tables.options import ReadOptions
        from detection.tables.table import ColumnType, DateOrder, DecimalMark

        types = {}
        for pair in self.types:
            name, _, kind = pair.rpartition("=")
            if not name or kind not in _TYPES:
                raise click.BadParameter(f"Write COL=TYPE, with one of {', '.join(_TYPES)}.", param_hint="--type")
            types[name] = ColumnType(kind)
        return ReadOptions(
            encoding=self.encoding,
            separator=self.separator,
            header_row=self.header_row,
            sheet=self.sheet,
            decimal=DecimalMark(self.decimal) if self.decimal else None,
            date_order=DateOrder(self.date_order) if self.date_order else None,
            pattern=self.pattern,
            unreadable=self.unreadable,
            types=types,
            keeps_spelling=False,
        )


def print_roles(roles: Roles, names: Sequence[str]) -> None:
    """On standard error, so that a wrong guess can be seen and corrected with an option."""
    from detection.tables.names import listed

    by_role = {role: [name for name in names if roles.role_of(name) is role] for role in Role}
    parts = [f"{role.replace('_', ' ')}: {listed(columns)}" for role, columns in by_role.items() if columns]
    click.echo(printable(f"Roles{' of a series' * roles.series}. {'; '.join(parts)}"), err=True)


def reading_options(command: Command) -> Command:
    """Adds FILE and the reading options, and passes them to the command as `source`."""
    return _with_source(command, _READING)


def file_options(command: Command) -> Command:
    """Like reading_options, with the time zone too."""
    return _with_source(command, (_TIMEZONE, *_READING))


def file_and_role_options(command: Command) -> Command:
    """Like file_options, with the roles too."""
    return _with_source(command, (*_ROLES, _TIMEZONE, *_READING))


def _with_source(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    @functools.wraps(command)
    def gathered(**given: Any) -> Any:
        source = Source(**{field.name: given.pop(field.name) for field in fields(Source) if field.name in given})
        return command(source=source, **given)

    file = click.argument("file", type=_FILE)
    decorated: Command = gathered
    for option in reversed((file, *options)):
        decorated = option(decorated)
    return decorated
