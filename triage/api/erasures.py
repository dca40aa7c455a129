"""Erasing a person from a dataset."""

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import Endpoint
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
    @extend_schema(operation_id="erasures_list", responses=ErasureSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        erasures = self.dataset(Permission.MANAGE).erasures.select_related("job").order_by("pk")
        return Response(ErasureSerializer(erasures, many=True).data)

    @extend_schema(request=ErasureSerializer, responses={202: ErasureSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """Take one person's values out of everything that the dataset holds, and out of later uploads. For good."""
        dataset = self.dataset(Permission.MANAGE)
        erasure = request_erasure(self.user, dataset, **self.body(ErasureSerializer))
        return Response(ErasureSerializer(erasure).data, status.HTTP_202_ACCEPTED)


class OneErasure(Endpoint):
    @extend_schema(responses=ErasureSerializer)
    def get(self, request: Request, dataset_id: int, erasure_id: int) -> Response:
        erasure = get_object_or_404(self.dataset(Permission.MANAGE).erasures, pk=erasure_id)
        return Response(ErasureSerializer(erasure).data)


urlpatterns = [
    path("datasets/<int:dataset_id>/erasures/", Erasures.as_view(), name="api-erasures"),
    path("datasets/<int:dataset_id>/erasures/<int:erasure_id>/", OneErasure.as_view(), name="api-erasure"),
]
