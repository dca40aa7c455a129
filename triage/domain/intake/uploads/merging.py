"""Merging one file after another into a dataset's rows. A new upload, a preview and a rebuild all come through here."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
from django.db.models import Max

from detection.arrays import Keys, among
from detection.history.strays import TELLING_TIMES, late_strays
from detection.tables.options import ReadOptions
from detection.tables.role_checks import match_roles
from detection.tables.roles import Role, Roles
from detection.tables.table import ColumnType, Table, take_rows
from triage.domain.intake.datasets.choices import named_in
from triage.domain.intake.matching.overlap import Overlap, find_overlap
from triage.domain.intake.matching.row_ids import names_several_rows
from triage.domain.intake.matching.updates import Updates, find_updates, newest_time, updated_rows
from triage.domain.intake.uploads import suggesting
from triage.domain.intake.uploads.reading import OPTIONS, column_notices, read_source
from triage.domain.intake.uploads.schema import SCHEMA, Schema, only, with_blanks, with_file
from triage.domain.intake.uploads.suggesting import Wishes
from triage.domain.store.privacy.eraser import Eraser
from triage.domain.store.storage.filters import one_of
from triage.domain.store.storage.revisions import Revision
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN, REPLACED_BY, joined
from triage.models import Dataset, Upload
from triage.models.datasets import ROLES

MERGED_FIELDS = ["rows", "new_rows", "stored_rows", "updated_columns", "absent_columns", "newest", "notices", "schema"]
"""What merging an upload sets."""


@dataclass(frozen=True)
class Answers:
    """What a person said about a file's rows."""

    same_rows: bool | None = None
    """Whether the rows in doubt are those that the dataset has."""
    replace_outcomes: bool = False
    """Its outcomes are the newer ones, though it looks like an older export."""

    @classmethod
    def given(cls, same_rows: object, replace_outcomes: object) -> "Answers":
        """From a form's fields."""
        return cls({"yes": True, "no": False}.get(str(same_rows)), bool(replace_outcomes))


@dataclass(frozen=True)
class Arrival:
    """What adding a file would do."""

    schema: Schema
    overlap: Overlap
    updates: Updates
    notices: list[str]

    @property
    def new_rows(self) -> int:
        return len(self.overlap.table) - len(self.updates.pairs)

    @property
    def updated_rows(self) -> int:
        return int(self.updates.is_updated.sum())

    @property
    def updated_keys(self) -> Keys:
        updated = self.updates.pairs.where(self.updates.is_updated)
        return self.overlap.pairing.stored[KEY].to_numpy()[updated.there]

    @property
    def repeated_rows(self) -> int:
        return len(self.updates.pairs) - self.updated_rows


