"""The pages of the lists that rules share."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from detection.wording import counted
from triage.domain.core.permissions import Permission
from triage.domain.ranking.queues import named_lists
from triage.domain.store.privacy.shown import Shown
from triage.models import Dataset, NamedList
from triage.web.access import Request, dataset_view
from triage.web.forms import EditForm, refusals_on

MOST_EDITED = 5000
"""A longer list is replaced by pasting or uploading, since a browser is slow to show it."""


class ListForm(EditForm, forms.Form):
    name = forms.CharField(max_length=100)
    entries = forms.CharField(
        label="Values", required=False, widget=forms.Textarea({"rows": 12}), help_text="One on each line."
    )
    file = forms.FileField(
        label="Or upload them", required=False, help_text="Its first column replaces the values above."
    )
    has_header = forms.BooleanField(label="The file's first row is a header", required=False)
    version = forms.IntegerField(widget=forms.HiddenInput, initial=0)

    def clean(self) -> dict[str, Any] | None:
        super().clean()
        # A file, or a list too long to show, replaces values that the box does not hold.
        if self.edits and not self.errors and self.is_stale("version"):
            raise forms.ValidationError("Someone else has changed this list. Save again to replace their values.")
        return self.cleaned_data

    def chosen_entries(self) -> list[str]:
        if file := self.cleaned_data["file"]:
            return named_lists.entries_in(file, has_header=self.cleaned_data["has_header"])
        return self.cleaned_data["entries"].splitlines()


@require_safe
@dataset_view(Permission.VIEW)
def lists(request: Request, dataset: Dataset) -> HttpResponse:
    lines = [(named, named_lists.rules_using(named)) for named in dataset.lists.all()]
    return render(request, "desk/named_lists.html", {"lines": lines})


@dataset_view(Permission.MANAGE)
def edit_list(request: Request, dataset: Dataset, list_id: int | None = None) -> HttpResponse:
    named = None if list_id is None else get_object_or_404(dataset.lists, pk=list_id)
    form = ListForm(request.POST or None, request.FILES or None, initial=_initial(named) if named else {})
    form.fields["name"].disabled = named is not None  # Rules find it by its name.
    if named and form.is_valid() and not form.edits:
        messages.info(request, "Nothing was changed.")
        return redirect("lists", dataset.pk)
    if form.is_valid():
        name, seen = form.cleaned_data["name"], form.cleaned_data["version"]
        with refusals_on(form):
            saved = named_lists.save_list(request.user, dataset, name, form.chosen_entries(), seen)
            messages.success(request, f'The list "{name}" now holds {counted(len(saved.entries), "value")}.')
            return redirect("lists", dataset.pk)
    is_long = named is not None and len(named.entries) > MOST_EDITED
    return render(request, "desk/named_list.html", {"form": form, "named": named, "is_long": is_long})


@require_POST
@dataset_view(Permission.MANAGE)
def remove(request: Request, dataset: Dataset, list_id: int) -> HttpResponse:
    named_lists.remove_list(request.user, get_object_or_404(dataset.lists, pk=list_id))
    messages.success(request, "The list is removed.")
    return redirect("lists", dataset.pk)


def _initial(named: NamedList) -> dict[str, Any]:
    entries = Shown(named).entries if len(named.entries) <= MOST_EDITED else []
    return {"name": named.name, "entries": "\n".join(entries), "version": named.version}


urlpatterns = [
    path("datasets/<int:dataset_id>/rules/lists/", lists, name="lists"),
    path("datasets/<int:dataset_id>/rules/lists/new/", edit_list, name="list-new"),
    path("datasets/<int:dataset_id>/rules/lists/<int:list_id>/", edit_list, name="list"),
    path("datasets/<int:dataset_id>/rules/lists/<int:list_id>/remove/", remove, name="list-remove"),
]
