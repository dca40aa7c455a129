"""The live reports and the threshold."""

from django.urls import path

from triage.web.reports import pages, threshold

urlpatterns = [
    path("datasets/<int:dataset_id>/dashboard/", pages.overview, name="dashboard"),
    path("datasets/<int:dataset_id>/dashboard/breakdown/", pages.breakdown, name="breakdown"),
    path("datasets/<int:dataset_id>/dashboard/misses/", pages.misses, name="misses"),
    path("datasets/<int:dataset_id>/dashboard/planner/", pages.planner, name="planner"),
    path("datasets/<int:dataset_id>/dashboard/rules/", pages.suggestions, name="suggested-rules"),
    path("datasets/<int:dataset_id>/dashboard/worth/", pages.save_worth, name="worth"),
    path("datasets/<int:dataset_id>/dashboard/sample/", pages.sample, name="sample"),
    path("datasets/<int:dataset_id>/dashboard/follow/", pages.follow_advice, name="follow-advice"),
    path("datasets/<int:dataset_id>/dashboard/notices/<int:notice_id>/dismiss/", pages.dismiss, name="notice-dismiss"),
    path("datasets/<int:dataset_id>/threshold/apply/", threshold.apply, name="threshold-apply"),
    path("datasets/<int:dataset_id>/threshold/", threshold.page, name="threshold"),
    path("datasets/<int:dataset_id>/threshold/policy/", threshold.save_policy, name="threshold-policy"),
    path("datasets/<int:dataset_id>/threshold/preview/", threshold.preview_policy, name="threshold-preview"),
    path("datasets/<int:dataset_id>/threshold/recalibrate/", threshold.recalibrate, name="recalibrate"),
    path("datasets/<int:dataset_id>/threshold/<int:version>/<slug:action>/", threshold.act, name="threshold-action"),
]
