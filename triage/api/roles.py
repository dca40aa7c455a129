"""A dataset's column roles and types, and its loading rule."""

from dataclasses import asdict, replace
from typing import Any

from rest_framework import serializers

from detection.errors import InputError
from detection.tables.choices import Choices
from detection.tables.names import find_column
from detection.tables.roles import MANY_COLUMN_ROLES, ONE_COLUMN_ROLES, Role, Roles
from detection.tables.table import ColumnType
from triage.domain.intake.datasets.loading_rule import RULE, LoadingRule, Mode
from triage.domain.intake.uploads.changes import ANY_LOSS
from triage.domain.intake.uploads.columns import change_columns
from triage.domain.intake.uploads.schema import columns_of
from triage.models import Dataset, User

ROLE_FIELDS = {role.value: role for role in ONE_COLUMN_ROLES} | {name: role for role, name in MANY_COLUMN_ROLES.items()}
COLUMN_FIELDS = ("roles", "column_types", "stored_rule", "accept_loss")
MEANINGS = ("incident_values", "normal_values", "unknown_values")


class RolesSerializer(serializers.Serializer):
    """What is left out stays as it is. A column that is named gives up the role that it had."""

    def get_fields(self) -> dict[str, serializers.Field]:
        one = {role.value: serializers.CharField(allow_null=True, required=False) for role in ONE_COLUMN_ROLES}
        lists = (*MANY_COLUMN_ROLES.values(), *MEANINGS)
        many = {name: serializers.ListField(child=serializers.CharField(), required=False) for name in lists}
        kinds = {name: serializers.BooleanField(required=False) for name in ("series", "ledger")}
        return {**one, **many, **kinds}

    def get_attribute(self, instance: Dataset) -> Roles:
        return instance.file_roles

    def to_representation(self, instance: Roles) -> dict[str, Any]:
        fields = asdict(instance) | {"ledger": bool(instance.ledger)}
        return {name: value for name, value in fields.items() if name in self.fields}


class LoadingRuleSerializer(serializers.Serializer):
    """Which rows are the same. It is null until the first delivery, and a new one holds once its job is done."""

    mode = serializers.ChoiceField([mode.value for mode in Mode])
    key = serializers.ListField(child=serializers.CharField(), required=False)
    description = serializers.CharField(read_only=True)

    def to_representation(self, instance: dict[str, Any]) -> Any:
        rule = RULE.validate_python(instance) if instance else None
        return rule and {"mode": rule.mode.value, "key": list(rule.key), "description": str(rule)}


def set_columns(user: User, dataset: Dataset, **body: Any) -> None:
    """From the COLUMN_FIELDS. Before the first file there are no columns, and it must have those that are named."""
    fields, types, loading = body["roles"] or {}, body["column_types"] or {}, body["stored_rule"]
    if not (fields or types or loading):
        return
    rule = loading and LoadingRule(Mode(loading.get("mode", Mode.KEY)), tuple(loading.get("key", ())), is_chosen=True)
    accepted = ANY_LOSS if body["accept_loss"] else ""
    names = [column.name for column in columns_of(dataset)]
    if types and not names:
        raise InputError('This dataset has no columns yet. Give types with its first file, as the option "type".')

    def spelled(name: str) -> str:
        return find_column(name, names) if names else name

    given: dict[str, Any] = {}
    for field, value in fields.items():
        if field in ROLE_FIELDS and isinstance(value, str):
            value = spelled(value)
        elif isinstance(value, list):
            value = tuple(map(spelled, value) if field in ROLE_FIELDS else value)
        given[field] = value
    roles, named = dataset.file_roles, replace(Roles(), **given)
    moved = {name: role for role in Role for name in named.columns_with(role) if roles.role_of(name) is not role}
    for name in moved:
        roles = roles.with_role(name, Role.IGNORED)
    if given.get("label", roles.label) != roles.label:
        roles = roles.with_role(roles.label or "", Role.IGNORED)
    roles = replace(roles, **given)
    if names:
        roles = replace(roles, ledger=given.get("ledger", roles.ledger and roles.are_payments))
    wanted = {spelled(name): ColumnType(kind) for name, kind in types.items()}
    change_columns(user, dataset, roles, Choices(wanted, moved).needed_types, rule, accepted=accepted)
