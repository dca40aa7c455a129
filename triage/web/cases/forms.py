"""The forms of the case pages."""

from typing import Any

from django import forms
from django.db.models import Q

from detection.errors import InputError
from triage.domain.core.permissions import reviewers_of
from triage.domain.desk.cases.finding import ACTIVE, CaseSearch
from triage.domain.desk.review.notes import tidied
from triage.domain.store.privacy.reader import refusal_text
from triage.models import Case, CaseOutcome, CaseStatus, Dataset, Priority, User
from triage.models.cases import validate_amount
from triage.web.desk.inputs import IdField
from triage.web.forms import EditForm


class TextField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, widget=forms.Textarea({"rows": 3, "maxlength": 10_000}), **options)

    def to_python(self, value: str | None) -> str:
        try:
            return tidied(value or "", "This")
        except InputError as error:
            raise forms.ValidationError(refusal_text(error)) from None


class CaseSearchForm(forms.Form):
    text = forms.CharField(label="Search", required=False, max_length=200, widget=forms.SearchInput)
    status = forms.ChoiceField(
        required=False, choices=[("", "Open or waiting"), *CaseStatus.choices, ("any", "Any but merged")]
    )
    owner = forms.CharField(required=False, widget=forms.Select)
    priority = forms.ChoiceField(required=False, choices=[("", "Any"), *Priority.choices])

    def __init__(self, dataset: Dataset, data: Any) -> None:
        super().__init__(data)
        self.fields["owner"].widget.choices = [
            ("", "Anyone"),
            *reviewers_of(dataset).values_list("username", "username"),
        ]

    @property
    def search(self) -> CaseSearch:
        self.full_clean()
        status = self.cleaned_data.get("status") or ACTIVE
        return CaseSearch(**self.cleaned_data | {"status": "" if status == "any" else status})


class DetailsForm(EditForm, forms.ModelForm):
    summary = TextField(help_text="What happened. It opens the report.")
    status = forms.ChoiceField(
        choices=[(status.value, status.label) for status in (CaseStatus.OPEN, CaseStatus.WAITING)]
    )

    class Meta:
        model = Case
        fields = ["title", "summary", "owner", "status", "priority", "due", "amount_at_stake", "amount_recovered"]
        fields += ["currency"]
        widgets = {"due": forms.DateInput({"type": "date"})}

    def __init__(self, case: Case, data: Any = None) -> None:
        """It never writes to the case: the domain does, under the lock."""
        super().__init__(data, record=case)
        owners = User.objects.filter(Q(pk__in=reviewers_of(case.dataset).values("pk")) | Q(pk=case.owner_id or 0))
        self.fields["owner"] = forms.ModelChoiceField(owners.order_by("username"), required=False, empty_label="Nobody")
        if not (case.currency or case.dataset.roles.currency):
            del self.fields["currency"]
        if case.closed_at:
            # Money often comes back late. What else was typed before it closed stays on the page.
            kept = {"amount_recovered", "currency", *(field.name for field in self.edits)}
            self.fields = {name: field for name, field in self.fields.items() if name in kept}


class CloseForm(EditForm, forms.Form):
    outcome = forms.ChoiceField(choices=CaseOutcome.choices, widget=forms.RadioSelect)
    amount_recovered = forms.FloatField(required=False, min_value=0, validators=[validate_amount])
    note = TextField(label="Conclusion", help_text="It is printed in the report.")

    def __init__(self, case: Case, data: Any = None) -> None:
        """A case that was reopened starts from its last conclusion."""
        super().__init__(data, record=case, auto_id="close_%s")
        self.initial["note"] = self.record.closing_note


class MergeForm(forms.Form):
    into = IdField(error_messages={"required": "Choose the case to merge it into."})
