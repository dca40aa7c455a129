"""One alert on the screen, and the panels that load after it."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from triage.domain.errors import NotFound
from triage.domain.permissions import Permission
from triage.domain.review.bulk import GONE
from triage.domain.review.chances import chance_of
from triage.domain.review.flags import flag_row
from triage.domain.review.notes import entries_on, last_words
from triage.domain.review.precedents import latest_verdicts, named_columns, neighbours_of, records_of, similar_verdicts
from triage.domain.review.search import disclosed_slot
from triage.domain.review.surroundings import surroundings_of
from triage.models import Alert, Dataset, Note, User
from triage.web.access import Request, dataset_view
from triage.web.desk.inputs import IdField
from triage.web.desk.pictures import gallery_for
from triage.web.desk.rows import RowLayout
from triage.web.desk.rules import rule_query

NEIGHBOURS = 7
MANY_NEIGHBOURS = 200
VERDICTS = 5
SIMILAR = 4


class PanelForm(forms.Form):
    """Which of a panel's tabs is open, and whether it shows more rows."""

    tab = forms.IntegerField(min_value=0, required=False)
    more = forms.BooleanField(required=False)
    key = IdField(required=False)

    def value_of(self, name: str) -> int:
        self.is_valid()
        return self.cleaned_data.get(name) or 0


def find_alert(request: Request, alert_id: int) -> Alert:
    alert = request.dataset.alerts.blind_for(request.user).select_related("queue").filter(pk=alert_id).first()
    if alert is None:
        raise NotFound(GONE)
    return alert


def alert_context(user: User, alert: Alert) -> dict[str, Any]:
    """What is needed to read the alert. Pictures and other rows load after it, so that they never hold it up."""
    layout, named, entries = RowLayout(alert.dataset), named_columns(alert), entries_on(alert)
    reasons = layout.reasons(alert)
    return {
        "alert": alert,
        "layout": layout,
        "summary": layout.summary(alert),
        "roles": layout.roles,
        "fields": layout.fields(alert.cells, layout.in_reading_order(named)),
        "named": named,
        "reasons": reasons,
        "has_figures": any(reason.get("actual") is not None for reason in reasons),
        "slot": disclosed_slot(alert),
        "chance": chance_of(alert),
        "has_entity": bool(layout.entities(alert)),
        "entries": entries,
        "own_words": last_words(user, entries),
        "chosen_reason": next((each.reason for each in entries if isinstance(each, Note) or each.decision), ""),
        "now": timezone.now(),
    }


@require_safe
@dataset_view(Permission.VIEW)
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
    context = {
        "alert": alert,
        "layout": layout,
        "flagged": flagged,
        "tab": tab,
        "more": more,
        "records": records,
        "record": record,
        "table": [(neighbour, layout.fields(neighbour.row.cells, names)) for neighbour in neighbours],
        "verdicts": latest_verdicts(request.user, alert, record.reviewed[: MANY_NEIGHBOURS if more else VERDICTS]),
        "rule_query": rule_query({name: alert.cells.get(name) for name in record.entity}),
    }
    return render(request, "desk/_entity.html", context)


@require_safe
@dataset_view(Permission.VIEW)
def similar(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    verdicts = similar_verdicts(request.user, find_alert(request, alert_id), SIMILAR)
    return render(request, "desk/_similar.html", {"verdicts": verdicts, "layout": RowLayout(dataset)})
