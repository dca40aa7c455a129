"""A dataset's webhooks, and the log of each."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import path

from triage.domain.core.permissions import Permission
from triage.domain.outgoing.audiences import WEBHOOK_EVENTS
from triage.domain.outgoing.webhooks import add_webhook, list_webhooks, log_of, remove_webhook, resend
from triage.models import Dataset, EventType
from triage.web.access import Request, dataset_view, paginate
from triage.web.accounts.shown_once import render_with_secret, with_secret
from triage.web.forms import refusals_on

PAGE_SIZE = 50


class WebhookForm(forms.Form):
    url = forms.CharField(label="URL", max_length=2000, widget=forms.URLInput)
    name = forms.CharField(max_length=100, required=False, help_text="Only the host of the URL is shown again.")
    events = forms.MultipleChoiceField(
        choices=[(type.value, f"{type.label} ({type.value})") for type in WEBHOOK_EVENTS],
        initial=[EventType.VERDICT_CREATED],
        widget=forms.CheckboxSelectMultiple,
    )
    with_cells = forms.BooleanField(
        label="Send whole rows, notes and errors",
        required=False,
        help_text="Otherwise a message names only the row's id and its entities.",
    )


class ResendForm(forms.Form):
    delivery = forms.IntegerField(required=False, min_value=1)


@dataset_view(Permission.MANAGE)
def webhooks(request: Request, dataset: Dataset) -> HttpResponse:
    form = WebhookForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            _, secret = add_webhook(request.user, dataset, **form.cleaned_data)
            purpose = "The receiver verifies each message with this secret."
            return with_secret(request, redirect(request.path), secret, purpose)
    return render_with_secret(request, "outgoing/webhooks.html", {"form": form, "webhooks": list_webhooks(dataset)})


@dataset_view(Permission.MANAGE)
def log(request: Request, dataset: Dataset, webhook_id: int) -> HttpResponse:
    webhook = get_object_or_404(dataset.webhooks, pk=webhook_id)
    if "remove" in request.POST:
        remove_webhook(request.user, webhook)
        messages.success(request, "The webhook is removed.")
        return redirect("webhooks", dataset.pk)
    if (form := ResendForm(request.POST or None)).is_valid():
        count = resend(request.user, webhook, form.cleaned_data["delivery"])
        messages.success(request, f"{count:,} message{pluralize(count)} will be sent again.")
        return redirect(request.get_full_path())
    page = paginate(request, log_of(webhook), PAGE_SIZE)
    return render(request, "outgoing/webhook.html", {"webhook": webhook, "page": page})


urlpatterns = [
    path("datasets/<int:dataset_id>/webhooks/", webhooks, name="webhooks"),
    path("datasets/<int:dataset_id>/webhooks/<int:webhook_id>/", log, name="webhook"),
]
