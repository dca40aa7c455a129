"""The base-rate calculator's page."""

from django import forms
from django.http import HttpResponseBase
from django.shortcuts import render

from triage.domain.core.permissions import Permission
from triage.domain.figures.studies.base_rate import BASE_RATES, Expectation, expect
from triage.models import Dataset
from triage.web.access import Request, dataset_page
from triage.web.charts import Axis, Chart, Series
from triage.web.reports.download import figures_csv

EXAMPLE = {"tpr": "0.99", "fpr": "0.01", "base_rate": "0.001"}


class RatesForm(forms.Form):
    tpr = forms.FloatField(label="True-positive rate", min_value=0, max_value=1)
    fpr = forms.FloatField(label="False-positive rate", min_value=0, max_value=1)
    base_rate = forms.FloatField(label="Base rate", min_value=0, max_value=1)


@dataset_page(Permission.VIEW)
def calculator(request: Request, dataset: Dataset) -> HttpResponseBase:
    form = RatesForm(EXAMPLE | request.GET.dict())
    if not form.is_valid():
        return render(request, "studies/calculator.html", {"form": form})
    expected = expect(**form.cleaned_data)
    if request.GET.get("format") == "csv":
        tables = {"expected": [{"rows": expected.rows} | vars(expected.confusion)]}
        return figures_csv("base-rate", expected.basis, {**tables, "by base rate": expected.by_base_rate})
    return render(request, "studies/calculator.html", {"form": form, "expected": expected, "picture": _chart(expected)})


def _chart(expected: Expectation) -> Chart:
    rate = expected.basis.base_rate or 0
    series = [
        Series("Precision", [(each.base_rate, each.precision) for each in expected.by_base_rate], tone="accent"),
        Series("Your base rate", [(rate, expected.confusion.precision)] if rate else [], "highlight", "warn"),
    ]
    x = Axis("percent", "Base rate", low=BASE_RATES[0], high=1, log=True)
    return Chart("The same detector at other base rates", series, x=x, y=Axis("percent", "Precision", high=1))
