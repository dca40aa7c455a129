"""Form fields for settings that are stored as lists."""

from typing import Any

from django import forms
from django.utils.dates import WEEKDAYS_ABBR

from triage.models.validators import MAX_CAPACITY
from triage.web.forms import EditForm


class LinesField(forms.CharField):
    """A list, typed one item to a line."""

    widget = forms.Textarea(attrs={"rows": 3})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, super().clean(value).splitlines()))))


class WeekWidget(forms.MultiWidget):
    template_name = "datasets/_week.html"

    def __init__(self) -> None:
        super().__init__(
            [forms.NumberInput({"title": name, "min": 0, "class": "w-100"}) for name in WEEKDAYS_ABBR.values()]
        )

    def decompress(self, value: Any) -> list[None]:
        return []


class WeekField(forms.MultiValueField):
    widget = WeekWidget

    def __init__(self) -> None:
        super().__init__(
            [forms.IntegerField(min_value=0, max_value=MAX_CAPACITY) for _ in WEEKDAYS_ABBR],
            required=False,
            label="By weekday",
            help_text="A blank day has the usual capacity, and 0 is a day off.",
        )

    def compress(self, data_list: list[int | None]) -> list[int | None]:
        return data_list


class RotaForm(EditForm, forms.ModelForm):
    weekday_capacity = WeekField()
    days_off = LinesField(required=False, help_text="One date to a line, like 2030-12-25.")
