from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from detection.errors import InputError
from detection.evaluation.comparison.columns import column_variants
from detection.evaluation.comparison.entrants import Supervision
from detection.evaluation.comparison.imbalance import Remedy
from detection.evaluation.comparison.standings import LEARNER, compare
from detection.evaluation.comparison.trial import plan_trial
from detection.evaluation.hindsight import RANKING
from detection.ranking.settings import RankingSettings
from tests.support.labelled_payments import labelled, payments

SETTINGS = RankingSettings()
SCHEMA = pa.Schema.from_pandas(payments())


def by_name(comparison):
    return {standing.name: standing for standing in comparison.standings}


def test_every_kind_of_entrant_is_judged_on_the_test_part_alone():
    comparison = compare(plan_trial(labelled(payments()), k=7), SETTINGS, detectors=["zscore", "knn"])

    assert len(comparison.standings) == 2 + 2 + len(Remedy)
    for standing in comparison.standings:
        card = standing.scorecard
        assert (card.rows, card.incidents, card.at_k[0].k) == (100, 5, 7)
        assert card.average_precision > 0.7, standing.name


def test_test_labels_change_the_figures_but_not_what_was_tuned_or_chosen():
    trial = plan_trial(labelled(payments()))
    flipped = np.where(trial.split.test, 1 - trial.data.labels, trial.data.labels)

    honest, upside_down = (
        compare(each, SETTINGS, detectors=["knn"])
        for each in (trial, replace(trial, data=replace(trial.data, labels=flipped)))
    )

    assert upside_down.chosen == honest.chosen
    for name, before in by_name(honest).items():
        after = by_name(upside_down)[name]
        assert (after.parameters, after.validation_average_precision) == (
            before.parameters,
            before.validation_average_precision,
        )
        assert after.scorecard.operating_point == before.scorecard.operating_point
        assert after.scorecard.below_chance


def test_without_time_no_validation_row_is_scored_by_a_model_that_learned_it():
    meaningless = np.random.default_rng(1).random(600) < 0.1
    trial = plan_trial(labelled(payments(600).assign(fraud=meaningless), timed=False))
    supervision, part = Supervision.prepare(trial, trial.data.roles, SETTINGS), trial.split.validation

    for scores in (supervision.learner_scores(), supervision.remedy_scores(Remedy.SMOTE)):
        card = trial.data.take(part).judge(scores[part], [10])
        assert (card.blank_scores, card.roc_auc < 0.7) == (0, True)
    assert not any((fold & trial.split.test).any() for fold in supervision.folds)


def test_removing_or_adding_the_telling_column_shows_in_the_figures():
    data = labelled(payments())
    blind = replace(data, roles=replace(data.roles, amount=None))

    for start, better, worse in ((data, "", ", without amount"), (blind, ", with amount", "")):
        variants = column_variants(start.roles, ["Amount"], SCHEMA)
        found = by_name(compare(plan_trial(start), SETTINGS, detectors=[], variants=variants, supervised=False))
        assert found[RANKING + better].average_precision.value > 0.7 > found[RANKING + worse].average_precision.value


def test_the_label_can_never_be_added_as_a_column():
    with pytest.raises(InputError, match="never ranked"):
        column_variants(labelled(payments(), label="fraud").roles, ["fraud"], SCHEMA)


def test_entrants_that_cannot_run_step_aside_with_a_reason():
    trial = plan_trial(labelled(payments(200, every=100), timed=False))

    comparison = compare(trial, SETTINGS, detectors=["seasonal"])

    assert list(by_name(comparison)) == [RANKING]
    assert "3 incidents to learn from" in comparison.stepped_aside[LEARNER]
    assert "Seasonal residual" in comparison.stepped_aside
