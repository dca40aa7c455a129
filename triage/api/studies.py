"""Studies of a dataset's known labels, and the base-rate calculator."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema_field, extend_schema_serializer
from rest_framework import serializers
from rest_framework_dataclasses.serializers import DataclassSerializer

from detection.evaluation.comparison.standings import Comparison, Standing
from detection.evaluation.comparison.trial import TrialPlan
from triage.api.base import Endpoint, PagedEndpoint, RecordSerializer, operation
from triage.domain.core.permissions import Permission, datasets_of, require
from triage.domain.figures.studies.actions import remove_study, start_study
from triage.domain.figures.studies.adoption import adopt
from triage.domain.figures.studies.base_rate import Expectation, expect
from triage.domain.figures.studies.findings import Findings, findings_of
from triage.domain.store.privacy.shown import Shown
from triage.models import Study, User
from triage.models.jobs import JobState
from triage.models.studies import OPTIONS

OPTION_FIELDS = list(dict.fromkeys(name for names in OPTIONS.values() for name in names))


# The schema has one namespace, in which other answers have these names.
for kind in (Comparison, TrialPlan, Standing):
    extend_schema_serializer(component_name=f"Study{kind.__name__}")(kind)


class StudyPlanSerializer(DataclassSerializer):
    class Meta:
        dataclass = TrialPlan


class FindingsSerializer(DataclassSerializer):
    class Meta:
        dataclass = Findings


class StudySerializer(RecordSerializer):
    detectors = serializers.ListField(child=serializers.CharField(), required=False, help_text="By name. Default: all.")
    columns = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Each is tried removed if it is ranked, else added."
    )
    status = serializers.CharField(source="job.state", read_only=True, help_text=", ".join(JobState.values))
    progress = serializers.FloatField(source="job.progress", read_only=True)
    error = serializers.SerializerMethodField()

    class Meta:
        model = Study
        read_only_fields = ["id", "dataset", "job", "created_at"]
        fields = [*read_only_fields, "kind", "status", "progress", "error", *OPTION_FIELDS]

    def get_error(self, study: Shown) -> str | None:
        return study.job.error or None


class StudyFindingsSerializer(StudySerializer):
    plan = StudyPlanSerializer(
        read_only=True, allow_null=True, help_text="What a comparison fixed before it scored any row."
    )
    findings = serializers.SerializerMethodField(help_text="Null until the status is done.")

    class Meta(StudySerializer.Meta):
        fields = [*StudySerializer.Meta.fields, "planned_at", "plan", "findings"]

    @extend_schema_field(FindingsSerializer(allow_null=True))
    def get_findings(self, study: Study) -> dict[str, Any] | None:
        findings = findings_of(study)
        return FindingsSerializer(findings).data if findings else None


class EntrantSerializer(serializers.Serializer):
    entrant = serializers.CharField(help_text="Its name in the findings.")


class RatesSerializer(serializers.Serializer):
    tpr = serializers.FloatField(min_value=0, max_value=1, help_text="The share of incidents that are flagged.")
    fpr = serializers.FloatField(min_value=0, max_value=1, help_text="The share of normal rows that are flagged.")
    base_rate = serializers.FloatField(min_value=0, max_value=1, help_text="The share of rows that are incidents.")


class Studies(PagedEndpoint):
    @operation(summary="List a dataset's studies, newest first", gives=StudySerializer(many=True))
    def get(self, dataset_id: int) -> object:
        return self.paginate_queryset(self.dataset().studies.select_related("job").defer("findings").order_by("-pk"))

    @operation(
        summary="Start a study",
        description=" ".join(f"A {kind} takes {', '.join(names)}." for kind, names in OPTIONS.items()),
        body=StudySerializer,
        gives=StudySerializer,
        status=202,
    )
    def post(self, dataset_id: int) -> object:
        return start_study(self.user, self.dataset(Permission.MANAGE), **self.body())


class OneStudy(Endpoint):
    @operation(summary="Follow a study, and read its findings", gives=StudyFindingsSerializer)
    def get(self, study_id: int) -> object:
        """A figure that the labels cannot support is null."""
        return _study(self.user, study_id)

    @operation(summary="Remove a finished study", status=204)
    def delete(self, study_id: int) -> None:
        remove_study(self.user, _study(self.user, study_id))


class Adopt(Endpoint):
    @operation(summary="Let the queue run one of a study's entrants", body=EntrantSerializer, status=204)
    def post(self, study_id: int) -> None:
        """Changes the dataset's ranking settings and roles to the entrant's. Safe to send twice."""
        study = _study(self.user, study_id)
        require(self.user, Permission.MANAGE, study.dataset)
        adopt(self.user, study, **self.body())


def _study(user: User, study_id: int) -> Study:
    return get_object_or_404(Study.objects.select_related("job"), pk=study_id, dataset__in=datasets_of(user))


class BaseRate(Endpoint):
    @operation(
        summary="Work out precision from rates", query=RatesSerializer, gives=DataclassSerializer(dataclass=Expectation)
    )
    def get(self) -> object:
        return expect(**self.query())


urlpatterns = [
    path("datasets/<int:dataset_id>/studies/", Studies.as_view(), name="api-studies"),
    path("studies/<int:study_id>/", OneStudy.as_view(), name="api-study"),
    path("studies/<int:study_id>/adopt/", Adopt.as_view(), name="api-study-adopt"),
    path("base-rate/", BaseRate.as_view(), name="api-base-rate"),
]
