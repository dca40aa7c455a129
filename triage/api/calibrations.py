"""The threshold: its policy, its versions, and moving it."""

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers, status
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework_dataclasses.serializers import DataclassSerializer

from detection.evaluation.threshold import Line
from triage.api.alerts import Pages
from triage.api.base import Endpoint
from triage.api.report_serializers import AdviceSerializer
from triage.domain.core.errors import Conflict
from triage.domain.core.permissions import Permission
from triage.domain.figures.reports.advice import threshold_advice
from triage.domain.figures.reports.kept import report_of
from triage.domain.figures.threshold import recalibration
from triage.domain.figures.threshold.calibrations import Reliability, policy_of
from triage.domain.figures.threshold.versions import ACTIONS
from triage.models import Calibration, ThresholdPolicy


class PolicySerializer(serializers.ModelSerializer):
    class Meta:
        model = ThresholdPolicy
        fields = ThresholdPolicy.CHOSEN


class LineSerializer(DataclassSerializer):
    class Meta:
        dataclass = Line
        extra_kwargs = {
            "threshold": {"help_text": "Null when capacity sets the line."},
            "volume": {"help_text": "Rows at or above it in the latest pool."},
            "precision": {"help_text": "Of those rows together, once each has a verdict."},
            "precision_low": {"help_text": "The least that it can come to, once half of them have one."},
        }


class MoveSerializer(serializers.Serializer):
    before = LineSerializer()
    after = LineSerializer()
    reason = serializers.CharField()
    held = serializers.BooleanField(help_text="The labels cannot support the policy, so the line stays.")


class CalibrationSerializer(MoveSerializer, serializers.ModelSerializer):
    class Meta:
        model = Calibration
        fields = [
            "version",
            "created_at",
            "state",
            "goal",
            "before",
            "after",
            "reason",
            "held",
            "pinned",
            "decided",
            "confirmed",
        ]


class ReliabilitySerializer(DataclassSerializer):
    class Meta:
        dataclass = Reliability
        extra_kwargs = {"forecast": {"help_text": "False while the map is judged on the verdicts that taught it."}}


class ThresholdSerializer(serializers.Serializer):
    current = CalibrationSerializer(allow_null=True)
    proposed = CalibrationSerializer(allow_null=True)
    line = LineSerializer(allow_null=True, help_text="The line in force, judged by all that is known now.")
    advice = AdviceSerializer()
    reliability = ReliabilitySerializer()


class Threshold(Endpoint):
    @extend_schema(responses=ThresholdSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """The version in force, any that waits for approval, and how well the chances have held."""
        report = report_of(self.dataset())
        threshold = {
            "current": report.calibration,
            "proposed": report.dataset.calibrations.proposed(),
            "line": report.line,
            "advice": threshold_advice(report),
            "reliability": report.reliability,
        }
        return Response(ThresholdSerializer(threshold).data)


class Apply(Endpoint):
    @extend_schema(request=None, responses=CalibrationSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Put the line that the policy gives now in force, without waiting for a worker or an approval."""
        return Response(CalibrationSerializer(recalibration.apply_line(self.user, self.dataset())).data)


class Policy(Endpoint):
    serializer_class = PolicySerializer

    def get(self, request: Request, dataset_id: int) -> Response:
        return Response(PolicySerializer(policy_of(self.dataset())).data)

    def patch(self, request: Request, dataset_id: int) -> Response:
        """Change the policy, and recalibrate by it in the background."""
        dataset, changes = self.dataset(Permission.MANAGE), self.body(PolicySerializer, partial=True)
        return Response(PolicySerializer(recalibration.update_policy(self.user, dataset, **changes)).data)


class Preview(Endpoint):
    @extend_schema(request=PolicySerializer, responses=MoveSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """What recalibrating now would do, with any changes to the policy that are sent. Nothing is saved."""
        dataset = self.dataset(Permission.MANAGE)
        policy = recalibration.policy_with(dataset, **self.body(PolicySerializer, partial=True))
        if not (move := recalibration.preview(dataset, policy)):
            raise Conflict("There is nothing to preview until a queue has been ranked.")
        return Response(MoveSerializer(move).data)


class Versions(ListModelMixin, Endpoint):
    pagination_class = Pages
    serializer_class = CalibrationSerializer
    queryset = Calibration.objects.none()

    def get_queryset(self) -> QuerySet[Calibration]:
        return self.dataset().calibrations.defer("stored_map")

    def get(self, request: Request, dataset_id: int) -> Response:
        """Every version, newest first."""
        return self.list(request)

    @extend_schema(
        request=None, responses={202: inline_serializer("Recalibrating", {"job": serializers.IntegerField()})}
    )
    def post(self, request: Request, dataset_id: int) -> Response:
        """Recalibrate in the background. A version is added if anything has changed."""
        job = recalibration.request_recalibration(self.user, self.dataset())
        return Response({"job": job.pk}, status.HTTP_202_ACCEPTED)


class Settle(Endpoint):
    @extend_schema(request=None, responses=CalibrationSerializer)
    def post(self, request: Request, dataset_id: int, version: int, action: str) -> Response:
        """Approve or decline a proposal, roll back to a version, or release a rollback. Safe to send twice."""
        return Response(CalibrationSerializer(ACTIONS[action](self.user, self.dataset(), version)).data)


urlpatterns = [
    path("datasets/<int:dataset_id>/threshold/", Threshold.as_view(), name="api-threshold"),
    path("datasets/<int:dataset_id>/threshold/policy/", Policy.as_view(), name="api-threshold-policy"),
    path("datasets/<int:dataset_id>/threshold/preview/", Preview.as_view(), name="api-threshold-preview"),
    path("datasets/<int:dataset_id>/threshold/apply/", Apply.as_view(), name="api-threshold-apply"),
    path("datasets/<int:dataset_id>/calibrations/", Versions.as_view(), name="api-calibrations"),
    *(
        path(
            f"datasets/<int:dataset_id>/calibrations/<int:version>/{action}/",
            Settle.as_view(),
            {"action": action},
            name=f"api-calibration-{action}",
        )
        for action in ACTIONS
    ),
]
