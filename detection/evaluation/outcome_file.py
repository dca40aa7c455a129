"""A file that says, by row id, what rows turned out to be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from detection.errors import InputError
from detection.tables.names import find_column, listed, match_names
from detection.tables.options import ReadOptions
from detection.tables.outcomes import Outcome, find_outcomes, known_outcomes
from detection.tables.reading import draft_table
from detection.tables.roles import Roles
from detection.tables.table import ColumnType, Table

MAX_ROWS = 100_000
"""The app stores an import in one transaction, which verdicts wait for."""
TOO_LARGE = "Split it, or upload the rows again with a known-label column."
NO_ROW_ID = "Outcomes are matched by row id, and this dataset has none. Choose one on its columns page."


@dataclass(frozen=True)
class OutcomeLayout:
    """What a person can say about the file. Whatever is blank is taken from the dataset's roles or the file."""

    id_column: str = ""
    outcome_column: str = ""
    incident_values: Sequence[str] = ()
    all_incidents: bool = False
    encoding: str = ""
    sheet: str = ""


@dataclass(frozen=True)
class OutcomeFile:
    incident: pd.Series
    """True or false, by id as written. Each id stands once."""
    blank: int
    """Rows that lack an id or an outcome."""
    notices: tuple[str, ...]


def read_outcome_file(path: Path, roles: Roles, layout: OutcomeLayout) -> OutcomeFile:
    if not roles.row_id:
        raise InputError(NO_ROW_ID)
    if layout.all_incidents and (layout.outcome_column or layout.incident_values):
        raise InputError("Say either that every row is an incident, or which column and values tell. Not both.")
    id_column = layout.id_column or roles.row_id
    options = ReadOptions(encoding=layout.encoding or None, sheet=layout.sheet or None)
    # A draft will do: its open questions are about dates and decimals, on which no id or outcome depends.
    table = draft_table(path, replace(options, types={id_column: ColumnType.TEXT}), most_rows=MAX_ROWS + 1)
    if len(table) > MAX_ROWS:
        raise InputError(f"The file has more than the limit of {MAX_ROWS:,} rows. {TOO_LARGE}")
    id_column = find_column(id_column, table.names)
    said = pd.DataFrame({"id": table.values[id_column].to_pandas(), "row": table.rows, "outcome": Outcome.INCIDENT})
    if not layout.all_incidents:
        label = match_names([roles.label], table.names).get(roles.label) if roles.label else None
        column = _outcome_column(table, layout.outcome_column or label, id_column)
        values = layout.incident_values or (roles.incident_values if column == label else ())
        said["outcome"] = known_outcomes(table.values[column], values)
        # A slip in typing the value would otherwise store every incident as normal.
        if layout.incident_values and not (said["outcome"] == Outcome.INCIDENT).any():
            raise InputError(f'Column "{column}" never holds {listed(layout.incident_values)}. Check the spelling.')
    said = said[said["id"].notna() & (said["outcome"] != Outcome.UNKNOWN)]
    if said.empty:
        raise InputError("No row of the file has both an id and an outcome. Check that the right columns are named.")
    return OutcomeFile(_one_for_each_id(said), len(table) - len(said), table.notices)


def _outcome_column(table: Table, named: str | None, id_column: str) -> str:
    others = [name for name in table.names if name != id_column]
    found = [find_column(named, table.names)] if named else find_outcomes(table.values, others)
    if len(found) != 1 or found == [id_column]:
        choice = f"Name one of {listed(others)}, or say" if others else "Add one, or say"
        raise InputError(f"It is not clear which column holds the outcome. {choice} that every row is an incident.")
    return found[0]


def _one_for_each_id(said: pd.DataFrame) -> pd.Series:
    distinct = said.drop_duplicates(["id", "outcome"]).set_index("id")
    if distinct.index.has_duplicates:
        name = distinct.index[distinct.index.duplicated()][0]
        first, second = distinct.loc[name, "row"]
        raise InputError(f'Rows {first:,} and {second:,} give id "{name}" opposite outcomes. Remove one of them.')
    return distinct["outcome"] == Outcome.INCIDENT
