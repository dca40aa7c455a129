"""The ledger checks: how many hits each has, the hits of one, its workpaper, and Benford's test."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from detection.errors import InputError
from detection.ledger.benford import DIGITS, EXPECTED_SHARES, FirstDigits
from triage.domain.core.permissions import Permission
from triage.domain.desk.ledger.hits import LedgerPeriod, find_check
from triage.domain.desk.ledger.workpaper import workpaper
from triage.downloads import table_response
from triage.models import Dataset
from triage.web.access import Request, dataset_view
from triage.web.charts import Axis, Chart, Series
from triage.web.desk.rows import RowLayout

HITS_A_PAGE = 50


class DatesForm(forms.Form):
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

    def period(self, dataset: Dataset) -> LedgerPeriod:
        if not self.is_valid():
            raise InputError("A date is written like 2026-01-31.")
        return LedgerPeriod(dataset, **self.cleaned_data)


def benford_chart(digits: FirstDigits) -> Chart:
    names = [str(digit) for digit in DIGITS]
    return Chart(
        f"The first digits of {digits.amounts:,} amounts, beside Benford's law",
        [
            Series("These amounts", list(zip(names, digits.shares.tolist(), strict=True)), "bar", "accent"),
            Series("Benford's law", list(zip(names, EXPECTED_SHARES.tolist(), strict=True)), "line", "warn"),
        ],
        x=Axis("category", title="First digit"),
        y=Axis("percent", title="Share of amounts"),
    )


@require_safe
@dataset_view(Permission.VIEW)
def checks(request: Request, dataset: Dataset) -> HttpResponse:
    form = DatesForm(request.GET)
    context: dict[str, Any] = {"form": form}
    try:
        period = form.period(dataset)
        digits = period.first_digits
        context |= {"period": period, "digits": digits, "benford": digits and benford_chart(digits)}
    except InputError as error:
        context["refusal"] = str(error)  # Shown beside the form that can mend it.
    return render(request, "ledger/checks.html", context)


@require_safe
@dataset_view(Permission.VIEW)
def check_hits(request: Request, dataset: Dataset, check: str) -> HttpResponse:
    period, chosen, layout = DatesForm(request.GET).period(dataset), find_check(check), RowLayout(dataset)
    page = Paginator(period.findings_of(chosen), HITS_A_PAGE).get_page(request.GET.get("page"))
    names = layout.beside((), [name for name in (dataset.roles.reference,) if name])
    hits = [(hit, layout.fields(hit.cells, names)) for hit in period.hits(request.user, list(page))]
    return render(request, "ledger/hits.html", {"check": chosen, "page": page, "hits": hits})


@require_safe
@dataset_view(Permission.VIEW)
def download(request: Request, dataset: Dataset, check: str, suffix: str) -> HttpResponseBase:
    return table_response(*workpaper(request.user, DatesForm(request.GET).period(dataset), check, suffix))


urlpatterns = [
    path("datasets/<int:dataset_id>/checks/", checks, name="checks"),
    path("datasets/<int:dataset_id>/checks/<slug:check>/", check_hits, name="check-hits"),
    path("datasets/<int:dataset_id>/checks/<slug:check>/workpaper.<str:suffix>", download, name="workpaper"),
]
