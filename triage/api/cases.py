"""Cases, and the inbox."""

from dataclasses import fields
from typing import Any

from django.http import FileResponse
from django.urls import include, path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from detection.errors import InputError
from triage.api import case_serializers as shapes
from triage.api.alerts import FileEndpoint, Pages
from triage.api.base import Endpoint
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
from triage.domain.desk.review.claims import get_alert
from triage.downloads import attachment_response
from triage.models import Case, Dataset


class CaseEndpoint(Endpoint):
    def case(self, permission: Permission = Permission.REVIEW) -> Case:
        return get_case(self.user, self.dataset(permission), self.kwargs["case_id"])

    def brief(self, case: Case, code: int = status.HTTP_200_OK) -> Response:
        """The answer to a change lists only the first rows."""
        dossier = Dossier(self.user, case)
        first = dossier.part().keys[: Pages.page_size]
        return Response(shapes.DossierSerializer((dossier, first, dossier.part().alerts_about(first))).data, code)

    def source(self, body: dict[str, Any]) -> Dataset:
        """The dataset whose rows and alerts the body names."""
        return get_dataset(self.user, body.get("dataset", self.kwargs["dataset_id"]))

    def keys_in(self, body: dict[str, Any], dataset: Dataset) -> list[int]:
        return [*body["rows"], *keys_of_alerts(self.user, dataset, body["alerts"])]


