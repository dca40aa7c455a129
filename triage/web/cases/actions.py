"""What the buttons of a case's page do. Each goes back to that page."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from detection.errors import InputError
from triage.domain.core.errors import Conflict, NotFound
from triage.domain.core.permissions import Permission, get_dataset
from triage.domain.desk.cases.attachments import attach, get_attachment, open_attachment, remove_attachment
from triage.domain.desk.cases.comments import add_comment
from triage.domain.desk.cases.contents import remove_rows
from triage.domain.desk.cases.finding import get_case
from triage.domain.desk.cases.history import changing
from triage.domain.desk.cases.lifecycle import close_case, merge_case, reopen_case, update_case
from triage.domain.store.privacy.reader import refusal_text
from triage.downloads import attachment_response
from triage.models import Case, Dataset
from triage.web.access import Request, dataset_page, dataset_view
from triage.web.cases.forms import CloseForm, DetailsForm, MergeForm
from triage.web.cases.pages import case_page
from triage.web.desk.inputs import RowsForm, id_in
from triage.web.forms import cleaned


@dataset_view(Permission.REVIEW)
def act(request: Request, dataset: Dataset, case_id: int, step: str) -> HttpResponse:
    case = get_case(request.user, dataset, case_id)
    if step not in STEPS:
        raise NotFound("A case has no such action.")
    try:
        if request.method == "POST":  # A refusal leaves the browser here, and it may come back.
            messages.success(request, STEPS[step](request, case))
    except (Conflict, InputError) as refusal:
        if step not in ("details", "comment", "close"):
            raise
        messages.error(request, f"Not saved. {refusal_text(refusal)}")
        return _with_what_was_typed(request, step, get_case(request.user, dataset, case_id))
    return redirect("case", dataset.pk, case.merged_into_id or case.pk)


@dataset_page(Permission.VIEW)
def download(request: Request, dataset: Dataset, case_id: int, attachment_id: int) -> FileResponse:
    attachment = get_attachment(get_case(request.user, dataset, case_id), attachment_id)
    return attachment_response(open_attachment(request.user, attachment))


def _with_what_was_typed(request: Request, step: str, case: Case) -> HttpResponse:
    """What has no form any more, since someone has closed or merged the case, is offered as a comment."""
    typed: dict[str, object]
    if step == "comment":
        typed = {"comment": request.POST.get("text", "")}
    elif step == "close" and case.is_active:
        typed = {"close_form": CloseForm(case, request.POST)}
    elif step == "close":
        typed = {"comment": request.POST.get("note", "")}
    elif case.merged_into_id:
        edits = DetailsForm(case, request.POST).edits
        typed = {"comment": "\n".join(f"{field.label}: {field.typed}" for field in edits)}
    else:
        typed = {"form": DetailsForm(case, request.POST)}
    return render(request, "cases/case.html", case_page(request, case.merged_into or case) | typed)


def _details(request: Request, case: Case) -> str:
    with changing(request.user, case):
        form = DetailsForm(case, request.POST)
        cleaned(form)
        return "Saved." if update_case(request.user, case, **form.changes) else "Nothing was changed."


def _comment(request: Request, case: Case) -> str:
    text = request.POST.get("text", "")
    comment = add_comment(request.user, case, text)
    told = ", ".join(comment.mentions.values_list("user__username", flat=True))
    if told:
        return f"Your comment is in the inbox of {told}."
    return "Your comment was added." + (" It names no other member, so nobody was told." if "@" in text else "")


def _attach(request: Request, case: Case) -> str:
    if "file" not in request.FILES:
        raise InputError("Choose a file first.")
    attach(request.user, case, request.FILES.getlist("file")[0])
    return "The file is attached."


def _detach(request: Request, case: Case) -> str:
    remove_attachment(request.user, get_attachment(case, id_in(request.POST, "attachment") or 0))
    return "The attachment was removed."


def _remove_rows(request: Request, case: Case) -> str:
    dataset = get_dataset(request.user, id_in(request.POST, "dataset") or case.dataset_id)
    count = remove_rows(request.user, case, cleaned(RowsForm(request.POST))["key"], dataset)
    return f"{count:,} row{pluralize(count, ' was,s were')} taken out of the case."


def _close(request: Request, case: Case) -> str:
    with changing(request.user, case):
        form = CloseForm(case, request.POST)
        cleaned(form)
        closing: dict[str, Any] = form.changes | {"note": form.cleaned_data["note"]}
        close_case(request.user, case, **closing, seen=id_in(request.POST, "version"))
    return "The case is closed."


def _reopen(request: Request, case: Case) -> str:
    reopen_case(request.user, case, id_in(request.POST, "version"))
    return "The case is open again."


def _merge(request: Request, case: Case) -> str:
    into = get_case(request.user, case.dataset, cleaned(MergeForm(request.POST))["into"])
    merge_case(request.user, case, into, id_in(request.POST, "version"))
    return f"{case} was merged into this one."


STEPS: dict[str, Callable[[Request, Case], str]] = {
    "details": _details,
    "comment": _comment,
    "attach": _attach,
    "detach": _detach,
    "remove-rows": _remove_rows,
    "close": _close,
    "reopen": _reopen,
    "merge": _merge,
}
