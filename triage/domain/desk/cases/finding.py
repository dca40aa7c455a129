"""Which cases a person sees."""

from dataclasses import dataclass

from django.db.models import Count, F, Q, QuerySet

from triage.domain.core.errors import NotFound
from triage.domain.store.privacy.reader import Reader, reader_of
from triage.models import Alert, Case, CaseEntry, CaseRow, CaseStatus, Dataset, User
from triage.models.cases import CaseQuerySet

ACTIVE = "active"


@dataclass(frozen=True)
class CaseSearch:
    """Whatever is left blank does not narrow the search."""

    text: str = ""
    status: str = ""
    """One status, or `ACTIVE`."""
    owner: str = ""
    priority: str = ""


def cases_for(user: User) -> CaseQuerySet:
    """Of any dataset. A case that already held the row which the user is reviewing blind would tell its verdict."""
    seconds = Alert.objects.open_second_reviews().filter(holder=user)
    cases = Case.objects.all()
    for dataset, key, served_at in seconds.values_list("dataset", "key", "served_at"):
        telling = CaseRow.objects.filter(case__dataset=dataset, key=key, added_at__lt=served_at).values("case")
        cases = cases.exclude(Q(pk__in=telling) | Q(merged_into__in=telling))
    return cases


def get_case(user: User, dataset: Dataset, case_id: int) -> Case:
    case = cases_for(user).filter(dataset=dataset, pk=case_id).select_related("owner", "dataset").first()
    if case is None:
        raise NotFound("No case with this number is on show in this dataset.")
    return case


def find_cases(user: User, dataset: Dataset, search: CaseSearch) -> QuerySet[Case]:
    """Those that are due soonest come first, then the newest. `text` is looked for in all that people wrote."""
    cases = cases_for(user).filter(dataset=dataset)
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
        cases = cases.filter(pk__among=_saying(search.text.casefold(), cases, reader_of(dataset)))
    return in_order(cases)


def _saying(folded: str, cases: QuerySet[Case], reader: Reader) -> set[int]:
    """The ids of those that show this text. What a mask hides is not found, or it could be spelled out."""
    texts = [(pk, text) for pk, *both in cases.values_list("pk", "title", "summary") for text in both]
    entries = CaseEntry.objects.filter(Q(case__in=cases) | Q(case__merged_into__in=cases)).exclude(text="")
    texts += [(into or pk, text) for pk, into, text in entries.values_list("case", "case__merged_into", "text")]
    return {pk for pk, text in texts if folded in text.casefold() and folded in reader.text(text).casefold()}


def in_order(cases: QuerySet[Case]) -> QuerySet[Case]:
    cases = cases.select_related("owner", "dataset").annotate(row_count=Count("rows"))
    return cases.order_by(F("closed_at").desc(nulls_first=True), F("due").asc(nulls_last=True), "-pk")
