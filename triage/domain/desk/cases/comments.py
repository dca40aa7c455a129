"""Comments on a case, and the people whom they name with an @."""

import re
from collections.abc import Iterable
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from detection.errors import InputError
from triage.domain.core.permissions import Permission, permissions_of
from triage.domain.desk.cases.history import changing, link_to
from triage.domain.desk.review.notes import tidied
from triage.domain.outgoing.events import record_event
from triage.models import Case, CaseEntry, EntryKind, EventType, Mention, User

SENT_TWICE_WITHIN = timedelta(minutes=1)
MAX_MENTIONS = 50
_MENTION = re.compile(r"(?<![\w@])@([\w.@+-]+)")


def add_comment(user: User, case: Case, text: str) -> CaseEntry:
    text = tidied(text, "A comment")
    if not text:
        raise InputError("Write the comment first.")
    with changing(user, case):
        recent = case.entries.filter(created_at__gt=timezone.now() - SENT_TWICE_WITHIN)
        if same := recent.filter(user=user, kind=EntryKind.COMMENT, text=text).first():
            return same
        comment = case.entries.create(user=user, kind=EntryKind.COMMENT, text=text)
        mention(comment, _named_in(text, case))
    return comment


def mention(entry: CaseEntry, people: Iterable[User]) -> None:
    """Put the entry in their inboxes, and tell them. Its author is left out."""
    if others := [person for person in people if person != entry.user]:
        Mention.objects.bulk_create(Mention(entry=entry, user=person) for person in others)
        data = {"by": entry.user.username, "case": entry.case_id}
        record_event(entry.case.dataset, EventType.MENTIONED, data, link=link_to(entry.case), to=others)


def mark_read(user: User, case: Case) -> None:
    unread = user.mentions.filter(Q(entry__case=case) | Q(entry__case__merged_into=case), is_read=False)
    if unread.exists():  # Otherwise a visit would wait for SQLite's write lock.
        unread.update(is_read=True)


def _named_in(text: str, case: Case) -> list[User]:
    """Only those who may see the case. A name may end in a full stop, and so may the sentence."""
    written = list(dict.fromkeys(_MENTION.findall(text)))
    if len(written) > MAX_MENTIONS:
        raise InputError(f"A comment can mention at most {MAX_MENTIONS} people.")
    names = [Q(username__iexact=name) | Q(username__iexact=name.rstrip(".-")) for name in written]
    people = User.objects.filter(Q(*names, _connector=Q.OR), is_active=True) if names else []
    return [person for person in people if Permission.VIEW in permissions_of(person, case.dataset)]
