"""The form for the ranking, with a row for each detector in the registry."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from django import forms

from detection.detectors.registry import DETECTORS, DetectorInfo, Parameter
from detection.ranking.settings import RankBy
from triage.models import Dataset
from triage.web.forms import EditForm


class RankingForm(EditForm, forms.Form):
    rank_by = forms.TypedChoiceField(
        choices=[(RankBy.CHANCE, "Chance of an incident"), (RankBy.VALUE, "Value: the chance times the amount")],
        coerce=RankBy,
        required=False,
        empty_value=RankBy.CHANCE,
        help_text="By chance finds the most incidents, and by value the most money.",
    )
    learn = forms.BooleanField(label="Learn from verdicts", required=False)
    outside_score_only = forms.BooleanField(
        label="Rank by the outside score alone",
        required=False,
        help_text="Otherwise a column with that role joins the detectors.",
    )
    follow = forms.TypedChoiceField(
        label="Actor",
        required=False,
        empty_value=None,
        help_text="The card, user or host that acts. Its suspicious rows of a day make one alert, and once that is "
        "confirmed it is followed.",
    )
    group_by = forms.TypedChoiceField(
        required=False,
        empty_value=None,
        help_text="In place of an actor: all of an entity's rows of a day make one alert.",
    )
    seed = forms.IntegerField(min_value=0, max_value=2**31 - 1, help_text="The same seed gives the same ranking.")

    def __init__(self, data: Any, *, dataset: Dataset) -> None:
        self._current = current = dataset.ranking
        super().__init__(data, initial=vars(current))
        self.general = [self[name] for name in self.fields]
        for name in ("follow", "group_by"):
            self.fields[name].choices = [("", "None"), *((each, each) for each in dataset.roles.entities)]  # type: ignore[attr-defined]
        for info in DETECTORS.values():
            chosen = current.detectors.get(info.name)
            self.fields[info.name] = forms.BooleanField(label=info.title, required=False, initial=chosen is not None)
            for parameter in info.parameters:
                value = (chosen or {}).get(parameter.name, parameter.default)
                self.fields[f"{info.name}-{parameter.name}"] = _number_field(parameter, value)

    def detectors(self) -> Iterator[tuple[DetectorInfo, forms.BoundField, list[forms.BoundField]]]:
        for info in DETECTORS.values():
            yield info, self[info.name], [self[f"{info.name}-{parameter.name}"] for parameter in info.parameters]

    @property
    def changes(self) -> dict[str, Any]:
        given = self.cleaned_data
        detectors = {
            info.name: {parameter.name: given[f"{info.name}-{parameter.name}"] for parameter in info.parameters}
            for info in DETECTORS.values()
            if given[info.name]
        }
        general = {field.name: given[field.name] for field in self.general}
        return {"ranking": replace(self._current, detectors=detectors, **general)}


def _number_field(parameter: Parameter, value: float) -> forms.Field:
    field: Callable[..., forms.Field] = forms.IntegerField if parameter.whole else forms.FloatField
    return field(label=parameter.label, min_value=parameter.low, max_value=parameter.high, initial=value)
