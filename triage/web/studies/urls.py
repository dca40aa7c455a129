"""Studies of a dataset's known labels, the import of outcomes, and the base-rate calculator."""

from django.urls import include, path

from triage.web.studies import calculator, outcomes, pages

_pages = [
    path("", pages.study_list, name="studies"),
    path("new/<slug:kind>/", pages.new_study, name="study-new"),
    path("<int:study_id>/", pages.study_page, name="study"),
    path("<int:study_id>/<slug:action>/", pages.act, name="study-action"),
    path("outcomes/", outcomes.outcomes_page, name="outcomes"),
    path("outcomes/remove/", outcomes.remove_all, name="outcomes-remove"),
    path("outcomes/<int:import_id>/remove/", outcomes.remove_one, name="outcome-import-remove"),
    path("base-rate/", calculator.calculator, name="base-rate"),
]
urlpatterns = [path("datasets/<int:dataset_id>/studies/", include(_pages))]
