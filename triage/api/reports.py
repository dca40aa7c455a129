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
    SampleSerializer,
    TallySerializer,
    TrialWeekSerializer,
)
from triage.domain.core.permissions import Permission
from triage.domain.figures.reports.advice import set_trial_week
from triage.domain.figures.reports.breakdown import breakdown_of
from triage.domain.figures.reports.counts import totals_of
from triage.domain.figures.reports.drift import dismiss_notice, notices_of
from triage.domain.figures.reports.kept import report_of
from triage.domain.figures.reports.misses import describe_misses, draw_sample


class AllDates(Endpoint):
    @extend_schema(responses=TallySerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """The alerts of all dates by their latest verdict, audits included."""
        return Response(TallySerializer(totals_of(self.dataset().alerts.in_slots().first_reviews()).tally).data)


class Figures(Endpoint):
    @extend_schema(parameters=[PeriodSerializer], responses=FiguresSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """What the reviews were worth, precision@k and what is missed. What the labels cannot support is null."""
        return Response(FiguresSerializer(report_of(self.dataset(), **self.query(PeriodSerializer))).data)


class Breakdown(Endpoint):
    @extend_schema(parameters=[PeriodSerializer], responses=BreakdownSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """Precision@k by detector, category and analyst, and what rules hid."""
        return Response(
            BreakdownSerializer(breakdown_of(report_of(self.dataset(), **self.query(PeriodSerializer)))).data
        )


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
        report = report_of(self.dataset(), **self.query(PeriodSerializer))
        misses = report.rows.known_misses
        page = misses.loc[self.paginate_queryset(misses.index.tolist())]
        return self.get_paginated_response(KnownMissSerializer(describe_misses(report, page), many=True).data)


class Sample(Endpoint):
    @extend_schema(request=SampleSerializer, responses={204: None})
    def put(self, request: Request, dataset_id: int) -> Response:
        """Add a one-off random sample to today's queue, which narrows the bound on what is missed."""
        draw_sample(self.user, self.dataset(Permission.MANAGE), **self.body(SampleSerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)


class TrialWeek(Endpoint):
    @extend_schema(request=TrialWeekSerializer, responses={204: None})
    def put(self, request: Request, dataset_id: int) -> Response:
        """Raise the capacity for seven days from today."""
        set_trial_week(self.user, self.dataset(Permission.MANAGE), **self.body(TrialWeekSerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("datasets/<int:dataset_id>/report/sample/", Sample.as_view(), name="api-sample"),
    path("datasets/<int:dataset_id>/report/trial-week/", TrialWeek.as_view(), name="api-trial-week"),
    path("datasets/<int:dataset_id>/report/misses/", KnownMisses.as_view(), name="api-known-misses"),
    path("datasets/<int:dataset_id>/report/drift/<int:notice_id>/", OneNotice.as_view(), name="api-drift-notice"),
    path("datasets/<int:dataset_id>/report/", AllDates.as_view(), name="api-report"),
    path("datasets/<int:dataset_id>/report/figures/", Figures.as_view(), name="api-figures"),
    path("datasets/<int:dataset_id>/report/breakdown/", Breakdown.as_view(), name="api-breakdown"),
    path("datasets/<int:dataset_id>/report/drift/", Notices.as_view(), name="api-drift"),
]
