"""Changing a dataset's column types and roles."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from detection.errors import InputError
from detection.tables.outcomes import find_outcomes
from triage.domain.core.errors import Conflict
from triage.domain.core.permissions import Permission
from triage.domain.intake.datasets.choices import chosen_in
from triage.domain.intake.datasets.loading_rule import rule_for_row_id, rule_of
from triage.domain.intake.uploads.changes import WouldLose
from triage.domain.intake.uploads.columns import change_columns, sample_of
from triage.domain.intake.uploads.schema import columns_of
from triage.domain.intake.uploads.suggesting import SUGGESTED_ROLES
from triage.models import Dataset
from triage.models.validators import timezone_names
from triage.web.access import Request, dataset_view
from triage.web.uploads.column_table import column_table
from triage.web.uploads.columns_form import ColumnsForm
from triage.web.uploads.loading import read_rule, rule_menu


@dataset_view(Permission.MANAGE)
def columns(request: Request, dataset: Dataset) -> HttpResponse:
    values = sample_of(dataset)
    form = ColumnsForm(dataset, values, request.POST)
    choices, problem = form.choices, ""
    roles = choices.applied_to(dataset.file_roles, values)
    rule = read_rule(request.POST) or rule_for_row_id(rule_of(dataset), dataset.file_roles, roles)
    zone = request.POST.get("timezone") or None
    accepted, loss = request.POST.get("confirm"), None
    if accepted is not None:
        try:
            choices.check()
            form.refuse_conflicts(roles, rule, zone)
            job = change_columns(request.user, dataset, roles, choices.needed_types, rule, zone, accepted=accepted)
        except WouldLose as refusal:
            loss = refusal.loss
        except InputError as error:
            problem = error.markup
        except Conflict as conflict:
            problem = str(conflict)
        else:
            messages.success(request, "The rows are being changed." if job else "Saved.")
            return redirect("jobs" if job else "dataset-columns", dataset.pk)
    outcomes = find_outcomes(values, [name for name in values.column_names if name != roles.label])
    notes = dict.fromkeys(outcomes, "looks like an outcome")
    search = request.POST.get("find", "")
    table = column_table(columns_of(dataset), values, roles, choices, notes, search, dataset)
    context = {
        "form": form,
        "columns": table,
        "problem": problem,
        "loss": loss,
        "loading": (shown := rule or rule_of(dataset)) and rule_menu(shown, dataset.column_names, request.POST),
        "zones": timezone_names(),
        "zone": zone,
        "data": request.POST,
        "is_suggested": len(chosen_in(dataset).columns) < len(dataset.columns),
        "last_suggestion": dataset.changes.filter(subject=SUGGESTED_ROLES).last(),
    }
    return render(request, "uploads/columns.html", context)


urlpatterns = [path("datasets/<int:dataset_id>/settings/columns/", columns, name="dataset-columns")]
