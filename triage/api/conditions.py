"""Conditions on rows, as rules and the row browser take them."""

from collections.abc import Iterable, Mapping
from typing import Any

from rest_framework import serializers

from detection.tables.conditions import Condition, Operator, Subject
from triage.domain.store.privacy.reader import reader_of
from triage.models import Dataset
from triage.models.rules import CONDITIONS


def _optional(help_text: str, *, is_name: bool = False) -> serializers.CharField:
    return serializers.CharField(default="", allow_blank=True, trim_whitespace=not is_name, help_text=help_text)


class ConditionSerializer(serializers.Serializer):
    column = serializers.CharField(trim_whitespace=False)
    operator = serializers.ChoiceField([operator.value for operator in Operator])
    value = _optional("Several values, as for is_one_of and is_between, have commas between them.")
    other_column = _optional("Compare with this column in place of a value.", is_name=True)
    list_name = _optional("Compare with this list in place of a value.")
    subject = serializers.ChoiceField([subject.value for subject in Subject], default=Subject.VALUE.value)
    per = _optional("A count, sum or distinct count is over the rows that share this column's value.", is_name=True)
    within = _optional("How far back a count, sum or distinct count reaches, such as `10 minutes`.")
    only_matching = serializers.BooleanField(default=False, help_text="Count just rows that meet the other conditions.")
    or_previous = serializers.BooleanField(default=False, help_text="It is an alternative to the one before it.")


def conditions_from(validated: Iterable[Mapping[str, Any]], dataset: Dataset) -> list[Condition]:
    """A masked value may be given as its reference."""
    resolve = reader_of(dataset).resolve
    return [condition.with_texts(resolve) for condition in CONDITIONS.validate_python(validated)]
