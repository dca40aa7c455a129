import numpy as np
import pandas as pd
import pytest

from detection.ranking.assessment import assess
from detection.ranking.likeness import similar
from detection.ranking.picks import Feedback, Slot
from detection.ranking.ranker import pick, row_scores
from detection.ranking.settings import RankingSettings
from detection.sentences import Sentence, VerdictClause
from detection.tables.roles import Roles
from tests.detection.records import (
    AUTOMATIC,
    PAYMENTS,
    START,
    assessed,
    keys_of,
    noise,
    payments,
    queue,
    typed,
    verdicts,
)


@pytest.fixture(scope="module")
def two_clumps():
    """Rows 0 to 39 are far out in `a`, and rows 40 to 79 less far out in `b`."""
    data = noise(4000)
    data.loc[:39, "a"] += 70
    data.loc[40:79, "b"] -= 35
    return assessed(data)


def in_clumps(picks):
    return np.bincount(np.minimum(keys_of(picks), 80) // 40, minlength=3).tolist()


def test_equal_rows_fill_the_queue_earliest_first():
    data = pd.DataFrame({"a": [1.0] * 37 + [-1.0] * 13})

    assert keys_of(queue(assessed(data), 5)) == [37, 38, 39, 40, 41]
    assert len(queue(assessed(data), 10)) == 10


def test_the_first_queue_hedges_between_kinds_of_oddness_and_falls_by_score(two_clumps):
    picks = queue(two_clumps, 10)

    assert min(in_clumps(picks)[:2]) >= 2
    assert [each.score for each in picks] == sorted((each.score for each in picks), reverse=True)


def test_a_few_gross_outliers_all_lead_the_queue_though_they_are_alike():
    data = noise(3000)
    data.loc[:7] += 60

    assert set(keys_of(queue(assessed(data), 10))) >= set(range(8))


def test_rejections_alone_move_the_queue_on(two_clumps):
    assert in_clumps(queue(two_clumps, 10, verdicts(rejected=range(10))))[0] <= 2


def test_one_confirmation_brings_the_rest_of_its_kind(two_clumps):
    assert in_clumps(queue(two_clumps, 20, verdicts([40], range(5))))[1] >= 16


def test_without_learning_verdicts_only_remove_their_rows(two_clumps):
    settings = RankingSettings(learn=False)

    confirmed, rejected = (queue(two_clumps, 10, each, settings) for each in (verdicts([40]), verdicts([], [40])))

    assert confirmed == rejected
    assert 40 not in keys_of(confirmed)


def test_even_a_short_queue_keeps_some_slots_for_a_new_kind(two_clumps):
    feedback = verdicts(range(40, 50), range(100, 120))

    picks = [each for day in range(1, 9) for each in queue(two_clumps, 10, feedback, day=day, explain=False)]

    exploring = [each for each in picks if each.slot is Slot.EXPLORING]
    assert 1 <= len(exploring) <= 4
    assert exploring[0].key < 40


def test_a_find_during_the_first_queue_does_not_end_its_search(two_clumps):
    picks = queue(two_clumps, 9, verdicts([40]), served=1)

    assert [each.slot for each in picks].count(Slot.EXPLORING) in (2, 3, 4)
    assert in_clumps(picks)[0] >= 1


def test_the_floor_stops_ranked_picks_but_not_audits(two_clumps):
    picks = queue(two_clumps, 100, verdicts(range(40, 60), range(100, 200)), floor=0.5, audits=3)

    ranked = [each for each in picks if each.slot is Slot.RANKED]
    assert 20 <= len(ranked) <= 80
    assert min(each.score for each in ranked) >= 0.5
    assert [bool(each.audit_probability) for each in picks if each.slot is Slot.AUDIT] == [True] * 3


def test_the_watchlist_leads_and_closed_rows_are_never_offered(two_clumps):
    picks = queue(
        two_clumps, 3990, eligible=np.arange(1, 4000), pending=[2], watchlist=[2, 900], audits=5, explain=False
    )

    assert (picks[0].key, picks[0].slot) == (900, Slot.WATCHLIST)
    assert len(set(keys_of(picks)) - {0, 2}) == len(picks) == 3990


def test_a_pick_has_the_score_that_the_pool_gives_its_row(two_clumps):
    selection = pick(two_clumps, verdicts([40], [1]), AUTOMATIC, eligible=two_clumps.keys, slots=40, explain=False)

    pool = pd.Series(selection.pool_scores, selection.pool_keys)
    assert [each.score for each in selection.picks] == pool[keys_of(selection.picks)].tolist()
    assert pool.nunique() > 0.99 * len(pool)


def test_one_storm_takes_one_slot():
    data = payments()
    storm = data.loc[[0] * 300].assign(amount=data["amount"][0] * np.linspace(0.8, 1.2, 300))
    storm["time"] += pd.to_timedelta(np.arange(300), unit="s")

    picks = queue(assessed(pd.concat([data, storm], ignore_index=True), PAYMENTS), 10)

    assert sum(each.key == 0 or each.key >= len(data) for each in picks) == 1


def test_a_group_is_one_alert_that_covers_its_entitys_rows_of_that_date():
    data, settings = payments(600, cards=20, days=5), RankingSettings(group_by="card")

    picks = queue(assessed(data, PAYMENTS), 600, settings=settings, explain=False)

    groups = data.groupby(["card", data["time"].dt.date]).groups.values()
    assert sorted(sorted([each.key, *each.covers]) for each in picks) == sorted(group.tolist() for group in groups)
    widest = max(picks, key=lambda each: len(each.covers))
    assert (widest.start, widest.end) == tuple(data["time"][[widest.key, *widest.covers]].agg(["min", "max"]))


def test_the_learner_follows_drift():
    data = noise(3000).assign(time=START + pd.to_timedelta(np.repeat([0, 280, 287], 1000), unit="D"))
    is_incident = np.where(data.index < 1000, data["a"] > 55, data["b"] > 55)
    judged = np.r_[:1000, 1000:1250]

    picks = queue(
        assessed(data, Roles("time", measures=tuple("abcd"))),
        100,
        Feedback(judged, is_incident[judged]),
        eligible=np.arange(2000, 3000),
        explain=False,
    )

    assert is_incident[keys_of(picks)].mean() > 0.9


def test_with_many_known_labels_the_scores_are_near_the_true_chance():
    data = noise(30_000)
    is_incident = np.random.default_rng(1).random(len(data)) < np.where(data["a"] > 58, 0.6, 0.005)
    assessment, later = assessed(data), np.arange(25_000, 30_000)

    scores = row_scores(assessment, Feedback(np.arange(25_000), is_incident[:25_000]), AUTOMATIC, later)

    assert scores[data["a"][later] > 59].mean() == pytest.approx(0.6, abs=0.2)
    assert scores[data["a"][later] < 57].mean() < 0.03


def test_the_shortlists_of_a_large_batch_lose_nothing(monkeypatch):
    monkeypatch.setattr("detection.signals.nearest.REFINED_ROWS", 400)
    monkeypatch.setattr("detection.ranking.learning.learner.SHORTLIST_ROWS", 400)
    data = noise(8000)
    data.loc[:39, "b"] -= 35

    assessment = assessed(data)

    assert max(keys_of(queue(assessment, 3))) < 40
    assert in_clumps(queue(assessment, 30, verdicts([0, 1], [100, 101])))[0] >= 28


def test_similar_rows_come_nearest_first():
    data = noise()
    data.loc[5], data.loc[9] = data.loc[1], data.loc[1]
    data.loc[5, "a"] += 0.5

    found = similar(assessed(data), 1, np.arange(500), 2)

    assert found.tolist() == [9, 5]


def test_picks_and_their_reasons_name_rows_by_key_whatever_the_order_of_the_keys():
    data = payments(600, cards=20).sort_values("time", ignore_index=True)
    data.loc[data["card"] == data["card"][0], ["amount", "country"]] = 90_000, "BR"
    confirmed = data.index[data["country"] == "BR"][:3]

    def named(keys):
        assessment = assess(typed(data, PAYMENTS).set_axis(keys), None, PAYMENTS, AUTOMATIC)
        place = {key: place for place, key in enumerate(keys.tolist())} | {None: None}
        for each in queue(assessment, 10, verdicts(keys[confirmed], keys[-3:])):
            sentences = [Sentence.parse(reason.markup) for reason in each.reasons]
            clauses = [part for sentence in sentences for part in sentence.parts if isinstance(part, VerdictClause)]
            quoted = [place[quote.row] for sentence in sentences for quote in sentence.quotes]
            yield place[each.key], each.score, quoted, {place[key] for clause in clauses for key in clause.rows}

    in_order = list(named(np.arange(600)))
    assert any(told_of for *_, told_of in in_order)
    assert list(named(10**9 + np.random.default_rng(0).permutation(600))) == in_order
