import numpy as np
import pandas as pd
import pytest

from detection.evaluation.rule_finding import suggest_rules
from detection.tables.conditions import in_words


def alerts(seed=0, count=600):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"amount": rng.uniform(0, 1000, count), "shop": pd.Categorical(rng.choice([*"abcde"], count))})
    return rows, rng.random(count)


def test_patterns_that_last_become_a_watchlist_and_a_mute():
    rows, luck = alerts()
    chance = np.select([rows["shop"] == "a", rows["shop"] == "b"], [0.9, 0], 0.3)

    found = {each.is_mute: in_words(each.conditions) for each in suggest_rules(rows, luck < chance)}

    assert (found[False], found[True]) == ("shop is a", "shop is b")


def test_a_pattern_that_has_ended_is_not_offered():
    rows, luck = alerts()

    assert suggest_rules(rows, luck < np.where((rows["shop"] == "a") & (rows.index < 400), 0.95, 0.3)) == []


@pytest.mark.parametrize("rate", [0.01, 0.3, 0.8])
def test_verdicts_that_are_noise_suggest_nothing(rate):
    assert not any(suggest_rules(rows, luck < rate) for rows, luck in map(alerts, range(10)))
