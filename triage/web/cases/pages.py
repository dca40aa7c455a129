"""The list of cases, one case, and its report."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from triage.domain.core.permissions import Permission, permissions_of, reviewers_of
from triage.domain.desk.cases.attachments import MAX_BYTES, MAX_MEGABYTES, TOO_LARGE
from triage.domain.desk.cases.comments import mark_read
from triage.domain.desk.cases.dossier import Dossier
from triage.domain.desk.cases.figures import case_figures
from triage.domain.desk.cases.finding import find_cases, get_case
from triage.domain.desk.cases.lifecycle import open_case
from triage.domain.desk.cases.timeline import Line
from triage.domain.desk.review.standing import list_rows
from triage.domain.store.privacy.blindness import cases_for
from triage.models import Case, Dataset
from triage.web.access import Request, dataset_page, dataset_view, paginate
from triage.web.cases.forms import CaseSearchForm, CloseForm, DetailsForm
from triage.web.desk.inputs import id_in
from triage.web.desk.rows import Field, RowLayout, written_span
from triage.web.forms import refusals_on

PRINTED_COLUMNS = 9
ROWS_PRINTED_UNASKED = 200


@dataset_page(Permission.VIEW)
def cases(request: Request, dataset: Dataset) -> HttpResponse:
    form = CaseSearchForm(dataset, request.GET)
    page = paginate(request, find_cases(request.user, dataset, form.search))
    return render(request, "cases/list.html", {"form": form, "page": page, "case_figures": case_figures(dataset)})


@dataset_view(Permission.REVIEW)
def new_case(request: Request, dataset: Dataset) -> HttpResponse:
    form = DetailsForm(Case(dataset=dataset, owner=request.user), request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            return redirect("case", dataset.pk, open_case(request.user, dataset, **form.cleaned_data).pk)
    return render(request, "cases/new.html", {"form": form})


@never_cache
@dataset_page(Permission.VIEW)
def one_case(request: Request, dataset: Dataset, case_id: int) -> HttpResponse:
    case = get_case(request.user, dataset, case_id)
    if case.merged_into_id:
        messages.info(request, f"{case} was merged into this one.")
        return redirect("case", dataset.pk, case.merged_into_id)
    mark_read(request.user, case)
    return render(request, "cases/case.html", case_page(request, case))


@dataset_page(Permission.VIEW)
def report(request: Request, dataset: Dataset, case_id: int) -> HttpResponse:
    """What the team said among themselves is left out unless it is asked for."""
    dossier = Dossier(request.user, get_case(request.user, dataset, case_id))
    context = _overview(dossier)
    context |= {"with_comments": "comments" in request.GET, "now": timezone.now()}
    if dossier.rows <= ROWS_PRINTED_UNASKED or "rows" in request.GET:
        context["tables"] = [
            (part, layout.table(list_rows(request.user, part.dataset, part.keys), layout.leading(PRINTED_COLUMNS)))
            for part, layout in context["parts"]
        ]
    return render(request, "cases/report.html", context)


def _overview(dossier: Dossier) -> dict[str, Any]:
    """What the page and the report share."""
    layouts = {part.dataset: RowLayout(part.dataset) for part in dossier.parts}
    return {
        "case": dossier.case,
        "dossier": dossier,
        "parts": [(part, layouts[part.dataset]) for part in dossier.parts],
        "timeline": [_in_words(line, layouts[line.dataset]) for line in dossier.timeline],
    }


def _in_words(line: Line, layout: RowLayout) -> tuple[Line, str, list[tuple[Field, int | None]]]:
    when = written_span(line.start, line.end) if line.start and line.end else ""
    fields = layout.fields(line.cells, list(line.cells), line.keys[0])
    return line, when, [(field, line.varying.get(field.name)) for field in fields if field.text]


def case_page(request: Request, case: Case) -> dict[str, Any]:
    """Its table lists the rows of one dataset, or those of one line of the timeline."""
    dataset, dossier = case.dataset, Dossier(request.user, case)
    part, key = dossier.part(id_in(request.GET, "dataset")), id_in(request.GET, "line")
    line = next((line for line in part.lines if key in line.keys), None)
    page = paginate(request, line.keys if line else part.keys.tolist())
    can_change = case.is_active and Permission.REVIEW in permissions_of(request.user, dataset)
    return _overview(dossier) | {
        "listed": part,
        "listed_line": line,
        "shows_rows": not {"dataset", "page"}.isdisjoint(request.GET),
        "form": DetailsForm(case),
        "can_tick": can_change,
        "can_take_out": can_change and Permission.REVIEW in permissions_of(request.user, part.dataset),
        "page": page,
        "table": RowLayout(part.dataset).table(list_rows(request.user, part.dataset, list(page))),
        "close_form": CloseForm(case),
        "other_cases": cases_for(request.user).active().filter(dataset=dataset).exclude(pk=case.pk).order_by("-pk"),
        "people": reviewers_of(dataset),
        "file_limit": {"megabytes": MAX_MEGABYTES, "bytes": MAX_BYTES, "refusal": TOO_LARGE},
    }
