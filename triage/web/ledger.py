"""The ledger checks: how many hits each has, the hits of one, a verdict on them, its workpaper, and Benford's test."""

from typing import Any

from django import forms
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import path

from detection.errors import InputError
from detection.ledger.benford import DIGITS, EXPECTED_SHARES, FirstDigits
from triage.domain.core.permissions import Permission
from triage.domain.desk.ledger.hits import decide_hit, get_hit, list_hits
from triage.domain.desk.ledger.period import LedgerPeriod, NotChecked, find_check
from triage.domain.desk.ledger.workpaper import workpaper
from triage.domain.desk.review.standing import list_rows
from triage.domain.store.privacy.reader import refusal_text
from triage.downloads import table_response
from triage.models import DECIDED, Dataset, Decision
from triage.web.access import Request, dataset_action, dataset_page, paginate
from triage.web.charts import Axis, Chart, Series
from triage.web.desk.inputs import IdField, report
from triage.web.desk.rows import RowLayout
from triage.web.forms import DatesForm, cleaned
from triage.web.refusals import go_back

HITS_A_PAGE = 50


class HitForm(forms.Form):
    hit = IdField()


class HitVerdictForm(HitForm):
    verdict = forms.ChoiceField(choices=[(decision.value, decision.label) for decision in DECIDED])
    note = forms.CharField(required=False)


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


@dataset_page(Permission.VIEW)
def checks(request: Request, dataset: Dataset) -> HttpResponse:
    form = DatesForm(request.GET)
    context: dict[str, Any] = {"form": form}
    try:
        period = LedgerPeriod(dataset, **cleaned(form))
        digits = period.first_digits
        context |= {"period": period, "digits": digits, "benford": digits and benford_chart(digits)}
        context["payee"] = RowLayout(dataset).label(period.payee)
    except NotChecked:
        context["is_running"] = True
    except InputError as error:
        context["refusal"] = refusal_text(error)  # Shown beside the form that can mend it.
    return render(request, "ledger/checks.html", context)


@dataset_page(Permission.VIEW)
def check_hits(request: Request, dataset: Dataset, check: str) -> HttpResponse:
    period, chosen, layout = (
        LedgerPeriod(dataset, **cleaned(DatesForm(request.GET))),
        find_check(check),
        RowLayout(dataset),
    )
    page = paginate(request, range(len(findings := period.findings_of(chosen))), HITS_A_PAGE)
    hits = list_hits(request.user, dataset, chosen, findings.slice((page.number - 1) * HITS_A_PAGE, HITS_A_PAGE))
    names = layout.beside((), [name for name in (dataset.roles.currency, dataset.roles.reference) if name])
    lines = [(each, layout.fields(each.listed.row.cells, names)) for each in hits]
    return render(request, "ledger/hits.html", {"check": chosen, "page": page, "hits": lines})


@dataset_page(Permission.VIEW)
def hit(request: Request, dataset: Dataset, check: str) -> HttpResponse:
    chosen = find_check(check)
    opened = get_hit(request.user, dataset, chosen, cleaned(HitForm(request.GET))["hit"])
    table = RowLayout(dataset).table(list_rows(request.user, dataset, [*opened.related, opened.listed.key]))
    return render(request, "ledger/hit.html", {"check": chosen, "hit": opened, "table": table})


@dataset_action(Permission.REVIEW)
def decide(request: Request, dataset: Dataset, check: str) -> HttpResponse:
    form = cleaned(HitVerdictForm(request.POST))
    result = decide_hit(request.user, dataset, find_check(check), form["hit"], form["verdict"], form["note"])
    report(request, result, "row", Decision(form["verdict"]).label.lower())
    return go_back(request)


@dataset_page(Permission.VIEW)
def download(request: Request, dataset: Dataset, check: str, suffix: str) -> HttpResponseBase:
    return table_response(
        *workpaper(request.user, LedgerPeriod(dataset, **cleaned(DatesForm(request.GET))), check, suffix)
    )


urlpatterns = [
    path("datasets/<int:dataset_id>/checks/", checks, name="checks"),
    path("datasets/<int:dataset_id>/checks/<slug:check>/", check_hits, name="check-hits"),
    path("datasets/<int:dataset_id>/checks/<slug:check>/hit/", hit, name="check-hit"),
    path("datasets/<int:dataset_id>/checks/<slug:check>/verdict/", decide, name="check-verdict"),
    path("datasets/<int:dataset_id>/checks/<slug:check>/workpaper.<str:suffix>", download, name="workpaper"),
]
