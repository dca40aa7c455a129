"""Changing a dataset's rows: new segments are written beside the old ones, then swapped in by one transaction."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import pyarrow as pa
from django.db.models import F

from detection.tables.roles import Roles
from triage.domain.core.errors import Conflict
from triage.domain.core.locks import locked
from triage.domain.store.storage import segments
from triage.domain.store.storage.files import delete_files, delete_on_commit
from triage.domain.store.storage.filters import Filter
from triage.domain.store.storage.segments import OpenSegment, joined, may_hold
from triage.models import Dataset, Segment

Log = Segment.Log


class Revision:
    """The rows as they will be. Only one job of a dataset revises at a time; `commit` refuses if another did."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._before = list(Segment.objects.filter(dataset=dataset).defer("periods").order_by("pk"))
        self._segments = list(self._before)
        self.unused: list[str] = []
        """The files that it has written, and that no record names."""

    def add(self, logs: Mapping[Log, pa.Table], roles: Roles) -> None:
        """The roles say which columns the new segments are sorted and indexed by."""
        for log, rows in logs.items():
            for segment in segments.write_segments(self._dataset.pk, log, rows, roles):
                self.unused.append(segment.path)
                self._segments.append(segment)

    def drop(self, where: Filter | None, logs: Sequence[Log] = tuple(Log)) -> None:
        """Take out the lines that pass, or all."""
        if where is None:
            self._segments = [segment for segment in self._segments if segment.log not in logs]
        else:
            self.rewrite(lambda rows: rows.filter(~where.expression), where, logs)

    def rewrite(self, change: Callable[[pa.Table], pa.Table], where: Filter | None, logs: Sequence[Log]) -> None:
        """Pass through `change` each segment that holds such rows."""
        for segment in [segment for segment in self._segments if segment.log in logs and may_hold(segment, where)]:
            opened = OpenSegment(segment)
            if where is None or len(opened.read([], where)):
                rows = opened.read()
                if not (changed := change(rows)).equals(rows):
                    self._replace([segment], changed)

    def merge(self, parts: Sequence[Segment]) -> None:
        self._replace(parts, segments.in_key_order(joined(OpenSegment(part).read() for part in parts)))

    @contextmanager
    def commit(self, *, changes_rows: bool = True) -> Iterator[None]:
        """Swap the segments in, together with whatever the block saves, under the dataset's lock."""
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
        self.unused = [path for path in self.unused if path not in kept]

    def _replace(self, parts: Sequence[Segment], rows: pa.Table) -> None:
        paths = {part.path for part in parts}
        self._segments = [segment for segment in self._segments if segment.path not in paths]
        self.add({Log(parts[0].log): rows}, self._dataset.roles)


@contextmanager
def revising(dataset: Dataset) -> Iterator[Revision]:
    """A revision whose files are deleted again unless it is committed."""
    revision = Revision(dataset)
    try:
        yield revision
    finally:
        delete_files(revision.unused)
