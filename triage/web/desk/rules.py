"""The rules page. A rule is previewed by GET, and saved by a POST to the same address, so what is saved was seen."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from detection.errors import InputError
from detection.tables.conditions import Condition, Operator
from triage.domain.permissions import Permission
from triage.domain.queues.rulebook import MAX_CONDITIONS, USUAL_MUTE, add_rule, list_rules, preview_rule, remove_rule
from triage.models import Dataset, Rule, RuleKind
from triage.web.access import Request, dataset_view


class RuleForm(forms.Form):
    kind = forms.ChoiceField(
        label="What to do with matching rows",
        widget=forms.RadioSelect,
        initial=RuleKind.MUTE,
        choices={
            RuleKind.MUTE: "Mute them: a harmless pattern, hidden for a while",
            RuleKind.OUT_OF_SCOPE: "Put them out of scope: never worth a review",
            RuleKind.WATCHLIST: "Watch them: always reviewed first",
        },
    )
    until = forms.DateField(
        label="Last day",
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text=f"If blank, a mute lasts {USUAL_MUTE.days} days and other rules last until removed.",
    )
    note = forms.CharField(label="Why (optional)", required=False, max_length=200)


class ConditionForm(forms.Form):
    column = forms.ChoiceField(required=False)
    operator = forms.ChoiceField(label="Test", choices=[(operator.value, operator.words) for operator in Operator])
    value = forms.CharField(required=False)

    def __init__(self, dataset: Dataset, data: QueryDict | None, index: int) -> None:
        super().__init__(data, prefix=str(index))
        names = [column["name"] for column in dataset.columns if column["name"] != dataset.roles.label]
        self.fields["column"] = forms.ChoiceField(
            choices=[("", "Choose…"), *zip(names, names, strict=True)], required=False
        )


@require_safe
@dataset_view(Permission.VIEW)
def rules(request: Request, dataset: Dataset) -> HttpResponse:
    return render(request, "desk/rules.html", {"standings": list_rules(dataset)})


@dataset_view(Permission.MANAGE)
def new_rule(request: Request, dataset: Dataset) -> HttpResponse:
    form = RuleForm(request.GET or None)
    used = [index for index in range(MAX_CONDITIONS) if request.GET.get(f"{index}-column")]
    conditions = [ConditionForm(dataset, request.GET, index) for index in used]
    spare = [ConditionForm(dataset, None, index) for index in range(MAX_CONDITIONS) if index not in used]
    context: dict[str, Any] = {"form": form, "conditions": conditions + spare[: max(1, 2 - len(used))]}
    if all(each.is_valid() for each in (form, *conditions)):
        rule = Rule(dataset=dataset, **form.cleaned_data)
        rule.conditions = [_condition(**each.cleaned_data) for each in conditions]
        try:
            if request.method == "POST":
                add_rule(request.user, rule)
                messages.success(request, "The rule is in force. Alerts that nobody has opened are being ranked again.")
                return redirect("rules", dataset.pk)
            context |= {"preview": preview_rule(request.user, rule), "rule": rule}
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, "desk/new_rule.html", context)


@require_POST
@dataset_view(Permission.MANAGE)
def remove(request: Request, dataset: Dataset, rule_id: int) -> HttpResponse:
    remove_rule(request.user, get_object_or_404(dataset.rules, pk=rule_id))
    messages.success(request, "The rule no longer applies.")
    return redirect("rules", dataset.pk)


def rule_query(cells: Mapping[str, object]) -> str:
    """The query string that previews a mute of the rows with these cells."""
    query: dict[str, object] = {}
    for index, (column, value) in enumerate(cells.items()):
        operator = Operator.IS_BLANK if value is None else Operator.IS
        query |= {
            f"{index}-column": column,
            f"{index}-operator": operator,
            f"{index}-value": "" if value is None else value,
        }
    return urlencode(query | {"kind": RuleKind.MUTE}) if query else ""


def _condition(column: str, operator: str, value: str) -> Condition:
    return Condition(column, Operator(operator), value)
