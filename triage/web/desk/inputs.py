"""Reading what buttons and tick boxes send, and saying what came of it."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import BigIntegerField
from django.http import QueryDict
from django.template.defaultfilters import pluralize

from detection.errors import InputError
from triage.domain.desk.review.bulk import BulkResult
from triage.web.access import Request


class IdField(forms.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=BigIntegerField.MAX_BIGINT, **options)


class IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: list[str] | None) -> list[int]:
        return list(dict.fromkeys(IdField().clean(each) for each in value or ()))


class RowsForm(forms.Form):
    key = IdsField(error_messages={"required": "Tick at least one row first."})


def id_in(data: QueryDict, name: str) -> int | None:
    try:
        return IdField(required=False).clean(data.get(name))
    except forms.ValidationError as error:
        raise InputError(error.messages[0]) from None


def report(request: Request, result: BulkResult, noun: str, outcome: str) -> None:
    """Say how many of the ticked things were changed, and why the rest were not."""
    if count := len(result.changed):
        messages.success(request, f"{count:,} {noun}{pluralize(count)} {outcome}.")
    if count := len(result.unchanged):
        messages.info(request, f"{count:,} {noun}{pluralize(count, ' was,s were')} already {outcome}.")
    for obstacle, count in Counter(result.skipped.values()).most_common():
        messages.warning(request, f"{count:,} left unchanged. {obstacle}")
