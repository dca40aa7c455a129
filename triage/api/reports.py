"""The live figures."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.alerts import Pages
from triage.api.base import Endpoint
from triage.api.report_serializers import (
    BreakdownSerializer,
    FiguresSerializer,
    KnownMissSerializer,
    NoticeSerializer,
    PeriodSerializer,
    TallySerializer,
)
from triage.domain.figures.reports.breakdown import breakdown_of
from triage.domain.figures.reports.counts import tally_of
from triage.domain.figures.reports.drift import dismiss_notice, notices_of
from triage.domain.figures.reports.misses import describe_misses
from triage.domain.figures.reports.report import Report


class AllDates(Endpoint):
    @extend_schema(responses=TallySerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """The alerts of all dates by their latest verdict, audits included."""
        return Response(TallySerializer(tally_of(self.dataset().alerts.measured())).data)


class Figures(Endpoint):
    @extend_schema(parameters=[PeriodSerializer], responses=FiguresSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """Precision@k, what is missed and the capacity plan. A figure that the labels cannot support is null."""
        return Response(FiguresSerializer(Report(self.dataset(), **self.query(PeriodSerializer))).data)


class Breakdown(Endpoint):
    @extend_schema(parameters=[PeriodSerializer], responses=BreakdownSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """Precision@k by detector, category and analyst, and what rules hid."""
        return Response(BreakdownSerializer(breakdown_of(Report(self.dataset(), **self.query(PeriodSerializer)))).data)


class Notices(Endpoint):
    @extend_schema(responses=NoticeSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        """What has drifted lately."""
        return Response(NoticeSerializer(notices_of(self.dataset()), many=True).data)


class OneNotice(Endpoint):
    @extend_schema(summary="Dismiss a drift notice", responses={204: None})
    def delete(self, request: Request, dataset_id: int, notice_id: int) -> Response:
        dismiss_notice(self.user, self.dataset(), notice_id)
        return Response(status=status.HTTP_204_NO_CONTENT)


class KnownMisses(Endpoint):
    pagination_class = Pages

    @extend_schema(parameters=[PeriodSerializer], responses=KnownMissSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        """The period's known incidents that got no confirm or reject, the best placed first."""
        report = Report(self.dataset(), **self.query(PeriodSerializer))
        misses = report.rows.known_misses
        page = misses.loc[self.paginate_queryset(misses.index.tolist())]
        return self.get_paginated_response(KnownMissSerializer(describe_misses(report.dataset, page), many=True).data)


urlpatterns = [
    path("datasets/<int:dataset_id>/report/misses/", KnownMisses.as_view(), name="api-known-misses"),
    path("datasets/<int:dataset_id>/report/drift/<int:notice_id>/", OneNotice.as_view(), name="api-drift-notice"),
    path("datasets/<int:dataset_id>/report/", AllDates.as_view(), name="api-report"),
    path("datasets/<int:dataset_id>/report/figures/", Figures.as_view(), name="api-figures"),
    path("datasets/<int:dataset_id>/report/breakdown/", Breakdown.as_view(), name="api-breakdown"),
    path("datasets/<int:dataset_id>/report/drift/", Notices.as_view(), name="api-drift"),
]
