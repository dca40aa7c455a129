"""The pages of lists and lookups."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from detection.tables.names import match_names
from detection.tables.table import ColumnType
from detection.wording import counted
from triage.domain.core.permissions import Permission, datasets_led_by
from triage.domain.ranking.queues import named_lists
from triage.domain.ranking.queues.deriving import join_lookup, joins_of, share_matched
from triage.domain.ranking.queues.lookups import Terms, save_upload
from triage.models import Dataset, NamedList, User
from triage.web.access import Request, dataset_action, dataset_page, dataset_view
from triage.web.forms import EditForm, refusals_on

MOST_EDITED = 5000
"""A longer list is replaced by pasting or uploading, since a browser is slow to show it."""


def _question(label: str, answers: dict[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices={"": "Ask if it matters", **answers})


class ListForm(EditForm, forms.Form):
    name = forms.CharField(max_length=100)
    entries = forms.CharField(
        label="Values", required=False, widget=forms.Textarea({"rows": 12}), help_text="One on each line."
    )
    file = forms.FileField(
        label="Or upload them",
        required=False,
        help_text="Without a key column, its first column replaces the values above.",
    )
    has_header = forms.BooleanField(label="The file's first row is a header", required=False)
    key = forms.CharField(
        label="Key column", required=False, help_text="Name it, such as customer, to keep the file's other columns too."
    )
    is_part = forms.BooleanField(label="The file has only some keys: keep the others", required=False)
    corrects = forms.BooleanField(
        label="It is a correction: stored rows and their alerts get these values too",
        required=False,
        help_text="Otherwise each row keeps what the lookup said when it arrived.",
    )
    repeated_keys = _question("Of a key's several rows, keep", {"first": "The first", "last": "The last"})
    decimal = _question("1,001 means", {"point": "A thousand and one", "comma": "Just over one"})
    date_order = _question("04/05/2024 means", {"day-first": "4 May", "month-first": "5 April"})
    shared_with = forms.TypedMultipleChoiceField(coerce=int, required=False, widget=forms.CheckboxSelectMultiple)
    version = forms.IntegerField(widget=forms.HiddenInput, initial=0)

    def __init__(self, request: Request, named: NamedList | None, others: list[Dataset]) -> None:
        """Only the fields that suit this list. The questions about a file wait until one has been refused."""
        super().__init__(request.POST or None, request.FILES or None, record=named, initial={"entries": ""})
        if named:
            self.initial["shared_with"] = sorted(each.pk for each in set(named.datasets).intersection(others))
            self.initial["entries"] = "\n".join(self.record.entries) if named.size <= MOST_EDITED else ""
        unused = {"entries", "has_header"} if named and named.key else {"is_part", "corrects"}
        unused |= set() if self.is_bound else {"repeated_keys", "decimal", "date_order"}
        unused |= set() if others else {"shared_with"}
        self.fields["shared_with"].choices = [(each.pk, each.name) for each in others]  # type: ignore[attr-defined]
        self.fields["name"].disabled = named is not None  # Rules and formulas find it by its name.
        if named and named.key:
            self.fields["file"].label, self.fields["file"].help_text = "Refresh it from a file", ""
        self.fields = {name: field for name, field in self.fields.items() if name not in unused}

    def clean(self) -> dict[str, Any] | None:
        super().clean()
        # A file, or a list too long to show, replaces values that the box does not hold.
        if self.edits and not self.errors and self.is_stale("version"):
            raise forms.ValidationError("Someone else has changed this list. Save again to replace their values.")
        return self.cleaned_data

    def save(self, user: User, dataset: Dataset, named: NamedList | None) -> NamedList:
        answers = self.cleaned_data
        name, seen = answers["name"], answers["version"]
        if file := answers["file"]:
            has_header = answers.get("has_header", True)
            return save_upload(user, dataset, name, file, Terms.among(answers), seen, has_header=has_header)
        if named and "entries" not in self.changes:
            return named
        shown = set(self.initial.get("entries", "").splitlines())
        return named_lists.save_list(user, dataset, name, named_lists.entries_typed(answers["entries"], shown), seen)


class JoinForm(forms.Form):
    column = forms.ChoiceField(label="The rows' column that holds its keys")
    into_currency = forms.CharField(
        label="If these are exchange rates, convert amounts into",
        required=False,
        max_length=10,
        help_text="Such as EUR, where each rate is what one unit is worth in euros.",
    )

    def __init__(self, data: Any, dataset: Dataset, named: NamedList) -> None:
        names = list(dataset.column_types)
        super().__init__(data, initial={"column": match_names([named.key], names).get(named.key)})
        self.fields["column"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]
        if not dataset.file_roles.currency or list(named.types.values()).count(ColumnType.NUMBER) != 1:
            del self.fields["into_currency"]


@dataset_page(Permission.VIEW)
def lists(request: Request, dataset: Dataset) -> HttpResponse:
    lines = [
        (named, named_lists.rules_using(named, dataset), _joins(dataset, named))
        for named in NamedList.objects.usable_in(dataset).select_related("dataset")
    ]
    return render(request, "desk/named_lists.html", {"lines": lines})


@dataset_view(Permission.MANAGE)
def edit_list(request: Request, dataset: Dataset, list_id: int | None = None) -> HttpResponse:
    user, named = request.user, None if list_id is None else get_object_or_404(dataset.lists, pk=list_id)
    others = list(datasets_led_by(user).exclude(pk=dataset.pk))
    form = ListForm(request, named, others)
    if named and form.is_valid() and not form.edits:
        messages.info(request, "Nothing was changed.")
        return redirect("lists", dataset.pk)
    if form.is_valid():
        with refusals_on(form):
            saved = form.save(user, dataset, named)
            if "shared_with" in form.changes:
                chosen = [each for each in others if each.pk in form.changes["shared_with"]]
                named_lists.share_list(user, saved, [*chosen, *set(saved.datasets).difference(others)])
            messages.success(request, f'The list "{saved}" now holds {counted(saved.size, "value")}.')
            if saved.columns and not named:
                return redirect("list-join", dataset.pk, saved.pk)
            return redirect("lists", dataset.pk)
    is_long = named is not None and not named.key and named.size > MOST_EDITED
    return render(request, "desk/named_list.html", {"form": form, "named": named, "is_long": is_long})


@dataset_view(Permission.MANAGE)
def join(request: Request, dataset: Dataset, list_id: int) -> HttpResponse:
    named = get_object_or_404(NamedList.objects.usable_in(dataset), pk=list_id)
    form = JoinForm(request.POST or None, dataset, named)
    if form.is_valid():
        with refusals_on(form):
            join_lookup(request.user, dataset, named, **form.cleaned_data)
            matched = share_matched(dataset, named, form.cleaned_data["column"]) or 0
            messages.success(request, f"Joined. It has the keys of {matched:.1%} of the newest rows.")
            return redirect("derived-columns", dataset.pk)
    return render(request, "desk/named_list.html", {"form": form, "named": named, "is_join": True})


@dataset_action(Permission.MANAGE)
def remove(request: Request, dataset: Dataset, list_id: int) -> HttpResponse:
    named_lists.remove_list(request.user, get_object_or_404(dataset.lists, pk=list_id))
    messages.success(request, "The list is removed.")
    return redirect("lists", dataset.pk)


def _joins(dataset: Dataset, named: NamedList) -> dict[str, float | None]:
    columns = [name for name in joins_of(dataset, named) if named.key and name in dataset.column_types]
    return {name: share_matched(dataset, named, name) for name in columns}


urlpatterns = [
    path("datasets/<int:dataset_id>/rules/lists/", lists, name="lists"),
    path("datasets/<int:dataset_id>/rules/lists/new/", edit_list, name="list-new"),
    path("datasets/<int:dataset_id>/rules/lists/<int:list_id>/", edit_list, name="list"),
    path("datasets/<int:dataset_id>/rules/lists/<int:list_id>/join/", join, name="list-join"),
    path("datasets/<int:dataset_id>/rules/lists/<int:list_id>/remove/", remove, name="list-remove"),
]
