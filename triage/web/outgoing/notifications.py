"""What a person chooses to be told of a dataset, and where."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from detection.errors import InputError
from triage.domain.core.permissions import Permission
from triage.domain.outgoing.audiences import notifications_for
from triage.domain.outgoing.notifications import choose, send_test, subscribe, subscriptions_of, unsubscribe
from triage.models import Dataset, EventType, Subscription
from triage.web.access import Request, dataset_view, under_lock
from triage.web.forms import EditForm, refusals_on


class ChoiceForm(forms.Form):
    events = forms.MultipleChoiceField(label="What to send", required=False, widget=forms.CheckboxSelectMultiple)
    with_cells = forms.BooleanField(
        label="Quote the rows", required=False, help_text="Otherwise a message carries a link and no cells."
    )

    def __init__(self, data: Any, offered: list[EventType], **options: Any) -> None:
        super().__init__(data, **options)
        self.fields["events"].choices = [(type.value, type.label) for type in offered]  # type: ignore[attr-defined]


class EditChoiceForm(EditForm, ChoiceForm):
    pass


class AddressForm(ChoiceForm):
    url = forms.CharField(
        label="Apprise URL",
        max_length=2000,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="Such as slack://TokenA/TokenB/TokenC or pagerduty://IntegrationKey@ApiKey, or the webhook "
        "address that Slack or Teams gave you. It is never shown again.",
    )
    field_order = ["url"]


@dataset_view(Permission.VIEW)
@under_lock
def notifications(request: Request, dataset: Dataset) -> HttpResponse:
    offered = notifications_for(request.user, dataset)
    subscriptions = {_name(each): each for each in subscriptions_of(request.user, dataset)}
    sent = request.POST.get("subscription")
    cards = {}
    for name, subscription in subscriptions.items():
        data = request.POST if name == sent else None
        cards[name] = subscription, EditChoiceForm(data, offered, initial=vars(subscription), auto_id=f"{name}-%s")
    if sent and sent not in cards:
        raise InputError("This address has been removed.")
    if sent and _change(request, *cards[sent]):
        return redirect("notifications", dataset.pk)
    new = AddressForm(None if sent else request.POST or None, offered, initial={"events": [EventType.ALERT_URGENT]})
    if new.is_valid():
        with refusals_on(new):
            added = subscribe(request.user, dataset, **new.cleaned_data)
            messages.success(request, f"{added} is added. Send it a test to be sure.")
            return redirect("notifications", dataset.pk)
    context = {"cards": cards, "new": new, "has_mail_server": bool(settings.EMAIL_HOST)}
    return render(request, "outgoing/notifications.html", context)


def _name(subscription: Subscription) -> str:
    return "mail" if subscription.is_mail else f"address-{subscription.pk}"


def _change(request: Request, subscription: Subscription, form: ChoiceForm) -> bool:
    if "remove" in request.POST:
        unsubscribe(subscription)
        messages.success(request, f"{subscription} is removed.")
    elif "test" in request.POST:
        send_test(subscription)
        messages.success(request, "The test was sent.")
    elif form.is_valid():
        choose(subscription, **form.cleaned_data)
        messages.success(request, "Your choice is saved.")
    else:
        return False
    return True


urlpatterns = [path("datasets/<int:dataset_id>/notifications/", notifications, name="notifications")]
