"""The row browser, and what can be done to ticked rows wherever they are listed."""

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.utils.html import format_html

from detection.errors import InputError
from triage.domain.core.permissions import Permission
from triage.domain.desk.browsing import RowSearch, check_filter, export_rows, find_rows
from triage.domain.desk.cases.comments import add_comment
from triage.domain.desk.cases.overlaps import active_cases
from triage.domain.desk.deciding.flags import flag_rows, undo_flags
from triage.domain.desk.review.standing import list_rows
from triage.domain.store.privacy.blindness import alerts_for
from triage.domain.store.privacy.reader import refusal_text
from triage.downloads import file_response
from triage.models import AlertSlot, Dataset
from triage.web.access import Request, dataset_action, dataset_page, paginate
from triage.web.conditions import ConditionEditor
from triage.web.desk.inputs import RowsForm, id_in, report
from triage.web.desk.rows import RowLayout
from triage.web.desk.screen import file_rows, find_alert
from triage.web.forms import cleaned
from triage.web.refusals import go_back

UNDO_BUTTON = '<button class="btn btn-sm" form="ticked" name="unflag" value="{}">Undo these flags</button>'


class RowSearchForm(forms.Form):
    text = forms.CharField(label="Search every cell", required=False, max_length=200, widget=forms.SearchInput)
    sort = forms.CharField(required=False, strip=False, widget=forms.HiddenInput)
    ascending = forms.BooleanField(required=False, widget=forms.HiddenInput)


@dataset_page(Permission.VIEW)
def rows(request: Request, dataset: Dataset) -> HttpResponse:
    form, editor = RowSearchForm(request.GET), ConditionEditor(dataset, request.GET, check_filter)
    context = {"form": form, "editor": editor, "cases": active_cases(request.user, dataset)}
    try:
        search = _search(form, editor)
        key = id_in(request.GET, "key")  # A link to one row.
        page = paginate(request, find_rows(dataset, search) if key is None else [key])
    except InputError as error:
        return render(request, "entities/rows.html", context | {"error": None if editor.error else refusal_text(error)})
    table = RowLayout(dataset).table(list_rows(request.user, dataset, list(page)))
    context |= {"page": page, "table": table, "search": search, "sorted_by": search.sort or dataset.roles.time}
    return render(request, "entities/rows.html", context)


@dataset_page(Permission.VIEW)
def export(request: Request, dataset: Dataset, suffix: str) -> FileResponse:
    search = _search(RowSearchForm(request.GET), ConditionEditor(dataset, request.GET, check_filter))
    return file_response(dataset, "rows", suffix, export_rows(request.user, dataset, search))


@dataset_action(Permission.REVIEW)
def act_on_ticked(request: Request, dataset: Dataset) -> HttpResponse:
    if alert_id := id_in(request.POST, "unflag"):
        count = undo_flags(request.user, find_alert(request, alert_id))
        messages.success(request, f"{count:,} flag{pluralize(count, ' is,s are')} undone.")
        return go_back(request)
    form = cleaned(RowsForm(request.POST))
    keys = form["key"]
    if request.POST.get("action") == "flag":
        result = flag_rows(request.user, dataset, keys, request.POST.get("note", ""))
        report(request, result, "row", "flagged as confirmed")
        flags = alerts_for(request.user, dataset).filter(key__among=result.changed, slot=AlertSlot.FLAGGED)
        if flag := flags.order_by("pk").last():
            messages.info(request, format_html(UNDO_BUTTON, flag.pk))
        return go_back(request)
    case = file_rows(request, keys, request.POST.get("title") or f"{len(keys):,} row{pluralize(len(keys))}")
    if note := request.POST.get("note", "").strip():
        add_comment(request.user, case, note)
    messages.success(request, f"The ticked row{pluralize(len(keys), ' is,s are')} in this case.")
    return redirect("case", case.dataset_id, case.pk)


def _search(form: RowSearchForm, editor: ConditionEditor) -> RowSearch:
    if editor.error:
        raise InputError(editor.error)
    typed = cleaned(form)
    return RowSearch(typed["text"], editor.conditions, typed["sort"], not typed["ascending"])
