"""What every API view starts from."""

from typing import Any, cast

from rest_framework.fields import DictField, Field, FloatField
from rest_framework.generics import GenericAPIView
from rest_framework.serializers import ModelSerializer, Serializer

from triage.api.formats import refuse_unstorable
from triage.domain.core.permissions import Permission, get_dataset
from triage.domain.store.privacy.shown import shown
from triage.models import Dataset, User


class ShownSerializer(Serializer):
    """Gives a record as the request's reader may see it."""

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return super().to_representation(shown(instance))


class RecordSerializer(ShownSerializer, ModelSerializer):
    pass


class MoneyField(FloatField):
    def __init__(self) -> None:
        super().__init__(allow_null=True, help_text="Null if it is in several currencies.")

    def to_representation(self, money: Any) -> Any:
        return money.single


class MoneySerializer(Serializer):
    """Beside each `MoneyField`, gives NAME_by_currency."""

    def get_fields(self) -> dict[str, Field]:
        fields = super().get_fields()
        for name in [name for name, field in fields.items() if isinstance(field, MoneyField)]:
            source = f"{name}.by_currency"
            fields[f"{name}_by_currency"] = DictField(child=FloatField(), source=source, allow_null=True)
        return fields


class Endpoint(GenericAPIView):
    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def dataset(self, permission: Permission = Permission.VIEW) -> Dataset:
        return get_dataset(self.user, self.kwargs["dataset_id"], permission)

    def body(self, serializer: type[Serializer], *, partial: bool = False) -> dict[str, Any]:
        return _validated(serializer(data=self.request.data, partial=partial))

    def query(self, serializer: type[Serializer]) -> dict[str, Any]:
        return _validated(serializer(data=self.request.query_params))


def _validated(serializer: Serializer) -> dict[str, Any]:
    refuse_unstorable(serializer.initial_data)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data
