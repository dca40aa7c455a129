"""Every field that can hold one of a dataset's values. Masking and erasure both work from this table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Model, QuerySet

from triage import models
from triage.models.calibrations import DriftNotice


@dataclass(frozen=True)
class Texts:
    way: str
    """The lookup that leads from a record to its dataset."""
    prose: tuple[str, ...] = ()
    """What people typed."""
    settings: tuple[str, ...] = ()
    """Names, formulas and their history."""
    sentences: tuple[str, ...] = ()
    """The program's own, in the markup of `detection.sentences`."""
    worked_out: tuple[str, ...] = ()
    """Sentences that are properties, and so need no erasing."""
    erased_only: tuple[str, ...] = ()
    """Choices that forms send back, and what is shown by a way of its own."""

    @property
    def stored(self) -> tuple[str, ...]:
        return self.prose + self.settings + self.sentences + self.erased_only


TEXTS: dict[type[Model], Texts] = {
    models.Dataset: Texts("", settings=("guidelines",), erased_only=("verdict_reasons",)),
    models.Change: Texts("dataset", settings=("subject", "before", "after")),
    models.Draft: Texts("dataset", settings=("name",)),
    models.Upload: Texts("dataset", settings=("name",), sentences=("error", "notices")),
    models.Job: Texts("dataset", sentences=("error",)),
    models.Alert: Texts("dataset", erased_only=("category", "currency")),
    models.Verdict: Texts("alert__dataset", prose=("note",), erased_only=("reason",)),
    models.Note: Texts("dataset", prose=("note",), erased_only=("reason",)),
    models.Rule: Texts("dataset", prose=("name", "note"), worked_out=("words", "title")),
    models.NamedList: Texts("dataset", prose=("entries",)),
    models.DerivedColumn: Texts("dataset", settings=("formula",)),
    models.Case: Texts("dataset", prose=("title", "summary", "closing_note"), erased_only=("currency",)),
    models.CaseEntry: Texts("case__dataset", prose=("text",)),
    models.Attachment: Texts("case__dataset", prose=("name",)),
    models.OutcomeImport: Texts("dataset", settings=("name",)),
    DriftNotice: Texts("dataset", sentences=("text", "figures")),
    models.Study: Texts("dataset", erased_only=("findings",)),
    models.Source: Texts("dataset", settings=("name", "query"), sentences=("error",)),
    models.Pull: Texts("source__dataset", settings=("name",), sentences=("error",), worked_out=("cause",)),
    models.Attempt: Texts("delivery__event__dataset", sentences=("error",)),
}


def records_with_texts(dataset: models.Dataset) -> Iterator[QuerySet]:
    """Of each model, those that may name the dataset's values. Other datasets' cases that held its rows may too."""
    for model, texts in TEXTS.items():
        yield model._base_manager.filter(**{texts.way or "pk": dataset.pk})
    cases = models.Case.objects.having_borrowed_from(dataset)
    yield from (cases, *(model.objects.filter(case__in=cases) for model in (models.CaseEntry, models.Attachment)))


def each_text(data: Any, change: Callable[[str], str]) -> Any:
    """A text, or any JSON with each of its texts changed. The names in it are the program's own."""
    if isinstance(data, dict):
        return {name: each_text(value, change) for name, value in data.items()}
    if isinstance(data, list | tuple):
        return [each_text(value, change) for value in data]
    return change(data) if isinstance(data, str) and data else data
