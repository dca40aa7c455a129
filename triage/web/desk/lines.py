"""The panel that shows an alert's text among the lines around it."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.http import HttpResponse
from django.shortcuts import render

from triage.domain.core.permissions import Permission
from triage.domain.desk.review.lines import lines_around, marked
from triage.domain.store.privacy.reader import Cell
from triage.models import Dataset
from triage.web.access import Request, dataset_page
from triage.web.desk.rows import RowLayout
from triage.web.desk.screen import PanelForm, find_alert

LINES, MANY_LINES = 3, 25
BESIDE = 4
"""Entities and categories shown before a line's text."""


@dataclass(frozen=True)
class Line:
    day: str
    clock: str
    labels: list[str]
    texts: list[list[tuple[str, bool]]]
    """Each text in pieces, of which some are marked."""
    is_own: bool
    is_covered: bool


@dataset_page(Permission.VIEW)
def lines(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    alert, layout, more = find_alert(request, alert_id), RowLayout(dataset), PanelForm(request.GET).value_of("more")
    own, covered = layout.summary(alert).alert, set(alert.keys)
    around = lines_around(alert, MANY_LINES if more else LINES)
    by_key = {key: _line(layout, row.cells, [], is_covered=key in covered) for key, row in around.items()}
    by_key[alert.key] = _line(layout, own.cells, [reason.text for reason in own.reasons], is_own=True)
    shown = [by_key[key] for key in sorted(by_key)]
    return render(request, "desk/_lines.html", {"alert": alert, "lines": shown, "more": more})


def _line(
    layout: RowLayout, cells: Mapping[str, Cell], reasons: list[str], *, is_own: bool = False, is_covered: bool = False
) -> Line:
    roles = layout.roles
    texts = [field.text for field in layout.fields(cells, roles.texts) if field.text]
    named = [name for name in layout.names if name in (*roles.entities, *roles.categories)]
    labels = [field.text for field in layout.fields(cells, named) if field.text and field.text not in " ".join(texts)]
    when = layout.fields(cells, [roles.time])[0].text if roles.time else ""
    day, _, clock = when.partition(", ")
    return Line(day, clock, labels[:BESIDE], [marked(text, reasons) for text in texts], is_own, is_covered)
