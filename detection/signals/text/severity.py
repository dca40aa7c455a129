"""How grave a line is, by its level and by its words."""

import re
from collections.abc import Iterator

import numpy as np

from detection import tuning
from detection.arrays import Codes
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.text.corpus import Corpus
from detection.signals.text.templates import Templates
from detection.signals.text.wording import name_of, quote, text_of, up_to
from detection.tables.levels import WARNING, severities
from detection.wording import counted, share

SEVERITY = SignalKind("severity", Picture.SHARES)
TROUBLE = SignalKind("trouble", Picture.TEXT, is_vague=True)

MOST_REPEATS = 50
"""More add nothing to a message of trouble, or a large log's errors would drown every other finding."""
_TROUBLE = (
    r"(?i)\b(?:errors?|fail(?:ed|ure|ing|s)?|fatal|panic|crash(?:ed)?|denied|refused|abort(?:ed)?|corrupt(?:ed)?"
    r"|killed|terminated|interrupt(?:ed)?|timeout|timed out|unable|cannot|segfault)\b|\wException\b"
)


def level_signals(batch: Batch, column: str) -> Signals:
    """Nothing unless the category holds levels."""
    by_value = severities(column, batch.known[column].array.categories)
    if by_value is None:
        return Signals()
    severity: Codes = np.array([0, *by_value])[batch.codes(column)]
    as_grave = np.cumsum(batch.count_usual(severity)[::-1])[::-1]
    shares = np.maximum(as_grave, 1)[severity] / batch.is_usual.sum()
    surprises = -np.log(shares) * (1 + 0.2 * (severity - WARNING))
    signal = SEVERITY.of(column)
    return Signals(
        features={signal: batch.own(severity)},
        views={signal: batch.own(surprises * (severity >= WARNING))},
        details={signal: batch.own(shares)},
    )


def trouble_signals(batch: Batch, about: tuple[str, ...], corpus: Corpus, templates: Templates) -> Signals:
    """Nothing for what people wrote, in which "failed" is just a word."""
    if not templates.are_of_a_log or not (tells := corpus.rows_matching(_TROUBLE)).any():
        return Signals()
    codes, repeats = templates.of_row, np.bincount(templates.of_row)
    # Trouble that repeats matters more, up to where it is simply what this log says all day.
    weight = np.log(np.minimum(repeats, len(codes) / repeats).clip(max=MOST_REPEATS))
    surprises = batch.own_by(codes, -np.log(tells.mean()) + tuning.text.trouble_weight * weight)
    signal = TROUBLE.of(*about)
    return Signals(
        features={signal: batch.own(tells)},
        views={signal: surprises * tells[batch.earlier :]},
        details={signal: batch.own_by(codes, repeats)},
        batch_details={signal: float(len(codes))},
    )


def explain_level(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    [column] = signal.about
    if facts.views.get(signal, 0) > np.log(2):
        level = f"{facts.glossary.name(column)} is {facts.quoted(column)}"
        yield Reason(f"{level}, and only {share(facts.details[signal])} of lines are as grave", (column,))


def explain_trouble(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    if found := re.search(rf"(?i)\w*(?:{_TROUBLE.removeprefix('(?i)')})", text_of(facts, signal)):
        how_often = f"{facts.details[signal]:,.0f} of {counted(facts.batch_details[signal], 'line')}"
        trouble = quote(facts, signal, found[0])
        text = f"The {name_of(facts, signal)} reports trouble, {trouble}, and is of a kind seen in {how_often}"
        yield Reason(text + up_to(facts, facts.batch_details[signal]), signal.about[:1])