class Cases(CaseEndpoint):
    pagination_class = Pages

    @extend_schema(parameters=[shapes.CaseSearchSerializer], responses=shapes.CaseSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        """Open cases by their due dates, then closed ones. Merged ones are listed only if they are asked for."""
        cases = find_cases(self.user, self.dataset(), CaseSearch(**self.query(shapes.CaseSearchSerializer)))
        return self.get_paginated_response(shapes.CaseSerializer(self.paginate_queryset(cases), many=True).data)

    @extend_schema(request=shapes.NewCaseSerializer, responses={201: shapes.DossierSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """Open a case. It is yours, unless you name an owner."""
        dataset, body = self.dataset(Permission.REVIEW), self.body(shapes.NewCaseSerializer)
        details = {name: value for name, value in body.items() if name not in ("rows", "alerts")}
        with locked(dataset):
            case = open_case(self.user, dataset, self.keys_in(body, dataset), **_with_owner(details, dataset))
            add_related(self.user, case, body["alerts"], dataset)
        return self.brief(case, status.HTTP_201_CREATED)


class OneCase(CaseEndpoint):
    @extend_schema(parameters=[shapes.CasePartSerializer], responses=shapes.DossierSerializer)
    def get(self, request: Request, dataset_id: int, case_id: int) -> Response:
        """With all its rows of one dataset, and a page of their alerts."""
        dossier, query = Dossier(self.user, self.case(Permission.VIEW)), self.query(shapes.CasePartSerializer)
        part, end = dossier.part(query.get("dataset")), query["page"] * Pages.page_size
        alerts = part.alerts_about(part.keys)[end - Pages.page_size : end]
        return Response(shapes.DossierSerializer((dossier, part.keys, alerts)).data)

    @extend_schema(request=shapes.CaseChangeSerializer, responses=shapes.DossierSerializer)
    def patch(self, request: Request, dataset_id: int, case_id: int) -> Response:
        """Change its details. Once it is closed, only the amount recovered can change."""
        case = self.case()
        update_case(self.user, case, **_with_owner(self.body(shapes.CaseChangeSerializer, partial=True), case.dataset))
        return self.brief(case)


class Timeline(CaseEndpoint):
    @extend_schema(responses=shapes.TimelineSerializer)
    def get(self, request: Request, dataset_id: int, case_id: int) -> Response:
        """Its rows of all your datasets, oldest first, with like rows folded into one line."""
        lines = Dossier(self.user, self.case(Permission.VIEW)).timeline
        return Response(shapes.TimelineSerializer({"results": lines}).data)


class Add(CaseEndpoint):
    @extend_schema(request=shapes.MovedRowsSerializer, responses=shapes.DossierSerializer)
    def post(self, request: Request, dataset_id: int, case_id: int) -> Response:
        """Put alerts and rows in the case."""
        case, body = self.case(), self.body(shapes.MovedRowsSerializer)
        source = self.source(body)
        with locked(case.dataset):
            add_rows(self.user, case, self.keys_in(body, source), source)
            add_related(self.user, case, body["alerts"], source)
        return self.brief(case)


class Remove(CaseEndpoint):
    @extend_schema(request=shapes.MovedRowsSerializer, responses=shapes.DossierSerializer)
    def post(self, request: Request, dataset_id: int, case_id: int) -> Response:
        """Take alerts and rows out of the case. Their verdicts stay."""
        case, body = self.case(), self.body(shapes.MovedRowsSerializer)
        source = self.source(body)
        related = related_keys(self.user, source, body["alerts"])
        remove_rows(self.user, case, [*self.keys_in(body, source), *related], source)
        return self.brief(case)


class Close(CaseEndpoint):
    @extend_schema(request=shapes.ClosingSerializer, responses=shapes.DossierSerializer)
    def post(self, request: Request, dataset_id: int, case_id: int) -> Response:
        case = self.case()
        close_case(self.user, case, **self.body(shapes.ClosingSerializer))
        return self.brief(case)


class Reopen(CaseEndpoint):
    @extend_schema(request=shapes.CaseVersionSerializer, responses=shapes.DossierSerializer)
    def post(self, request: Request, dataset_id: int, case_id: int) -> Response:
        case = self.case()
        reopen_case(self.user, case, **self.body(shapes.CaseVersionSerializer))
        return self.brief(case)


class Merge(CaseEndpoint):
    @extend_schema(request=shapes.MergeSerializer, responses=shapes.DossierSerializer)
    def post(self, request: Request, dataset_id: int, case_id: int) -> Response:
        """Move its rows, files, history and amounts into another case, which is the answer."""
        case, body = self.case(), self.body(shapes.MergeSerializer)
        into = get_case(self.user, case.dataset, body.pop("into"))
        merge_case(self.user, case, into, **body)
        return self.brief(into)


class Comments(CaseEndpoint):
    @extend_schema(request=shapes.CommentSerializer, responses={201: shapes.CaseEntrySerializer})
    def post(self, request: Request, dataset_id: int, case_id: int) -> Response:
        comment = add_comment(self.user, self.case(), **self.body(shapes.CommentSerializer))
        return Response(shapes.CaseEntrySerializer(comment).data, status.HTTP_201_CREATED)


class Read(CaseEndpoint):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, dataset_id: int, case_id: int) -> Response:
        """Take this case's mentions out of your inbox, as opening its page does."""
        mark_read(self.user, self.case(Permission.VIEW))
        return Response(status=status.HTTP_204_NO_CONTENT)


class Attachments(CaseEndpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(request=shapes.NewAttachmentSerializer, responses={201: shapes.AttachmentSerializer})
    def post(self, request: Request, dataset_id: int, case_id: int) -> Response:
        attachment = attach(self.user, self.case(), **self.body(shapes.NewAttachmentSerializer))
        return Response(shapes.AttachmentSerializer(attachment).data, status.HTTP_201_CREATED)


class OneAttachment(CaseEndpoint, FileEndpoint):
    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, dataset_id: int, case_id: int, attachment_id: int) -> FileResponse:
        attachment = get_attachment(self.case(Permission.VIEW), attachment_id)
        return attachment_response(open_attachment(self.user, attachment))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, dataset_id: int, case_id: int, attachment_id: int) -> Response:
        """By whoever attached it, or by a lead."""
        remove_attachment(self.user, get_attachment(self.case(), attachment_id))
        return Response(status=status.HTTP_204_NO_CONTENT)


class CaseReport(Endpoint):
    @extend_schema(parameters=[shapes.CasePeriodSerializer], responses=shapes.CaseFiguresSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """How many cases were opened and closed, with what outcome, and how long they took."""
        figures = case_figures(self.dataset(), **self.query(shapes.CasePeriodSerializer))
        return Response(shapes.CaseFiguresSerializer(figures).data)


class CasesOfAlert(Endpoint):
    @extend_schema(responses=shapes.OverlapsSerializer)
    def get(self, request: Request, alert_id: int) -> Response:
        """The open cases that hold the alert's row, or rows of one of its entities."""
        alert = get_alert(self.user, alert_id)
        overlaps = overlaps_of(alert, active_cases(self.user, alert.dataset))
        return Response(shapes.OverlapsSerializer({"results": overlaps}).data)


class MyInbox(Endpoint):
    @extend_schema(responses=shapes.InboxSerializer)
    def get(self, request: Request) -> Response:
        """What waits for you in all your datasets: the first 200 of each kind."""
        inbox = inbox_of(self.user)
        first = {part.name: getattr(inbox, part.name)[: Pages.page_size] for part in fields(inbox)}
        return Response(shapes.InboxSerializer(first).data)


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
