"""The audit log, to search and to export."""

from django import forms
from django.db.models import QuerySet
from django.http import Http404, HttpResponseBase
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe

from detection.tables.export import ExportFormat
from triage.domain.core.audit import AuditSearch, find_events
from triage.downloads import table_response
from triage.models import AuditAction, AuditEvent
from triage.web.access import Request, paginate
from triage.web.forms import DatesForm

COLUMNS = ["id", "created_at", "action", "actor", "address", "dataset", "detail"]


class AuditForm(DatesForm):
    q = forms.CharField(label="Search", required=False, max_length=200)
    action = forms.ChoiceField(label="Kind", choices=[("", "Any"), *AuditAction.choices], required=False)
    field_order = ["q", "action"]


def _events(request: Request, form: AuditForm) -> QuerySet[AuditEvent]:
    is_valid = form.is_valid()
    events = find_events(request.user, AuditSearch(**form.cleaned_data))
    return events if is_valid else events.none()


@require_safe
def log(request: Request) -> HttpResponseBase:
    form = AuditForm(request.GET)
    page = paginate(request, _events(request, form))
    return render(request, "accounts/audit.html", {"form": form, "page": page})


@require_safe
def export(request: Request, suffix: str) -> HttpResponseBase:
    events = _events(request, AuditForm(request.GET))
    if suffix not in list(ExportFormat):
        raise Http404
    return table_response("audit log", ExportFormat(suffix), COLUMNS, events.reverse().values_list(*COLUMNS).iterator())


urlpatterns = [
    path("audit/", log, name="audit"),
    path("audit/export.<slug:suffix>", export, name="audit-export"),
]
