"""Lists of values that rules share by name, in their own dataset and in others."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from django.utils import timezone

from detection.errors import InputError
from detection.tables.options import ReadOptions
from detection.tables.reading import draft_table
from detection.tables.table import Format, Table, as_text
from triage.domain.core.changes import record_change
from triage.domain.core.errors import Conflict
from triage.domain.core.permissions import Permission, require
from triage.domain.ranking.queues.deriving import changing_columns
from triage.domain.ranking.queues.rulebook import follow_rules
from triage.domain.ranking.queues.rules import active_rules, check_rule
from triage.domain.store.privacy.reader import Reader
from triage.domain.store.storage.files import delete_on_commit
from triage.domain.store.storage.lookups import MOST_ENTRIES
from triage.domain.store.storage.rows import storable
from triage.models import Dataset, NamedList, Rule, User

_NO_SEPARATOR = "\x1f"
_DIVIDER = re.compile("[,;|](?! )|\t")


def list_named(dataset: Dataset, name: str) -> NamedList:
    """The dataset's own, or else a new one."""
    named = NamedList.objects.usable_in(dataset).filter(name=name).first()
    if named and named.dataset_id != dataset.pk:
        raise Conflict(f'The list "{name}" is shared by another dataset, and is changed there.')
    return named or NamedList(dataset=dataset, name=name, entries=[], version=0)


def save_list(user: User, dataset: Dataset, name: str, entries: Iterable[str], seen: int | None = None) -> NamedList:
    """Make the list, or replace its entries. `seen` is the version that the editor saw, and 0 for a new list."""
    require(user, Permission.MANAGE, dataset)
    named = list_named(dataset, name)
    if named.key:
        raise InputError(f'"{name}" is a lookup. Refresh it from a file.')
    before, entries = named.entries, _tidied(Reader(dataset).restored_entries(entries, named.entries))
    if entries != before:
        require_seen(named, seen)
        with changing_list(named):
            named.entries = entries
            added, removed = len(set(entries) - set(before)), len(set(before) - set(entries))
            record_change(dataset, user, f'List "{name}"', after=f"{added:,} added, {removed:,} removed")
    return named


def share_list(user: User, named: NamedList, datasets: Collection[Dataset]) -> None:
    """With just these other datasets. It takes a lead of both to begin or end a share."""
    require(user, Permission.MANAGE, named.dataset)
    sharing = set(named.datasets) - {named.dataset}
    with _changing_columns_of(sharing ^ (set(datasets) - {named.dataset})) as changed:
        for dataset in changed:
            require(user, Permission.MANAGE, dataset)
            if dataset in sharing:
                named.shares.filter(dataset=dataset).delete()
            elif NamedList.objects.usable_in(dataset).filter(name=named.name).exists():
                raise Conflict(f'"{dataset}" has a list of this name already.')
            else:
                named.shares.create(dataset=dataset)
            for told in (named.dataset, dataset):
                change = "no longer shared" if dataset in sharing else "shared"
                record_change(told, user, f'List "{named}" of {named.dataset}', after=f"{change} with {dataset}")


def remove_list(user: User, named: NamedList) -> None:
    """Refused while a rule or a derived column uses it."""
    require(user, Permission.MANAGE, named.dataset)
    with _changing_columns_of(named.datasets):
        record_change(named.dataset, user, "List removed", before=named)
        delete_on_commit(named.paths)
        named.delete()


def rules_using(named: NamedList, dataset: Dataset) -> list[Rule]:
    rules = active_rules(dataset)
    return [rule for rule in rules if any(condition.list_name == named.name for condition in rule.conditions)]


def require_seen(named: NamedList, seen: int | None) -> None:
    if seen not in (None, named.version):
        cause = "was changed after you opened it" if seen else "already exists"
        raise Conflict(f'The list "{named}" {cause}. Open it to see what it holds now.')


@contextmanager
def changing_list(named: NamedList) -> Iterator[None]:
    """Saves it as its next version, which the rules and columns of every dataset that uses it then follow."""
    with _changing_columns_of(named.datasets if named.pk else [named.dataset]) as datasets:
        require_seen(list_named(named.dataset, named.name), named.version)
        rules = [rule for dataset in datasets for rule in rules_using(named, dataset)]
        yield
        named.version, named.changed_at = named.version + 1, timezone.now()
        named.save()
        for rule in rules:
            _check_still_fits(rule)
        for dataset in {rule.dataset for rule in rules}:
            follow_rules(dataset)


def entries_typed(text: str, shown: Collection[str] = ()) -> list[str]:
    """One on each line, or several ids with commas between them. An entry that was `shown` stays whole."""
    entries: list[str] = []
    for line in map(str.strip, text.splitlines()):
        pieces = [piece.strip() for piece in re.split("[,;\t]", line) if piece.strip()]
        entries += pieces if line not in shown and all(map(_is_id, pieces)) else [line]
    return entries


def entries_in(path: Path, *, has_header: bool) -> list[str]:
    """The first column of a file in any format that an upload may have, as written. Its lines may differ in length."""
    options = ReadOptions(header_row=int(has_header))
    # A header of several names says how the lines are divided. Otherwise each line must speak for itself.
    with suppress(InputError):
        if has_header and len((table := draft_table(path, options)).names) > 1 and not table.notices:
            return _first_column(table)
    lines = draft_table(path, replace(options, separator=_NO_SEPARATOR))
    cells = _first_column(lines)
    if lines.layout.format is not Format.DELIMITED:
        return cells
    is_divided = any(map(_DIVIDER.search, lines.names)) or 2 * sum(map(bool, map(_DIVIDER.search, cells))) > len(cells)
    return [_first_field(cell, is_divided=is_divided) for cell in cells]


def _first_column(table: Table) -> list[str]:
    return as_text(table.written.column(0)).drop_null().to_pylist()


def _first_field(line: str, *, is_divided: bool) -> str:
    """A comma is part of a name, as in "Smith,John", unless an id stands before it or the file has columns."""
    first = re.split("[,;|\t]", line)[0]
    if _is_id(first.strip()):
        return first
    return _DIVIDER.split(line)[0] if is_divided else line.partition("\t")[0]


def _is_id(text: str) -> bool:
    return bool(re.fullmatch(r"[\w.@:/+-]+", text) and re.search(r"[\d@]|\w\.\w", text))


@contextmanager
def _changing_columns_of(datasets: Iterable[Dataset]) -> Iterator[list[Dataset]]:
    """Locked in one order, so that two changes cannot wait for each other."""
    ordered = sorted(datasets, key=lambda dataset: dataset.pk)
    with ExitStack() as changes:
        for dataset in ordered:
            changes.enter_context(changing_columns(dataset))
        yield ordered


def _tidied(entries: Iterable[str]) -> list[str]:
    tidy = list(dict.fromkeys(storable(entry.strip()) for entry in entries if entry.strip()))
    if not 0 < len(tidy) <= MOST_ENTRIES:
        raise InputError(f"A list holds from 1 to {MOST_ENTRIES:,} values, and this one has {len(tidy):,}.")
    return tidy


def _check_still_fits(rule: Rule) -> None:
    try:
        check_rule(rule)
    except InputError as error:
        raise InputError(f"The list was not saved, since a rule could no longer use it. {error.markup}") from None
