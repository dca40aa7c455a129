"""What may be shown of the words in a case. People quote its rows there, and a new case is named after one."""

from functools import lru_cache

from triage.domain.desk.cases.contents import keys_in
from triage.domain.desk.entities.snapshots import Snapshot
from triage.domain.store.privacy.masks import Mask, mask_of
from triage.domain.store.storage.rows import Cell, read_keys
from triage.models import Attachment, Case


def case_text(mask: Mask, case: Case, text: str) -> str:
    """Hides card numbers and IBANs, and the values that the case's rows have in masked columns."""
    if mask.columns and text:
        holder = case.merged_into or case
        folded = text.casefold()
        for column, value in _values_in(Snapshot.of(holder.dataset), holder, holder.version, mask.columns):
            if str(value).casefold().removesuffix(".0") in folded:
                text = mask.text(text, {column: value})
    return mask.text(text)


def shown_name(attachment: Attachment) -> str:
    case = attachment.case
    return case_text(mask_of(case.dataset), case, attachment.name)


@lru_cache(maxsize=256)
def _values_in(snapshot: Snapshot, case: Case, version: int, columns: frozenset[str]) -> list[tuple[str, Cell]]:
    """The longest comes first, since it may contain a shorter one."""
    rows = read_keys(snapshot.dataset, keys_in(case), sorted(columns)).values
    values = [
        (column, value) for column in rows.column_names for value in rows[column].unique().drop_null().to_pylist()
    ]
    return sorted(values, key=lambda pair: -len(str(pair[1])))
