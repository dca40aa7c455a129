"""Records that are bound to their reader. Pages, the API, exports and messages read a record's texts only so."""

from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

from django.db.models import Model

from detection.tables.conditions import Condition
from triage.domain.core.visits import current_visit
from triage.domain.store.privacy.blindness import disclosed_score, disclosed_slot
from triage.domain.store.privacy.fields import TEXTS, each_text
from triage.domain.store.privacy.masks import Mask
from triage.domain.store.privacy.reader import Reader, reader_of
from triage.models import Alert, Case, Dataset, NamedList, Rule
from triage.models.calibrations import DriftNotice

Showing = Callable[[Reader, Any], Any]


def _by_text(field: str, show: Callable[[Reader, str], str]) -> Showing:
    return lambda reader, record: each_text(getattr(record, field), partial(show, reader))


def _conditions(reader: Reader, rule: Rule) -> list[Condition]:
    """A masked value is given as a reference, which an edit can send back."""
    return [each if reader.reveals else each.with_texts(reader.reference) for each in rule.conditions]


def _figures(reader: Reader, notice: DriftNotice) -> list:
    """They are a column's quartiles, or the shares of its values."""
    return [] if notice.column in reader.columns else each_text(notice.figures, reader.sentence)


SHOWINGS: dict[tuple[type[Model], str], Showing] = {
    (model, field): _by_text(field, show)
    for model, texts in TEXTS.items()
    for fields, show in (
        (texts.prose, Reader.text),
        (texts.settings, Reader.setting),
        (texts.sentences + texts.worked_out, Reader.sentence),
    )
    for field in fields
} | {
    (Alert, "cells"): lambda reader, alert: reader.cells(alert.cells),
    (Alert, "explanation"): lambda reader, alert: reader.explanation(alert.reasons),
    (Alert, "score"): lambda reader, alert: disclosed_score(alert),
    (Alert, "slot"): lambda reader, alert: disclosed_slot(alert),
    (Alert, "start"): lambda reader, alert: None if reader.masks_time else alert.start,
    (Alert, "end"): lambda reader, alert: None if reader.masks_time else alert.end,
    (Case, "conclusion"): lambda reader, case: reader.text(case.conclusion),
    (Alert, "reasons"): lambda reader, alert: reader.reasons(alert.reasons),
    (DriftNotice, "figures"): _figures,
    (NamedList, "entries"): lambda reader, named: reader.entries(named.entries),
    (Rule, "conditions"): _conditions,
}


class Shown:
    """Has a record's attributes, and those of the records that it leads to, as the reader may see them."""

    def __init__(self, record: Model, reader: Reader | None = None) -> None:
        """Without a reader, it is for the answer to this request."""
        self._record, self._reader = record, reader

    def __getattr__(self, name: str) -> Any:
        record = self._record
        if show := SHOWINGS.get((type(record), name)):
            value = show(self._reader or _reader_for(record), record)
        else:
            value = shown(getattr(record, name), self._reader)
        setattr(self, name, value)
        return value


def shown(thing: Any, reader: Reader | None = None) -> Any:
    """Bound to its reader, if it is a record that can hold a value."""
    return Shown(thing, reader) if type(thing) in TEXTS else thing


def restored(record: Model, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Changes to a record, with the real values back where an edited text still has their masks."""
    texts, reader = TEXTS[type(record)], _reader_for(record)
    mask = Mask(reader.dataset, others=[Mask(other.dataset) for other in reader.others])
    edited = [name for name in texts.prose + texts.settings if isinstance(changes.get(name), str)]
    return {**changes, **{name: mask.restored(changes[name], getattr(record, name)) for name in edited}}


def restore(edited: Model, stored: Model) -> None:
    """The same for a copy of the record that already has the changes."""
    vars(edited).update(restored(stored, vars(edited)))


def _reader_for(record: Model) -> Reader:
    if isinstance(record, Dataset):
        return reader_of(record)
    owner: Any = reduce(getattr, TEXTS[type(record)].way.split("__")[:-1], record)
    # By the id first, so that a list of records does not fetch its dataset for each.
    reader = current_visit().readers.get(owner.dataset_id) or reader_of(owner.dataset or Dataset())
    return reader.of_case(owner.pk) if isinstance(owner, Case) else reader
