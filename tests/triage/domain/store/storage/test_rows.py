import numpy as np
import pytest

from tests.support.feeds import payments
from triage.domain.core.errors import Conflict
from triage.domain.store.storage import kept_columns
from triage.domain.store.storage.revisions import revising
from triage.domain.store.storage.rows import read_keys, read_newest, read_rows, recall_newest

ROWS = payments(60, days=3)


@pytest.fixture
def keys(add, dataset):
    """Of three files that came out of order."""
    for part in (ROWS[20:40], ROWS[40:], ROWS[:20]):
        add(part)
    return read_rows(dataset, []).keys


def test_reads_give_exactly_the_rows_asked_for_in_order_of_key(dataset, keys):
    for wanted in (keys[3:9], keys[[3, 5]], keys[18:22], keys[:0], keys[[3, 5, 4, 6]], keys[[3, 3, 5]]):
        assert read_keys(dataset, wanted, []).keys.tolist() == np.unique(wanted).tolist()

    for read in (read_newest, recall_newest):
        assert read(dataset, 25, ["card"]).values["card"].to_pylist() == ROWS["card"][35:].tolist()
        assert read(dataset, 99, []).keys.tolist() == keys.tolist()


def test_the_columns_of_replaced_segments_leave_the_memory_at_the_next_read(dataset, keys):
    recall_newest(dataset, 99, ["card"])
    *merged, untouched = dataset.segments.order_by("pk")
    with revising(dataset) as revision:
        revision.merge(merged)
        with revision.commit():
            pass

    read_rows(dataset, [])

    kept = {path for path, _ in kept_columns._kept}
    assert untouched.path in kept
    assert kept.isdisjoint(segment.path for segment in merged)


def test_a_revision_that_another_overtook_is_refused_and_doubles_no_row(add, dataset):
    add(ROWS[:20])
    parts = list(dataset.segments.all())

    with revising(dataset) as slow, revising(dataset) as quick:
        slow.merge(parts)
        quick.merge(parts)
        with quick.commit():
            pass
        with pytest.raises(Conflict), slow.commit():
            pass

    assert len(read_rows(dataset, []).keys) == 20
