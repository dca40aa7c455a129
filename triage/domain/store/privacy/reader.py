"""The one door for a dataset's values: what a given reader may see of its rows, its sentences and typed text."""

from collections import defaultdict
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.core.exceptions import PermissionDenied
from numpy.typing import ArrayLike

from detection.account_numbers import DOTS, mask_account_numbers
from detection.errors import InputError
from detection.reasons import Picture, Reason
from detection.sentences import Form, Quote, Sentence
from detection.tables.table import ColumnType
from triage.domain.core.audit import audit
from triage.domain.core.permissions import Permission, permissions_of
from triage.domain.core.visits import current_visit
from triage.domain.store.privacy.blindness import hidden_from
from triage.domain.store.privacy.masks import Mask
from triage.domain.store.storage.rows import Cell, Row, fetch_rows, read_newest
from triage.models import AuditAction, CaseEntry, Dataset, User

UNEXPLAINED = "It ranks high as a whole"
"""Stands in for reasons that all rest on hidden verdicts. To have none would itself be a hint."""


@dataclass(frozen=True)
class ShownReason:
    text: str
    columns: tuple[str, ...] = ()
    related: tuple[int, ...] = ()
    actual: float | None = None
    expected: float | None = None
    low: float | None = None
    high: float | None = None
    picture: Picture | None = None


class Reader(Mask):
    """Get the reader of a request's answer from `reader_of`. One that is made directly is for messages."""

    def __init__(self, dataset: Dataset, user: User | None = None, *, reveals: bool = False) -> None:
        super().__init__(dataset, reveals=reveals)
        self._user = user

    @property
    def masks_time(self) -> bool:
        return bool(self.columns) and self.dataset.roles.time in self.columns

    def of_case(self, case_id: int) -> "Reader":
        """What is written in a case is also masked as in each other dataset whose rows it has held."""
        if case_id not in self._other_datasets:
            return self
        reader = copy(self)
        reader.others = [reader_of(dataset) for dataset in self._other_datasets[case_id]]
        return reader

    def rows(self, keys: ArrayLike) -> dict[int, Row]:
        return {key: replace(row, cells=self.cells(row.cells)) for key, row in fetch_rows(self.dataset, keys).items()}

    def newest(self, column: str, count: int) -> list[Cell]:
        values = read_newest(self.dataset, count, [column]).values[column]
        return [self.value(column, value) for value in values.to_pylist()]

    def sentence(self, markup: str) -> str:
        """The program's own words stay, but for a card number in a name that they repeat."""
        return self._worded(Sentence.parse(markup).edited(self._without_cards))

    def setting(self, markup: str) -> str:
        """A name, a formula or a line of the settings' history, which mixes typed text with the program's numbers."""
        return self._worded(Sentence.parse(markup).edited(lambda words: self.text(words, is_prose=False)))

    def reasons(self, stored: list[Mapping[str, Any]]) -> list[ShownReason]:
        reasons = [shown for each in stored if (shown := self.reason(Reason(**each))).text]
        return reasons if reasons or not stored else [ShownReason(UNEXPLAINED)]

    def explanation(self, stored: list[Mapping[str, Any]]) -> str:
        return "; ".join(each.text for each in self.reasons(stored))

    def reason(self, reason: Reason) -> ShownReason:
        columns, text = tuple(reason.columns), self.sentence(reason.markup)
        measured = [name for name in columns if self._is_masked(name) and self._types.get(name) is not ColumnType.TEXT]
        if not measured:
            figures = reason.actual, reason.expected, reason.low, reason.high
            return ShownReason(text, columns, tuple(reason.related), *figures, reason.picture)
        # A ratio or a weekday also tells of a value. A rule's reason has none: it holds only what a lead typed.
        if text and all(quote.form is not Form.TYPED for quote in reason.sentence.quotes):
            text = f"Stands out by {' and '.join(measured)}, which is masked"
        return ShownReason(text, columns, tuple(reason.related))

    def _worded(self, sentence: Sentence) -> str:
        return sentence.worded(self._quote, lambda row: row in self._hidden_verdicts)

    def _quote(self, quote: Quote) -> str:
        if quote.form is Form.TYPED:
            return str(self.value(quote.column, quote.value)) if quote.column else self.text(quote.value)
        if quote.form is Form.CELL and quote.column in self._types:
            return str(self.value(quote.column, quote.value))
        if quote.column is None and quote.value in self._types:
            return self._without_cards(quote.value)  # A column's name, from a file's header.
        if self._is_masked(quote.column):
            return DOTS
        return quote.value if quote.form is Form.FIGURE else self.text(quote.value)

    def _without_cards(self, words: str) -> str:
        return words if self.reveals else mask_account_numbers(words)

    def _is_masked(self, column: str | None) -> bool:
        """Or may be: a line of a file has no column, and a reason outlives a derived one."""
        return column in self.columns or (bool(self.columns) and column not in self._types)

    @cached_property
    def _types(self) -> dict[str, ColumnType]:
        return self.dataset.column_types

    @cached_property
    def _other_datasets(self) -> dict[int, set[Dataset]]:
        """By case."""
        entries = CaseEntry.objects.filter(case__dataset=self.dataset.pk, other_dataset__gt=0)
        held = list(entries.values_list("other_dataset", "case", "case__merged_into").distinct())
        datasets, by_case = Dataset.objects.in_bulk([dataset for dataset, *_ in held]), defaultdict(set)
        for dataset, *cases in held:
            for case in filter(None, cases):
                by_case[case].add(datasets[dataset])
        return by_case

    @cached_property
    def _hidden_verdicts(self) -> set[int]:
        """The keys of the rows whose verdicts are being reviewed blind."""
        user = self._user or User(pk=0)  # A message is for no one who gave a verdict.
        hidden = hidden_from(user, self.dataset).only("dataset", "key", "covers")
        return {key for alert in hidden for key in alert.keys}


def reader_of(dataset: Dataset) -> Reader:
    """For the answer to this request. Asking with `?reveal=true` needs the permission, and is logged."""
    visit = current_visit()
    if dataset.pk is None:
        return Reader(dataset)
    if dataset.pk not in visit.readers:
        reveals = visit.asks_to_reveal and _allow_revealing(dataset)
        visit.readers[dataset.pk] = Reader(dataset, visit.user, reveals=reveals)
    return visit.readers[dataset.pk]


def refusal_text(error: Exception) -> str:
    """For the answer to this request. It is never revealed, since a page may keep it for the next one."""
    visit = current_visit()
    markup = error.markup if isinstance(error, InputError) else str(error)
    return Reader(visit.dataset or Dataset(), visit.user).sentence(markup)


def _allow_revealing(dataset: Dataset) -> bool:
    """The request is refused for the first dataset that it reads. Any that is shown beside it just stays masked."""
    visit = current_visit()
    if visit.user and Permission.REVEAL in permissions_of(visit.user, dataset):
        audit(AuditAction.REVEAL, visit.user, visit.path, dataset)
        return True
    if visit.readers:
        return False
    visit.asks_to_reveal = False  # The page that says so is masked.
    raise PermissionDenied("You may not reveal this dataset's masked values. Ask its lead.")
