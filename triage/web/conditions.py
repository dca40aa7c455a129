"""The editor for a set of conditions, which rules and the row browser share. Its template is parts/conditions.html."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from typing import Any

from django import forms
from django.http import QueryDict

from detection.errors import InputError
from detection.tables.conditions import Condition, Operator, Subject
from triage.domain.ranking.queues.matching import MAX_CONDITIONS, check_against
from triage.domain.store.privacy.reader import reader_of, refusal_text
from triage.models import Dataset, NamedList

OPERANDS = {"value": "a value", "other_column": "another column", "list_name": "a list"}
WINDOW_FIELDS = ("per", "within", "only_matching")


class ConditionForm(forms.Form):
    """One line. Its style hides the fields that the choices leave unused, and those are ignored."""

    join = forms.ChoiceField(label="Joined by", choices={"and": "and", "or": "or"}, required=False)
    subject = forms.ChoiceField(label="Look at", choices={each.value: each.words for each in Subject}, required=False)
    column = forms.ChoiceField(required=False)
    per = forms.ChoiceField(label="For the same", required=False)
    within = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "10 minutes"}))
    only_matching = forms.BooleanField(label="Only rows that meet the other conditions", required=False)
    operator = forms.ChoiceField(label="Test", choices={each.value: each.words for each in Operator})
    operand = forms.ChoiceField(label="Against", choices=OPERANDS, required=False)
    value = forms.CharField(required=False)
    other_column = forms.ChoiceField(required=False)
    list_name = forms.ChoiceField(label="List", required=False)

    def __init__(self, data: QueryDict | None, prefix: str, columns: Sequence[str], lists: Sequence[str]) -> None:
        super().__init__(data, prefix=prefix)
        self._set_choices("column", "Choose…", columns)
        self._set_choices("other_column", "Choose…", columns)
        self._set_choices("per", "(any row)", columns)
        self._set_choices("list_name", "Choose…" if lists else "No lists yet", lists)

    def condition(self) -> Condition | None:
        """None for a line on which nothing has been filled in."""
        cells = self.cleaned_data
        subject, operator = Subject(cells["subject"] or Subject.VALUE), Operator(cells["operator"])
        used = [cells["operand"] or "value"] if operator.takes_value else []
        used += WINDOW_FIELDS if subject.has_window else ()
        fields = {name: cells[name] for name in used}
        if not (cells["column"] or any(fields.values())) and (subject, operator) == (Subject.VALUE, Operator.IS):
            return None
        return Condition(cells["column"], operator, subject=subject, or_previous=cells["join"] == "or", **fields)

    def _set_choices(self, field: str, blank: str, names: Sequence[str]) -> None:
        choices = [("", blank), *zip(names, names, strict=True)]
        self.fields[field] = forms.ChoiceField(label=self.fields[field].label, choices=choices, required=False)


class ConditionEditor:
    def __init__(
        self,
        dataset: Dataset,
        data: QueryDict | None,
        check: Callable[[Dataset, Sequence[Condition]], None],
        without: Sequence[str | None] = (),
    ) -> None:
        """The columns in `without` are not offered."""
        self._dataset, self._check = dataset, check
        columns = [name for name in dataset.column_types if name not in without]
        lists = [named.name for named in NamedList.objects.usable_in(dataset).only("name")]
        numbers = {int(match[1]) for key in data or () if (match := re.fullmatch(r"([0-9]{1,4})-operator", key))}
        # One more than may be, so that the refusal comes, and none is dropped in silence.
        shown = sorted(numbers)[: MAX_CONDITIONS + 1]
        self._sent = [ConditionForm(data, str(number), columns, lists) for number in shown]
        self.lines = self._sent or [ConditionForm(None, "0", columns, lists)]
        self.blank_line = ConditionForm(None, "__number__", columns, lists)
        self.next_number = max(numbers, default=0) + 1

    @cached_property
    def error(self) -> str | None:
        if not all(line.is_valid() for line in self._sent):
            return "Correct the conditions that are marked."
        try:
            self._check(self._dataset, self.conditions)
        except InputError as error:
            return refusal_text(error)
        return None

    @property
    def conditions(self) -> list[Condition]:
        """Of a valid editor."""
        resolve = reader_of(self._dataset).resolve
        return [condition.with_texts(resolve) for line in self._sent if (condition := line.condition())]


class ConditionsInput(forms.Widget):
    """The editor's lines have names of their own, so its value is all that was sent."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        return data

    def value_omitted_from_data(self, data: Any, files: Any, name: str) -> bool:
        return False


class ConditionsField(forms.Field):
    """The whole editor as one field of a form. Its initial value is a `condition_query`."""

    widget = ConditionsInput

    def __init__(self, dataset: Dataset, without: Sequence[str | None]) -> None:
        super().__init__(required=False)
        self.editor = partial(ConditionEditor, dataset, check=check_against, without=without)

    def to_python(self, value: QueryDict | None) -> list[Condition]:
        editor = self.editor(value)
        if editor.error:
            raise forms.ValidationError(editor.error)
        return editor.conditions


def condition_query(conditions: Sequence[Condition], dataset: Dataset | None = None) -> QueryDict:
    """What fills an editor with these conditions; call `urlencode()` for a link. Pass the dataset for raw values."""
    query = QueryDict(mutable=True)
    for number, condition in enumerate(conditions):
        safe = condition.with_texts(reader_of(dataset).reference) if dataset else condition
        fields: dict[str, Any] = asdict(safe) | {"join": "or" if condition.or_previous else "", "or_previous": False}
        fields["operand"] = next((name for name in OPERANDS if fields[name]), "")
        query.update({f"{number}-{name}": str(value) for name, value in fields.items() if value})
    return query
