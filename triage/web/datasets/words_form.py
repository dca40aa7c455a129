"""The form for the names and units by which reasons call a dataset's columns."""

from dataclasses import replace
from typing import Any

from django import forms

from detection.glossary import LONGEST_NAME, LONGEST_UNIT
from triage.models import Dataset
from triage.web.forms import EditForm

SHOWN_COLUMNS = 200
"""Django takes 1,000 fields in a form. The API has no such limit."""


class WordsForm(EditForm, forms.Form):
    """Fields are named after their columns, so that a page from before a change of roles names no other column."""

    def __init__(self, data: Any, *, dataset: Dataset) -> None:
        super().__init__(data)
        self._current, self._columns = dataset.ranking, dataset.roles.ranked_columns[:SHOWN_COLUMNS]
        for column in self._columns:
            self._add("name", column, self._current.display_names, LONGEST_NAME)
            if column in dataset.roles.numbers:
                self._add("unit", column, self._current.units, LONGEST_UNIT)

    def rows(self) -> list[tuple[str, list[forms.BoundField]]]:
        names = {column: (f"name:{column}", f"unit:{column}") for column in self._columns}
        return [(column, [self[name] for name in names[column] if name in self.fields]) for column in self._columns]

    @property
    def changes(self) -> dict[str, Any]:
        names, units = self._given("name", self._current.display_names), self._given("unit", self._current.units)
        return {"ranking": replace(self._current, display_names=names, units=units)}

    def _add(self, kind: str, column: str, current: dict[str, str], longest: int) -> None:
        widget = forms.TextInput({"aria-label": f"{kind.capitalize()} of {column}", "class": "form-control"})
        field = forms.CharField(required=False, max_length=longest, initial=current.get(column), widget=widget)
        self.fields[f"{kind}:{column}"] = field

    def _given(self, kind: str, current: dict[str, str]) -> dict[str, str]:
        words = current | {column: self.cleaned_data.get(f"{kind}:{column}", "") for column in self._columns}
        return {column: word for column, word in words.items() if word}
