"""Cases, and the inbox."""

from dataclasses import fields
from typing import Any

from django.http import FileResponse
from django.urls import include, path
from drf_spectacular.types import OpenApiTypes
from rest_framework.parsers import MultiPartParser

from detection.errors import InputError
from triage.api import case_serializers as shapes
from triage.api.base import DatesSerializer, Endpoint, FileEndpoint, PagedEndpoint, Pages, operation, results
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, get_dataset, reviewers_of
from triage.domain.desk.cases.attachments import attach, get_attachment, open_attachment, remove_attachment
from triage.domain.desk.cases.comments import add_comment, mark_read
from triage.domain.desk.cases.contents import add_related, add_rows, keys_of_alerts, related_keys, remove_rows
from triage.domain.desk.cases.dossier import Dossier
from triage.domain.desk.cases.figures import case_figures
from triage.domain.desk.cases.finding import CaseSearch, find_cases, get_case
from triage.domain.desk.cases.lifecycle import close_case, merge_case, open_case, reopen_case, update_case
from triage.domain.desk.cases.overlaps import active_cases, overlaps_of
from triage.domain.desk.inbox import inbox_of
from triage.downloads import attachment_response
from triage.models import Case, Dataset


class CaseEndpoint(Endpoint):
    def case(self, permission: Permission = Permission.REVIEW) -> Case:
        return get_case(self.user, self.dataset(permission), self.kwargs["case_id"])

    def brief(self, case: Case) -> shapes.Listing:
        """The answer to a change lists only the first rows."""
        dossier = Dossier(self.user, case)
        first = dossier.part().keys[: Pages.page_size]
        return dossier, first, dossier.part().alerts_about(first)

    def source(self, body: dict[str, Any]) -> Dataset:
        """The dataset whose rows and alerts the body names."""
        return get_dataset(self.user, body.get("dataset", self.kwargs["dataset_id"]))

    def keys_in(self, body: dict[str, Any], dataset: Dataset) -> list[int]:
        return [*body["rows"], *keys_of_alerts(self.user, dataset, body["alerts"])]


