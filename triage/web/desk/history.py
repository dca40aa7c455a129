"""Who decided what, and who changed which setting."""

from django.http import HttpResponse
from django.shortcuts import render

from triage.domain.core.permissions import Permission
from triage.domain.desk.review.search import find_changes, find_verdicts
from triage.models import Dataset
from triage.web.access import Request, dataset_page
from triage.web.desk.rows import RowLayout
from triage.web.desk.searching import SearchForm, VerdictSearchForm, page_of


@dataset_page(Permission.VIEW)
def verdicts(request: Request, dataset: Dataset) -> HttpResponse:
    form = VerdictSearchForm(request)
    page = page_of(request, find_verdicts(request.user, dataset, form.search), "user", "alert")
    return render(request, "desk/verdicts.html", {"form": form, "page": page, "layout": RowLayout(dataset)})


@dataset_page(Permission.VIEW)
def changes(request: Request, dataset: Dataset) -> HttpResponse:
    form = SearchForm(request, without=("state",))
    page = page_of(request, find_changes(dataset, form.search), "user")
    return render(request, "desk/changes.html", {"form": form, "page": page})
