"""The page that imports outcomes."""

from django import forms
from django.contrib import messages
from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from detection.errors import InputError
from triage.domain.permissions import Permission, require
from triage.domain.uploads.outcomes import import_outcomes, remove_outcomes
from triage.models import Dataset
from triage.web.access import Request, dataset_view


class OutcomesForm(forms.Form):
    file = forms.FileField(help_text="CSV, TSV, XLSX, Parquet or JSON Lines, with a header row.")
    all_incidents = forms.BooleanField(
        label="Every row of the file is an incident", required=False, help_text="As in a list of chargebacks."
    )
    id_column = forms.CharField(required=False, help_text="If blank, the one named like the dataset's row id.")
    outcome_column = forms.CharField(required=False, help_text="If blank, the one that looks like an outcome.")
    incident_values = forms.CharField(
        label="Values that mean an incident",
        required=False,
        help_text="With commas between them. If blank: true, any number but 0, or a word such as “fraud”.",
    )
    sheet = forms.CharField(required=False, help_text="If blank, a workbook's largest.")
    encoding = forms.CharField(required=False, help_text="Needed unless it is UTF-8, UTF-16 or Windows-1252.")

    def clean_incident_values(self) -> list[str]:
        return [value.strip() for value in self.cleaned_data["incident_values"].split(",") if value.strip()]


@require_http_methods(["GET", "POST"])
@dataset_view(Permission.VIEW)
def outcomes_page(request: Request, dataset: Dataset) -> HttpResponse:
    form, result = OutcomesForm(), None
    if request.method == "POST":
        require(request.user, Permission.MANAGE, dataset)
        form = OutcomesForm(request.POST, request.FILES)
    if form.is_valid():
        try:
            form, result = OutcomesForm(), import_outcomes(request.user, dataset, **form.cleaned_data)
        except InputError as error:
            form.add_error(None, str(error))
    stored = dataset.outcomes.aggregate(
        rows=Count("pk"), incidents=Count("pk", filter=Q(incident=True)), latest=Max("imported_at")
    )
    return render(request, "studies/outcomes.html", {"form": form, "result": result, "stored": stored})


@require_POST
@dataset_view(Permission.MANAGE)
def remove(request: Request, dataset: Dataset) -> HttpResponse:
    remove_outcomes(request.user, dataset)
    messages.success(request, "The imported outcomes were removed.")
    return redirect("outcomes", dataset.pk)
