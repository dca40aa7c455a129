"""The threshold: its policy, its versions, and moving it."""

from django.urls import path
from rest_framework import serializers
from rest_framework_dataclasses.serializers import DataclassSerializer

from detection.evaluation.threshold import Line
from triage.api.base import Endpoint, PagedEndpoint, operation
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


class RecalibratingSerializer(serializers.Serializer):
    job = serializers.IntegerField()


class Threshold(Endpoint):
    @operation(gives=ThresholdSerializer)
    def get(self, dataset_id: int) -> object:
        """The version in force, any that waits for approval, and how well the chances have held."""
        report = report_of(self.dataset())
        return {
            "current": report.calibration,
            "proposed": report.dataset.calibrations.proposed(),
            "line": report.line,
            "advice": threshold_advice(report),
            "reliability": report.reliability,
        }


class Apply(Endpoint):
    @operation(gives=CalibrationSerializer)
    def post(self, dataset_id: int) -> object:
        """Put the line that the policy gives now in force, without waiting for a worker or an approval."""
        return recalibration.apply_line(self.user, self.dataset())


class Policy(Endpoint):
    @operation(gives=PolicySerializer)
    def get(self, dataset_id: int) -> object:
        return policy_of(self.dataset())

    @operation(body=PolicySerializer, gives=PolicySerializer)
    def patch(self, dataset_id: int) -> object:
        """Change the policy, and recalibrate by it in the background."""
        dataset, changes = self.dataset(Permission.MANAGE), self.body(partial=True)
        return recalibration.update_policy(self.user, dataset, **changes)


class Preview(Endpoint):
    @operation(body=PolicySerializer, gives=MoveSerializer)
    def post(self, dataset_id: int) -> object:
        """What recalibrating now would do, with any changes to the policy that are sent. Nothing is saved."""
        dataset = self.dataset(Permission.MANAGE)
        policy = recalibration.policy_with(dataset, **self.body(partial=True))
        if not (move := recalibration.preview(dataset, policy)):
            raise Conflict("There is nothing to preview until a queue has been ranked.")
        return move


class Versions(PagedEndpoint):
    @operation(gives=CalibrationSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        """Every version, newest first."""
        return self.paginate_queryset(self.dataset().calibrations.defer("stored_map"))

    @operation(gives=RecalibratingSerializer, status=202)
    def post(self, dataset_id: int) -> object:
        """Recalibrate in the background. A version is added if anything has changed."""
        job = recalibration.request_recalibration(self.user, self.dataset())
        return {"job": job.pk}


class Act(Endpoint):
    @operation(gives=CalibrationSerializer)
    def post(self, dataset_id: int, version: int, action: str) -> object:
        """Approve or decline a proposal, roll back to a version, or release a rollback. Safe to send twice."""
        return ACTIONS[action](self.user, self.dataset(), version)


urlpatterns = [
    path("datasets/<int:dataset_id>/threshold/", Threshold.as_view(), name="api-threshold"),
    path("datasets/<int:dataset_id>/threshold/policy/", Policy.as_view(), name="api-threshold-policy"),
    path("datasets/<int:dataset_id>/threshold/preview/", Preview.as_view(), name="api-threshold-preview"),
    path("datasets/<int:dataset_id>/threshold/apply/", Apply.as_view(), name="api-threshold-apply"),
    path("datasets/<int:dataset_id>/calibrations/", Versions.as_view(), name="api-calibrations"),
    *(
        path(
            f"datasets/<int:dataset_id>/calibrations/<int:version>/{action}/",
            Act.as_view(),
            {"action": action},
            name=f"api-calibration-{action}",
        )
        for action in ACTIONS
    ),
]
