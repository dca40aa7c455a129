"""Saving a form changes only what its author changed, and loses nothing that they typed.

An `EditForm` sends back a fingerprint of each value that it showed. A field that still matches its fingerprint was left
alone, and takes the value that is stored now. One that does not was edited, and is refused once if the stored value has
moved on too.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import Any, cast

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Model
from django.utils.crypto import salted_hmac
from django.utils.html import format_html_join
from django.utils.text import Truncator

from detection.errors import InputError
from triage.domain.core.errors import Conflict
from triage.domain.core.visits import current_visit
from triage.domain.store.privacy.reader import refusal_text
from triage.domain.store.privacy.shown import SHOWINGS, shown
from triage.models.validators import timezone_names

SEEN = "seen"
LONGEST_QUOTE = 2000


class EditedField(forms.BoundField):
    form: "EditForm"

    @property
    def typed(self) -> Any:
        return super().data

    @property
    def data(self) -> Any:
        return self.typed if self.is_edited else self.stored

    @cached_property
    def stored(self) -> Any:
        return self.field.prepare_value(self.initial)

    @cached_property
    def stored_fingerprint(self) -> str:
        return self._fingerprint(self.stored)

    @cached_property
    def is_edited(self) -> bool:
        """Whether it was changed on the page, to something other than what is stored."""
        is_omitted = self.field.widget.value_omitted_from_data(self.form.data, self.form.files, self.html_name)
        if self.field.disabled or is_omitted or not self.form.is_bound:
            return False
        return self._fingerprint(self.typed) not in (self.form.fingerprints.get(self.name), self.stored_fingerprint)

    def _fingerprint(self, value: Any) -> str:
        """Alike for a stored value and for the text that a browser sends back for it."""
        with suppress(ValidationError):
            value = self.field.prepare_value(self.field.clean(value))
        if isinstance(self.field, forms.MultipleChoiceField):
            value = sorted(map(str, value or ()))
        text = "" if value is None else str(value).replace("\r\n", "\n")
        return salted_hmac(SEEN, text, algorithm="sha256").hexdigest()[:16]


class EditForm(forms.BaseForm):
    """Mix it into a form whose initial values are what is stored now. `{{ form }}` includes `{{ form.seen }}`."""

    bound_field_class = EditedField
    base_fields: dict[str, forms.Field]

    def __init__(self, *arguments: Any, record: Model | None = None, **options: Any) -> None:
        """Given a record, its fields start from that record as the reader may see it."""
        self.record = shown(record)
        if record:
            given = options.get("initial", {})
            stored = forms.model_to_dict(record, list(self.base_fields), exclude=list(given))  # type: ignore[unbound]
            texts = {name: getattr(self.record, name) for name in stored if (type(record), name) in SHOWINGS}
            options["initial"] = stored | texts | given
        super().__init__(*arguments, **options)

    @property
    def seen(self) -> str:
        """A form that was shown revealed is judged revealed, or each masked text would seem to have changed."""
        fingerprints = {name: field.stored_fingerprint for name, field in self._bound_fields.items()}
        hidden = {SEEN: json.dumps(fingerprints)} | ({"reveal": "true"} if current_visit().asks_to_reveal else {})
        return format_html_join("", '<input type="hidden" name="{}" value="{}">', hidden.items())

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """Of the values that the page showed when it was sent."""
        try:
            return dict(json.loads(self.data.get(SEEN, "{}")))
        except (ValueError, TypeError):
            raise InputError("This form did not arrive whole. Reload the page.") from None

    @property
    def edits(self) -> list[EditedField]:
        return [field for field in self._bound_fields.values() if field.is_edited]

    @property
    def changes(self) -> dict[str, Any]:
        """Of a valid form. Its `cleaned_data` has these laid over what is stored."""
        return {field.name: self.cleaned_data[field.name] for field in self.edits}

    def clean(self) -> dict[str, Any] | None:
        for field in self.edits:
            if self.is_stale(field.name):
                self.add_error(field.name, self.conflict(field.name))
        return super().clean()

    def conflict(self, name: str) -> str:
        theirs = Truncator(self.in_words(self._bound_fields[name])).chars(LONGEST_QUOTE)
        return f"Someone else has changed this to “{theirs}”. Save again to replace that."

    def is_stale(self, name: str) -> bool:
        """Whether what is stored is no longer what the page showed."""
        stored = self._bound_fields[name].stored_fingerprint
        return self.fingerprints.get(name, stored) != stored

    def in_words(self, field: EditedField) -> str:
        """The stored value, as a conflict quotes it."""
        labels = {str(value): str(label) for value, label in getattr(field.field, "choices", ())}
        values = field.stored if isinstance(field.stored, list | tuple) else [field.stored]
        texts = ["" if value is None else str(value) for value in values]
        return ", ".join(labels.get(text, text) or "blank" for text in texts) or "none"

    @property
    def _bound_fields(self) -> dict[str, EditedField]:
        return {field.name: cast(EditedField, field) for field in self}


class DatesForm(forms.Form):
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

    def clean(self) -> dict[str, Any]:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since > until:
            self.add_error("until", "The period ends before it starts.")
        return self.cleaned_data


TimezoneField = partial(forms.ChoiceField, label="Time zone", choices=lambda: {name: name for name in timezone_names()})


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """For a form that has no place for its errors. The page that it came from shows the first."""
    if not form.is_valid():
        raise InputError(next(iter(form.errors.values()))[0])
    return form.cleaned_data


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Shows the domain's refusal on the form that caused it."""
    try:
        yield
    except (InputError, Conflict) as refusal:
        form.add_error(None, refusal_text(refusal))
    except ValidationError as refusal:
        form.add_error(None, refusal.messages)
