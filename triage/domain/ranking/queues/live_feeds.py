"""Feeds that keep up with the clock, so that a silence in them can be noticed while it lasts."""

from datetime import datetime, timedelta
from itertools import accumulate
from statistics import median

from django.utils import timezone

from triage.domain.core.jobs.lifecycle import enqueue
from triage.models import Dataset

FEWEST_UPLOADS, MOST_UPLOADS = 3, 200
CATCHING_UP = 1.5
"""An upload with this many times the usual rows made up for a wait, as Monday's does for the weekend."""
LEAST_BETWEEN_LOOKS = timedelta(minutes=5)
LOOKS_A_SILENCE = 10
"""A long silence is looked at less and less often, so that a dead feed costs next to nothing."""


def complete_until(dataset: Dataset) -> datetime | None:
    """Up to when every row would have come by now, going by how late they usually come. None if they come in bulk."""
    uploads = dataset.uploads.live().filter(newest__isnull=False, new_rows__gt=0).reverse()[:MOST_UPLOADS]
    deliveries = list(uploads.values_list("created_at", "newest", "new_rows"))[::-1]
    if len(deliveries) < FEWEST_UPLOADS:
        return None
    arrivals, times, sizes = zip(*deliveries, strict=True)
    # A time mistyped into the future says nothing of how far the feed has got.
    reached = list(accumulate(map(min, times, arrivals), max))
    elapsed = arrivals[-1] - arrivals[0]
    if not elapsed / 2 <= reached[-1] - reached[0] <= 2 * elapsed:
        return None
    waits = [arrival - before for arrival, before in zip(arrivals[1:], reached, strict=False)]
    usual_size = median(sizes[1:])
    made_up_for = [wait for wait, size in zip(waits, sizes[1:], strict=True) if size >= CATCHING_UP * usual_size]
    margin = elapsed / len(waits) / 2
    return timezone.now() - max([sorted(waits)[len(waits) // 2], *made_up_for]) - margin


def look_for_silence(dataset: Dataset) -> None:
    """Nothing arrives to start a ranking, so the clock must."""
    last = dataset.uploads.live().filter(new_rows__gt=0).last()
    until = complete_until(dataset) if dataset.roles.time and last else None
    if not (until and last and last.newest and until > last.newest):
        return
    pause = max(LEAST_BETWEEN_LOOKS, (until - last.newest) / LOOKS_A_SILENCE)
    if not dataset.jobs.filter(kind="rerank", created_at__gte=timezone.now() - pause).exists():
        enqueue("rerank", dataset)
