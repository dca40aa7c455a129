"""Which cases a person sees."""

from dataclasses import dataclass

from django.db.models import Count, F, Q, QuerySet

from triage.domain.core.errors import NotFound
from triage.domain.core.permissions import datasets_of
from triage.domain.desk.cases.history import entries_for
from triage.domain.store.privacy.blindness import cases_for
from triage.domain.store.privacy.shown import Shown
from triage.models import Case, CaseEntry, CaseStatus, Dataset, User

ACTIVE = "active"


@dataclass(frozen=True)
class CaseSearch:
    """Whatever is left blank does not narrow the search."""

    text: str = ""
    status: str = ""
    """One status, or `ACTIVE`."""
    owner: str = ""
    priority: str = ""


def get_case(user: User, dataset: Dataset | None, case_id: int) -> Case:
    """Without a dataset, of any of the user's."""
    cases = cases_for(user).filter(dataset=dataset) if dataset else cases_for(user)
    case = cases.filter(pk=case_id).select_related("owner", "dataset").first()
    if case is None:
        raise NotFound("No case with this number is on show in this dataset.")
    return case


def find_cases(user: User, dataset: Dataset, search: CaseSearch) -> QuerySet[Case]:
    """Those that are due soonest come first, then the newest. `text` is looked for in all that people wrote."""
    cases = cases_for(user).involving(dataset)
    if search.status == ACTIVE:
        cases = cases.active()
    elif search.status:
        cases = cases.filter(status=search.status)
    else:
        cases = cases.exclude(status=CaseStatus.MERGED)
    if search.owner:
        cases = cases.filter(owner__username=search.owner)
    if search.priority:
        cases = cases.filter(priority=search.priority)
    if search.text:
        cases = cases.filter(pk__among=_showing(search.text.casefold(), cases, user))
    return in_order(cases, user)


def _showing(folded: str, cases: QuerySet[Case], user: User) -> set[int]:
    """The ids of those that show this text. What a mask hides is not found, or it could be spelled out."""

    def shows(record: Case | CaseEntry, field: str) -> bool:
        return folded in getattr(record, field).casefold() and folded in getattr(Shown(record), field).casefold()

    entries = entries_for(user).filter(Q(case__in=cases) | Q(case__merged_into__in=cases)).exclude(text="")
    found = [case for case in cases if shows(case, "title") or shows(case, "summary")]
    found += [entry.case for entry in entries.prefetch_related("case") if shows(entry, "text")]
    return {case.merged_into_id or case.pk for case in found} | {case.pk for case in found}


def in_order(cases: QuerySet[Case], user: User) -> QuerySet[Case]:
    shown_rows = Count("rows", filter=Q(rows__dataset__in=datasets_of(user)))
    cases = cases.select_related("owner", "dataset").annotate(row_count=shown_rows)
    return cases.order_by(F("closed_at").desc(nulls_first=True), F("due").asc(nulls_last=True), "-pk")
