"""The pages of rules. A rule is saved only as it was previewed."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils.crypto import salted_hmac

from detection.errors import InputError
from detection.tables.conditions import Condition, Operator
from triage.domain.core.permissions import Permission
from triage.domain.ranking.queues import rulebook
from triage.domain.ranking.queues.rules import why_inactive
from triage.domain.store.privacy.reader import refusal_text
from triage.models import Dataset, Rule, RuleKind
from triage.web.access import Request, dataset_action, dataset_page, dataset_view, under_lock
from triage.web.conditions import ConditionEditor, ConditionsField, condition_query
from triage.web.forms import EditedField, EditForm, refusals_on

USUAL_MAINTENANCE = "Sun 02:00-04:00"


class RuleForm(EditForm, forms.Form):
    name = forms.CharField(
        label="Name (optional)", required=False, max_length=200, help_text="Analysts read it as a hit's first reason."
    )
    kind = forms.ChoiceField(
        label="What to do with matching rows",
        widget=forms.RadioSelect,
        initial=RuleKind.MUTE,
        choices={
            RuleKind.MUTE: "Mute them: a harmless pattern, hidden for a while",
            RuleKind.OUT_OF_SCOPE: "Put them out of scope: never worth a review",
            RuleKind.WATCHLIST: "Watch them: always reviewed first",
            RuleKind.HINT: "Take them as a hint: verdicts decide how much it counts",
        },
    )
    urgent = forms.BooleanField(label="Urgent: announce a watched row at once", required=False)
    until = forms.DateField(
        label="Last day",
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text=f"If blank, a mute lasts {rulebook.USUAL_MUTE_DAYS} days and other rules last until removed.",
    )
    note = forms.CharField(label="Why (optional)", required=False, max_length=200)

    def __init__(self, rule: Rule, data: QueryDict | None) -> None:
        super().__init__(_without_end_of_mute(rule, data), record=rule if rule.pk else None)
        if rule.pk:
            self.initial["conditions"] = condition_query(self.record.conditions)
        self._conditions = ConditionsField(rule.dataset, without=[rule.dataset.roles.label])
        self.fields["conditions"] = self._conditions

    @cached_property
    def editor(self) -> ConditionEditor:
        return self._conditions.editor(self["conditions"].value())

    def in_words(self, field: EditedField) -> str:
        if field.name == "conditions":
            return self.record.words
        return super().in_words(field)


@dataset_page(Permission.VIEW)
def rules(request: Request, dataset: Dataset) -> HttpResponse:
    lines = rulebook.list_rules(dataset)
    return render(request, "desk/rules.html", {"lines": lines, "maintenance_query": _maintenance_query(dataset)})


@dataset_page(Permission.VIEW)
def one_rule(request: Request, dataset: Dataset, rule_id: int) -> HttpResponse:
    rule = get_object_or_404(dataset.rules, pk=rule_id)
    context: dict[str, Any] = {"rule": rule, "inactive": why_inactive(rule)}
    try:
        context["preview"] = rulebook.record_of(request.user, rule)
    except InputError as error:
        context["error"] = refusal_text(error)
    return render(request, "desk/rule.html", context)


@dataset_view(Permission.MANAGE)
def new_rule(request: Request, dataset: Dataset) -> HttpResponse:
    return _edit(request, Rule(dataset=dataset), request.POST or request.GET or None)


@dataset_view(Permission.MANAGE)
@under_lock
def edit_rule(request: Request, dataset: Dataset, rule_id: int) -> HttpResponse:
    rule = get_object_or_404(dataset.rules, pk=rule_id, removed_at=None)
    stored = RuleForm(rule, None).initial["conditions"].copy()
    stored.update({"urgent": str(rule.urgent)})  # So that the page opens with a preview. The rest is as stored.
    return _edit(request, rule, request.POST or stored)


@dataset_action(Permission.MANAGE)
def remove(request: Request, dataset: Dataset, rule_id: int) -> HttpResponse:
    rulebook.remove_rule(request.user, get_object_or_404(dataset.rules, pk=rule_id))
    messages.success(request, "The rule no longer applies.")
    return redirect("rules", dataset.pk)


def rule_query(cells: Mapping[str, object], kind: RuleKind = RuleKind.MUTE) -> str:
    """The query string that previews a rule for the rows with these cells. Give a masked value as its reference."""
    conditions = [
        Condition(column, Operator.IS_BLANK) if value is None else Condition(column, Operator.IS, str(value))
        for column, value in cells.items()
    ]
    return f"{condition_query(conditions).urlencode()}&kind={kind}" if conditions else ""


def _edit(request: Request, rule: Rule, data: QueryDict | None) -> HttpResponse:
    form = RuleForm(rule, data)
    context: dict[str, Any] = {"form": form, "rule": rule}
    if form.is_valid():
        for name, value in (form.changes if rule.pk else form.cleaned_data).items():
            setattr(rule, name, value)
        effect = _digest_of_effect(rule)
        with refusals_on(form):
            if "save" in request.POST and request.POST.get("previewed") == effect:
                return _save(request, rule)
            context["preview"] = rulebook.preview_rule(request.user, rule)
            context |= {"previewed": effect, "was_changed": "save" in request.POST}
    return render(request, "desk/edit_rule.html", context)


def _without_end_of_mute(rule: Rule, data: QueryDict | None) -> QueryDict | None:
    """Only a mute has to end, so its last day does not pass to another kind of rule."""
    if data and rule.kind == RuleKind.MUTE != data.get("kind", rule.kind) and data.get("until") == str(rule.until):
        data = data.copy()
        data["until"] = ""
    return data


def _save(request: Request, rule: Rule) -> HttpResponse:
    save = rulebook.edit_rule if rule.pk else rulebook.add_rule
    save(request.user, rule)
    messages.success(request, "The rule is in force. Alerts that nobody has opened are being ranked again.")
    return redirect("rules", rule.dataset_id)


def _digest_of_effect(rule: Rule) -> str:
    effect = repr((rule.kind, rule.conditions))  # type: ignore[unbound]  # Only its digest is shown.
    return salted_hmac("previewed rule", effect, algorithm="sha256").hexdigest()


def _maintenance_query(dataset: Dataset) -> str:
    if not dataset.roles.time:
        return ""
    query = condition_query([Condition(dataset.roles.time, Operator.IS_DURING, USUAL_MAINTENANCE)])
    query.update({"kind": RuleKind.OUT_OF_SCOPE, "name": "Maintenance"})
    return query.urlencode()


urlpatterns = [
    path("datasets/<int:dataset_id>/rules/", rules, name="rules"),
    path("datasets/<int:dataset_id>/rules/new/", new_rule, name="rule-new"),
    path("datasets/<int:dataset_id>/rules/<int:rule_id>/", one_rule, name="rule"),
    path("datasets/<int:dataset_id>/rules/<int:rule_id>/edit/", edit_rule, name="rule-edit"),
    path("datasets/<int:dataset_id>/rules/<int:rule_id>/remove/", remove, name="rule-remove"),
]
