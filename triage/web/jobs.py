"""A dataset's background jobs."""

from collections.abc import Callable

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from triage.domain.core.jobs.controls import cancel_job, dismiss_job, get_job, list_jobs, retry_job, uploads_of
from triage.domain.core.jobs.kinds import KINDS
from triage.domain.core.permissions import Permission
from triage.models import Dataset, Job, User
from triage.web.access import Request, dataset_page, paginate

PAGE_SIZE = 50


@dataset_page(Permission.VIEW)
def job_list(request: Request, dataset: Dataset) -> HttpResponse:
    page = paginate(request, list_jobs(dataset), PAGE_SIZE)
    files = uploads_of(dataset, page)
    context = {
        "page": page,
        "jobs": [(job, KINDS[job.kind].label, files.get(job.pk)) for job in page],
        "is_busy": any(not job.is_finished for job in page),
    }
    return render(request, "jobs/list.html", context)


@require_POST
def act(request: Request, job_id: int, action: Callable[[User, Job], object]) -> HttpResponse:
    job = get_job(request.user, job_id)
    action(request.user, job)
    return redirect("jobs", job.dataset_id)


urlpatterns = [
    path("datasets/<int:dataset_id>/jobs/", job_list, name="jobs"),
    path("jobs/<int:job_id>/cancel/", act, {"action": cancel_job}, name="job-cancel"),
    path("jobs/<int:job_id>/retry/", act, {"action": retry_job}, name="job-retry"),
    path("jobs/<int:job_id>/dismiss/", act, {"action": dismiss_job}, name="job-dismiss"),
]
