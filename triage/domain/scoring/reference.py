"""The rows that an upload is judged against: those that came before it, or those known to be normal."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pandas as pd

from detection.arrays import Mask
from detection.ranking.assessment import HISTORY_ROWS
from detection.stacking import stack
from detection.tables.frames import to_frame
from triage.domain.storage.rows import read_upload
from triage.models import Dataset, Upload


def frame_of(upload: Upload, dataset: Dataset, part: slice = slice(None)) -> pd.DataFrame:
    roles = dataset.roles
    stored = read_upload(upload, roles.ranked_columns, part)
    return to_frame(stored.values, roles, stored.keys)


def history_before(upload: Upload, dataset: Dataset, start: int) -> pd.DataFrame | None:
    """The newest rows that came before this position in the upload."""
    own = [frame_of(upload, dataset, slice(max(start - HISTORY_ROWS, 0), start))] if start else []
    earlier = dataset.uploads.live().filter(pk__lt=upload.pk, stored_rows__gt=0).reverse()
    return _newest_rows(chain(own, (frame_of(other, dataset, slice(-HISTORY_ROWS, None)) for other in earlier)))


def known_normal(dataset: Dataset, arriving: Upload) -> pd.DataFrame | None:
    uploads = (dataset.uploads.live() | dataset.uploads.filter(pk=arriving.pk)).order_by("-pk")
    if not (dataset.normal_from or dataset.normal_until):
        uploads = uploads.filter(known_normal=True)
    return _newest_rows(_normal_frames(uploads, dataset))


def in_normal_dates(rows: pd.DataFrame, dataset: Dataset) -> Mask:
    if not (dataset.roles.time and (dataset.normal_from or dataset.normal_until)):
        return np.zeros(len(rows), bool)
    days = rows[dataset.roles.time].dt.tz_localize(None).dt.normalize()
    first, last = pd.Timestamp(dataset.normal_from or days.min()), pd.Timestamp(dataset.normal_until or days.max())
    return days.between(first, last).to_numpy()


def _normal_frames(uploads: Iterable[Upload], dataset: Dataset) -> Iterator[pd.DataFrame]:
    for upload in uploads:
        rows = frame_of(upload, dataset)
        yield rows if upload.known_normal else rows[in_normal_dates(rows, dataset)]


def _newest_rows(newest_first: Iterable[pd.DataFrame]) -> pd.DataFrame | None:
    """Reads no more uploads than it needs, so that a long history costs no more than a short one."""
    frames: list[pd.DataFrame] = []
    for frame in newest_first:
        if len(frame):
            frames.insert(0, frame.iloc[-HISTORY_ROWS:])
        if sum(map(len, frames)) >= HISTORY_ROWS:
            break
    if not frames:
        return None
    rows = stack(frames)
    return rows[~rows.index.duplicated(keep="last")].iloc[-HISTORY_ROWS:]
