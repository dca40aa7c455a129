"""Rows that a program sends as they happen."""

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import Endpoint
from triage.api.formats import JSONParser, refuse_unstorable
from triage.api.uploads import UploadSerializer
from triage.domain.core.permissions import Permission
from triage.domain.intake.sources.pushes import push_rows
from triage.domain.intake.uploads.arrivals import Answers

KEY = "Idempotency-Key"


class PushRows(Endpoint):
    parser_classes = [JSONParser]

    @extend_schema(
        summary="Add rows",
        request={"application/json": {"type": "array", "minItems": 1, "items": {"type": "object"}}},
        parameters=[
            OpenApiParameter(KEY, str, "header", description="Sending it again gives the same upload."),
            OpenApiParameter("same_rows", str, enum=["yes", "no"], description="For rows that do not fit the key."),
        ],
        responses={202: UploadSerializer},
    )
    def post(self, request: Request, dataset_id: int) -> Response:
        """Each object is a row. A key that was used for other rows gets a 409."""
        dataset = self.dataset(Permission.MANAGE)
        refuse_unstorable(request.data)
        answers = Answers.given(request.query_params.get("same_rows"))
        upload = push_rows(self.user, dataset, request.data, request.headers.get(KEY, ""), answers)
        return Response(UploadSerializer(upload).data, status.HTTP_202_ACCEPTED)


urlpatterns = [path("datasets/<int:dataset_id>/rows/", PushRows.as_view(), name="api-push")]
