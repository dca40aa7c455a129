"""What may be shown of a dataset's values. Rows are stored whole, and masked on their way out."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import cycle
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from django.utils.crypto import salted_hmac

from detection.account_numbers import (
    DOTS,
    SHORTEST,
    compact,
    find_account_numbers,
    is_account_number,
    mask_account_numbers,
)
from detection.errors import InputError
from triage.domain.store.privacy.known_values import KnownValues, spelled
from triage.domain.store.privacy.mentions import Span, is_mention, outermost, replaced
from triage.domain.store.storage.rows import read_newest
from triage.models import Dataset

SEALED = "~"
TAG_LENGTH = 6
IDS_SAMPLED = 100


class Mask:
    """Hides card numbers and IBANs in any value, and every value of the columns that a lead chose."""

    def __init__(self, dataset: Dataset, *, reveals: bool = False, others: Iterable["Mask"] = ()) -> None:
        """`others` are the masks of further datasets whose values a typed text may name."""
        self.dataset = dataset
        self.reveals = reveals
        self.others = list(others)

    @cached_property
    def columns(self) -> frozenset[str]:
        masked = [] if self.reveals else self.dataset.masked_columns
        if not masked:
            return frozenset()
        mentioned = self.dataset.mentioned_values.values_list("column", flat=True).distinct()
        removed = set(mentioned) - self.dataset.column_types.keys()
        return frozenset([*masked, *self.dataset.added.reading(masked), *removed])

    def value(self, column: str, value: Any) -> Any:
        """The value itself, or a text in its place."""
        if value is None or self.reveals:
            return value
        text = spelled(value)
        if column in self.columns and not is_account_number(text):
            # The tag tells one value from another, and says nothing else about it.
            return f"{DOTS} {salted_hmac(self._purpose, text, algorithm='sha256').hexdigest()[:TAG_LENGTH]}"
        # A message may hold what a masked column was drawn from.
        masked = self.text(text) if column in self._free_texts else mask_account_numbers(text)
        if masked == text or (column == self.dataset.stored_roles.get("row_id") and self._row_ids_are_not_cards):
            return value
        return masked

    def hides(self, column: str, value: Any) -> bool:
        return value is not None and str(self.value(column, value)) != str(value)

    def cells(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        return {column: self.value(column, value) for column, value in cells.items()}

    def text(self, text: str, *, is_prose: bool = True) -> str:
        """What a person typed, searched for the masked values of any row."""
        hidden = self.hidden_in(text, is_prose=is_prose)
        return replaced(text, hidden, hidden.__getitem__)

    def hidden_in(self, text: str, *, is_prose: bool = True) -> dict[Span, str]:
        """What is shown in each place of the text that is masked."""
        hidden = {span: mask for other in self.others for span, mask in other.hidden_in(text).items()}
        if not self.reveals:
            hidden |= {span: mask_account_numbers(text[slice(*span)]) for span in find_account_numbers(text)}
        for span, column, value in self._known.find(text) if self.columns else ():
            if is_mention(text, span, column, is_prose=is_prose):
                hidden[span] = self.value(column, value)
        return {span: hidden[span] for span in outermost(hidden)}

    def entries(self, entries: Iterable[str]) -> list[str]:
        """A list's entries. Those that would look the same are numbered, so that an edit tells which one went."""
        shown, seen = [], Counter[str]()
        for entry in entries:
            text = self.text(entry)
            seen[text] += 1
            shown.append(text if seen[text] == 1 else f"{text} ({seen[text]})")
        return shown

    def restored_entries(self, edited: Iterable[str], stored: list[str]) -> list[str]:
        real = dict(zip(self.entries(stored), stored, strict=True))
        entries = [real.get(entry.strip(), entry) for entry in edited]
        if unknown := next((entry for entry in entries if DOTS in entry), None):
            raise InputError(f'"{unknown}" is a mask, and stands for no value of this list. Give the value itself.')
        return entries

    def restored(self, edited: str, stored: str) -> str:
        """An edit of a text that was shown masked, with the real values back in the places of their masks."""
        if DOTS not in edited:
            return edited
        behind: dict[str, list[str]] = defaultdict(list)
        for span, mask in self.hidden_in(stored).items():
            behind[mask].append(stored[slice(*span)])
        for mask in sorted(behind, key=len, reverse=True):
            values, pieces = behind[mask], edited.split(mask)
            if len(pieces) - 1 not in (0, len(values)) and len({compact(value) for value in values}) > 1:
                raise InputError(f"{mask} stands for several values here. Reveal them, then make this change.")
            edited = pieces[0] + "".join(value + piece for value, piece in zip(cycle(values), pieces[1:]))
        return edited

    def reference(self, column: str, value: Any) -> str:
        """Stands for the value in a link or a form field. It is the value's own text, unless that is masked."""
        text = str(value)
        if not Mask(self.dataset).hides(column, value):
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
        shown, whole, query = str(self.value(column, value)).casefold(), spelled(value).casefold(), query.casefold()
        return query in shown or query == whole or (is_account_number(query) and query in whole)

    @cached_property
    def _known(self) -> KnownValues:
        return KnownValues(self.dataset, self.columns)

    @cached_property
    def _free_texts(self) -> set[str]:
        return set(self.dataset.roles.texts) - self.columns

    @property
    def _purpose(self) -> str:
        return f"mask of dataset {self.dataset.pk}"

    @cached_property
    def _cipher(self) -> AESSIV:
        return AESSIV(salted_hmac(f"{self._purpose}: key", "", algorithm="sha512").digest())

    @cached_property
    def _row_ids_are_not_cards(self) -> bool:
        """One long id in forty passes for a card by chance, and programs match rows by their ids."""
        column = self.dataset.stored_roles["row_id"]
        ids = [str(each) for each in read_newest(self.dataset, IDS_SAMPLED, [column]).values[column].to_pylist()]
        long_numbers = [each for each in ids if each.isdigit() and len(each) >= SHORTEST]
        return 2 * sum(map(is_account_number, long_numbers)) < len(long_numbers)