class Merger:
    def __init__(
        self, dataset: Dataset, revision: Revision, schema: Schema, wishes: Wishes, former_keys: pd.Series | None = None
    ) -> None:
        """`former_keys` gives, by origin, the key that each row had before a rebuild."""
        self._dataset, self._revision, self._wishes, self._former_keys = dataset, revision, wishes, former_keys
        self.schema = replace(schema, roles=wishes.granted(schema))
        self._saved_schema: Schema | None = schema if schema.columns else None
        self._newest: dict[int, datetime | None] = {}
        self._eraser = Eraser.of(dataset)
        revision.roles = self.schema.roles

    @property
    def fixed_types(self) -> dict[str, ColumnType]:
        """Those that earlier files or a person have settled."""
        known = {name: kind for name, kind in self.schema.types.items() if name not in self.schema.blank}
        return known | self._wishes.chosen.types

    def options_of(self, upload: Upload) -> ReadOptions:
        """A dataset's first file is read with the types that its roles need."""
        options = OPTIONS.validate_python(upload.options)
        options = replace(options, written_by=options.written_by or upload.created_at.date())
        if self.schema.columns:
            return options
        preset = only(self._wishes.roles, set() if self._dataset.columns else set(self._wishes.chosen.columns))
        return options.for_roles(first_roles_of(upload) or preset)

    def read(self, source: str, options: ReadOptions, most_rows: int | None = None) -> Table:
        """The one place where a dataset's file becomes a table."""
        return self._eraser.table(read_source(source, options, self.schema, self._wishes.chosen.types, most_rows))

    def examine(
        self, table: Table, options: dict[str, object], answers: Answers, first: Roles | None = None
    ) -> Arrival:
        """`first` are the roles with which a dataset's first file was previewed."""
        schema = with_file(self.schema, table, options)
        notices = [*table.notices, *column_notices(table, self.schema)]
        schema = self._with_first_roles(schema, table, first) if not self.schema.columns else schema
        schema = replace(schema, roles=self._wishes.granted(schema))
        row_id = schema.roles.row_id
        is_id_chosen = row_id in self._wishes.chosen.columns
        if row_id and not is_id_chosen and names_several_rows(table.values, schema.roles):
            roles = schema.roles.with_role(row_id, Role.IGNORED)
            schema = replace(schema, roles=roles, former_ids=(*schema.former_ids, row_id))
        overlap = find_overlap(table, schema.roles, self._revision, answers.same_rows, is_id_chosen=is_id_chosen)
        updates = find_updates(overlap, schema.roles, self._reach, replace_outcomes=answers.replace_outcomes)
        return Arrival(schema, overlap, updates, [*notices, *overlap.notices, *updates.notices])

    def merge(self, upload: Upload, arrival: Arrival) -> None:
        """Add the rows to the revision, and set the upload's MERGED_FIELDS."""
        before, rows_before, table = self.schema, len(self._revision), arrival.overlap.table
        self._revision.roles = arrival.schema.roles
        self._add_rows(upload, arrival)
        self.schema = schema = arrival.schema
        is_due = suggesting.is_due(before, schema, rows_before, len(self._revision))
        is_open = set(schema.types).difference(self._wishes.chosen.columns)
        if before.columns and is_open and (is_due or schema.former_ids != before.former_ids):
            sample = with_blanks(self._revision.newest(suggesting.sample_size(schema)), schema)
            self.schema = schema = suggesting.suggested(schema, self._wishes, sample)
            self._revision.roles = schema.roles

        upload.rows, upload.new_rows = len(table), arrival.new_rows
        upload.stored_rows, upload.updated_columns = arrival.new_rows + arrival.updated_rows, arrival.updates.by_column
        upload.absent_columns = sorted(set(schema.types).difference(table.names))
        upload.newest = self._newest[upload.pk] = newest_time(table.values, schema.roles)
        upload.notices = [*arrival.notices, *self._stray_notices(table)]
        unchosen = (only(roles, is_open) for roles in (before.roles, schema.roles))
        if before.columns and (changes := suggesting.describe_changes(*unchosen)):
            upload.notices.append(f"With more rows, the roles were suggested again: {'; '.join(changes)}.")
        upload.schema = None if schema == self._saved_schema else SCHEMA.dump_python(schema, mode="json")
        self._saved_schema = schema

    def _with_first_roles(self, schema: Schema, table: Table, first: Roles | None) -> Schema:
        if first is None or not set(named_in(first)).issubset(table.names):
            return suggesting.suggested(schema, self._wishes, table.values)
        # Suggesting also finds the line numbers that later suggestions must leave aside.
        set_aside = suggesting.suggested(schema, self._wishes, table.values[: suggesting.SAMPLE_ROWS]).set_aside
        roles = match_roles(first, table.names)
        roles = only(roles, set(table.names).difference(schema.former_ids))
        return replace(schema, roles=roles, set_aside=set_aside)

    def _add_rows(self, upload: Upload, arrival: Arrival) -> None:
        table, pairing, updates = arrival.overlap.table, arrival.overlap.pairing, arrival.updates
        origins, is_updated = upload.pk * KEYS_AN_UPLOAD + table.rows, updates.is_updated
        fresh = np.delete(np.arange(len(table)), updates.pairs.here)
        values = take_rows(table.values, fresh) if len(updates.pairs) else table.values
        filled = {name: values[name] for name in table.names if values[name].null_count < len(values)}
        new = pa.table({KEY: self._keys_for(origins[fresh]), ORIGIN: origins[fresh]} | filled)

        changed, same = updates.pairs.where(is_updated), updates.pairs.where(~is_updated)
        versions = updated_rows(pairing, updates).drop_columns(ORIGIN).append_column(ORIGIN, [origins[changed.here]])
        replaced = take_rows(pairing.stored, changed.there)
        replaced = replaced.append_column(REPLACED_BY, [np.full(len(changed), upload.pk)])
        repeats = pa.table({KEY: pairing.stored[KEY].to_numpy()[same.there], ORIGIN: origins[same.here]})
        self._revision.add(joined([_filled(versions), new]), _filled(replaced), repeats)

    def _keys_for(self, origins: Keys) -> Keys:
        """In a rebuild a row keeps the key that its verdicts name, unless an earlier row has taken it."""
        if self._former_keys is None:
            return origins
        places = self._former_keys.index.get_indexer(pd.Index(origins))
        keys = origins.copy()
        keys[places >= 0] = self._former_keys.to_numpy()[places[places >= 0]]
        taken = self._revision.find(one_of(KEY, pa.array(keys[keys != origins])), [])[KEY].to_numpy()
        return np.where(among(keys, taken), origins, keys)

    def _reach(self, upload_ids: set[int]) -> datetime | None:
        merged = [self._newest[pk] for pk in upload_ids if pk in self._newest]
        others = self._dataset.uploads.filter(id__among=upload_ids.difference(self._newest))
        return max(filter(None, [*merged, others.aggregate(newest=Max("newest"))["newest"]]), default=None)

    def _stray_notices(self, table: Table) -> list[str]:
        time = self.schema.roles.time
        if time not in table.names or table.values[time].null_count == len(table):
            return []
        newest = self._revision.newest(TELLING_TIMES, [time])[time].to_pandas()
        strays = newest[late_strays(newest, self._dataset.stray_gap)]
        numbers = table.rows[table.values[time].to_pandas().isin(strays)] if len(strays) else []
        if not len(numbers):
            return []
        return [
            f'The "{time}" of {len(numbers):,} rows (the first is row {numbers[0]:,}) is long after all others. '
            "They can be queued, and they do not make the other rows history."
        ]


def answers_of(upload: Upload) -> Answers:
    return Answers(**upload.answers)


def first_roles_of(upload: Upload) -> Roles | None:
    return ROLES.validate_python(upload.roles) if upload.roles else None


def _filled(rows: pa.Table) -> pa.Table:
    """Without the columns that are blank throughout, whose type may yet change."""
    return rows.select([name for name in rows.column_names if name == KEY or rows[name].null_count < len(rows)])
