"""Erasing a person from a dataset. Their rows still count, and nothing in them says whose they were."""

import secrets
from dataclasses import asdict, dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import Q
from django.utils import timezone

from detection.account_numbers import DOTS, is_account_number
from detection.arrays import Keys, Mask, among
from detection.errors import InputError
from detection.tables.names import find_column
from detection.tables.table import ColumnType, Table
from triage.domain.core.audit import audit
from triage.domain.core.changes import record_change
from triage.domain.core.jobs.lifecycle import enqueue, report_progress
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, require
from triage.domain.ranking.queues.lookups import erase_from_lookups
from triage.domain.ranking.queues.today import assess_and_rank
from triage.domain.store.privacy.eraser import Eraser, Sought
from triage.domain.store.privacy.mentioned_values import keep_mentioned_values
from triage.domain.store.privacy.mentions import LONGEST_VALUE
from triage.domain.store.privacy.reader import reader_of
from triage.domain.store.storage.revisions import revising
from triage.domain.store.storage.rows import read_keys, scan_rows, select, with_keys
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN, with_columns
from triage.domain.store.storage.tidying import delete_leftovers_of_jobs
from triage.domain.store.storage.versions import differ
from triage.domain.upkeep.erasure.erased_files import erase_from_files
from triage.domain.upkeep.erasure.erased_records import erase_from_records, erase_from_upload, wipe_free_space
from triage.models import AuditAction, Dataset, Erasure, Job, Scoring, Segment, User

FILES_DONE = 0.7
"""How far the progress bar stands once the original files are clean."""


@dataclass(frozen=True)
class Person:
    keys: Keys
    values: dict[str, set[str]]
    """By column, the texts that are in their rows and in nobody else's: their cards, addresses and the like."""

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(column, value) for column, values in self.values.items() for value in sorted(values)]


def erasable_columns(dataset: Dataset) -> list[str]:
    """Those that can name a person. Figures rest on the others."""
    roles = dataset.file_roles
    counted = {roles.amount, roles.label, *roles.scores, *dataset.added.usable}
    return [name for name in dataset.columns_of_type(ColumnType.TEXT, ColumnType.NUMBER) if name not in counted]


def request_erasure(user: User, dataset: Dataset, column: str, value: str) -> Erasure:
    """Asking again does no harm, and looks everywhere once more."""
    require(user, Permission.MANAGE, dataset)
    column = find_column(column, dataset.column_names)
    if column not in erasable_columns(dataset):
        raise InputError(f'"{column}" cannot name a person. Give a column such as their card or their user id.')
    value = reader_of(dataset).resolve(column, value).strip()
    if not 0 < len(value) <= LONGEST_VALUE:
        raise InputError(f"Give the value to erase, whole, in up to {LONGEST_VALUE} characters.")
    if DOTS in value:
        raise InputError("That is how the value is masked. Give the value itself.")
    with locked(dataset):
        salt = dataset.erasures.values_list("salt", flat=True).first() or secrets.token_hex(16)
        sought = Sought.of(column, value, salt)
        erasure, _ = dataset.erasures.update_or_create(
            column=column,
            digest=sought.digest,
            defaults={"finished_at": None, "length": sought.length},
            create_defaults={"salt": salt, "user": user, **asdict(sought)},
        )
        audit(AuditAction.ERASURE, user, f'Asked for erasure {erasure.pk}, by the column "{column}"', dataset)
        record_change(dataset, user, str(erasure), after=f'by the column "{column}"')
        erasure.job = enqueue("erase", dataset, erasure=erasure.pk)
        erasure.save(update_fields=["job"])
    return erasure


def erase(job: Job) -> None:
    """The rows go last: until then a second run can still find what is the person's."""
    dataset = job.dataset
    erasure = dataset.erasures.get(pk=job.arguments["erasure"])
    person = _find_person(dataset, erasure)
    if erasure.kept_columns is None:
        erasure.kept_columns, erasure.rows = _kept_columns(dataset, erasure, person), len(person.keys)
        erasure.other_values = [asdict(each) for each in _identifiers(dataset, person, erasure.salt)]
        erasure.save(update_fields=["kept_columns", "rows", "other_values"])
    in_rows = Eraser(dataset, [erasure])
    in_records = Eraser(dataset, [erasure], also=[Sought.of(*each, erasure.salt) for each in person.pairs])

    found_clean: set[int] = set()
    erase_from_records(dataset, in_records, person.keys, found_clean)
    dataset.drafts.all().delete()
    erase_from_lookups(dataset)
    _erase_from_rows(job, erasure, in_rows, person.keys)
    if dataset.columns:
        assess_and_rank(dataset)
    # Once more, for the alerts and notes that were made from the old rows meanwhile.
    erase_from_records(dataset, in_records, person.keys, found_clean)
    keep_mentioned_values(dataset)  # No text spells theirs now, so they are forgotten.
    delete_leftovers_of_jobs(dataset)
    wipe_free_space()

    dataset.erasures.filter(pk=erasure.pk).update(finished_at=timezone.now())
    audit(AuditAction.ERASURE, None, f"Finished erasure {erasure.pk}, of {erasure.rows:,} rows", dataset)


