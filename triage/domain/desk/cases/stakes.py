"""The money in a case. It is kept by dataset, since a reader sees only the rows of their own."""

from collections.abc import Container, Mapping

from django.db.models import QuerySet

from detection.currencies import unit_of
from detection.errors import InputError
from detection.money import Money
from triage.domain.core.errors import Conflict
from triage.domain.core.permissions import datasets_of
from triage.domain.desk.review.amounts import money_columns, total_of
from triage.domain.store.storage.rows import read_keys
from triage.models import Case, CaseRow, Dataset, User

Stakes = Mapping[str, dict[str, float]]
"""By a dataset's id and then by currency. A typed amount is under the case's own dataset."""


def stakes_of(case: Case) -> Stakes:
    if case.closed_at:
        return case.closing_stakes or {}
    if case.amount_at_stake is None:
        return _stakes_in(case, case.rows.all())
    return {str(case.dataset_id): Money.of([(case.currency, case.amount_at_stake)]).by_currency}


def amount_at_stake(user: User, case: Case) -> Money | None:
    """None if nobody gave one and the rows have no amounts."""
    return total_in(stakes_of(case), datasets_of(user).in_bulk())


def total_in(stakes: Stakes, dataset_ids: Container[int]) -> Money | None:
    shown = [Money(amounts) for dataset_id, amounts in stakes.items() if int(dataset_id) in dataset_ids]
    return sum(shown, Money()) if shown else None


def name_currency(user: User, case: Case) -> None:
    """Typed amounts are in the currency of the case's rows, unless it names one."""
    case.currency = unit_of(case.currency)
    if case.currency or not (case.amount_at_stake or case.amount_recovered):
        return
    currencies = list(_amount_of(user, case, case.rows.all()).by_currency)
    if len(currencies) == 1:
        case.currency = currencies[0]
    elif money_columns(case.dataset)[1:]:
        raise InputError("Its rows are not of one currency. Say in the case's details which one you mean.")


def merged_stake(user: User, case: Case, into: Case) -> float | None:
    """None while it is the sum of the rows. A typed amount is taken to include its case's rows."""
    if case.amount_at_stake is None and into.amount_at_stake is None:
        return None
    stakes = [amount_at_stake(user, each) or Money() for each in (case, into)]
    if {currency for stake in stakes for currency in stake.by_currency} - {into.currency}:
        raise Conflict("These cases are in different currencies. Clear the typed amount at stake, then merge them.")
    shared = _amount_of(user, case, case.rows.filter(key__in=into.rows.values("key")))
    first, second, both = (each.by_currency.get(into.currency, 0) for each in (*stakes, shared))
    return max(first + second - both, first, second, 0)


def merged_currency(case: Case, into: Case) -> str:
    typed = {each.currency for each in (case, into) if each.amount_at_stake or each.amount_recovered}
    if len(typed) > 1:
        raise Conflict("These cases have typed amounts in different currencies. Give them in one, then merge them.")
    return next(iter(typed), into.currency)


def _amount_of(user: User, case: Case, rows: QuerySet[CaseRow]) -> Money:
    return total_in(_stakes_in(case, rows), datasets_of(user).in_bulk()) or Money()


def _stakes_in(case: Case, rows: QuerySet[CaseRow]) -> Stakes:
    """Another dataset's readings are no money, even if they have the role of an amount."""
    others = Dataset.objects.filter(pk__in=rows.values("dataset")).exclude(pk=case.dataset_id)
    stakes = {}
    for dataset in (case.dataset, *(other for other in others if other.roles.has_stakes)):
        keys = list(rows.filter(dataset=dataset).values_list("key", flat=True))
        if (total := total_of(read_keys(dataset, keys, money_columns(dataset)).values, dataset)) is not None:
            stakes[str(dataset.pk)] = total.by_currency
    return stakes
