"""Entities, and the row browser."""

from django.urls import include, path

from triage.web.entities import browser, pages

of_dataset = [
    path("entities/", pages.search, name="entities"),
    path("entities/<int:row_key>/", pages.one_entity, name="entity"),
    path("entities/<int:row_key>/peers/", pages.peers, name="entity-peers"),
    path("entities/<int:row_key>/links/", pages.links, name="entity-links"),
    path("rows/", browser.rows, name="rows"),
    path("rows/ticked/", browser.act_on_ticked, name="rows-ticked"),
    path("rows/export.<str:suffix>", browser.export, name="rows-export"),
]

urlpatterns = [
    path("datasets/<int:dataset_id>/", include(of_dataset)),
    path("entities/", pages.search_everywhere, name="entities-everywhere"),
]
