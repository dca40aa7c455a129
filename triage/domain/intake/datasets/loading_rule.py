"""Which rows are the same. The rule is suggested from a dataset's first delivery, and only a person changes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from pydantic import TypeAdapter

from detection.errors import InputError
from detection.tables.names import find_column
from detection.tables.roles import Roles
from triage.models import Dataset


class Mode(StrEnum):
    KEY = "key"
    OVERLAP = "overlap"
    APPEND = "append"


@dataclass(frozen=True)
class LoadingRule:
    mode: Mode
    key: tuple[str, ...] = ()
    is_chosen: bool = field(default=False, compare=False)
    """A person set it, and did not merely accept it."""

    def __str__(self) -> str:
        if self.mode is Mode.KEY:
            key = " and ".join(f'"{name}"' for name in self.key)
            return f"Rows with the same {key} are one row, and a later one updates it."
        if self.mode is Mode.OVERLAP:
            return "Files may overlap: a row that equals a stored one is not added again. Pushed rows are always new."
        return "Every row is new. Only a file that came before is skipped."

    def for_columns(self, names: Sequence[str]) -> "LoadingRule":
        """With its key spelled as the columns are, if there are any yet."""
        if (self.mode is Mode.KEY) != bool(self.key):
            raise InputError("Loading by key needs one or more key columns, and the other rules take none.")
        return replace(self, key=tuple(dict.fromkeys(find_column(name, names) for name in self.key))) if names else self


RULE = TypeAdapter(LoadingRule)


def rule_of(dataset: Dataset) -> LoadingRule | None:
    """None until the first delivery, unless a person has chosen one."""
    return RULE.validate_python(dataset.stored_rule) if dataset.stored_rule else None


def set_rule(dataset: Dataset, rule: LoadingRule | None) -> None:
    dataset.stored_rule = RULE.dump_python(rule, mode="json") if rule else {}


def rule_for_row_id(rule: LoadingRule | None, before: Roles, after: Roles) -> LoadingRule | None:
    """The rule that a person asks for by giving the role Row id, or by taking it from the key."""
    if after.row_id == before.row_id:
        return None
    if after.row_id:
        return LoadingRule(Mode.KEY, (after.row_id,), is_chosen=True)
    return LoadingRule(Mode.OVERLAP, is_chosen=True) if rule and rule.key == (before.row_id,) else None
