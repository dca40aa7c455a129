"""Known outcomes: which columns look like one, and what a label says about each row."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.errors import InputError
from detection.tables.cells import MISSING, positions, sample
from detection.tables.columns import FALSE_WORDS, TRUE_WORDS
from detection.tables.names import listed, words

MOST_LABEL_VALUES = 50
_OUTCOME_WORDS = {
    *("label", "labels", "target", "outcome", "verdict", "truth", "fraud", "fraudulent", "isfraud", "chargeback"),
    *("cbk", "anomaly", "anomalous", "isanomaly", "outlier", "incident", "attack", "malicious", "intrusion", "abuse"),
    *("failure", "failed", "fault", "faulty", "defect", "defective", "spam", "laundering", "confirmed", "suspicious"),
    *("flagged", "abnormal", "churn", "churned", "defaulted", "disputed", "changepoint"),
    *("fraude", "betrug", "anomalie", "anomalia"),
}
_OUTCOME_NAMES = {"class", "y", "default", "result", "event", "bad"}
"""Outcomes only as a whole name, and with two values: a cabin class or a y coordinate is a feature."""
_INCIDENT_VALUES = {
    *TRUE_WORDS,
    *_OUTCOME_WORDS - {"label", "labels", "target", "outcome", "verdict", "truth"},
    *("confirm", "bad", "positive", "fail", "alert"),
}
_NORMAL_VALUES = {
    *FALSE_WORDS,
    *("-", "ok", "normal", "legit", "legitimate", "benign", "good", "genuine", "clean", "valid", "negative", "pass"),
    *("reject", "rejected", "inlier", "nominal", "ham", "not fraud", "non-fraud", "no fraud", "no failure", "none"),
    "false positive",
}
_UNKNOWN_VALUES = {*MISSING - {"-", "none"}, "unknown", "unkn", "unsure", "pending", "unlabeled", "unlabelled"}


class Outcome(IntEnum):
    UNKNOWN = -1
    NORMAL = 0
    INCIDENT = 1


def known_outcomes(label: pa.ChunkedArray, incident_values: Sequence[str] = ()) -> NDArray[np.int8]:
    """Each row's Outcome. A blank is unknown. Raises InputError if it is unclear which values mean an incident."""
    distinct = pc.unique(label).drop_null()
    spellings = [_spelling(value) for value in distinct.to_pylist()]
    incidents = {_spelling(value) for value in incident_values or suggest_incident_values(label)}
    if not incidents and (unclear := sorted(set(spellings) - _NORMAL_VALUES - _UNKNOWN_VALUES - {"0"})):
        raise InputError(
            f"It is not clear which of the label's values ({listed(unclear)}) mean an incident. "
            "Name them with --incident-value, or on the dataset's columns page."
        )
    outcomes = [
        Outcome.INCIDENT if text in incidents else Outcome.UNKNOWN if text in _UNKNOWN_VALUES else Outcome.NORMAL
        for text in spellings
    ]
    index = pc.index_in(label, distinct).fill_null(len(outcomes)).to_numpy()
    return np.array([*outcomes, Outcome.UNKNOWN], np.int8)[index]


def suggest_incident_values(label: pa.ChunkedArray) -> tuple[str, ...]:
    """True, any number but zero, a word such as "fraud", or whatever is not a word such as "normal"."""
    values = [str(value) for value in pc.unique(label).drop_null().to_pylist()]
    known = {value: text for value in values if (text := _spelling(value)) not in _UNKNOWN_VALUES}
    normal = {value for value, text in known.items() if text in _NORMAL_VALUES or text == "0"}
    if normal or (len(known) == 1 and not pa.types.is_string(label.type)):
        return tuple(sorted(known.keys() - normal))
    if len(known) > 1 and all(text.lstrip("-").isdecimal() for text in known.values()):
        return ()  # Such as 1 and 2, or 1 and -1.
    return tuple(sorted(value for value, text in known.items() if text in _INCIDENT_VALUES or text == "1"))


def find_outcomes(values: pa.Table, among: Sequence[str], label: str | None = None) -> list[str]:
    """Those of these columns that look like an outcome, likeliest first. The label's own values are not looked at."""
    found = [name for name in among if _looks_like_outcome(name, values[name])]
    found.sort(key=lambda name: not is_flag(values[name]))
    place = {name: index for index, name in enumerate(values.column_names)}
    for anchor in [*found, *filter(None, [label])]:
        before = [name for name in among if name not in found and place[name] < place[anchor]]
        after = [name for name in among if name not in found and place[name] > place[anchor]]
        # Rare flags that follow an outcome, which follows the features, spell out its kinds. Or all that in reverse.
        for features, rest, may_trail in ((before, after, len(before) // 2), (after, before[::-1], 0)):
            flags = list(takewhile(lambda name: _is_rare_flag(values[name]), rest))
            if not flags or len(rest) - len(flags) > may_trail or all(is_flag(values[name]) for name in features):
                continue
            if anchor == label or any(_foretells(values[name], values[anchor]) for name in flags):
                found += flags
    return found


def _is_rare_flag(column: pa.ChunkedArray) -> bool:
    return is_flag(column) and (pc.mean(column).as_py() or 0) < 0.1


def _foretells(flag: pa.ChunkedArray, outcome: pa.ChunkedArray) -> bool:
    """Whether the flag is raised for incidents only, as far as these rows tell."""
    raised = known_outcomes(outcome, suggest_incident_values(outcome) or ("1",))[positions(flag.cast(pa.bool_()))]
    return bool(np.sum(raised == Outcome.NORMAL) <= 0.1 * len(raised))


def _looks_like_outcome(name: str, column: pa.ChunkedArray) -> bool:
    """By its name and its few values, or by values such as "fraud" under any name."""
    named = words(name)
    is_text = pa.types.is_string(column.type)
    if _OUTCOME_WORDS.intersection(named):
        # "failure_count" or "target_temperature" is a measure, and "target_host" an entity.
        is_last = named[-1] in {*_OUTCOME_WORDS, "type", "cat", "category", "kind", "reason", "scenario", "status"}
        most = (MOST_LABEL_VALUES if is_text else 5) if is_last else 2
        return not pa.types.is_timestamp(column.type) and _has_at_most(column, most)
    if len(named) == 1 and name.lower() in _OUTCOME_NAMES and _has_at_most(column, 2):
        return True
    if is_text and _has_at_most(column, 5):
        said = {_spelling(value) for value in pc.unique(column).drop_null().to_pylist()}
        return bool(said & {"fraud", "fraudulent", "anomaly", "attack", "malicious", "outlier", "benign", "legit"})
    return False


def is_flag(column: pa.ChunkedArray) -> bool:
    if pa.types.is_boolean(column.type):
        return True
    numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return numeric and _has_at_most(column, 2) and set(pc.unique(column).drop_null().to_pylist()) <= {0, 1}


def _has_at_most(column: pa.ChunkedArray, values: int) -> bool:
    return all(pc.count_distinct(part).as_py() <= values for part in (sample(column), column))


def _spelling(value: object) -> str:
    """Equal for True, "yes", 1 and "1.0", so that a chosen value still matches when a later file spells it anew."""
    text = str(value).strip().casefold().removesuffix(".0")
    return "1" if text in TRUE_WORDS else "0" if text in FALSE_WORDS else text
