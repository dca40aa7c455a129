"""The names and units by which reasons call a dataset's columns."""

from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from detection.glossary import LONGEST_NAME, LONGEST_UNIT
from detection.ranking.settings import RankingSettings
from triage.domain.core.permissions import Permission
from triage.domain.intake.datasets.settings import update_dataset
from triage.models import Dataset
from triage.web.access import Request, dataset_view, under_lock
from triage.web.forms import EditForm, refusals_on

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

    def ranking(self) -> RankingSettings:
        current = self._current
        return replace(
            current, display_names=self._given("name", current.display_names), units=self._given("unit", current.units)
        )

    def _add(self, kind: str, column: str, current: dict[str, str], longest: int) -> None:
        widget = forms.TextInput({"aria-label": f"{kind.capitalize()} of {column}", "class": "form-control"})
        field = forms.CharField(required=False, max_length=longest, initial=current.get(column), widget=widget)
        self.fields[f"{kind}:{column}"] = field

    def _given(self, kind: str, current: dict[str, str]) -> dict[str, str]:
        words = current | {column: self.cleaned_data.get(f"{kind}:{column}", "") for column in self._columns}
        return {column: word for column, word in words.items() if word}


@dataset_view(Permission.MANAGE)
@under_lock
def words(request: Request, dataset: Dataset) -> HttpResponse:
    form = WordsForm(request.POST or None, dataset=dataset)
    if form.is_valid():
        with refusals_on(form):
            update_dataset(request.user, dataset, ranking=form.ranking())
            messages.success(request, "Saved. Alerts that are still waiting will use these words.")
            return redirect("dataset-words", dataset.pk)
    return render(request, "datasets/words.html", {"form": form})


urlpatterns = [path("datasets/<int:dataset_id>/settings/words/", words, name="dataset-words")]
