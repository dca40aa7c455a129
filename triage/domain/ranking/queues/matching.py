"""Which of a dataset's stored rows meet a set of conditions."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import pyarrow.compute as pc

from detection.arrays import Keys, among
from detection.errors import InputError
from detection.tables.conditions import Condition
from detection.tables.matching.rows import MatchContext, check_conditions, columns_needed, longest_window, meets_all
from triage.domain.store.storage.lookups import entries_of
from triage.domain.store.storage.rows import StoredRows, read_keys, read_rows, read_span, scan_rows
from triage.models import Dataset, NamedList

MAX_CONDITIONS = 20
TOTALS_REMEMBERED = timedelta(days=90)
"""How long before the eligible rows a judged row still gets its totals. More teaches more, and reads more history."""


def context_of(dataset: Dataset, conditions: Sequence[Condition]) -> MatchContext:
    names = {condition.list_name for condition in conditions if condition.list_name}
    lists = {each.name: entries_of(each) for each in NamedList.objects.usable_in(dataset).filter(name__in=names)}
    currencies = {
        each.amount: each.currency for each in (dataset.file_roles, dataset.roles) if each.amount and each.currency
    }
    return MatchContext(dataset.timezone, dataset.roles.time, lists, currencies)


def check_against(dataset: Dataset, conditions: Sequence[Condition]) -> None:
    if len(conditions) > MAX_CONDITIONS:
        raise InputError(f'Use at most {MAX_CONDITIONS} conditions. "is one of" or a list holds many values in one.')
    check_conditions(conditions, dataset.column_types, context_of(dataset, conditions))


def matching_keys(dataset: Dataset, conditions: Sequence[Condition]) -> Keys:
    """Of all stored rows, in rising order."""
    context = context_of(dataset, conditions)
    columns = columns_needed(conditions, context)
    # A window must not be cut where one part ends and the next begins.
    parts = [read_rows(dataset, columns)] if longest_window(conditions) else scan_rows(dataset, columns)
    found = [_meeting(conditions, part, context) for part in parts]
    return np.sort(np.concatenate([np.empty(0, np.int64), *found]))


def matching_among(dataset: Dataset, conditions: Sequence[Condition], keys: Keys, recent: Keys) -> Keys:
    """Those of the keys that match. Totals are worked out from `TOTALS_REMEMBERED` before the `recent` rows."""
    context = context_of(dataset, conditions)
    columns = columns_needed(conditions, context)
    window = longest_window(conditions)
    if not window:
        return _meeting(conditions, read_keys(dataset, keys, columns), context)
    time = str(context.time)
    earliest = pc.min(read_keys(dataset, recent, [time]).values[time]).as_py()
    if earliest is None:
        return keys[:0]
    since = earliest - TOTALS_REMEMBERED if len(recent) < len(keys) else earliest
    stored = read_span(dataset, since - window, None, columns)
    has_whole_window = pc.greater_equal(stored.values[time], since).to_numpy()
    found = stored.keys[meets_all(conditions, stored.values, context) & has_whole_window]
    return found[among(found, keys)]


def _meeting(conditions: Sequence[Condition], stored: StoredRows, context: MatchContext) -> Keys:
    return stored.keys[meets_all(conditions, stored.values, context)] if conditions else stored.keys
