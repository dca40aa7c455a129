"""What waits for me, across my datasets."""

from collections.abc import Iterable
from functools import cache

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from triage.domain.desk.inbox import inbox_of
from triage.domain.desk.review.notes import WITH_NOTES
from triage.models import Alert
from triage.web.access import Request
from triage.web.desk.rows import RowLayout

SHOWN = 50


@require_safe
def inbox(request: Request) -> HttpResponse:
    """Each alert is laid out as its own dataset has it."""
    waiting, layout_of = inbox_of(request.user), cache(RowLayout)

    def alert_lines(alerts: Iterable[Alert]) -> list[tuple]:
        lines = []
        for alert in alerts:
            with timezone.override(alert.dataset.zone):
                lines.append((alert, layout_of(alert.dataset).summary(alert)))
        return lines

    context = {
        "waiting": waiting,
        "assigned": alert_lines(waiting.assigned[:SHOWN]),
        "unsure": alert_lines(waiting.unsure.prefetch_related(*WITH_NOTES)[:SHOWN]),
        "mentions": [each.entry for each in waiting.mentions[:SHOWN]],
        "due": waiting.due[:SHOWN],
        "cases": waiting.cases[:SHOWN],
    }
    return render(request, "cases/inbox.html", context)
