"""Putting rows in the case that a form's `case` field names."""

from collections.abc import Sequence

from triage.domain.desk.cases.contents import add_rows
from triage.domain.desk.cases.finding import get_case
from triage.domain.desk.cases.lifecycle import case_for_rows
from triage.models import Case
from triage.web.access import Request
from triage.web.desk.inputs import id_in


def file_rows(request: Request, keys: Sequence[int], title: str) -> Case:
    """`title` is for a new case."""
    user, dataset = request.user, request.dataset
    if request.POST.get("case", "new") == "new":
        return case_for_rows(user, dataset, keys, title)
    case = get_case(user, None, id_in(request.POST, "case") or 0)
    add_rows(user, case, keys, dataset)
    return case
