"""A dataset's uploads: adding one, following it, and removing it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path

from triage.domain.core.permissions import Permission
from triage.domain.intake.datasets.loading_rule import rule_of
from triage.domain.intake.uploads.drafts import reopen_as_draft, start_draft
from triage.domain.intake.uploads.receiving import mark_known_normal
from triage.domain.intake.uploads.removal import loss_from_removing, remove_upload, uploads_being_removed
from triage.models import Dataset
from triage.web.access import Request, dataset_action, dataset_page, dataset_view, paginate
from triage.web.uploads.forms import FileForm

PAGE_SIZE = 50


@dataset_page(Permission.VIEW)
def upload_list(request: Request, dataset: Dataset) -> HttpResponse:
    page = paginate(request, dataset.uploads.select_related("job", "user").order_by("-pk"), PAGE_SIZE)
    leaving = uploads_being_removed(dataset)
    is_busy = bool(leaving) or any(not upload.is_finished for upload in page)
    context = {"page": page, "leaving": leaving, "is_busy": is_busy, "form": FileForm(), "rule": rule_of(dataset)}
    return render(request, "uploads/list.html", context)


@dataset_action(Permission.MANAGE)
def add(request: Request, dataset: Dataset) -> HttpResponse:
    form = FileForm(request.POST, request.FILES)
    if not form.is_valid():
        messages.error(request, "Choose a file first.")
        return redirect("uploads", dataset.pk)
    return redirect("preview", dataset.pk, start_draft(request.user, form.cleaned_data["file"], dataset).pk)


@dataset_page(Permission.VIEW)
def detail(request: Request, dataset: Dataset, upload_id: int) -> HttpResponse:
    return render(request, "uploads/detail.html", {"upload": get_object_or_404(dataset.uploads, pk=upload_id)})


@dataset_action(Permission.MANAGE)
def reopen(request: Request, dataset: Dataset, upload_id: int) -> HttpResponse:
    draft = reopen_as_draft(request.user, get_object_or_404(dataset.uploads, pk=upload_id))
    return redirect("preview", dataset.pk, draft.pk)


@dataset_action(Permission.MANAGE)
def known_normal(request: Request, dataset: Dataset, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(dataset.uploads, pk=upload_id)
    mark_known_normal(request.user, upload, request.POST.get("known_normal") == "yes")
    messages.success(request, "Saved. The rows are being scored again.")
    return redirect("upload", dataset.pk, upload.pk)


@dataset_view(Permission.MANAGE)
def remove(request: Request, dataset: Dataset, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(dataset.uploads, pk=upload_id)
    loss, is_asked = loss_from_removing(upload), request.method == "POST"
    if is_asked and request.POST.get("seen", str(loss)) == str(loss):
        remove_upload(request.user, upload)
        return redirect("uploads", dataset.pk)
    return render(request, "uploads/remove.html", {"upload": upload, "loss": loss, "is_stale": is_asked})


urlpatterns = [
    path("datasets/<int:dataset_id>/uploads/", upload_list, name="uploads"),
    path("datasets/<int:dataset_id>/uploads/add/", add, name="upload-add"),
    path("datasets/<int:dataset_id>/uploads/<int:upload_id>/", detail, name="upload"),
    path("datasets/<int:dataset_id>/uploads/<int:upload_id>/reopen/", reopen, name="upload-reopen"),
    path("datasets/<int:dataset_id>/uploads/<int:upload_id>/known-normal/", known_normal, name="upload-known-normal"),
    path("datasets/<int:dataset_id>/uploads/<int:upload_id>/remove/", remove, name="upload-remove"),
]
