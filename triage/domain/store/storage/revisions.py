"""Changing a dataset's rows: new segments are written beside the old ones, then swapped in by one transaction."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import F

from detection.arrays import among
from detection.tables.roles import Roles
from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.store.storage import segments
from triage.domain.store.storage.files import delete_files, delete_on_commit
from triage.domain.store.storage.filters import Filter, between, one_of
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN, REPLACED_BY, OpenSegment, joined, may_hold
from triage.models import Dataset, Scoring, Segment

Log = Segment.Log
Change = Callable[[pa.Table], pa.Table]


class Revision:
    """The rows as they will be. Only one job of a dataset revises at a time; `commit` refuses if another did."""

    def __init__(self, dataset: Dataset) -> None:
        self.roles: Roles = dataset.roles
        """Says which columns new segments are sorted and indexed by."""
        self._dataset = dataset
        self._before = list(Segment.objects.filter(dataset=dataset).order_by("pk"))
        self._segments = list(self._before)
        self._written: list[str] = []
        self._pending = dict.fromkeys(Log, joined([]))
        self._outdated = np.empty(0, np.int64)
        """Keys whose version in a segment has given way to a pending one."""

    def __len__(self) -> int:
        stored = sum(segment.rows for segment in self._of(Log.CURRENT))
        return stored - len(self._outdated) + len(self._pending[Log.CURRENT])

    def find(self, where: Filter, columns: Sequence[str] | None = None, log: Log = Log.CURRENT) -> pa.Table:
        """The rows that pass, in no order."""
        stored = joined(OpenSegment(part).read(columns, where) for part in self._of(log) if may_hold(part, where))
        pending = where.applied_to(self._pending[log]).select(segments.present(self._pending[log].schema, columns))
        return joined([self._still_current(stored) if log == Log.CURRENT else stored, pending])

    def newest(self, count: int, columns: Sequence[str] | None = None) -> pa.Table:
        """The last so many rows, in order of key."""
        time, pending = self.roles.time, self._pending[Log.CURRENT]
        stored = segments.read_newest(self._of(Log.CURRENT), count + len(self._outdated), time, columns)
        rows = joined([self._still_current(stored), pending.select(segments.present(pending.schema, columns))])
        return segments.in_key_order(segments.newest_rows(rows, count, time))

    def add(self, versions: pa.Table, replaced: pa.Table, repeats: pa.Table) -> None:
        """Take in one upload: its new and updated rows, the versions that give way, and the rows that it repeats."""
        current, keys = self._pending[Log.CURRENT], replaced[KEY].to_numpy()
        self._outdated = np.append(self._outdated, keys[~among(keys, current[KEY].to_numpy())])
        self._pending[Log.CURRENT] = current.filter(~among(current[KEY].to_numpy(), keys))
        for log, rows in ((Log.CURRENT, versions), (Log.REPLACED, replaced), (Log.REPEATED, repeats)):
            self._hold(log, rows)

    def rewind(self, upload_id: int) -> None:
        """Go back to the rows as they were before this upload came."""
        first = upload_id * KEYS_AN_UPLOAD
        self._segments = [segment for segment in self._segments if segment.bounds[ORIGIN][0] < first]
        self.rewrite(lambda rows: rows.filter(pc.field(ORIGIN) < first), between(ORIGIN, first, None))
        since = between(REPLACED_BY, upload_id, None)
        for segment in self._of(Log.REPLACED):
            if may_hold(segment, since):
                rows = OpenSegment(segment).read()
                self._replace([segment], rows.filter(~since.expression))
                self._hold(Log.CURRENT, rows.filter(since.expression).drop_columns(REPLACED_BY))

    def rewrite(self, change: Change, where: Filter | None = None, logs: Sequence[Log] = tuple(Log)) -> None:
        """Pass through `change` each segment that may hold such rows."""
        for segment in [segment for segment in self._segments if segment.log in logs and may_hold(segment, where)]:
            opened = OpenSegment(segment)
            if where is None or len(opened.read([], where)):
                rows = opened.read()
                if not (changed := change(rows)).equals(rows):
                    self._replace([segment], changed)

    def merge(self, parts: Sequence[Segment]) -> None:
        self._replace(parts, segments.in_key_order(joined(OpenSegment(part).read() for part in parts)))

    def flush(self) -> None:
        """Write what is pending, so that `commit` is quick."""
        if len(outdated := self._outdated):
            where = one_of(KEY, pa.array(outdated))
            self.rewrite(lambda rows: rows.filter(~where.expression), where, [Log.CURRENT])
        for log, rows in self._pending.items():
            self._write(log, rows)
        self._pending, self._outdated = dict.fromkeys(Log, joined([])), outdated[:0]

    @contextmanager
    def commit(self, *, changes_rows: bool = True) -> Iterator[None]:
        """Swap the segments in, together with whatever the block saves, under the dataset's lock."""
        self.flush()
        kept = {segment.path for segment in self._segments}
        with locked(self._dataset):
            stored = Segment.objects.filter(dataset=self._dataset)
            if set(stored.values_list("pk", flat=True)) != {segment.pk for segment in self._before}:
                raise Conflict("Another job changed the rows meanwhile. Retry this one.")
            gone = [segment for segment in self._before if segment.path not in kept]
            stored.filter(pk__in=[segment.pk for segment in gone]).delete()
            Segment.objects.bulk_create(segment for segment in self._segments if segment.pk is None)
            if changes_rows:
                Dataset.objects.filter(pk=self._dataset.pk).update(rows_version=F("rows_version") + 1)
            self._dataset.refresh_from_db()
            delete_on_commit(segment.path for segment in gone)
            yield
        self._written = [path for path in self._written if path not in kept]

    def discard_unused_files(self) -> None:
        delete_files(self._written)

    def _of(self, log: Log) -> list[Segment]:
        return [segment for segment in self._segments if segment.log == log]

    def _still_current(self, stored: pa.Table) -> pa.Table:
        return stored.filter(~among(stored[KEY].to_numpy(), self._outdated)) if len(self._outdated) else stored

    def _hold(self, log: Log, rows: pa.Table) -> None:
        held = joined([self._pending[log], rows])
        self._pending[log] = held.combine_chunks() if len(self._pending[log]) else held
        if len(held) >= segments.most_rows(held.num_columns):
            self.flush()

    def _replace(self, parts: Sequence[Segment], rows: pa.Table) -> None:
        paths = {part.path for part in parts}
        self._segments = [segment for segment in self._segments if segment.path not in paths]
        self._write(parts[0].log, rows)

    def _write(self, log: str, rows: pa.Table) -> None:
        for segment in segments.write_segments(self._dataset.pk, log, rows, self.roles):
            self._written.append(segment.path)
            self._segments.append(segment)


@contextmanager
def revising(dataset: Dataset) -> Iterator[Revision]:
    """A revision whose files are deleted again unless it is committed."""
    revision = Revision(dataset)
    try:
        yield revision
    finally:
        revision.discard_unused_files()


def rewrite_rows(dataset: Dataset, change: Change) -> None:
    """Alter or drop cells and rows in every stored version. Call it from a job of the sequence "rows".

    `change` gets some rows with KEY, and only those columns that have a value among them.
    """
    with revising(dataset) as revision:
        revision.rewrite(change, logs=[Log.CURRENT, Log.REPLACED])
        with revision.commit():
            Scoring.objects.filter(dataset=dataset).delete()
