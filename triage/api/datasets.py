"""Datasets and their settings."""

from dataclasses import replace
from typing import Any

from django.db import models, transaction
from django.db.models import Prefetch, Q, QuerySet, Sum
from django.urls import path
from rest_framework import serializers
from rest_framework.fields import empty

from detection.glossary import LONGEST_NAME, LONGEST_UNIT
from detection.ranking.settings import RankBy, RankingSettings
from detection.tables.table import ColumnType
from triage.api.base import Endpoint, RecordSerializer, operation
from triage.api.roles import COLUMN_FIELDS, LoadingRuleSerializer, RolesSerializer, set_columns
from triage.domain.core.errors import get_or_not_found
from triage.domain.core.permissions import Permission, datasets_of
from triage.domain.intake.datasets.settings import create_dataset, remove_dataset, update_dataset
from triage.domain.store.privacy.shown import Shown
from triage.models import Dataset, Job, Segment


class Switch(serializers.BooleanField):
    """Left out of a form-encoded body, it keeps its default, where DRF would take it for an unticked box."""

    default_empty_html = empty


class RankingSerializer(serializers.Serializer):
    seed = serializers.IntegerField(min_value=0, max_value=2**31 - 1, required=False)
    detectors = serializers.DictField(child=serializers.DictField(child=serializers.FloatField()), required=False)
    outside_score_only = Switch(required=False)
    learn = Switch(required=False)
    rank_by = serializers.ChoiceField([choice.value for choice in RankBy], required=False)
    group_by = serializers.CharField(allow_null=True, required=False)
    follow = serializers.CharField(allow_null=True, required=False, help_text="The entity column that acts.")
    display_names = serializers.DictField(child=serializers.CharField(max_length=LONGEST_NAME), required=False)
    units = serializers.DictField(child=serializers.CharField(max_length=LONGEST_UNIT), required=False)


class DatasetSerializer(RecordSerializer):
    serializer_field_mapping = {**serializers.ModelSerializer.serializer_field_mapping, models.BooleanField: Switch}

    weekday_capacity = serializers.ListField(child=serializers.IntegerField(allow_null=True), required=False)
    days_off = serializers.ListField(child=serializers.CharField(), required=False)
    verdict_reasons = serializers.ListField(child=serializers.CharField(max_length=200), required=False)
    ranking = RankingSerializer(required=False)
    roles = RolesSerializer(required=False)
    column_types = serializers.DictField(
        child=serializers.ChoiceField([kind.value for kind in ColumnType]),
        required=False,
        write_only=True,
        help_text="By column. New types, and the roles sent with them, hold once a job has read the files again.",
    )
    loading = LoadingRuleSerializer(source="stored_rule", required=False)
    accept_loss = Switch(
        required=False, write_only=True, help_text="Go on with a change that was refused for the rows that it costs."
    )
    rows = serializers.IntegerField(source="row_count", read_only=True, help_text="Each stored row, counted once.")
    change_error = serializers.SerializerMethodField(
        help_text="Why the latest new rule, type or zone was not applied, such as the rows that it would cost."
    )

    class Meta:
        model = Dataset
        exclude = ["read_options", "stored_roles", "stored_ranking", "chosen", "rows_version", "earliest_today"]
        exclude += ["added_columns", "column_notes", "stored_rule"]
        read_only_fields = ["created_at", "columns"]

    def get_change_error(self, dataset: Shown) -> str | None:
        return next((Shown(job).error or None for job in dataset.last_change), None)


def _described(datasets: QuerySet[Dataset]) -> QuerySet[Dataset]:
    """With what `DatasetSerializer` tells beside their fields."""
    rows = Sum("segments__rows", filter=Q(segments__log=Segment.Log.CURRENT), default=0)
    last_change = Prefetch("jobs", Job.objects.filter(kind="reread").order_by("-pk")[:1], "last_change")
    return datasets.annotate(row_count=rows).prefetch_related(last_change).order_by("name", "pk")


def _one_described(dataset: Dataset) -> Dataset:
    return get_or_not_found(_described(Dataset.objects.all()), pk=dataset.pk)


def _with_ranking(fields: dict[str, Any], current: RankingSettings) -> dict[str, Any]:
    return fields | {"ranking": replace(current, **fields["ranking"])} if "ranking" in fields else fields


class Datasets(Endpoint):
    @operation(operation_id="datasets_list", gives=DatasetSerializer(many=True))
    def get(self) -> object:
        """The datasets that you can see."""
        return _described(datasets_of(self.user))

    @operation(body=DatasetSerializer, gives=DatasetSerializer, status=201)
    def post(self) -> object:
        """Create a dataset, with you as its lead."""
        fields = _with_ranking(self.body(), RankingSettings())
        columns = {name: fields.pop(name, None) for name in COLUMN_FIELDS}
        with transaction.atomic():
            dataset = create_dataset(self.user, **fields)
            set_columns(self.user, dataset, **columns)
        return _one_described(dataset)


class OneDataset(Endpoint):
    @operation(gives=DatasetSerializer)
    def get(self, dataset_id: int) -> object:
        return _one_described(self.dataset())

    @operation(body=DatasetSerializer, gives=DatasetSerializer)
    def patch(self, dataset_id: int) -> object:
        """Change settings, or roles, which are then no longer suggested. Today's waiting slots are ranked again."""
        dataset = self.dataset(Permission.MANAGE)
        fields = self.body(partial=True)
        with transaction.atomic():
            set_columns(self.user, dataset, **{name: fields.pop(name, None) for name in COLUMN_FIELDS})
            update_dataset(self.user, dataset, **_with_ranking(fields, dataset.ranking))
        return _one_described(dataset)

    @operation(status=204)
    def delete(self, dataset_id: int) -> None:
        """Remove the dataset with its uploads, alerts and verdicts."""
        remove_dataset(self.user, self.dataset(Permission.MANAGE))


urlpatterns = [
    path("datasets/", Datasets.as_view(), name="api-datasets"),
    path("datasets/<int:dataset_id>/", OneDataset.as_view(), name="api-dataset"),
]
