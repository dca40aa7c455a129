"""A dataset's column roles and types."""

from dataclasses import asdict, replace
from typing import Any

from rest_framework import serializers

from detection.errors import InputError
from detection.tables.choices import Choices
from detection.tables.names import find_column
from detection.tables.roles import MANY_COLUMN_ROLES, ONE_COLUMN_ROLES, Role, Roles
from detection.tables.table import ColumnType
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.uploads.columns import change_columns
from triage.domain.intake.uploads.schema import columns_of
from triage.models import Dataset, User

ROLE_FIELDS = {role.value: role for role in ONE_COLUMN_ROLES} | {name: role for role, name in MANY_COLUMN_ROLES.items()}
MEANINGS = ("incident_values", "normal_values", "unknown_values")


class RolesSerializer(serializers.Serializer):
    """What is left out stays as it is. A column that is named gives up the role that it had."""

    def get_fields(self) -> dict[str, serializers.Field]:
        one = {role.value: serializers.CharField(allow_null=True, required=False) for role in ONE_COLUMN_ROLES}
        lists = (*MANY_COLUMN_ROLES.values(), *MEANINGS)
        many = {name: serializers.ListField(child=serializers.CharField(), required=False) for name in lists}
        kinds = {name: serializers.BooleanField(required=False) for name in ("series", "ledger")}
        return {**one, **many, **kinds}

    def to_representation(self, instance: Roles) -> dict[str, Any]:
        fields = asdict(instance) | {"ledger": bool(instance.ledger)}
        return {name: value for name, value in fields.items() if name in self.fields}


def set_columns(user: User, dataset: Dataset, fields: dict[str, Any], types: dict[str, str]) -> None:
    """Before the first file there are no columns, and it must then have those that the roles name."""
    if not (fields or types):
        return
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
    roles, named = dataset.roles, replace(Roles(), **given)
    moved = {name: role for role in Role for name in named.columns_with(role) if roles.role_of(name) is not role}
    for name in moved:
        roles = roles.with_role(name, Role.IGNORED)
    if given.get("label", roles.label) != roles.label:
        roles = roles.with_role(roles.label or "", Role.IGNORED)
    roles = replace(roles, **given)
    if names:
        roles = replace(roles, ledger=given.get("ledger", roles.ledger and roles.are_payments))
        wanted = {spelled(name): ColumnType(kind) for name, kind in types.items()}
        change_columns(user, dataset, roles, Choices(wanted, moved).needed_types)
    else:
        update_dataset(user, dataset, roles=roles)
