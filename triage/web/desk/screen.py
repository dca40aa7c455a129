"""One alert on the screen, and the panels that load after it."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from triage.domain.core.permissions import Permission
from triage.domain.desk.cases.contents import add_related, add_rows
from triage.domain.desk.cases.finding import get_case
from triage.domain.desk.cases.lifecycle import case_for_rows
from triage.domain.desk.cases.overlaps import active_cases, case_elsewhere, likely_case, overlaps_of
from triage.domain.desk.deciding.flags import flag_row, flagged_with
from triage.domain.desk.deciding.recording import related_by
from triage.domain.desk.deciding.related import MAX_RELATED, may_confirm_related, related_rows
from triage.domain.desk.entities.elsewhere import sightings_of
from triage.domain.desk.entities.profile import entities_in
from triage.domain.desk.review.chances import chance_of
from triage.domain.desk.review.claims import get_alert_of
from triage.domain.desk.review.notes import entries_on, last_words
from triage.domain.desk.review.precedents import (
    cited_keys,
    latest_verdicts,
    named_columns,
    neighbours_of,
    records_of,
    similar_verdicts,
)
from triage.domain.desk.review.standing import list_rows
from triage.domain.desk.review.surroundings import surroundings_of
from triage.domain.store.privacy.blindness import alerts_for
from triage.models import Alert, Case, Dataset, Decision, Note, User
from triage.web.access import Request, dataset_action, dataset_page, dataset_view
from triage.web.desk.inputs import IdField, id_in
from triage.web.desk.pictures import gallery_for
from triage.web.desk.rows import RowLayout
from triage.web.desk.rules import rule_query

NEIGHBOURS = 7
MANY_NEIGHBOURS = 200
VERDICTS = 5
SIMILAR = 4
CITED = 20
CASES_LISTED = 50


class PanelForm(forms.Form):
    """Which of a panel's tabs is open, and whether it shows more rows."""

    tab = forms.IntegerField(min_value=0, required=False)
    more = forms.BooleanField(required=False)
    key = IdField(required=False)

    def value_of(self, name: str) -> int:
        self.is_valid()
        return self.cleaned_data.get(name) or 0


def find_alert(request: Request, alert_id: int) -> Alert:
    return get_alert_of(request.user, request.dataset, alert_id)


def alert_context(user: User, alert: Alert) -> dict[str, Any]:
    """What is needed to read the alert. Pictures and other rows load after it, so that they never hold it up."""
    layout, named, entries = RowLayout(alert.dataset), named_columns(alert), entries_on(alert)
    names, summary = layout.in_reading_order(named), layout.summary(alert)
    shown = summary.alert
    return {
        "alert": alert,
        "layout": layout,
        "summary": summary,
        "roles": layout.roles,
        "fields": layout.fields(shown.cells, names, alert.key),
        "named": named,
        "reasons": shown.reasons,
        "has_figures": any(reason.actual is not None for reason in shown.reasons),
        "chance": chance_of(alert),
        "cites_rows": any(reason.related for reason in shown.reasons),
        "has_entity": bool(layout.entities(alert)),
        "entries": entries,
        "own_words": last_words(user, entries),
        "chosen_reason": next((each.reason for each in entries if isinstance(each, Note) or each.decision), ""),
        "awaits_lead": _awaits_lead(user, alert),
        "now": timezone.now(),
        **case_context(user, alert),
    }


def _awaits_lead(user: User, alert: Alert) -> bool:
    return alert.decision == Decision.UNSURE and alerts_for(user).filter(pk=alert.pk).awaiting_lead().exists()


def case_context(user: User, alert: Alert) -> dict[str, Any]:
    """The open cases that the alert has to do with, and those that it can be added to."""
    cases = active_cases(user, alert.dataset)
    overlaps = overlaps_of(alert, cases)
    choices = dict.fromkeys([*(overlap.case for overlap in overlaps), *cases[:CASES_LISTED]])
    own = next((overlap.case for overlap in overlaps if overlap.has_row), None)
    likely = likely_case(alert.dataset, overlaps)
    return {"overlaps": overlaps, "own_case": own, "likely_case": likely, "cases": list(choices)}


def undo_context(user: User, last: Alert | None) -> dict[str, Any]:
    """What the keys can do with an alert that has been decided."""
    return {
        "last": last,
        "related_count": len(related_by(user, last)) if last else 0,
        "flagged": len(flagged_with(user, last)) if last else 0,
        "may_confirm_related": last and may_confirm_related(last),
    }


