"""Rows that a program sends as they happen."""

from django.urls import path
from drf_spectacular.utils import OpenApiParameter

from triage.api.base import Endpoint, operation
from triage.api.formats import JSONParser, refuse_unstorable
from triage.api.uploads import UploadSerializer
from triage.domain.core.permissions import Permission
from triage.domain.intake.sources.pushes import push_rows
from triage.domain.intake.uploads.arrivals import Answers

KEY = "Idempotency-Key"


class PushRows(Endpoint):
    parser_classes = [JSONParser]

    @operation(
        summary="Add rows",
        body={"application/json": {"type": "array", "minItems": 1, "items": {"type": "object"}}},
        parameters=[
            OpenApiParameter(KEY, str, "header", description="Sending it again gives the same upload."),
            OpenApiParameter("same_rows", str, enum=["yes", "no"], description="For rows that do not fit the key."),
        ],
        gives=UploadSerializer,
        status=202,
    )
    def post(self, dataset_id: int) -> object:
        """Each object is a row. A key that was used for other rows gets a 409."""
        dataset = self.dataset(Permission.MANAGE)
        refuse_unstorable(self.request.data)
        answers = Answers.given(self.request.query_params.get("same_rows"))
        return push_rows(self.user, dataset, self.request.data, self.request.headers.get(KEY, ""), answers)


urlpatterns = [path("datasets/<int:dataset_id>/rows/", PushRows.as_view(), name="api-push")]
