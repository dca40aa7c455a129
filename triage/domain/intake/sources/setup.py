"""Adding, changing and trying a dataset's sources."""

from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.utils.timezone import now

from detection.errors import InputError
from detection.tables.options import ReadOptions
from detection.tables.reading import draft_table
from triage.domain.core.audit import audit
from triage.domain.core.changes import record_change
from triage.domain.core.clearance import refuse_while_paused
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require, require_dataset_creator
from triage.domain.intake.datasets.choices import choose, chosen_in
from triage.domain.intake.datasets.loading_rule import LoadingRule, Mode, rule_of, set_rule
from triage.domain.intake.datasets.settings import create_dataset
from triage.domain.intake.outcomes.imports import id_columns
from triage.domain.intake.sources import files, queries
from triage.domain.intake.sources.runs import RECOUNT_INTERVAL, request_pull
from triage.domain.store.privacy.reader import Reader
from triage.domain.store.privacy.shown import restore
from triage.models import AuditAction, Feeds, Pull, Source, User

WHAT_IS_READ = ("connection", "feeds", "query", "cursor_column")
"""A change to one of these makes the source start from the beginning."""
HOW_OUTCOMES_ARE_READ = ("id_column", "outcome_column", "all_incidents")
"""So does a change to one of these, in a source of outcomes."""
SETTINGS = [*WHAT_IS_READ, "name", *HOW_OUTCOMES_ARE_READ, "look_back", "time_limit"]
SETTINGS += ["pattern", "quiet_minutes", "every_minutes", "counted_from", "is_active"]
PREVIEW_ROWS = 10
PREVIEW_SECONDS = 20
PREVIEW_BYTES = 50 * 2**20


@dataclass(frozen=True)
class Preview:
    caption: str
    header: list[str]
    rows: list[list[str]]


def save_source(user: User, source: Source) -> None:
    """An active source is pulled at once."""
    dataset = source.dataset
    require(user, Permission.MANAGE, dataset)
    _check(source)
    with locked(dataset):
        _adopt_row_id(source)
        before = Source.objects.filter(pk=source.pk).first()
        if before is None:
            source.save()
            record_change(dataset, user, f"Source {source.name}", after=source.connection)
        else:
            restore(source, before)
            _update(user, before, source)
        if source.is_active:
            request_pull(source)


@transaction.atomic
def start_dataset(user: User, source: Source) -> None:
    """Save the source together with its unsaved dataset. The first pull suggests the roles."""
    source.dataset = create_dataset(user, name=source.dataset.name, timezone=source.dataset.timezone)
    save_source(user, source)


def pull_now(user: User, source: Source) -> None:
    """Also tries again the files that were given up, and looks for late rows."""
    require(user, Permission.MANAGE, source.dataset)
    refuse_while_paused()
    with locked(source.dataset):
        source.pulls.filter(state=Pull.State.FAILED).update(tries=1)
        source.pulls.update(counted_at=now() - RECOUNT_INTERVAL)
        request_pull(source)


def start_over(user: User, source: Source) -> None:
    """Read everything again. Rows that are stored already are matched, as in any upload."""
    require(user, Permission.MANAGE, source.dataset)
    with locked(source.dataset):
        _forget_pulls(source)
        record_change(source.dataset, user, f"Source {source.name}", after="started over")
        request_pull(source)


def remove_source(user: User, source: Source) -> None:
    """The rows that it brought stay."""
    require(user, Permission.MANAGE, source.dataset)
    with locked(source.dataset):
        record_change(source.dataset, user, f"Source {source.name}", source.connection, "removed")
        source.delete()


def preview_source(user: User, source: Source) -> Preview:
    """Test the connection and read a few rows. Neither the source nor its dataset has to be saved."""
    dataset = source.dataset
    if dataset.pk:
        require(user, Permission.MANAGE, dataset)
    else:
        require_dataset_creator(user)
    refuse_while_paused()
    _check(source)
    audit(AuditAction.EXPORT, user, f'Preview of connection "{source.connection}"', dataset if dataset.pk else None)
    caption, rows = _preview_file(source) if source.connection.holds_files else _preview_query(source)
    reader = Reader(dataset)
    shown = [["" if cell is None else str(cell) for cell in reader.cells(row).values()] for row in rows]
    return Preview(caption, list(rows[0]) if rows else [], shown)


def _check(source: Source) -> None:
    source.full_clean(exclude=["dataset", "last_run_at", "last_success_at", "unmatched"])
    if not (source.connection.holds_files or (source.query and source.cursor_column)):
        raise InputError("A database source needs a query and a cursor column.")
    if source.feeds == Feeds.LOOKUP and not source.id_column:
        raise InputError("Give the lookup's key as the id column.")
    if source.feeds == Feeds.OUTCOMES and not id_columns(source.dataset):
        raise InputError("A source of outcomes needs a dataset with a row id or a key. Choose one on its columns page.")


def _adopt_row_id(source: Source) -> None:
    """Naming the id column chooses it as the dataset's row id."""
    dataset, name = source.dataset, source.id_column
    if source.feeds != Feeds.ROWS or not name:
        return
    dataset.refresh_from_db()
    if dataset.columns and name != dataset.file_roles.row_id:
        raise InputError(f'"{name}" is not this dataset\'s row id. Give it that role on the columns page.')
    chosen = chosen_in(dataset)
    others = [column for column in chosen.columns if column != dataset.file_roles.row_id]
    choose(dataset, replace(chosen, columns=(*others, name)))
    dataset.roles = replace(dataset.file_roles, row_id=name)
    by_id = LoadingRule(Mode.KEY, (name,), is_chosen=True)
    if rule_of(dataset) in (None, by_id):
        set_rule(dataset, by_id)
    dataset.save(update_fields=["stored_roles", "stored_rule", "chosen"])


def _update(user: User, before: Source, source: Source) -> None:
    changed = [name for name in SETTINGS if getattr(before, name) != getattr(source, name)]
    source.save(update_fields=changed)
    for name in changed:
        subject = f"Source {source.name}: {name.replace('_', ' ')}"
        record_change(source.dataset, user, subject, getattr(before, name), getattr(source, name))
    if set(changed) & {*WHAT_IS_READ, *(HOW_OUTCOMES_ARE_READ if source.feeds == Feeds.OUTCOMES else ())}:
        _forget_pulls(source)


def _forget_pulls(source: Source) -> None:
    source.pulls.all().delete()
    Source.objects.filter(pk=source.pk).update(started_at=now(), failures=0, error="", unmatched={})


def _preview_query(source: Source) -> tuple[str, list[dict[str, Any]]]:
    with queries.opened(source, min(source.time_limit, PREVIEW_SECONDS)) as query:
        rows = query.sample(PREVIEW_ROWS)
    return "The query works." if rows else "The query works, and gives no rows yet.", rows


def _preview_file(source: Source) -> tuple[str, list[dict[str, Any]]]:
    place = files.place_for(source, PREVIEW_SECONDS)
    entries = files.complete_files(place, source.pattern)
    small = [entry for entry in entries if entry.size <= PREVIEW_BYTES]
    caption = f"The connection works. Complete files that match: {len(entries):,}."
    if not small:
        return caption, []
    with files.scratch_file() as path:
        with path.open("wb") as file:
            place.copy(small[-1], file)
        table = draft_table(path, ReadOptions(timezone=source.dataset.timezone), PREVIEW_ROWS)
    queries.check_columns(source, table.values.column_names)
    return f"{caption} These rows are from {small[-1].name}.", table.values[:PREVIEW_ROWS].to_pylist()
