"""Merging small segments in the background, so that a read opens few files however many uploads there were."""

from collections.abc import Iterator

from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.store.storage.revisions import revising
from triage.domain.store.storage.segments import most_rows
from triage.models import Dataset, Job, Segment

MERGED_AT_ONCE = 4
"""Fewer keeps reads quicker, and writes each row more often."""


def request_compaction(dataset: Dataset) -> None:
    if any(_runs_to_merge(dataset)):
        enqueue("compact", dataset)


def compact(job: Job) -> None:
    with revising(job.dataset) as revision:
        for run in _runs_to_merge(job.dataset):
            revision.merge(run)
        with revision.commit(changes_rows=False):
            pass


def _runs_to_merge(dataset: Dataset) -> Iterator[list[Segment]]:
    """The smallest of each log. None may be most of its run, so a row is rewritten only as its segment doubles."""
    full = most_rows(len(dataset.columns))
    small = list(Segment.objects.filter(dataset=dataset, rows__lte=full // 2).defer("periods").order_by("rows"))
    for log in Segment.Log:
        run = [segment for segment in small if segment.log == log]
        rows = sum(segment.rows for segment in run)
        while run and (rows > full or 2 * run[-1].rows > rows):
            rows -= run.pop().rows
        if len(run) >= MERGED_AT_ONCE:
            yield run
