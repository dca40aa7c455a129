"""The rows of an hourly feed, and the state that months of it leave, reached without ranking after every hour."""

import numpy as np
import pandas as pd
import pyarrow as pa
from django.utils import timezone

from benchmarks.speed.inputs import START
from triage.domain.ranking.queues.today import assess_and_rank
from triage.domain.store.storage.compaction import compact
from triage.domain.store.storage.revisions import revising
from triage.domain.store.storage.rows import read_newest
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN, with_columns
from triage.models import Change, Dataset, Job, Segment, Upload

ROWS_AN_HOUR = 40


def payments(hour: int) -> pd.DataFrame:
    rng = np.random.default_rng(hour)
    cards, seconds = rng.integers(0, 500, ROWS_AN_HOUR), np.sort(rng.integers(0, 3600, ROWS_AN_HOUR))
    return pd.DataFrame(
        {
            "time": START + pd.to_timedelta(hour * 3600 + seconds, "s"),
            "card": np.char.add("C", cards.astype(str)),
            "terminal": np.char.add("T", rng.integers(0, 100, ROWS_AN_HOUR).astype(str)),
            "channel": rng.choice(["shop", "online", "phone"], ROWS_AN_HOUR, p=[0.6, 0.35, 0.05]),
            "amount": (rng.lognormal(3, 0.5, ROWS_AN_HOUR) * (1 + cards % 5)).round(2),
        }
    )


def readings(hour: int) -> pd.DataFrame:
    """One in each hour from every host, and now and then a spike."""
    rng, hosts = np.random.default_rng(hour), np.arange(ROWS_AN_HOUR)
    load = 50 + 10 * np.sin(2 * np.pi * hour / 24 + hosts) + rng.standard_t(3, ROWS_AN_HOUR)
    time = START + pd.Timedelta(hours=hour)
    return pd.DataFrame({"time": time, "host": np.char.add("host-", hosts.astype(str)), "load": load.round(2)})


def fast_forward(dataset: Dataset, hours: list[pd.DataFrame]) -> None:
    """Each hour gets its upload's records. Rows are stored and compacted a day at a time, and rebuilt as at night."""
    types = read_newest(dataset, 1, list(hours[0])).values.schema
    for start in range(0, len(hours), 24):
        day = hours[start : start + 24]
        numbers = np.arange(1, ROWS_AN_HOUR + 1)
        keys = np.concatenate([upload.pk * KEYS_AN_UPLOAD + numbers for upload in _records(dataset, len(day))])
        rows = pa.Table.from_pandas(pd.concat(day), preserve_index=False).cast(types)
        with revising(dataset) as revision:
            revision.add({Segment.Log.CURRENT: with_columns(rows, {KEY: keys, ORIGIN: keys})}, dataset.roles)
            with revision.commit():
                pass
        compact(Job(dataset=dataset))
    assess_and_rank(dataset, rebuild=True)


def _records(dataset: Dataset, uploads: int) -> list[Upload]:
    done = {"dataset": dataset, "state": Job.State.DONE, "finished_at": timezone.now()}
    jobs = Job.objects.bulk_create(Job(kind="ingest", sequence="rows", **done) for _ in range(uploads))
    Change.objects.bulk_create(Change(dataset=dataset, subject="Upload hour.csv") for _ in jobs)
    counts = dict.fromkeys(["rows", "new_rows", "stored_rows"], ROWS_AN_HOUR)
    return Upload.objects.bulk_create(
        Upload(dataset=dataset, name="hour.csv", job=job, status=Upload.Status.DONE, is_live=True, **counts)
        for job in jobs
    )
