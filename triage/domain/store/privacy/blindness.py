"""What is kept from a person so that reviews stay blind. The desk reads alerts, notes and cases only through this.

While a second review is open, its first review is hidden from everyone who had no part in it, and so are the rows that
were confirmed with it. An alert that is still open does not say why it got its slot.
"""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.timezone import now

from triage.domain.core.permissions import datasets_of
from triage.models import Alert, AlertSlot, Case, CaseRow, Dataset, Note, User, Verdict
from triage.models.alerts import AlertQuerySet
from triage.models.cases import CaseQuerySet

BLIND_FOR = timedelta(days=1)
"""How long a second review may stay open, with the first one hidden."""


def alerts_for(user: User, dataset: Dataset | None = None) -> AlertQuerySet:
    """Without a dataset, those of every one."""
    return (dataset.alerts if dataset else Alert.objects).exclude(_is_hidden_from(user))


def hidden_from(user: User, dataset: Dataset) -> AlertQuerySet:
    return dataset.alerts.filter(_is_hidden_from(user))


def alerts_to_block_by(user: User, dataset: Dataset) -> AlertQuerySet:
    """Only the reviewer is kept blind. If everyone were, a card would be unblocked during its second review."""
    return dataset.alerts.exclude(_is_repeated_by(_open_second_reviews().filter(holder=user)))


def available_to(user: User, alerts: AlertQuerySet) -> AlertQuerySet:
    return alerts.free_for(user).filter(_is_new_to(user)).exclude(_is_hidden_from(user))


def verdicts_for(user: User, dataset: Dataset) -> QuerySet[Verdict]:
    """With those on withdrawn alerts."""
    return Verdict.objects.filter(alert__in=Alert.with_withdrawn.filter(dataset=dataset).exclude(_is_hidden_from(user)))


def notes_for(user: User, dataset: Dataset) -> QuerySet[Note]:
    return dataset.notes.exclude(alert__slot=AlertSlot.SECOND).exclude(key__in=hidden_from(user, dataset).values("key"))


def cases_for(user: User) -> CaseQuerySet:
    """Of all their datasets. One that already held the row which they are reviewing blind would tell its verdict."""
    seconds = _open_second_reviews().filter(holder=user)
    cases = Case.objects.filter(dataset__in=datasets_of(user))
    for dataset, key, served_at in seconds.values_list("dataset", "key", "served_at"):
        telling = CaseRow.objects.filter(dataset=dataset, key=key, added_at__lt=served_at).values("case")
        cases = cases.exclude(Q(pk__in=telling) | Q(merged_into__in=telling))
    return cases


def disclosed_slot(alert: Alert) -> str:
    """An audit or a second review is told apart only once it has been decided."""
    return alert.slot if alert.decision or alert.slot in (AlertSlot.WATCHLIST, AlertSlot.FLAGGED) else ""


def disclosed_score(alert: Alert) -> float | None:
    """No open alert shows its score, since an audit's is far below its neighbours'."""
    return alert.score if alert.decision else None


def _open_second_reviews() -> AlertQuerySet:
    # SQLite uses the index for "> 0", and scans every alert for "is not null".
    return Alert.objects.open().filter(repeats__gt=0, served_at__gt=now() - BLIND_FOR)


def _is_new_to(user: User) -> Q:
    """Not the second review of one's own verdict. Written as a join, SQLite reads all of the user's verdicts."""
    own_first_verdicts = Verdict.objects.filter(alert=OuterRef("repeats"), user=user)
    return Q(repeats=None) | Q(~Exists(own_first_verdicts))


def _is_hidden_from(user: User) -> Q:
    return _is_repeated_by(_open_second_reviews().filter(_is_new_to(user)))


def _is_repeated_by(seconds: AlertQuerySet) -> Q:
    firsts = seconds.values("repeats")
    # Given "or" in place of a union, PostgreSQL reads every alert.
    return Q(pk__in=firsts.union(Alert.with_withdrawn.filter(confirmed_with__in=firsts).values("pk")))
