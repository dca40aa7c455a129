"""A file that says what rows turned out to be. It names each by its id, or by any columns that name one row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from detection.errors import InputError
from detection.sentences import excerpt
from detection.tables.names import find_column, listed, listed_cells, match_names
from detection.tables.options import ReadOptions
from detection.tables.outcome_words import NO, spelling
from detection.tables.outcomes import LabelValue, Outcome, find_outcomes, label_outcomes, label_values
from detection.tables.reading import draft_table, require_answered
from detection.tables.roles import Roles
from detection.tables.table import Column, ColumnType, Table, as_text

MAX_ROWS = 100_000
"""The app stores an import in one transaction, which verdicts wait for."""
TOO_LARGE = "Split it, or upload the rows again with a known-label column."


@dataclass(frozen=True)
class OutcomeLayout:
    """What a person can say about the file. Whatever is blank is taken from the dataset's roles or the file."""

    id_column: str = ""
    outcome_column: str = ""
    incident_values: Sequence[str] = ()
    normal_values: Sequence[str] = ()
    unknown_values: Sequence[str] = ()
    all_incidents: bool = False
    encoding: str = ""
    sheet: str = ""
    match_columns: Sequence[str] = ()
    """In place of the id: columns that the file shares with the dataset."""

    @property
    def names_values(self) -> bool:
        return bool(self.incident_values or self.normal_values or self.unknown_values)


@dataclass(frozen=True)
class OutcomeFile:
    table: Table
    """Every cell as text, so that an id keeps its zeros and a stray word among numbers is not lost."""
    roles: Roles
    """The file's own id column, its outcome column as the label, and what that column's values mean."""
    layout: OutcomeLayout
    matched_by: tuple[str, ...]
    """The dataset's columns."""
    ids: pa.ChunkedArray
    """Each row's values in those, as `ids_of` spells them."""

    @property
    def values(self) -> list[LabelValue]:
        return label_values(self.table.values, self.roles) if self.roles.label else []

    def outcomes(self) -> pd.Series:
        """An Outcome for each id as written, rows with a blank aside. Raises InputError if anything is in doubt."""
        rows = self._rows()
        if rows.empty:
            raise InputError("No row has both an id and an outcome. Check that the right columns are named.")
        return _one_for_each_id(rows)

    def latest_outcomes(self) -> pd.Series:
        """For rows in the order of their changes: an id's last outcome counts, and there may be none yet."""
        return self._rows().groupby("id", sort=False)["outcome"].last()

    def count_blank(self) -> int:
        """Rows that lack an id or a known outcome."""
        lacking = self.ids.is_null().to_numpy()
        if not self.layout.all_incidents:
            lacking = lacking | (label_outcomes(self.table.values, self.roles) == Outcome.UNKNOWN)
        return int(lacking.sum())

    def _rows(self) -> pd.DataFrame:
        cells = self.table.values
        rows = pd.DataFrame({"id": self.ids.to_pandas(), "row": self.table.rows, "outcome": Outcome.INCIDENT})
        if self.layout.all_incidents:
            self._check_all_are_incidents()
        else:
            self._check_outcome_column()
            rows["outcome"] = label_outcomes(cells, self.roles)
            rows = rows[cells[self.roles.label].is_valid().to_numpy()]
        return rows.dropna(subset="id")

    def _check_all_are_incidents(self) -> None:
        for column in self.table.names:
            if column == self.roles.label:
                denying = [each.value for each in self.values if each.meaning in (Outcome.NORMAL, Outcome.UNKNOWN)]
            else:
                # A "no" or a dash in any other column may answer any question. A word such as "cleared" does not.
                values = label_values(self.table.values, Roles(label=column))
                normal = [each.value for each in values if each.meaning is Outcome.NORMAL]
                denying = [value for value in normal if spelling(value) not in (NO, "-", "none")]
            if denying:
                raise InputError(
                    f'Column "{column}" holds {listed_cells(denying)}, so not every row is an incident. '
                    "Read that column as the outcome, or take it out of the file."
                )

    def _check_outcome_column(self) -> None:
        if self.roles.label in (None, self.roles.row_id):
            others = [name for name in self.table.names if name != self.roles.row_id]
            choice = f"Name one of {listed_cells(others)}, or say" if others else "Add one, or say"
            raise InputError(f"It is not clear which column holds the outcome. {choice} that every row is an incident.")
        named = self.layout.incident_values
        if named and not self.layout.normal_values and Outcome.INCIDENT not in [each.meaning for each in self.values]:
            # A slip in typing the value would otherwise store every incident as normal.
            unaided = label_values(self.table.values, Roles(label=self.roles.label))
            doubtful = [each.meaning for each in unaided if each.meaning in (Outcome.INCIDENT, None)]
            if len(doubtful) > 1 or Outcome.INCIDENT in doubtful:
                raise InputError(f'Column "{self.roles.label}" never holds {listed_cells(named)}. Check the spelling.')


