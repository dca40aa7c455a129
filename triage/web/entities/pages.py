"""Finding an entity, and its page."""

from collections.abc import Iterable

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from detection.ledger.benford import FEWEST_AMOUNTS, FirstDigits
from detection.tables.conditions import Condition, Operator
from triage.domain.core.permissions import Permission, datasets_of
from triage.domain.desk.cases.overlaps import active_cases, cases_about
from triage.domain.desk.entities.elsewhere import sightings_of
from triage.domain.desk.entities.links import links_of
from triage.domain.desk.entities.peers import compare_with_peers
from triage.domain.desk.entities.profile import Profile, get_entity
from triage.domain.desk.entities.search import MAX_MATCHES, find_entities
from triage.domain.desk.review.notes import WITH_NOTES
from triage.domain.desk.review.standing import list_rows
from triage.models import Dataset, RuleKind
from triage.web.access import Request, dataset_page, paginate
from triage.web.conditions import condition_query
from triage.web.desk.rows import RowLayout, entity_url
from triage.web.desk.rules import rule_query
from triage.web.entities.graph import graph_of
from triage.web.entities.timeline import timeline_of
from triage.web.ledger import benford_chart

ROWS_A_PAGE = 25
LATEST = 25


class EntitySearchForm(forms.Form):
    q = forms.CharField(label="Value, or a part of it", required=False, max_length=200, widget=forms.SearchInput)


@dataset_page(Permission.VIEW)
def search(request: Request, dataset: Dataset) -> HttpResponse:
    return _results(request, [dataset])


@require_safe
def search_everywhere(request: Request) -> HttpResponse:
    return _results(request, datasets_of(request.user))


@dataset_page(Permission.VIEW)
def one_entity(request: Request, dataset: Dataset, row_key: int) -> HttpResponse:
    profile, layout = _profile(request, row_key), RowLayout(dataset)
    entity = profile.entity
    page = paginate(request, profile.newest_first, ROWS_A_PAGE)
    cells = {entity.column: entity.reference}
    looked_up = entity.looked_up
    own_cases = list(cases_about(profile)[:LATEST])
    context = {
        "profile": profile,
        "field": layout.entity(entity),
        "layout": layout,
        "looked_up": layout.fields(looked_up, list(looked_up)),
        "timeline": timeline_of(profile),
        "page": page,
        "table": layout.table(list_rows(request.user, dataset, list(page))),
        "alerts": profile.alerts.filter(confirmed_with=None).prefetch_related(*WITH_NOTES)[:LATEST],
        "notes": profile.notes[:LATEST],
        "sightings": sightings_of(request.user, [entity]),
        "own_cases": own_cases,
        "likely_case": next((case for case in own_cases if case.is_active), None),
        "cases": active_cases(request.user, dataset),
        "mute_query": rule_query(cells),
        "watch_query": rule_query(cells, RuleKind.WATCHLIST),
        "rows_query": condition_query([Condition(entity.column, Operator.IS, entity.reference)]).urlencode(),
    }
    digits = FirstDigits.of(profile.amounts, profile.currencies) if profile.amounts is not None else None
    if digits and digits.amounts >= FEWEST_AMOUNTS:
        context |= {"digits": digits, "benford": benford_chart(digits)}
    return render(request, "entities/entity.html", context)


@dataset_page(Permission.VIEW)
def peers(request: Request, dataset: Dataset, row_key: int) -> HttpResponse:
    profile = _profile(request, row_key)
    return render(request, "entities/_peers.html", {"profile": profile, "comparisons": compare_with_peers(profile)})


@dataset_page(Permission.VIEW)
def links(request: Request, dataset: Dataset, row_key: int) -> HttpResponse:
    profile, layout = _profile(request, row_key), RowLayout(dataset)
    found = links_of(profile)
    context = {"links": found, "layout": layout, "graph": graph_of(profile, found, layout)}
    return render(request, "entities/_links.html", context)


def _profile(request: Request, key: int) -> Profile:
    return Profile(request.user, request.dataset, get_entity(request.dataset, key, request.GET.get("column", "")))


def _results(request: Request, datasets: Iterable[Dataset]) -> HttpResponse:
    """A search that finds one entity opens it."""
    form = EntitySearchForm(request.GET)
    text = form.cleaned_data["q"] if form.is_valid() else ""
    found = [
        (dataset, match, entity_url(dataset.pk, match.entity.key, match.entity.column))
        for dataset in (datasets if text else ())
        for match in find_entities(request.user, dataset, text)
    ]
    if len(found) == 1:
        return redirect(found[0][2])
    context = {"form": form, "text": text, "found": found, "is_cut": len(found) >= MAX_MATCHES}
    return render(request, "entities/search.html", context)
