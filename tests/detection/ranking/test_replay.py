from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from detection.evaluation.gain import FOREST, LEARNING, NOT_LEARNING, compare_strategies, usual_strategies
from detection.evaluation.strategies import Ranker
from detection.ranking.picks import Slot
from detection.ranking.replay import Recording, ReplayPlan, arrivals_by_date, play
from detection.tables.outcomes import Outcome
from detection.tables.roles import Roles
from detection.tables.suggestions import suggest_roles
from tests.detection.records import AUTOMATIC, PAYMENTS, noise, payments, roles_for


@pytest.fixture(scope="module")
def recording():
    values = pa.Table.from_pandas(data := payments(1500, days=5))
    outcomes = data["card"].isin(["c1", "c2", "c3"]) | (data["amount"] > 400)
    return Recording(values, outcomes.to_numpy(np.int8), lambda _: PAYMENTS, arrivals_by_date(values, PAYMENTS))


def reviews(recording, **plan):
    return play(recording, ReplayPlan(8, **plan), Ranker(recording, AUTOMATIC))


def rows_by_day(played, last_day):
    return [(review.day, review.position) for review in played if review.day <= last_day]


def test_nothing_that_could_not_be_known_changes_a_pick(recording):
    played = reviews(recording, days=4)
    revealed = np.isin(np.arange(1500), [review.position for review in played if review.day < 3])
    arrived = np.flatnonzero(recording.arrivals <= 3)
    outcomes = np.where(revealed, recording.outcomes, 1 - recording.outcomes)

    changed = Recording(
        recording.values.take(arrived), outcomes[arrived], recording.roles_of, recording.arrivals[arrived]
    )

    assert [(day, arrived[row]) for day, row in rows_by_day(reviews(changed), 3)] == rows_by_day(played, 3)


def test_an_audit_counts_in_no_method_s_record(recording):
    ranker, records = Ranker(recording, AUTOMATIC), {}

    def strategy(today):
        records.update(zip(recording.positions[today.feedback.keys], today.feedback.picked_by, strict=True))
        return ranker(today)

    played = play(recording, ReplayPlan(8, days=3, audit_share=0.25), strategy)

    credited = {(review.slot is Slot.AUDIT, bool(records[review.position])) for review in played if review.day < 3}
    assert credited == {(True, False), (False, True)}


def test_roles_come_from_the_rows_that_have_arrived_and_are_revised():
    data = noise(400).assign(late=[np.nan] * 100 + [1.0] * 299 + [900.0])
    recording = Recording(
        pa.Table.from_pandas(data),
        np.zeros(400, np.int8),
        lambda values: suggest_roles(values, Roles()).roles,
        np.repeat([1, 2], [100, 300]),
    )

    assert "late" not in recording.roles(100).measures
    assert (2, 399) in rows_by_day(reviews(recording), 2)


@pytest.mark.parametrize("backlog", [0, 1])
def test_a_row_is_picked_once_and_only_within_its_backlog(recording, backlog):
    played = reviews(recording, backlog=backlog, days=8, audit_share=0.25)

    assert {review.day - recording.arrivals[review.position] for review in played} == set(range(backlog + 1))
    assert len({review.position for review in played}) == len(played) == 8 * (5 + backlog)
    assert sum(review.slot is Slot.AUDIT for review in played) == len(played) / 4


def test_a_blank_label_uses_its_slot_and_teaches_nothing(recording):
    played = reviews(replace(recording, outcomes=np.full(1500, Outcome.UNKNOWN, np.int8)), days=2)

    assert len({review.position for review in played}) == 16
    assert {review.outcome for review in played} == {Outcome.UNKNOWN}


def test_learning_finds_more_than_the_same_queue_without_it_and_than_a_forest():
    data = noise(3000)
    data.loc[:59, "a"] += 18
    data.loc[60:299, "b"] += np.random.default_rng(1).normal(0, 25, 240)
    recording = Recording(pa.Table.from_pandas(data), (data.index < 60).astype(np.int8), lambda _: roles_for(data))

    gain = compare_strategies(recording, ReplayPlan(10, days=6), usual_strategies(recording, AUTOMATIC))

    found = {run.name: run.found for run in gain.runs}
    assert found[LEARNING] > 2 * max(found[NOT_LEARNING], found[FOREST])
    assert (gain.incidents, len(gain.runs[0].finds)) == (60, 60)
