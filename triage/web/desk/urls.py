"""The review screen, the lists and the history."""

from django.urls import include, path

from triage.web.desk import alerts, following, lines, review, screen, searching

pages = [
    path("review/", review.review, name="review"),
    path("review/more/", review.more, name="review-more"),
    path("review/<int:alert_id>/", review.decide, name="decide"),
    path("alerts/", alerts.today, name="alerts"),
    path("alerts/all/", alerts.every_date, name="alerts-all"),
    path("alerts/unsure/", alerts.unsure, name="alerts-unsure"),
    path("alerts/following/", following.incidents, name="following"),
    path("alerts/second-reviews/", alerts.second_reviews, name="second-reviews"),
    path("alerts/<int:alert_id>/", review.one_alert, name="alert"),
    path("alerts/<int:alert_id>/picture/", screen.picture, name="alert-picture"),
    path("alerts/<int:alert_id>/entity/", screen.entity, name="alert-entity"),
    path("alerts/<int:alert_id>/lines/", lines.lines, name="alert-lines"),
    path("alerts/<int:alert_id>/similar/", screen.similar, name="alert-similar"),
    path("alerts/<int:alert_id>/elsewhere/", screen.elsewhere, name="alert-elsewhere"),
    path("alerts/<int:alert_id>/cited/", screen.cited, name="alert-cited"),
    path("alerts/<int:alert_id>/related/", screen.related, name="alert-related"),
    path("alerts/<int:alert_id>/following/", following.panel, name="alert-following"),
    path("alerts/<int:alert_id>/to-case/", screen.to_case, name="alert-to-case"),
    path("history/", alerts.verdicts, name="history"),
    path("history/changes/", alerts.changes, name="history-changes"),
    path("exports/<str:table>.<str:suffix>", searching.export, name="export"),
]

urlpatterns = [
    path("datasets/<int:dataset_id>/", include(pages)),
    path("review/", review.review_all, name="review-all"),
]
