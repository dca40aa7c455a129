"""Cases, and the inbox."""

from django.urls import include, path

from triage.web.cases import actions, inbox, pages

of_dataset = [
    path("", pages.cases, name="cases"),
    path("new/", pages.new_case, name="case-new"),
    path("<int:case_id>/", pages.one_case, name="case"),
    path("<int:case_id>/report/", pages.report, name="case-report"),
    path("<int:case_id>/attachments/<int:attachment_id>/", actions.download, name="case-attachment"),
    path("<int:case_id>/<slug:step>/", actions.act, name="case-step"),
]

urlpatterns = [
    path("datasets/<int:dataset_id>/cases/", include(of_dataset)),
    path("inbox/", inbox.inbox, name="inbox"),
]
