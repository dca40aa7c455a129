"""Lists of values that rules share."""

from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework import serializers
from rest_framework.parsers import JSONParser, MultiPartParser

from detection.tables.table import DateOrder, DecimalMark
from triage.api.base import Endpoint, RecordSerializer, operation
from triage.domain.core.permissions import Permission, get_dataset
from triage.domain.ranking.queues import named_lists
from triage.domain.ranking.queues.deriving import join_lookup, share_matched
from triage.domain.ranking.queues.lookups import Terms, save_upload
from triage.models import NamedList


class ListSerializer(RecordSerializer):
    size = serializers.IntegerField(read_only=True)

    class Meta:
        model = NamedList
        fields = ["id", "name", "size", "version", "changed_at", "dataset", "key", "columns"]


class WholeListSerializer(ListSerializer):
    entries = serializers.ListField(child=serializers.CharField())

    class Meta(ListSerializer.Meta):
        fields = [*ListSerializer.Meta.fields, "entries"]


class ListContentsSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    entries = serializers.ListField(child=serializers.CharField(allow_blank=True), default=list)
    file = serializers.FileField(required=False, help_text="Its first column stands in place of `entries`.")
    has_header = serializers.BooleanField(default=False)
    version = serializers.IntegerField(required=False, help_text="Send it to be told of someone else's change.")
    key = serializers.CharField(default="", help_text="The file's column of keys. This makes a lookup of the others.")
    repeated_keys = serializers.ChoiceField(["first", "last"], default=None, help_text="Which of a key's rows counts.")
    is_part = serializers.BooleanField(default=False, help_text="Keys that the file lacks stay.")
    corrects = serializers.BooleanField(default=False, help_text="Stored rows get these values too.")
    decimal = serializers.ChoiceField(list(DecimalMark), default=None)
    date_order = serializers.ChoiceField(list(DateOrder), default=None)


class JoinSerializer(serializers.Serializer):
    column = serializers.CharField(help_text="The dataset's column that holds the lookup's keys.")
    into_currency = serializers.CharField(default="", max_length=10, help_text="For rates: what they convert into.")
    columns = serializers.ListField(child=serializers.CharField(), read_only=True, help_text="The derived columns.")
    share_matched = serializers.FloatField(read_only=True, allow_null=True, help_text="Of the newest rows.")


class SharingSerializer(serializers.Serializer):
    datasets = serializers.ListField(child=serializers.IntegerField(), help_text="The others that may use it.")


class Lists(Endpoint):
    parser_classes = [JSONParser, MultiPartParser]

    @operation(operation_id="datasets_lists_list", gives=ListSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        """Every list, without its values."""
        return NamedList.objects.usable_in(self.dataset())

    @operation(body=ListContentsSerializer, gives=ListSerializer)
    def post(self, dataset_id: int) -> object:
        """Make a list, or replace the values of the one with this name."""
        dataset, body = self.dataset(Permission.MANAGE), self.body()
        name, seen = body["name"], body.get("version")
        if file := body.get("file"):
            named = save_upload(self.user, dataset, name, file, Terms.among(body), seen, has_header=body["has_header"])
        else:
            named = named_lists.save_list(self.user, dataset, name, body["entries"], seen)
        return named


class OneList(Endpoint):
    @operation(gives=WholeListSerializer)
    def get(self, dataset_id: int, list_id: int) -> object:
        """The list with its values. Leads only."""
        return self._list()

    @operation(status=204)
    def delete(self, dataset_id: int, list_id: int) -> None:
        """Refused while a rule in force or a derived column uses it."""
        named_lists.remove_list(self.user, self._list())

    def _list(self) -> NamedList:
        return get_object_or_404(self.dataset(Permission.MANAGE).lists, pk=self.kwargs["list_id"])


class Join(Endpoint):
    @operation(body=JoinSerializer, gives=JoinSerializer)
    def post(self, dataset_id: int, list_id: int) -> object:
        """Add a lookup's columns to the rows, as derived columns."""
        dataset = self.dataset(Permission.MANAGE)
        named = get_object_or_404(NamedList.objects.usable_in(dataset), pk=list_id)
        body = self.body()
        columns = join_lookup(self.user, dataset, named, **body)
        matched = share_matched(dataset, named, body["column"])
        return body | {"columns": columns, "share_matched": matched}


class Sharing(Endpoint):
    @operation(body=SharingSerializer, gives=SharingSerializer)
    def put(self, dataset_id: int, list_id: int) -> object:
        """Let other datasets that you lead use the list."""
        named, body = get_object_or_404(self.dataset(Permission.MANAGE).lists, pk=list_id), self.body()
        named_lists.share_list(self.user, named, [get_dataset(self.user, pk) for pk in body["datasets"]])
        return body


urlpatterns = [
    path("datasets/<int:dataset_id>/lists/", Lists.as_view(), name="api-lists"),
    path("datasets/<int:dataset_id>/lists/<int:list_id>/", OneList.as_view(), name="api-list"),
    path("datasets/<int:dataset_id>/lists/<int:list_id>/join/", Join.as_view(), name="api-list-join"),
    path("datasets/<int:dataset_id>/lists/<int:list_id>/sharing/", Sharing.as_view(), name="api-list-sharing"),
]
