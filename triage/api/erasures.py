"""Erasing a person from a dataset."""

from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework import serializers

from triage.api.base import Endpoint, operation
from triage.domain.core.permissions import Permission
from triage.domain.upkeep.erasure.erasures import request_erasure
from triage.models import Erasure


class ErasureSerializer(serializers.ModelSerializer):
    value = serializers.CharField(write_only=True, help_text="The person's value in that column. It is not stored.")
    status = serializers.CharField(read_only=True, help_text="queued, running, done or failed")

    class Meta:
        model = Erasure
        fields = ["id", "column", "value", "status", "rows", "created_at", "finished_at"]
        read_only_fields = ["rows", "created_at", "finished_at"]


class Erasures(Endpoint):
    @operation(operation_id="erasures_list", gives=ErasureSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        return self.dataset(Permission.MANAGE).erasures.select_related("job").order_by("pk")

    @operation(body=ErasureSerializer, gives=ErasureSerializer, status=202)
    def post(self, dataset_id: int) -> object:
        """Take one person's values out of everything that the dataset holds, and out of later uploads. For good."""
        dataset = self.dataset(Permission.MANAGE)
        return request_erasure(self.user, dataset, **self.body())


class OneErasure(Endpoint):
    @operation(gives=ErasureSerializer)
    def get(self, dataset_id: int, erasure_id: int) -> object:
        return get_object_or_404(self.dataset(Permission.MANAGE).erasures, pk=erasure_id)


urlpatterns = [
    path("datasets/<int:dataset_id>/erasures/", Erasures.as_view(), name="api-erasures"),
    path("datasets/<int:dataset_id>/erasures/<int:erasure_id>/", OneErasure.as_view(), name="api-erasure"),
]
