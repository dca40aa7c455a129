"""A dataset's sources, and starting a dataset from one."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from triage.domain.core.permissions import Permission, require_dataset_creator
from triage.domain.intake.sources import runs, setup
from triage.domain.store.privacy.shown import restored
from triage.models import Connection, ConnectionKind, Dataset, Pull, Source, User
from triage.web.access import Request, dataset_view, under_lock
from triage.web.forms import EditForm, TimezoneField, refusals_on

READING_FIELDS = {
    ConnectionKind.SQL: ["query", "cursor_column", "look_back", "id_column", "time_limit"],
    ConnectionKind.FOLDER: ["pattern", "quiet_minutes", "id_column"],
    ConnectionKind.S3: ["pattern", "id_column", "time_limit"],
}
SCHEDULE_FIELDS = ["every_minutes", "counted_from", "is_active"]
OUTCOME_FIELDS = ["feeds", "outcome_column", "all_incidents"]
ACTIONS = {
    "pull": (setup.pull_now, "The pull has started."),
    "start_over": (setup.start_over, "The source is read again from its beginning."),
}
RECENT_PULLS = 20


class ConnectionChoice(forms.Form):
    connection = forms.ModelChoiceField(Connection.objects.all())


class SourceForm(EditForm, forms.ModelForm):
    timezone = TimezoneField(initial="UTC", help_text="Of the team's day, and of times that have no offset.")

    class Meta:
        model = Source
        fields = [name for name in setup.SETTINGS if name != "connection"]
        widgets = {
            "query": forms.Textarea({"rows": 6, "spellcheck": "false", "class": "font-monospace"}),
            "counted_from": forms.TimeInput({"type": "time"}, "%H:%M"),
        }

    def __init__(self, data: Any, source: Source) -> None:
        super().__init__(data, instance=source, record=source)
        dataset = source.dataset
        self._sections = {
            "What to read": ["name", *READING_FIELDS[ConnectionKind(source.connection.kind)]],
            "When": SCHEDULE_FIELDS if dataset.pk else ["timezone", *SCHEDULE_FIELDS],
            "What it brings": OUTCOME_FIELDS if dataset.columns else [],
        }
        self.fields = {name: self.fields[name] for names in self._sections.values() for name in names}

    def clean(self) -> dict[str, Any]:
        """A preview runs the query without saving it."""
        return restored(self.instance, super().clean() or {})

    def sections(self) -> dict[str, list[forms.BoundField]]:
        return {title: [self[name] for name in names] for title, names in self._sections.items() if names}


@dataset_view(Permission.MANAGE)
def sources(request: Request, dataset: Dataset) -> HttpResponse:
    return render(request, "sources/list.html", {"sources": runs.current_sources(dataset)})


@dataset_view(Permission.MANAGE)
def new(request: Request, dataset: Dataset) -> HttpResponse:
    return _add(request, dataset, setup.save_source)


def new_dataset(request: Request) -> HttpResponse:
    require_dataset_creator(request.user)
    return _add(request, Dataset(), setup.start_dataset)


@dataset_view(Permission.MANAGE)
@under_lock
def one(request: Request, dataset: Dataset, source_id: int) -> HttpResponse:
    source = get_object_or_404(runs.current_sources(dataset), pk=source_id)
    if "remove" in request.POST:
        setup.remove_source(request.user, source)
        messages.success(request, "The source is removed. Its rows stay.")
        return redirect("sources", dataset.pk)
    if (name := request.POST.get("action")) in ACTIONS:
        action, done = ACTIONS[name]
        action(request.user, source)
        messages.success(request, done)
        return redirect("source", dataset.pk, source.pk)
    is_busy = runs.is_being_pulled(source)
    source = get_object_or_404(dataset.sources, pk=source_id)  # A run may have ended just before that answer.
    pulls = source.pulls.select_related("upload").defer("seen", "span_seen").order_by("-pk")
    failed = pulls.filter(state=Pull.State.FAILED)
    context = {
        "pulls": [*failed[:RECENT_PULLS], *pulls.exclude(state=Pull.State.FAILED)[:RECENT_PULLS]],
        "is_busy": is_busy,
    }
    return _edit(request, source, setup.save_source, context)


def _add(request: Request, dataset: Dataset, save: Callable[[User, Source], None]) -> HttpResponse:
    choice = ConnectionChoice(request.GET)
    if not choice.is_valid():
        return render(request, "sources/choose.html", {"connections": Connection.objects.all()})
    return _edit(request, Source(dataset=dataset, connection=choice.cleaned_data["connection"]), save, {})


def _edit(
    request: Request, source: Source, save: Callable[[User, Source], None], context: dict[str, Any]
) -> HttpResponse:
    form = SourceForm(request.POST or None, source)
    if form.is_valid():
        if not source.dataset.pk:
            source.dataset.name, source.dataset.timezone = form.cleaned_data["name"], form.cleaned_data["timezone"]
        with refusals_on(form):
            if "preview" not in request.POST:
                save(request.user, source)
                return redirect("source", source.dataset_id, source.pk)
            context["preview"] = setup.preview_source(request.user, source)
    return render(request, "sources/source.html", context | {"form": form, "source": source})


urlpatterns = [
    path("datasets/new/source/", new_dataset, name="dataset-from-source"),
    path("datasets/<int:dataset_id>/sources/", sources, name="sources"),
    path("datasets/<int:dataset_id>/sources/new/", new, name="source-new"),
    path("datasets/<int:dataset_id>/sources/<int:source_id>/", one, name="source"),
]
