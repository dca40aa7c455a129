"""What people write about an alert, with a verdict or without one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import dropwhile, pairwise

from django.db.models import Prefetch

from detection.account_numbers import DOTS
from detection.errors import InputError
from triage.domain.store.privacy.shown import restored
from triage.models import DECIDED, Alert, AlertSlot, Note, User, Verdict

MAX_NOTE_LENGTH = 10_000
WITH_NOTES: tuple[Prefetch, ...] = (
    Prefetch("verdicts", Verdict.objects.select_related("user").order_by("pk"), "fetched_verdicts"),
    Prefetch("notes", Note.objects.select_related("user").order_by("pk"), "fetched_notes"),
)
"""As plain lists: a related manager for each alert took most of an export's time."""


def tidied(text: str, what: str) -> str:
    # A browser sends each line break as two characters, having counted it as one.
    text = text.replace("\r\n", "\n").strip()
    if len(text) > MAX_NOTE_LENGTH or "\0" in text:
        raise InputError(f"{what} is plain text of at most {MAX_NOTE_LENGTH:,} characters.")
    return text


@dataclass(frozen=True)
class Words:
    """A reason and a note. None leaves the author's earlier one in place, and a blank removes it."""

    reason: str | None = None
    note: str | None = None

    def __post_init__(self) -> None:
        if self.note is not None:
            object.__setattr__(self, "note", tidied(self.note, "A note"))


NO_WORDS = Words()


def check_reason(reason: str | None, alert: Alert) -> None:
    """One that the alert was given while it was on the list may stay."""
    is_listed = not reason or reason in alert.dataset.verdict_reasons
    if not (is_listed or any(entry.reason == reason for entry in entries_on(alert))):
        raise InputError("This reason is not on the dataset's list. Choose another, or put it in the note.")


def with_values(words: Words, user: User, alert: Alert) -> Words:
    """An alert's form starts from its author's last note, which it shows masked."""
    if words.note and DOTS in words.note and (last := last_words(user, entries_on(alert))):
        return replace(words, **restored(last, {"note": words.note}))
    return words


def leave_note(user: User, alert: Alert, words: Words) -> None:
    """Keep what was written on an alert that gets no verdict yet, unless it is what the user last wrote there."""
    if words == NO_WORDS:
        return
    check_reason(words.reason, alert)
    last = last_words(user, entries_on(alert))
    reason, note = words.reason or "", with_values(words, user, alert).note or ""
    if (reason, note) != ((last.reason, last.note) if last else ("", "")):
        Note.objects.create(dataset=alert.dataset, key=alert.key, alert=alert, user=user, reason=reason, note=note)


def entries_on(alert: Alert) -> list[Verdict | Note]:
    """The alert's verdicts and its row's notes, newest first. A first and a second review keep theirs apart."""
    if alert.slot == AlertSlot.SECOND:
        notes = alert.notes.all()
    else:
        notes = Note.objects.filter(dataset=alert.dataset_id, key=alert.key).exclude(alert__slot=AlertSlot.SECOND)
    verdicts = alert.verdicts.select_related("user", "restored_by").order_by("-pk")
    entries: list[Verdict | Note] = [*verdicts, *notes.select_related("user").order_by("-pk")]
    return sorted(entries, key=lambda entry: entry.created_at, reverse=True)


def last_words(user: User, entries: Iterable[Verdict | Note]) -> Verdict | Note | None:
    """Of these entries, newest first, the user's own latest that is not an undo."""
    own = (entry for entry in entries if entry.user_id == user.pk)
    return next((entry for entry in own if isinstance(entry, Note) or entry.decision), None)


def standing_verdicts(oldest_first: Iterable[Verdict]) -> list[Verdict]:
    """The verdict that counts comes last. Before it are those that it overruled, which undos would bring back."""
    standing: list[Verdict] = []
    overruled: list[Verdict] = []
    for verdict in oldest_first:
        if not verdict.decision:
            standing, overruled = [], standing[:-1]
        elif verdict.restored_by_id:
            standing = list(dropwhile(partial(_differ, verdict), reversed(overruled)))[::-1]
        else:
            standing.append(verdict)
    return standing


def standing_notes(alert: Alert) -> list[Verdict | Note]:
    """What has been said of it and not corrected by its author, each note once. Fetch the alert `WITH_NOTES`."""
    verdicts = standing_verdicts(alert.fetched_verdicts)
    uncorrected = [earlier for earlier, later in pairwise(verdicts) if not _corrects(later, earlier)]
    entries: list[Verdict | Note] = [*alert.fetched_notes, *uncorrected, *verdicts[-1:]]
    return list({(entry.user_id, entry.note): entry for entry in entries if entry.reason or entry.note}.values())


def _differ(copy: Verdict, verdict: Verdict) -> bool:
    return (copy.user_id, copy.decision) != (verdict.user_id, verdict.decision)


def _corrects(verdict: Verdict, earlier: Verdict) -> bool:
    return verdict.user_id == earlier.user_id and earlier.decision in (*DECIDED, verdict.decision)
