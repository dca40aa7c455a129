"""Choosing a report's period, and what a lead can set from a report."""

from django import forms

from triage.domain.figures.reports.misses import MAX_SAMPLE
from triage.domain.figures.reports.report import MAX_K
from triage.models import ThresholdPolicy
from triage.models.validators import MAX_CAPACITY
from triage.web.forms import DatesForm, EditForm


class PeriodForm(DatesForm):
    k = forms.IntegerField(
        label="First k of each day",
        required=False,
        min_value=1,
        max_value=MAX_K,
        widget=forms.NumberInput({"placeholder": "all"}),
    )


class PolicyForm(EditForm, forms.ModelForm):
    class Meta:
        model = ThresholdPolicy
        fields = ThresholdPolicy.CHOSEN


class AdviceForm(forms.Form):
    capacity = forms.IntegerField(required=False)
    trial = forms.IntegerField(required=False, min_value=0, max_value=MAX_CAPACITY)


class SampleForm(forms.Form):
    within = forms.IntegerField(label="To within how many incidents?", min_value=0, required=False)
    size = forms.IntegerField(min_value=0, max_value=MAX_SAMPLE, required=False)


class WorthForm(EditForm, forms.ModelForm):
    class Meta:
        model = ThresholdPolicy
        fields = ["review_cost", "find_value"]
        help_texts = {"find_value": ""}
