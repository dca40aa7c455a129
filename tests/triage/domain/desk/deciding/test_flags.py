from dataclasses import replace

import pandas as pd
import pytest

from detection.errors import InputError
from detection.ranking.settings import RankingSettings
from tests.support.feeds import payments, upload
from triage.domain.core.errors import Conflict
from triage.domain.desk.deciding.flags import flag_row
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.ranking.queues.today import refill_queue
from triage.domain.store.storage.rows import read_rows


@pytest.fixture(autouse=True)
def _rows(dataset, lead, run_jobs):
    dataset.audit_share = 0
    dataset.save()
    upload(lead, dataset, payments(100), run_jobs)


def best_waiting(dataset):
    return dataset.alerts.waiting().order_by("position").first()


def test_flagging_a_waiting_row_uses_no_slot_and_counts_in_no_precision(dataset, analyst):
    flagged = flag_row(analyst, dataset, best_waiting(dataset).key)
    queue = refill_queue(dataset)
    assert (flagged.rank, flagged.place, dataset.alerts.measured().count()) == (None, None, 0)
    assert queue.alerts.waiting().exclude(key=flagged.key).count() == dataset.capacity


def test_a_flag_never_overwrites_a_verdict(dataset, analyst, lead):
    alert = record_verdict(analyst, claim_next(analyst, dataset), "reject")
    with pytest.raises(Conflict, match="already decided"):
        flag_row(lead, dataset, alert.key)
    with pytest.raises(InputError, match="no such row"):
        flag_row(lead, dataset, 7)


@pytest.mark.parametrize("decision", ["confirm", "reject"])
def test_a_flag_neither_changes_nor_tells_a_hidden_verdict(dataset, analyst, lead, decision):
    first = record_verdict(analyst, claim_next(analyst, dataset), decision)
    update_dataset(lead, dataset, second_review_share=0.5)
    dataset.alerts.filter(pk=first.pk).update(second_review_due=True)
    assert claim_next(lead, dataset).repeats == first
    with pytest.raises(Conflict, match=r"^Someone is reviewing this row\.$"):
        flag_row(lead, dataset, first.key)


def test_a_row_that_a_groups_verdict_covers_cannot_be_flagged(dataset, lead, run_jobs):
    update_dataset(lead, dataset, ranking=RankingSettings(group_by="card"))
    run_jobs()
    while not (alert := record_verdict(lead, claim_next(lead, dataset), "reject")).covers:
        pass
    with pytest.raises(Conflict, match="already decided"):
        flag_row(lead, dataset, alert.covers[0])


def test_a_row_with_a_known_outcome_cannot_be_flagged(dataset, lead, run_jobs):
    rows = read_rows(dataset, ["fraud"])
    key = int(rows.keys[pd.Series(rows.values["fraud"]).argmin()])
    update_dataset(lead, dataset, roles=replace(dataset.roles, label="fraud"))
    with pytest.raises(Conflict, match="already known"):
        flag_row(lead, dataset, key)
