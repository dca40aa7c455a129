"""The admin's page of connections, and the switch that lets a restored copy pull and send."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache

from triage.domain.core import clearance
from triage.domain.core.permissions import require_admin
from triage.domain.intake.sources.access import Access
from triage.domain.intake.sources.connections import check_connection, remove_connection, save_connection
from triage.models import Connection, ConnectionKind, Delivery
from triage.web.access import Request
from triage.web.forms import EditForm, refusals_on

ACCESS_FIELDS: dict[str, dict[str, tuple[str, str]]] = {
    ConnectionKind.SQL: {
        "address": ("URL", "postgresql://user@host/database, mysql://user@host/database or sqlite:////path/file.db"),
        "secret": ("Password", "Use an account that can read only what every lead may see."),
    },
    ConnectionKind.FOLDER: {
        "address": ("Path", "As the web servers and the workers see it. Nothing in it is changed.")
    },
    ConnectionKind.S3: {
        "address": ("Bucket", "s3://bucket or s3://bucket/folder"),
        "key_id": ("Access key id", "It needs s3:ListBucket and s3:GetObject."),
        "secret": ("Secret access key", ""),
        "endpoint": ("Endpoint", "Only for a server other than Amazon's."),
        "region": ("Region", ""),
    },
}
"""The label and the help of each field, by kind."""


class ConnectionForm(EditForm, forms.ModelForm):
    class Meta:
        model = Connection
        fields = ["name"]

    def __init__(self, data: Any, connection: Connection) -> None:
        super().__init__(data, instance=connection)
        for name, (label, help_text) in ACCESS_FIELDS[connection.kind].items():
            widget = forms.PasswordInput({"autocomplete": "new-password"}) if name == "secret" else None
            self.fields[name] = forms.CharField(
                label=label, help_text=help_text, widget=widget, required=name == "address", max_length=2000
            )

    def access(self) -> Access:
        return Access(**{name: self.cleaned_data[name] for name in ACCESS_FIELDS[self.instance.kind]})


def connections(request: Request) -> HttpResponse:
    require_admin(request.user)
    if "resume" in request.POST:
        clearance.resume(request.user, send_waiting=request.POST["resume"] == "send")
        messages.success(request, "This installation pulls and sends again.")
        return redirect("connections")
    context = {
        "connections": Connection.objects.prefetch_related("sources"),
        "is_paused": clearance.is_paused(),
        "waiting": Delivery.objects.filter(state=Delivery.State.WAITING).count(),
    }
    return render(request, "sources/connections.html", context)


@never_cache
def new(request: Request) -> HttpResponse:
    require_admin(request.user)
    if (kind := request.GET.get("kind", ConnectionKind.SQL)) not in ConnectionKind.values:
        raise Http404
    return _edit(request, Connection(kind=kind))


@never_cache
def one(request: Request, connection_id: int) -> HttpResponse:
    require_admin(request.user)
    connection = get_object_or_404(Connection, pk=connection_id)
    if "remove" in request.POST:
        remove_connection(request.user, connection)
        messages.success(request, f"{connection} is removed.")
    elif "test" in request.POST:
        check_connection(request.user, connection.kind, Access.of(connection))
        messages.success(request, f"{connection} works.")
    else:
        return _edit(request, connection)
    return redirect("connections")


def _edit(request: Request, connection: Connection) -> HttpResponse:
    form = ConnectionForm(request.POST or None, connection)
    if form.is_valid():
        with refusals_on(form):
            save_connection(request.user, connection, form.access())
            messages.success(request, f"{connection} is saved.")
            return redirect("connections")
    return render(request, "sources/connection.html", {"form": form, "connection": connection})


urlpatterns = [
    path("connections/", connections, name="connections"),
    path("connections/new/", new, name="connection-new"),
    path("connections/<int:connection_id>/", one, name="connection"),
]
