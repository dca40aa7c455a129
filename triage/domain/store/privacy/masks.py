"""What may be shown of a dataset's values. Rows are stored whole, and masked on their way out."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from django.core.exceptions import PermissionDenied
from django.utils.crypto import salted_hmac

from detection.account_numbers import DOTS, SHORTEST, is_account_number, mask_account_numbers
from detection.tables.table import ColumnType
from triage.domain.core.audit import audit
from triage.domain.core.permissions import Permission, permissions_of
from triage.domain.core.visits import current_visit
from triage.domain.store.derived_columns import column_types, derived_from
from triage.domain.store.storage.rows import read_newest
from triage.models import AuditAction, Dataset

SEALED = "~"
TAG_LENGTH = 6
IDS_SAMPLED = 100
FIGURES = ("actual", "expected", "low", "high")
_QUOTED = re.compile(r'"[^"]*"')


class Mask:
    """Hides card numbers and IBANs in any value, and every value of the columns that a lead chose.

    Use it directly for what is stored or sent elsewhere, and through `mask_of` for the answer to a request.
    """

    def __init__(self, dataset: Dataset, *, reveals: bool = False) -> None:
        self._dataset = dataset
        self.reveals = reveals
        masked = [] if reveals else dataset.masked_columns
        self.columns = frozenset([*masked, *derived_from(dataset, masked)])

    def value(self, column: str, value: Any) -> Any:
        """The value itself, or a text in its place."""
        if value is None or self.reveals:
            return value
        text = _text_of(value)
        masked = mask_account_numbers(text)
        if column in self.columns and not is_account_number(text):
            # The tag tells one value from another, and says nothing else about it.
            return f"{DOTS} {salted_hmac(self._purpose, text, algorithm='sha256').hexdigest()[:TAG_LENGTH]}"
        if masked == text:
            return value
        if column == self._dataset.stored_roles.get("row_id") and self._row_ids_are_not_cards:
            current_visit().row_ids.add(text)
            return value
        return masked

    def hides(self, column: str, value: Any) -> bool:
        return value is not None and str(self.value(column, value)) != str(value)

    def cells(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        return {column: self.value(column, value) for column, value in cells.items()}

    def text(self, text: str, cells: Mapping[str, Any] | None = None) -> str:
        """Free text, such as a note. Given the row that it is about, it hides that row's masked values too."""
        if self.reveals:
            return text
        for column in self.columns:
            if cells and cells.get(column) not in (None, ""):
                own = re.compile(rf"(?<!\w){re.escape(_text_of(cells[column]))}(?!\w)", re.IGNORECASE)
                text = own.sub(self.value(column, cells[column]), text)
        return mask_account_numbers(text)

    def reason(self, reason: Mapping[str, Any], cells: Mapping[str, Any]) -> dict[str, Any]:
        """One of an alert's stored reasons. It may quote other rows' values of a masked column, or give its figures."""
        masked = [column for column in reason.get("columns", ()) if self._may_be_masked(column)]
        if measured := [column for column in masked if column not in self._texts]:
            text = f"Stands out by {' and '.join(measured)}, which is masked"
            return {**reason, **dict.fromkeys(FIGURES), "text": text}
        text = self.text(reason["text"], cells)
        if masked:
            plain = {f'"{value}"' for value in self.cells(cells).values()}
            text = _QUOTED.sub(lambda quoted: quoted[0] if quoted[0] in plain else f'"{DOTS}"', text)
        return {**reason, "text": text}

    def message(self, text: str) -> str:
        """A notice or an error about a file. It may quote a whole line, in which the columns cannot be told apart."""
        if not self.columns:
            return self.text(text)
        for column in self.columns:
            if place := re.search(rf'Column "{re.escape(column)}"(, row [\d,]+)?', text):
                return f"{place[0]}: a masked cell could not be read for certain. Reveal says more."
        names = {f'"{column["name"]}"' for column in self._dataset.columns}
        # A quoted line has quotes of its own, so what is not a column's name runs to the last one.
        quotes = re.compile("|".join([*map(re.escape, names), '".*"']))
        return self.text(quotes.sub(lambda quoted: quoted[0] if quoted[0] in names else f'"{DOTS}"', text))

    def reference(self, column: str, value: Any) -> str:
        """Stands for the value in a link or a form field. It is the value's own text, unless that is masked."""
        text = str(value)
        if not Mask(self._dataset).hides(column, value):
            return text
        return SEALED + urlsafe_b64encode(self._cipher.encrypt(text.encode(), [column.encode()])).decode().rstrip("=")

    def resolve(self, column: str, reference: str) -> str:
        """The text of the value that a reference stands for. What a person typed comes back as it is."""
        if reference.startswith(SEALED):
            with suppress(ValueError, InvalidTag):
                sealed = urlsafe_b64decode(reference.removeprefix(SEALED) + "==")
                return self._cipher.decrypt(sealed, [column.encode()]).decode()
        return reference

    def may_match(self, column: str, value: Any, query: str) -> bool:
        """Whether a search may find this value. Matching any part of it would spell out what is masked."""
        if not self.hides(column, value):
            return True
        shown, whole, query = str(self.value(column, value)).casefold(), _text_of(value).casefold(), query.casefold()
        return query in shown or query == whole or (is_account_number(query) and query in whole)

    def _may_be_masked(self, column: str) -> bool:
        """A reason outlives a derived column, and then nothing says whether that read a masked one."""
        return column in self.columns or (bool(self.columns) and column not in self._types)

    @cached_property
    def _types(self) -> dict[str, ColumnType]:
        return column_types(self._dataset)

    @cached_property
    def _texts(self) -> set[str]:
        return set(self._dataset.columns_of_type(ColumnType.TEXT))

    @property
    def _purpose(self) -> str:
        return f"mask of dataset {self._dataset.pk}"

    @cached_property
    def _cipher(self) -> AESSIV:
        return AESSIV(salted_hmac(f"{self._purpose}: key", "", algorithm="sha512").digest())

    @cached_property
    def _row_ids_are_not_cards(self) -> bool:
        """One long id in forty passes for a card by chance, and programs match rows by their ids."""
        column = self._dataset.stored_roles["row_id"]
        ids = [str(each) for each in read_newest(self._dataset, IDS_SAMPLED, [column]).values[column].to_pylist()]
        long_numbers = [each for each in ids if each.isdigit() and len(each) >= SHORTEST]
        return 2 * sum(map(is_account_number, long_numbers)) < len(long_numbers)


def mask_of(dataset: Dataset) -> Mask:
    """The mask for the answer to this request. Asking with `?reveal=true` needs the permission, and is logged."""
    visit = current_visit()
    if visit.asks_to_reveal and dataset.pk not in visit.revealed:
        if not (visit.user and Permission.REVEAL in permissions_of(visit.user, dataset)):
            visit.asks_to_reveal = False  # The page that says so is masked.
            raise PermissionDenied("You may not reveal this dataset's masked values. Ask its lead.")
        audit(AuditAction.REVEAL, visit.user, visit.path, dataset)
        visit.revealed.add(dataset.pk)
    return Mask(dataset, reveals=visit.asks_to_reveal)


def _text_of(value: Any) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
