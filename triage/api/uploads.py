"""Adding files and pushed rows to a dataset, and following what became of them."""

from django.urls import path
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response
from rest_framework_dataclasses.serializers import DataclassSerializer

from detection.tables.table import ColumnType, DateOrder, DecimalMark
from triage.api.base import Endpoint, PagedEndpoint, RecordSerializer, operation
from triage.api.formats import JSONParser, refuse_unstorable
from triage.domain.core.permissions import Permission
from triage.domain.intake.sources.pushes import push_rows
from triage.domain.intake.uploads.arrivals import Answers
from triage.domain.intake.uploads.changes import Loss
from triage.domain.intake.uploads.reading import OPTIONS
from triage.domain.intake.uploads.receiving import add_upload, get_upload, mark_known_normal
from triage.domain.intake.uploads.removal import loss_from_removing, remove_upload
from triage.domain.store.privacy.shown import Shown
from triage.models import Upload


class NewUploadSerializer(serializers.Serializer):
    file = serializers.FileField(allow_empty_file=True)
    known_normal = serializers.BooleanField(default=False, help_text="Learn what is usual from it; queue none of it.")
    same_rows = serializers.ChoiceField(
        ["yes", "no"], required=False, help_text="Whether rows that do not fit the loading rule are the same."
    )
    replace_outcomes = serializers.BooleanField(default=False, help_text="Even if it looks like an older export.")
    encoding = serializers.CharField(required=False, max_length=40)
    separator = serializers.CharField(
        required=False, max_length=10, trim_whitespace=False, help_text="A character, or comma, semicolon, tab or bar."
    )
    header_row = serializers.IntegerField(required=False, min_value=0, max_value=10_000, help_text="0 for no header.")
    sheet = serializers.CharField(required=False, max_length=200)
    decimal = serializers.ChoiceField(
        [mark.value for mark in DecimalMark], required=False, help_text="How to read 1.001."
    )
    pattern = serializers.CharField(required=False, help_text="For a log's lines. Its named groups become columns.")
    unreadable = serializers.ChoiceField(["skip"], required=False, help_text="Go on without what cannot be read.")
    date_order = serializers.ChoiceField(
        [order.value for order in DateOrder], required=False, help_text="How to read 04/05/2024."
    )
    type = serializers.ListField(
        child=serializers.RegexField(rf"^.+=({'|'.join(ColumnType)})$"),
        required=False,
        help_text="COLUMN=number, time, boolean or text. Repeat it for each column.",
    )


class UploadSerializer(RecordSerializer):
    error = serializers.SerializerMethodField()
    progress = serializers.SerializerMethodField()
    updated_columns = serializers.DictField(child=serializers.IntegerField(), read_only=True)
    notices = serializers.ListField(child=serializers.CharField(), read_only=True)
    updated_rows = serializers.IntegerField(read_only=True)
    repeated_rows = serializers.IntegerField(read_only=True)

    class Meta:
        model = Upload
        read_only_fields = ["id", "dataset", "name", "created_at", "status", "rows", "new_rows"]
        fields = [*read_only_fields, "updated_rows", "updated_columns", "repeated_rows"]
        fields += ["progress", "error", "notices", "known_normal"]

    def get_progress(self, upload: Shown) -> float:
        return 1 if upload.status == Upload.Status.DONE else upload.job.progress if upload.job else 0

    def get_error(self, upload: Shown) -> str | None:
        return upload.error or None


class Uploads(PagedEndpoint):
    parser_classes = [MultiPartParser]

    @operation(summary="List a dataset's uploads, newest first", gives=UploadSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        return self.paginate_queryset(self.dataset().uploads.select_related("job").order_by("-pk"))

    @operation(summary="Add a file", body=NewUploadSerializer, gives=UploadSerializer, status=202)
    def post(self, dataset_id: int) -> object:
        """A worker reads it. If the dataset has no roles yet, they are inferred."""
        dataset, fields = self.dataset(Permission.MANAGE), self.body()
        file, known_normal = fields.pop("file"), fields.pop("known_normal")
        answers = Answers.given(fields.pop("same_rows", ""), fields.pop("replace_outcomes"))
        types = dict(pair.rsplit("=", 1) for pair in fields.pop("type", []))
        options = OPTIONS.validate_python(
            {name: value for name, value in fields.items() if value != ""} | {"types": types}
        )
        return add_upload(self.user, dataset, file, options, known_normal=known_normal, answers=answers)


class OneUpload(Endpoint):
    @operation(summary="Follow an upload", gives=UploadSerializer)
    def get(self, upload_id: int) -> object:
        """When its status is done, today's queue is ready."""
        return get_upload(self.user, upload_id)

    @operation(summary="Mark an upload as known normal, or not", body=UploadSerializer, gives=UploadSerializer)
    def patch(self, upload_id: int) -> object:
        upload = get_upload(self.user, upload_id, Permission.MANAGE)
        fields = self.body(partial=True)
        mark_known_normal(self.user, upload, fields.get("known_normal", upload.known_normal))
        return upload

    @operation(summary="Remove an upload", responses={202: None, 204: None})
    def delete(self, upload_id: int) -> Response:
        """The dataset becomes what it would be had the upload never come. Verdicts on what goes stop counting."""
        job = remove_upload(self.user, get_upload(self.user, upload_id, Permission.MANAGE))
        return Response(status=status.HTTP_202_ACCEPTED if job else status.HTTP_204_NO_CONTENT)


class Removal(Endpoint):
    @operation(summary="Count what removing an upload would cost", gives=DataclassSerializer(dataclass=Loss))
    def get(self, upload_id: int) -> object:
        return loss_from_removing(get_upload(self.user, upload_id, Permission.MANAGE))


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


urlpatterns = [
    path("uploads/<int:upload_id>/removal/", Removal.as_view(), name="api-upload-removal"),
    path("datasets/<int:dataset_id>/uploads/", Uploads.as_view(), name="api-uploads"),
    path("uploads/<int:upload_id>/", OneUpload.as_view(), name="api-upload"),
    path("datasets/<int:dataset_id>/rows/", PushRows.as_view(), name="api-push"),
]
