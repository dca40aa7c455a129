import numpy as np
import pyarrow as pa
import pytest

from detection.errors import InputError
from detection.tables.outcomes import Outcome, find_outcomes, label_outcomes, stored_outcomes, with_meanings
from detection.tables.roles import Roles
from detection.tables.suggestions import suggest_roles

INCIDENT, NORMAL, UNKNOWN = Outcome.INCIDENT, Outcome.NORMAL, Outcome.UNKNOWN


def outcomes_of(cells, column="label", **named):
    return label_outcomes(pa.table({column: cells}), Roles(label=column, **named)).tolist()


@pytest.mark.parametrize(
    ("cells", "incident_values"),
    [
        ([1, 0, None], ()),
        ([1.0, 0.0, None], ()),
        (["yes", "no", "?"], ()),
        (["fraud", "not_fraud", "under review"], ()),
        (["Confirmed Fraud", "false_positive", "TBD"], ()),
        (["true positive", "cleared", "pending"], ()),
        (["attack.", "normal.", "n/a"], ()),
        (["DISK", "-", None], ("*",)),
        (["B", "A", "n/a"], ("b",)),
        ([True, False, None], ("1",)),
        ([-1, 1, None], ("-1",)),
    ],
)
def test_a_label_says_incident_normal_or_unknown(cells, incident_values):
    assert outcomes_of(cells, incident_values=incident_values) == [INCIDENT, NORMAL, UNKNOWN]


@pytest.mark.parametrize(
    ("cells", "column", "named"),
    [
        (["A", "B"], "label", "A"),
        ([1, 2], "label", "1"),
        ([1, 0, -1], "label", "-1"),
        ([0.0, 0.93, 0.02], "fraud", "0.93"),
        ([True, False], "not_fraud", "True"),
        ([1, 0], "isLegit", "1"),
        (["fraud", "legit", "escalated"], "label", "escalated"),
        (["fraud", "suspected fraud"], "label", "suspected fraud"),
        (["fraud", "fraud?"], "label", "fraud?"),
        (["fraud", "not confirmed"], "label", "not confirmed"),
    ],
)
def test_a_value_whose_meaning_is_not_certain_is_named_and_never_guessed(cells, column, named):
    with pytest.raises(InputError, match="incident_values") as refusal:
        outcomes_of(cells, column)
    assert f'"{named}"' in str(refusal.value)


def test_answers_settle_the_values_that_they_name_and_no_later_one():
    roles = with_meanings(Roles(label="label"), {"red": INCIDENT})
    later = pa.table({"label": ["red", "legit", "amber"]})

    with pytest.raises(InputError, match="amber"):
        label_outcomes(later, roles)
    assert stored_outcomes(later, roles).tolist() == [INCIDENT, NORMAL, UNKNOWN]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(["Driver", "Driver", "Other party"], []), (["none", "leak"], ["fault"]), (["dry"] * 9 + ["leak"], ["fault"])],
)
def test_a_name_makes_an_outcome_only_where_the_values_set_some_rows_apart(cells, expected):
    assert find_outcomes(pa.table({"fault": cells}), ["fault"]) == expected


@pytest.mark.parametrize(("other", "expected"), [(["192.0.2.1", "192.0.2.2"], []), (["drill", "saw"], ["outcome"])])
def test_how_somebody_s_attempt_ended_is_no_outcome(other, expected):
    assert find_outcomes(pa.table({"source": other, "outcome": ["success", "failure"]}), ["outcome"]) == expected


def test_a_logs_two_kinds_of_event_are_no_outcome():
    log = pa.table({"source": ["192.0.2.1", "192.0.2.2"], "event": ["login ok", "login failed"]})
    assert find_outcomes(log, ["event"]) == []


@pytest.mark.parametrize(
    ("name", "cells", "is_outcome"),
    [
        ("Maschinenausfall", [0, 1, 0], True),
        ("是否欺诈", [0, 1, 0], True),
        ("Ergebnis", ["Betrug", "offen", "kein Betrug"], True),
        ("Ausfallzeit", [0, 12, 40], False),
        ("panneau", [0, 1, 0], False),
    ],
)
def test_an_outcome_is_known_in_other_languages(name, cells, is_outcome):
    assert find_outcomes(pa.table({name: cells}), [name]) == [name] * is_outcome


def breakdowns():
    """The first 30 of 300 failed: 20 of one cause, and 10 of another."""
    row = np.arange(300)
    flags = {"failure": row < 30, "a": row < 20, "b": (row >= 20) & (row < 30), "night": row % 3 == 0}
    repairs = pa.array(np.sqrt(row + 2), mask=row >= 30)
    return pa.table({name: flag.astype(int) for name, flag in flags.items()} | {"repair": repairs, "heat": np.sin(row)})


@pytest.mark.parametrize("label", [None, "failure"])
def test_columns_that_spell_out_an_outcome_are_not_ranked(label):
    suggestion = suggest_roles(breakdowns(), Roles(label=label))
    assert (suggestion.roles.numbers, suggestion.reasons["b"]) == (("night", "heat"), 'gives "failure" away')
    assert suggest_roles(breakdowns().drop_columns("repair"), Roles(label=label)).roles == suggestion.roles


def test_a_flag_that_finds_only_some_incidents_is_ranked():
    assert "a" in suggest_roles(breakdowns().drop_columns(["b", "repair"])).roles.numbers


def test_a_hidden_label_shapes_no_role():
    assert "a" in suggest_roles(breakdowns(), Roles(label="failure"), ignore=["failure"]).roles.numbers
