"""The actors that are followed, and the rows that have gathered under one's incident."""

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from triage.domain.core.permissions import Permission
from triage.domain.desk.browsing import in_order, list_rows
from triage.domain.desk.deciding.following import Activity, activities_for, activity_of
from triage.domain.desk.deciding.related import MAX_RELATED
from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.storage.rows import read_keys
from triage.models import Dataset
from triage.web.access import Request, dataset_view
from triage.web.desk.rows import RowLayout
from triage.web.desk.screen import find_alert


@require_safe
@dataset_view(Permission.VIEW)
def incidents(request: Request, dataset: Dataset) -> HttpResponse:
    column, reader = dataset.ranking.follow or "", reader_of(dataset)
    lines = [(reader.value(column, each.incident.actor), each) for each in activities_for(request.user, dataset)]
    return render(request, "desk/following.html", {"lines": lines, "label": RowLayout(dataset).label(column)})


@require_safe
@dataset_view(Permission.VIEW)
def panel(request: Request, dataset: Dataset, alert_id: int) -> HttpResponse:
    # Asked first, so that a ranking which ends meanwhile is waited for once more.
    is_ranking = dataset.jobs.unfinished().filter(kind="rerank").exists()
    alert, layout = find_alert(request, alert_id), RowLayout(dataset)
    activity = activity_of(request.user, alert)
    if activity is None:
        return HttpResponse()
    column, is_own = str(dataset.ranking.follow), alert in activity.incident.alerts
    rows = list_rows(request.user, dataset, _keys_to_show(dataset, activity)) if is_own else []
    names, suspicious = layout.beside([column], ()), set(activity.suspicious)
    context = {
        "alert": alert,
        "activity": activity,
        "incident": activity.incident,
        "label": layout.label(column),
        "is_own": is_own,
        "is_ranking": is_ranking,
        "table": [(row, layout.fields(row.row.cells, names, row.key), row.key in suspicious, [column]) for row in rows],
        "suggested": min(len(activity.suspicious), len(rows)),
    }
    return render(request, "desk/_following.html", context)


def _keys_to_show(dataset: Dataset, activity: Activity) -> list[int]:
    """The suspicious rows and then the others, each newest first."""
    time, suspicious = dataset.roles.time, set(activity.suspicious)
    newest_first = in_order(read_keys(dataset, activity.keys, [time] if time else []), time, descending=True)
    return sorted(newest_first.tolist(), key=lambda key: key not in suspicious)[:MAX_RELATED]
