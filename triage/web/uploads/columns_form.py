"""What the columns page showed, so that a save from an old page undoes nobody's change unseen."""

from dataclasses import replace

import pyarrow as pa
from django import forms
from django.http import QueryDict

from detection.errors import InputError
from detection.tables.choices import Choices
from detection.tables.outcomes import MOST_LABEL_VALUES, Outcome, label_values
from detection.tables.roles import Roles
from triage.domain.intake.datasets.loading_rule import LoadingRule, rule_of
from triage.domain.intake.uploads.schema import columns_of
from triage.models import Dataset
from triage.web.forms import SEEN, EditForm
from triage.web.uploads.column_table import KIND_NAMES, ROLE_NAMES, TYPE_NAMES, kind_of_rows, read_choices


class ColumnsForm(EditForm, forms.Form):
    """`column_table` draws the menus. The fields here are the settings behind them, in words."""

    def __init__(self, dataset: Dataset, values: pa.Table, sent: QueryDict) -> None:
        roles = dataset.file_roles
        self._label, self._sent = roles.label or "", read_choices(sent)
        self._types = {column.name: column.type for column in columns_of(dataset)}
        labels = label_values(values, roles)[:MOST_LABEL_VALUES] if roles.label else []
        meanings = _meanings({each.value: each.meaning for each in labels if each.meaning is not None})
        stored = self._settings(roles, Choices(), rule_of(dataset), dataset.timezone) | meanings
        answers = _meanings(self._sent.meanings.get(self._label, {}))
        super().__init__({SEEN: sent.get(SEEN, "{}")} | answers, initial=stored)
        self.fields = {name: forms.CharField(required=False) for name in stored | answers}

    @property
    def choices(self) -> Choices:
        """Every meaning is sent, so those that were left alone are taken as they are stored now."""
        if self._label not in self._sent.meanings:
            return self._sent
        answers = {
            value: Outcome[(self[_meaning_of(value)].data or sent.name).upper()]
            for value, sent in self._sent.meanings[self._label].items()
        }
        return replace(self._sent, meanings=self._sent.meanings | {self._label: answers})

    def refuse_conflicts(self, roles: Roles, rule: LoadingRule | None, zone: str | None) -> None:
        """Judged by the result, since to give one column a role can take it from another."""
        wanted = self._settings(roles, self._sent, rule, zone) | {field.name: field.typed for field in self.edits}
        changed = [name for name, value in wanted.items() if value and value != self.initial.get(name)]
        if conflicts := [f"{name}: {self.conflict(name)}" for name in changed if self.is_stale(name)]:
            raise InputError(" ".join(conflicts))

    def _settings(self, roles: Roles, choices: Choices, rule: LoadingRule | None, zone: str | None) -> dict[str, str]:
        settings = {
            "The rows": KIND_NAMES[kind_of_rows(roles)],
            "Loading rule": str(rule or ""),
            "Time zone": zone or "",
        }
        types = self._types | choices.needed_types
        for name in self._types:
            settings[f'Type of "{name}"'] = TYPE_NAMES[types[name]]
            settings[f'Role of "{name}"'] = ROLE_NAMES[roles.role_of(name)]
        return settings


def _meanings(outcomes: dict[str, Outcome]) -> dict[str, str]:
    return {_meaning_of(value): outcome.name.title() for value, outcome in outcomes.items()}


def _meaning_of(value: str) -> str:
    return f'Meaning of "{value}"'