class Cases(CaseEndpoint, PagedEndpoint):
    @operation(query=shapes.CaseSearchSerializer, gives=shapes.CaseSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        """Open cases by their due dates, then closed ones. Merged ones are listed only if they are asked for."""
        cases = find_cases(self.user, self.dataset(), CaseSearch(**self.query()))
        return self.paginate_queryset(cases)

    @operation(body=shapes.NewCaseSerializer, gives=shapes.DossierSerializer, status=201)
    def post(self, dataset_id: int) -> object:
        """Open a case. It is yours, unless you name an owner."""
        dataset, body = self.dataset(Permission.REVIEW), self.body()
        details = {name: value for name, value in body.items() if name not in ("rows", "alerts")}
        with locked(dataset):
            case = open_case(self.user, dataset, self.keys_in(body, dataset), **_with_owner(details, dataset))
            add_related(self.user, case, body["alerts"], dataset)
        return self.brief(case)


class OneCase(CaseEndpoint):
    @operation(query=shapes.CasePartSerializer, gives=shapes.DossierSerializer)
    def get(self, dataset_id: int, case_id: int) -> object:
        """With all its rows of one dataset, and a page of their alerts."""
        dossier, query = Dossier(self.user, self.case(Permission.VIEW)), self.query()
        part, end = dossier.part(query.get("dataset")), query["page"] * Pages.page_size
        alerts = part.alerts_about(part.keys)[end - Pages.page_size : end]
        return dossier, part.keys, alerts

    @operation(body=shapes.CaseChangeSerializer, gives=shapes.DossierSerializer)
    def patch(self, dataset_id: int, case_id: int) -> object:
        """Change its details. Once it is closed, only the amount recovered can change."""
        case = self.case()
        update_case(self.user, case, **_with_owner(self.body(partial=True), case.dataset))
        return self.brief(case)


class Timeline(CaseEndpoint):
    @operation(gives=results("Timeline", shapes.TimelineLineSerializer))
    def get(self, dataset_id: int, case_id: int) -> object:
        """Its rows of all your datasets, oldest first, with like rows folded into one line."""
        return Dossier(self.user, self.case(Permission.VIEW)).timeline


class Add(CaseEndpoint):
    @operation(body=shapes.MovedRowsSerializer, gives=shapes.DossierSerializer)
    def post(self, dataset_id: int, case_id: int) -> object:
        """Put alerts and rows in the case."""
        case, body = self.case(), self.body()
        source = self.source(body)
        with locked(case.dataset):
            add_rows(self.user, case, self.keys_in(body, source), source)
            add_related(self.user, case, body["alerts"], source)
        return self.brief(case)


class Remove(CaseEndpoint):
    @operation(body=shapes.MovedRowsSerializer, gives=shapes.DossierSerializer)
    def post(self, dataset_id: int, case_id: int) -> object:
        """Take alerts and rows out of the case. Their verdicts stay."""
        case, body = self.case(), self.body()
        source = self.source(body)
        related = related_keys(self.user, source, body["alerts"])
        remove_rows(self.user, case, [*self.keys_in(body, source), *related], source)
        return self.brief(case)


class Close(CaseEndpoint):
    @operation(body=shapes.ClosingSerializer, gives=shapes.DossierSerializer)
    def post(self, dataset_id: int, case_id: int) -> object:
        case = self.case()
        close_case(self.user, case, **self.body())
        return self.brief(case)


class Reopen(CaseEndpoint):
    @operation(body=shapes.CaseVersionSerializer, gives=shapes.DossierSerializer)
    def post(self, dataset_id: int, case_id: int) -> object:
        case = self.case()
        reopen_case(self.user, case, **self.body())
        return self.brief(case)


class Merge(CaseEndpoint):
    @operation(body=shapes.MergeSerializer, gives=shapes.DossierSerializer)
    def post(self, dataset_id: int, case_id: int) -> object:
        """Move its rows, files, history and amounts into another case, which is the answer."""
        case, body = self.case(), self.body()
        into = get_case(self.user, case.dataset, body.pop("into"))
        merge_case(self.user, case, into, **body)
        return self.brief(into)


class Comments(CaseEndpoint):
    @operation(body=shapes.CommentSerializer, gives=shapes.CaseEntrySerializer, status=201)
    def post(self, dataset_id: int, case_id: int) -> object:
        return add_comment(self.user, self.case(), **self.body())


class Read(CaseEndpoint):
    @operation(status=204)
    def post(self, dataset_id: int, case_id: int) -> None:
        """Take this case's mentions out of your inbox, as opening its page does."""
        mark_read(self.user, self.case(Permission.VIEW))


class Attachments(CaseEndpoint):
    parser_classes = [MultiPartParser]

    @operation(body=shapes.NewAttachmentSerializer, gives=shapes.AttachmentSerializer, status=201)
    def post(self, dataset_id: int, case_id: int) -> object:
        return attach(self.user, self.case(), **self.body())


class OneAttachment(CaseEndpoint, FileEndpoint):
    @operation(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, dataset_id: int, case_id: int, attachment_id: int) -> FileResponse:
        attachment = get_attachment(self.case(Permission.VIEW), attachment_id)
        return attachment_response(open_attachment(self.user, attachment))

    @operation(status=204)
    def delete(self, dataset_id: int, case_id: int, attachment_id: int) -> None:
        """By whoever attached it, or by a lead."""
        remove_attachment(self.user, get_attachment(self.case(), attachment_id))


class CaseReport(Endpoint):
    @operation(query=DatesSerializer, gives=shapes.CaseFiguresSerializer)
    def get(self, dataset_id: int) -> object:
        """How many cases were opened and closed, with what outcome, and how long they took."""
        return case_figures(self.dataset(), **self.query())


class CasesOfAlert(Endpoint):
    @operation(gives=results("Overlaps", shapes.OverlapSerializer))
    def get(self, alert_id: int) -> object:
        """The open cases that hold the alert's row, or rows of one of its entities."""
        alert = self.alert()
        return overlaps_of(alert, active_cases(self.user, alert.dataset))


class MyInbox(Endpoint):
    @operation(gives=shapes.InboxSerializer)
    def get(self) -> object:
        """What waits for you in all your datasets: the first 200 of each kind."""
        inbox = inbox_of(self.user)
        return {part.name: getattr(inbox, part.name)[: Pages.page_size] for part in fields(inbox)}


def _with_owner(body: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    if not body.get("owner"):
        return body
    owner = reviewers_of(dataset).filter(username=body["owner"]).first()
    if owner is None:
        raise InputError("Nobody of this name reviews this dataset. Name one of its analysts or leads.")
    return body | {"owner": owner}


of_case = [
    path("", OneCase.as_view(), name="api-case"),
    path("timeline/", Timeline.as_view(), name="api-case-timeline"),
    path("add/", Add.as_view(), name="api-case-add"),
    path("remove/", Remove.as_view(), name="api-case-remove"),
    path("close/", Close.as_view(), name="api-case-close"),
    path("reopen/", Reopen.as_view(), name="api-case-reopen"),
    path("merge/", Merge.as_view(), name="api-case-merge"),
    path("comments/", Comments.as_view(), name="api-case-comments"),
    path("read/", Read.as_view(), name="api-case-read"),
    path("attachments/", Attachments.as_view(), name="api-case-attachments"),
    path("attachments/<int:attachment_id>/", OneAttachment.as_view(), name="api-case-attachment"),
]

urlpatterns = [
    path("datasets/<int:dataset_id>/cases/", Cases.as_view(), name="api-cases"),
    path("datasets/<int:dataset_id>/cases/<int:case_id>/", include(of_case)),
    path("datasets/<int:dataset_id>/report/cases/", CaseReport.as_view(), name="api-report-cases"),
    path("alerts/<int:alert_id>/cases/", CasesOfAlert.as_view(), name="api-alert-cases"),
    path("inbox/", MyInbox.as_view(), name="api-inbox"),
]