def clean_upload(job: Job) -> None:
    eraser = Eraser.of(job.dataset)
    for upload in job.dataset.uploads.filter(pk=job.arguments["upload"]):
        if eraser:
            erase_from_files(job.dataset, [upload], lambda table, origins: eraser.table(table))
        erase_from_upload(upload, eraser)


def _erase_from_rows(job: Job, erasure: Erasure, eraser: Eraser, keys: Keys) -> None:
    """In every stored version. Only the files that sent those rows, or that hold more than the store, are read."""
    dataset, touched, own_lines = job.dataset, [keys], _lines_of(job.dataset, keys)

    def clean_rows(rows: pa.Table) -> pa.Table:
        if (cleaned := eraser.rows(rows)) is not rows:
            is_changed = np.any([differ(*pair) for pair in zip(rows.columns, cleaned.columns, strict=True)], axis=0)
            touched.append(rows[KEY].to_numpy()[is_changed])
        return cleaned

    def clean_file(table: Table, origins: Keys) -> Table:
        return eraser.table(_without_updates(table, among(origins, own_lines), erasure))

    with revising(dataset) as revision:
        revision.rewrite(clean_rows, None, [Segment.Log.CURRENT, Segment.Log.REPLACED])
        senders = np.unique(_lines_of(dataset, np.concatenate(touched)) // KEYS_AN_UPLOAD)
        uploads = dataset.uploads.filter(Q(id__among=senders) | Q(is_stored_whole=False)).order_by("pk")
        erase_from_files(dataset, uploads, clean_file, lambda done: report_progress(job, FILES_DONE * done))
        with revision.commit():
            Scoring.objects.filter(dataset=dataset).delete()


def _lines_of(dataset: Dataset, keys: Keys) -> Keys:
    return select(dataset, [ORIGIN], with_keys(keys), Segment.Log)[ORIGIN].to_numpy()


def _without_updates(table: Table, is_own: Mask, erasure: Erasure) -> Table:
    """A line that updates one of their rows by its key need not say whose the row is."""
    if erasure.column in table.names:
        is_own = is_own & table.values[erasure.column].is_null().to_numpy()
    if not is_own.any():
        return table
    lost = set(table.names).difference(erasure.kept_columns or ())
    values, written = (
        with_columns(cells, {name: pc.if_else(is_own, None, cells[name]) for name in lost})
        for cells in (table.values, table.written)
    )
    return replace(table, values=values, written=written)


def _find_person(dataset: Dataset, erasure: Erasure) -> Person:
    eraser, found = Eraser(dataset, [erasure]), [np.empty(0, np.int64)]
    for part in scan_rows(dataset, [erasure.column]):
        found += [part.keys[is_own] for _, is_own in eraser.owners(part.values)]
    keys, roles = np.concatenate(found), dataset.roles
    texts = dataset.columns_of_type(ColumnType.TEXT)
    texts = [name for name in texts if name not in (roles.row_id, roles.label)]
    own = read_keys(dataset, keys, texts).values
    values = {name: pc.unique(own[name]).drop_null() for name in texts}
    for part in scan_rows(dataset, texts) if len(keys) and texts else ():
        others = part.values.filter(pa.array(~among(part.keys, keys)))
        values = {
            name: each.filter(pc.invert(pc.is_in(each, pc.unique(others[name])))) for name, each in values.items()
        }
    return Person(keys, {name: set(each.to_pylist()) for name, each in values.items()})


def _identifiers(dataset: Dataset, person: Person, salt: str) -> list[Sought]:
    """Those of their values that would name them in someone else's row, as a word that they once used would not."""
    return [
        Sought.of(column, value, salt)
        for column, value in person.pairs
        if column in dataset.roles.entities or is_account_number(value) or "@" in value
    ]


def _kept_columns(dataset: Dataset, erasure: Erasure, person: Person) -> list[str]:
    """What figures and the learner need, and describes an event and not a person."""
    roles = dataset.roles
    shared = [name for name in roles.categories if not person.values.get(name)]
    money = (dataset.file_roles.amount, dataset.file_roles.currency, roles.currency)
    kept = {roles.time, *money, *roles.numbers, *roles.scores, roles.label, *shared} - {erasure.column}
    return sorted(name for name in kept | {roles.row_id} if name)