def ids_of(values: pa.Table, columns: Sequence[str]) -> pa.ChunkedArray:
    """One text for each row, which is blank if any of these cells is."""
    return pc.binary_join_element_wise(*(as_text(values[name]) for name in columns), " | ")


def read_outcome_file(
    path: Path, dataset_roles: Roles, layout: OutcomeLayout, columns: Sequence[Column] = (), key: Sequence[str] = ()
) -> OutcomeFile:
    """`columns` and `key` are the dataset's."""
    if layout.all_incidents and (layout.outcome_column or layout.names_values):
        raise InputError("Say either that every row is an incident, or which column and values tell. Not both.")
    options = ReadOptions(encoding=layout.encoding or None, sheet=layout.sheet or None)
    # A draft will do: its open questions are about dates and decimals, on which no id or outcome depends.
    typed = draft_table(path, options, most_rows=MAX_ROWS + 1)
    if len(typed) > MAX_ROWS:
        raise InputError(f"The file has more than the limit of {MAX_ROWS:,} rows. {TOO_LARGE}")
    roles = _roles_of(typed, dataset_roles, layout)
    table = draft_table(path, replace(options, types=dict.fromkeys(typed.names, ColumnType.TEXT)))
    if dataset_roles.row_id and not layout.match_columns and (layout.id_column or roles.row_id in table.names):
        ids = table.values[find_column(str(roles.row_id), table.names)]
        return OutcomeFile(table, roles, layout, (dataset_roles.row_id,), ids)

    outcomes = (roles.label, dataset_roles.label)
    key = key or list(filter(None, [dataset_roles.row_id]))
    names = _columns_to_match(layout, [name for name in table.names if name not in outcomes], columns, key)
    known = tuple(column for column in columns if column.name in names)
    others = dict.fromkeys(set(table.names) - set(match_names(names, table.names).values()), ColumnType.TEXT)
    options = replace(options, known=known, types=others, timezone=dataset_roles.timezone, unreadable="skip")
    as_stored = require_answered(draft_table(path, options))
    return OutcomeFile(table, replace(roles, row_id=None), layout, names, ids_of(as_stored.values, names))


def _columns_to_match(
    layout: OutcomeLayout, in_file: Sequence[str], columns: Sequence[Column], key: Sequence[str]
) -> tuple[str, ...]:
    """Those that were named, or else the key, or else all that the file shares with the dataset."""
    names = [column.name for column in columns]
    if named := [find_column(name, names) for name in layout.match_columns or filter(None, [layout.id_column])]:
        return tuple(name for name in named if find_column(name, in_file))
    shared = list(match_names(names, in_file))
    if key and set(key).issubset(shared):
        return tuple(key)
    if len(shared) < 2:
        raise InputError(
            f"The file has no column {listed(key) if key else 'that names a row'}. "
            f"Its columns are {listed_cells(in_file)}. "
            "Name its id column, or give it several of the dataset's columns, such as the time, card and amount."
        )
    return tuple(shared)


def _roles_of(table: Table, dataset_roles: Roles, layout: OutcomeLayout) -> Roles:
    wanted_id, known_label = layout.id_column or dataset_roles.row_id or "", dataset_roles.label or ""
    spelled = match_names([wanted_id, known_label], table.names)
    id_column, label = spelled.get(wanted_id, wanted_id), spelled.get(known_label)
    if layout.outcome_column:
        column: str | None = find_column(layout.outcome_column, table.names)
    else:
        column = label or _outcome_column(table, id_column)
    source = dataset_roles if column == label and not layout.names_values else layout
    return Roles(
        row_id=id_column,
        label=column,
        incident_values=tuple(source.incident_values),
        normal_values=tuple(source.normal_values),
        unknown_values=tuple(source.unknown_values),
    )


def _outcome_column(table: Table, id_column: str) -> str | None:
    """The one that looks like an outcome, or the only other column if it holds words that mean one."""
    others = [name for name in table.names if name != id_column]
    found = find_outcomes(table.values, others)
    if not found and len(others) == 1 and table.types[others[0]] is ColumnType.TEXT:
        meanings = [each.meaning for each in label_values(table.values, Roles(label=others[0]))]
        return None if None in meanings else others[0]
    return found[0] if len(found) == 1 else None


def _one_for_each_id(rows: pd.DataFrame) -> pd.Series:
    """Within one file, an outcome overrules another line that calls its row pending."""
    known = rows[rows["outcome"] != Outcome.UNKNOWN].drop_duplicates(["id", "outcome"]).set_index("id")
    if known.index.has_duplicates:
        name = known.index[known.index.duplicated()][0]
        first, second = known.loc[name, "row"]
        raise InputError(f"Rows {first:,} and {second:,} give id {excerpt(None, name)} opposite outcomes. Remove one.")
    return rows.groupby("id", sort=False)["outcome"].max()
