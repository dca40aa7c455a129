"""Lists of values that rules share by name."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from detection.errors import InputError
from detection.tables.options import ReadOptions
from detection.tables.reading import draft_table
from detection.tables.table import as_text
from triage.domain.core.changes import record_change
from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.ranking.queues.rulebook import follow_rules
from triage.domain.ranking.queues.rules import active_rules, check_rule
from triage.domain.store.privacy.reader import Reader
from triage.domain.store.privacy.shown import Shown
from triage.domain.store.storage.rows import storable
from triage.models import Dataset, NamedList, Rule, User

MOST_ENTRIES = 100_000
LARGEST_FILE_MB = 10


def save_list(user: User, dataset: Dataset, name: str, entries: Iterable[str], seen: int | None = None) -> NamedList:
    """Make the list, or replace its entries. `seen` is the version that the editor saw, and 0 for a new list."""
    require(user, Permission.MANAGE, dataset)
    with locked(dataset):
        named = dataset.lists.filter(name=name).first() or NamedList(dataset=dataset, name=name, entries=[], version=0)
        entries = _tidied(Reader(dataset).restored_entries(entries, named.entries))
        if named.entries == entries:
            return named
        if seen is not None and seen != named.version:
            cause = "was changed after you opened it" if seen else "already exists"
            raise Conflict(f'The list "{name}" {cause}. Open it to see what it holds now.')
        rules, before = rules_using(named), named.entries
        named.entries, named.version, named.changed_at = entries, named.version + 1, timezone.now()
        named.save()
        for rule in rules:
            _check_still_fits(rule)
        added, removed = len(set(entries) - set(before)), len(set(before) - set(entries))
        record_change(dataset, user, f'List "{name}"', after=f"{added:,} added, {removed:,} removed")
        if rules:
            follow_rules(dataset)
    return named


def remove_list(user: User, named: NamedList) -> None:
    require(user, Permission.MANAGE, named.dataset)
    with locked(named.dataset):
        if rules := rules_using(named):
            raise Conflict(f"A rule still uses this list. Change or remove it first. {Shown(rules[0]).title}")
        record_change(named.dataset, user, "List removed", before=named)
        named.delete()


def rules_using(named: NamedList) -> list[Rule]:
    rules = active_rules(named.dataset)
    return [rule for rule in rules if any(condition.list_name == named.name for condition in rule.conditions)]


def entries_in(file: UploadedFile, *, has_header: bool) -> list[str]:
    """The first column of a file in any format that an upload may have, as written."""
    if (file.size or 0) > LARGEST_FILE_MB * 2**20:
        raise InputError(f"A list's file is at most {LARGEST_FILE_MB} MB.")
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "list")
        path.write_bytes(file.read())
        table = draft_table(path, ReadOptions(header_row=1 if has_header else 0))
    return as_text(table.written.column(0)).drop_null().to_pylist()


def _tidied(entries: Iterable[str]) -> list[str]:
    tidy = list(dict.fromkeys(storable(entry.strip()) for entry in entries if entry.strip()))
    if not 0 < len(tidy) <= MOST_ENTRIES:
        raise InputError(f"A list holds from 1 to {MOST_ENTRIES:,} values, and this one has {len(tidy):,}.")
    return tidy


def _check_still_fits(rule: Rule) -> None:
    try:
        check_rule(rule)
    except InputError as error:
        raise InputError(f"The list was not saved, since a rule could no longer use it. {error}") from None
