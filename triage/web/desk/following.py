"""The actors that are followed, and the rows that have gathered under one's incident."""

from django.http import HttpResponse
from django.shortcuts import render

from triage.domain.core.permissions import Permission
from triage.domain.desk.cases.overlaps import case_of_incident
from triage.domain.desk.deciding.following import activities_for, activity_of, gathered_rows
from triage.models import Dataset
from triage.web.access import Request, dataset_page
from triage.web.desk.rows import RowLayout
from triage.web.desk.screen import find_alert


@dataset_page(Permission.VIEW)
def incidents(request: Request, dataset: Dataset) -> HttpResponse:
    label = RowLayout(dataset).label(dataset.ranking.follow or "")
    return render(request, "desk/following.html", {"activities": activities_for(request.user, dataset), "label": label})


@dataset_page(Permission.VIEW)
def panel(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    # Asked first, so that a ranking which ends meanwhile is waited for once more.
    is_ranking = dataset.jobs.unfinished().filter(kind="rerank").exists()
    alert, layout = find_alert(request, alert_id), RowLayout(dataset)
    activity = activity_of(request.user, alert)
    if activity is None:
        return HttpResponse()
    column, is_own = str(dataset.ranking.follow), alert in activity.incident.alerts
    rows = gathered_rows(request.user, activity) if is_own else []
    context = {
        "alert": alert,
        "activity": activity,
        "incident": activity.incident,
        "case": case_of_incident(request.user, activity.incident) if rows else None,
        "label": layout.label(column),
        "is_own": is_own,
        "is_ranking": is_ranking,
        "table": layout.table(rows, layout.beside([column], ())),
        "suggested": min(len(activity.suspicious), len(rows)),
    }
    return render(request, "desk/_following.html", context)
