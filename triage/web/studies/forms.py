"""The form that starts a study."""

from typing import Any

from django import forms

from detection.detectors.registry import DETECTORS
from detection.tables.roles import Role
from triage.domain.figures.threshold.calibrations import usual_capacity
from triage.models import Dataset, Study
from triage.models.studies import OPTIONS, StudyKind


class StudyForm(forms.Form):
    def __init__(self, data: Any, *, dataset: Dataset, kind: StudyKind) -> None:
        super().__init__(data)
        self.fields = forms.fields_for_model(Study, OPTIONS[kind])
        if kind in (StudyKind.REPLAY, StudyKind.PLAN):
            self.initial = {"capacity": usual_capacity(dataset)}
        if kind is StudyKind.COMPARISON:
            roles = dataset.roles
            detectors = {name: info.title for name, info in DETECTORS.items() if roles.time or not info.timed}
            columns = {
                name: f"{'Without' if name in roles.ranked_columns else 'With'} {name}"
                for name in dataset.column_types
                if roles.role_of(name) not in (Role.LABEL, Role.ROW_ID) and name not in roles.booked
            }
            self._set_choices("detectors", detectors)
            self._set_choices("columns", columns)
            self.initial = {"detectors": list(detectors)}

    def _set_choices(self, name: str, choices: dict[str, str]) -> None:
        self.fields[name] = forms.MultipleChoiceField(
            choices=list(choices.items()),
            required=False,
            help_text=self.fields[name].help_text,
            widget=forms.CheckboxSelectMultiple({"class": "choices"}),
        )
