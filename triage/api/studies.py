"""Studies of a dataset's known labels, and the base-rate calculator."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_serializer
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework_dataclasses.serializers import DataclassSerializer

from detection.evaluation.comparison.standings import Comparison, Standing
from detection.evaluation.comparison.trial import TrialPlan
from triage.api.alerts import Pages
from triage.api.base import Endpoint, RecordSerializer
from triage.domain.core.permissions import Permission, datasets_of, require
from triage.domain.figures.studies.actions import remove_study, start_study
from triage.domain.figures.studies.adoption import adopt
from triage.domain.figures.studies.base_rate import Expectation, expect
from triage.domain.figures.studies.findings import Findings, findings_of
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


class ExpectationSerializer(DataclassSerializer):
    class Meta:
        dataclass = Expectation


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

    def get_error(self, study: Study) -> str | None:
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


class Studies(Endpoint):
    serializer_class = StudySerializer
    pagination_class = Pages

    @extend_schema(summary="List a dataset's studies, newest first", responses=StudySerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        page = self.paginate_queryset(self.dataset().studies.select_related("job").defer("findings").order_by("-pk"))
        return self.get_paginated_response(StudySerializer(page, many=True).data)

    @extend_schema(
        summary="Start a study",
        description=" ".join(f"A {kind} takes {', '.join(names)}." for kind, names in OPTIONS.items()),
        responses={202: StudySerializer},
    )
    def post(self, request: Request, dataset_id: int) -> Response:
        study = start_study(self.user, self.dataset(Permission.MANAGE), **self.body(StudySerializer))
        return Response(StudySerializer(study).data, status.HTTP_202_ACCEPTED)


class OneStudy(Endpoint):
    serializer_class = StudyFindingsSerializer

    @extend_schema(summary="Follow a study, and read its findings")
    def get(self, request: Request, study_id: int) -> Response:
        """A figure that the labels cannot support is null."""
        return Response(StudyFindingsSerializer(_study(self.user, study_id)).data)

    @extend_schema(summary="Remove a finished study", responses={204: None})
    def delete(self, request: Request, study_id: int) -> Response:
        remove_study(self.user, _study(self.user, study_id))
        return Response(status=status.HTTP_204_NO_CONTENT)


class Adopt(Endpoint):
    @extend_schema(
        summary="Let the queue run one of a study's entrants", request=EntrantSerializer, responses={204: None}
    )
    def post(self, request: Request, study_id: int) -> Response:
        """Changes the dataset's ranking settings and roles to the entrant's. Safe to send twice."""
        study = _study(self.user, study_id)
        require(self.user, Permission.MANAGE, study.dataset)
        adopt(self.user, study, **self.body(EntrantSerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)


def _study(user: User, study_id: int) -> Study:
    return get_object_or_404(Study.objects.select_related("job"), pk=study_id, dataset__in=datasets_of(user))


class BaseRate(Endpoint):
    @extend_schema(
        summary="Work out precision from rates", parameters=[RatesSerializer], responses=ExpectationSerializer
    )
    def get(self, request: Request) -> Response:
        return Response(ExpectationSerializer(expect(**self.query(RatesSerializer))).data)


urlpatterns = [
    path("datasets/<int:dataset_id>/studies/", Studies.as_view(), name="api-studies"),
    path("studies/<int:study_id>/", OneStudy.as_view(), name="api-study"),
    path("studies/<int:study_id>/adopt/", Adopt.as_view(), name="api-study-adopt"),
    path("base-rate/", BaseRate.as_view(), name="api-base-rate"),
]
