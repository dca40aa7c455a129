"""One alert on the screen, and the panels that load after it."""

import logging
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.views.decorators.http import require_safe

from triage.domain.permissions import Permission
from triage.domain.review.precedents import latest_verdicts, named_columns, neighbours_of, records_of, similar_verdicts
from triage.domain.review.search import disclosed_slot
from triage.domain.review.surroundings import surroundings_of
from triage.domain.review.verdicts import flag_row
from triage.domain.threshold.calibrations import current_calibration
from triage.models import Alert, Dataset
from triage.web.access import Request, dataset_view
from triage.web.desk.pictures import gallery_for
from triage.web.desk.rows import RowLayout
from triage.web.desk.rules import rule_query

logger = logging.getLogger(__name__)

NEIGHBOURS = 7
MANY_NEIGHBOURS = 200
VERDICTS = 5
SIMILAR = 4
# A random audit would give itself away by a chance of next to nothing, so low chances all read alike.
LOWEST_CHANCE_SHOWN = 0.1


class PanelForm(forms.Form):
    """Which of a panel's tabs is open, and whether it shows more rows."""

    tab = forms.IntegerField(min_value=0, required=False)
    more = forms.BooleanField(required=False)
    key = forms.IntegerField(min_value=0, max_value=2**63 - 1, required=False)

    def value_of(self, name: str) -> int:
        self.is_valid()
        return self.cleaned_data.get(name) or 0


def find_alert(request: Request, alert_id: int) -> Alert:
    alerts = request.dataset.alerts.blind_for(request.user).select_related("queue")
    return get_object_or_404(alerts, pk=alert_id)


def alert_context(alert: Alert) -> dict[str, Any]:
    layout, named = RowLayout(alert.dataset), named_columns(alert)
    calibration = current_calibration(alert.dataset)
    verdicts = list(alert.verdicts.select_related("user").order_by("-pk"))
    return {
        "alert": alert,
        "summary": layout.summary(alert),
        "roles": layout.roles,
        "fields": layout.fields(alert.cells, layout.in_reading_order(named)),
        "named": named,
        "has_figures": any(reason.get("actual") is not None for reason in alert.reasons),
        "slot": disclosed_slot(alert),
        "chance": calibration.probability(alert.score) if calibration else None,
        "lowest_chance": LOWEST_CHANCE_SHOWN,
        **_first_picture(alert),
        "has_entity": bool(layout.entities(alert)),
        "verdicts": verdicts,
        "latest": next((verdict for verdict in verdicts if verdict.decision), None),
        "now": timezone.now(),
    }


def _first_picture(alert: Alert) -> dict[str, Any]:
    """The queue hands its holder the same alert until it is decided, so a failed picture must not fail the screen."""
    try:
        return {"gallery": gallery_for(alert)}
    except Exception:
        logger.exception("The picture of alert %s could not be drawn.", alert.pk)
        return {"picture_failed": True}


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
    if request.method == "POST":
        flag_row(request.user, dataset, PanelForm(request.POST).value_of("key"))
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
