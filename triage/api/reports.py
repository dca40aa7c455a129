"""The live figures."""

from django.urls import path

from triage.api.base import Endpoint, PagedEndpoint, operation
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
    @operation(gives=TallySerializer)
    def get(self, dataset_id: int) -> object:
        """The alerts of all dates by their latest verdict, audits included."""
        alerts = self.dataset().alerts  # type: ignore[unbound]  # They are only counted.
        return totals_of(alerts.in_slots().first_reviews()).tally


class Figures(Endpoint):
    @operation(query=PeriodSerializer, gives=FiguresSerializer)
    def get(self, dataset_id: int) -> object:
        """What the reviews were worth, precision@k and what is missed. What the labels cannot support is null."""
        return report_of(self.dataset(), **self.query())


class Breakdown(Endpoint):
    @operation(query=PeriodSerializer, gives=BreakdownSerializer)
    def get(self, dataset_id: int) -> object:
        """Precision@k by detector, category and analyst, and what rules hid."""
        return breakdown_of(report_of(self.dataset(), **self.query()))


class Notices(Endpoint):
    @operation(gives=NoticeSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        """What has drifted lately."""
        return notices_of(self.dataset())


class OneNotice(Endpoint):
    @operation(summary="Dismiss a drift notice", status=204)
    def delete(self, dataset_id: int, notice_id: int) -> None:
        dismiss_notice(self.user, self.dataset(), notice_id)


class KnownMisses(PagedEndpoint):
    @operation(query=PeriodSerializer, gives=KnownMissSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        """The period's known incidents that got no confirm or reject, the best placed first."""
        report = report_of(self.dataset(), **self.query())
        misses = report.rows.known_misses
        page = misses.loc[self.paginate_queryset(misses.index.tolist())]
        return describe_misses(report, page)


class Sample(Endpoint):
    @operation(body=SampleSerializer, status=204)
    def put(self, dataset_id: int) -> None:
        """Add a one-off random sample to today's queue, which narrows the bound on what is missed."""
        draw_sample(self.user, self.dataset(Permission.MANAGE), **self.body())


class TrialWeek(Endpoint):
    @operation(body=TrialWeekSerializer, status=204)
    def put(self, dataset_id: int) -> None:
        """Raise the capacity for seven days from today."""
        set_trial_week(self.user, self.dataset(Permission.MANAGE), **self.body())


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
