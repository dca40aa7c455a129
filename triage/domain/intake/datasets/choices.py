"""What people have chosen about a dataset's columns, which outlasts any file."""

from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from detection.tables.roles import Role, Roles
from detection.tables.table import ColumnType
from triage.models import Dataset


@dataclass(frozen=True)
class Chosen:
    columns: tuple[str, ...] = ()
    """Those whose role a person has set or confirmed."""
    series: bool | None = None
    types: dict[str, ColumnType] = field(default_factory=dict)
    ledger: bool | None = None


CHOSEN = TypeAdapter(Chosen)


def chosen_in(dataset: Dataset) -> Chosen:
    return CHOSEN.validate_python(dataset.chosen)


def choose(dataset: Dataset, chosen: Chosen) -> None:
    dataset.chosen = CHOSEN.dump_python(chosen, mode="json")


def confirm_roles(dataset: Dataset) -> None:
    """Stop suggesting roles for the columns that there are now. The dataset is left unsaved."""
    roles = dataset.file_roles
    names = dataset.column_names or named_in(roles)
    series = roles.series if dataset.columns else roles.series or None
    ledger = roles.is_ledger if dataset.columns else roles.ledger
    choose(dataset, replace(chosen_in(dataset), columns=tuple(names), series=series, ledger=ledger))


def named_in(roles: Roles) -> list[str]:
    return [name for role in Role for name in roles.columns_with(role)]