@dataset_page(Permission.VIEW)
def picture(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    alert = find_alert(request, alert_id)
    gallery = gallery_for(alert, PanelForm(request.GET).value_of("tab"))
    return render(request, "desk/_pictures.html", {"alert": alert, "gallery": gallery})


@dataset_view(Permission.VIEW)
def entity(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    """Flagging a row posts here, and gets the panel back with the row marked."""
    alert, panel, layout = find_alert(request, alert_id), PanelForm(request.GET), RowLayout(dataset)
    flagged = None
    if request.method == "POST":
        flagged = flag_row(request.user, dataset, PanelForm(request.POST).value_of("key"))
    rows, entities = surroundings_of(alert), layout.entities(alert)
    if not (rows and entities):
        return HttpResponse()
    tab, more = panel.value_of("tab") % len(entities), panel.value_of("more")
    records = records_of(request.user, alert, rows, entities)
    record = records[tab]
    neighbours = neighbours_of(request.user, alert, rows, record.entity, MANY_NEIGHBOURS if more else NEIGHBOURS)
    names = layout.beside(record.entity, named_columns(alert))
    references = {each.column: each.reference for each in entities_in(alert)}
    context = {
        "alert": alert,
        "layout": layout,
        **undo_context(request.user, flagged),
        "tab": tab,
        "more": more,
        "records": records,
        "record": record,
        "table": layout.table(neighbours, names),
        "verdicts": latest_verdicts(request.user, alert, record.reviewed[: MANY_NEIGHBOURS if more else VERDICTS]),
        "rule_query": rule_query({name: references.get(name) for name in record.entity}),
    }
    return render(request, "desk/_entity.html", context)


@dataset_page(Permission.VIEW)
def similar(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    verdicts = similar_verdicts(request.user, find_alert(request, alert_id), SIMILAR)
    return render(request, "desk/_similar.html", {"verdicts": verdicts, "layout": RowLayout(dataset)})


@dataset_page(Permission.VIEW)
def elsewhere(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    alert = find_alert(request, alert_id)
    sightings = sightings_of(request.user, entities_in(alert))
    context = {"alert": alert, "sightings": sightings, "case": case_elsewhere(request.user, alert, sightings)}
    return render(request, "entities/_elsewhere.html", context)


@dataset_page(Permission.VIEW)
def cited(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    alert, layout = find_alert(request, alert_id), RowLayout(dataset)
    named = list(dict.fromkeys([alert.key, *cited_keys(alert)]))
    rows = list_rows(request.user, dataset, sorted(named[:CITED]))
    table = layout.table(rows, layout.beside((), named_columns(alert)))
    context = {"table": table, "own": alert, "cut": len(named[CITED:])}
    return render(request, "desk/_cited.html", context)


@dataset_page(Permission.VIEW)
def related(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    alert, layout = find_alert(request, alert_id), RowLayout(dataset)
    rows = related_rows(request.user, alert)
    context = {
        "alert": alert,
        "summary": layout.summary(alert),
        "table": layout.table(rows, layout.beside((), ())),
        "suggested": sum(row.is_suggested for row in rows),
        "is_cut": len(rows) == MAX_RELATED,
        **case_context(request.user, alert),
    }
    return render(request, "desk/_related.html", context)


@dataset_action(Permission.REVIEW)
def to_case(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    alert = find_alert(request, alert_id)
    file_alert(request, alert)
    if not request.htmx:
        return redirect("alert", dataset.pk, alert.pk)
    return render(request, "desk/_cases.html", {"alert": alert, **case_context(request.user, alert)})


def file_alert(request: Request, alert: Alert) -> None:
    """Put it in the case that the form names. A new one is named after it."""
    case = file_rows(request, alert.keys, title=RowLayout(request.dataset).summary(alert).who)
    add_related(request.user, case, [alert.pk], alert.dataset)


def file_rows(request: Request, keys: Sequence[int], title: str) -> Case:
    """Put them in the case that the form names. `title` is for a new one."""
    user, dataset = request.user, request.dataset
    if request.POST.get("case", "new") == "new":
        return case_for_rows(user, dataset, keys, title)
    case = get_case(user, None, id_in(request.POST, "case") or 0)
    add_rows(user, case, keys, dataset)
    return case
