"""What a person can say about how to read a file."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from detection.errors import InputError
from detection.tables.roles import Role, Roles
from detection.tables.table import Column, ColumnType, DateOrder, DecimalMark

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ","}
NEEDED_TYPES = {
    Role.TIME: ColumnType.TIME,
    Role.OTHER_TIME: ColumnType.TIME,
    Role.ENTITY: ColumnType.TEXT,
    Role.TEXT: ColumnType.TEXT,
    Role.CURRENCY: ColumnType.TEXT,
    Role.REFERENCE: ColumnType.TEXT,
    Role.ROW_ID: ColumnType.TEXT,
    Role.AMOUNT: ColumnType.NUMBER,
    Role.SCORE: ColumnType.NUMBER,
    Role.OTHER_SCORE: ColumnType.NUMBER,
}


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is left as None is worked out from the file."""

    encoding: str | None = None
    separator: str | None = None
    """One character, or its name in SEPARATORS."""
    header_row: int | None = None
    """Counted from 1. Zero means that the file has no header."""
    sheet: str | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    """Like `decimal`, this decides only the columns whose own values don't."""
    pattern: str | None = None
    """A regular expression for a log's lines. Its named groups become the columns."""
    records: bool = False
    """The file has one JSON object a line, each of which is a row whatever it holds."""
    unreadable: Literal["skip"] | None = None
    """Agrees to go on without the rows and cells that cannot be read, however many they are."""
    written_by: date | None = None
    """The last day that a log without years can have been written on. By default, the file's own date."""
    timezone: str = "UTC"
    """The zone of times that have no offset."""
    types: dict[str, ColumnType] = field(default_factory=dict)
    needs_typed_columns: bool = True
    """False where `types` may also name the columns of another file."""
    keeps_spelling: bool = True
    """False lets a large file's plain numbers go without their text, which `cells_as_written` then fetches by row."""
    known: tuple[Column, ...] = ()
    """A dataset's columns. A column that matches one takes its name and type, and at need its conventions."""
    untyped: tuple[str, ...] = ()
    """Those of a dataset's columns that have had no value yet. A column that matches one takes only its name."""

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(f'"{self.timezone}" is not a time zone. Use a name such as Europe/Paris or UTC.') from None

    def for_roles(self, roles: Roles) -> "ReadOptions":
        """These options, with each column read as the type that its role needs."""
        types = {name: kind for role, kind in NEEDED_TYPES.items() for name in roles.columns_with(role)}
        return replace(self, types=self.types | types, timezone=roles.timezone)
