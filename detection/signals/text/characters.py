"""Text that is oddly spelt, long, or full of digits or capitals. Misses harm in plain words."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Codes, Scores
from detection.reasons import Picture, Reason
from detection.sentences import LONGEST_QUOTE
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.surprise import surprise
from detection.signals.text.corpus import Corpus, in_pieces
from detection.signals.text.rarity import RARE_TEMPLATE, explain_template
from detection.signals.text.wording import name_of, quote, text_of, words_around
from detection.tables.cells import text_bytes
from detection.wording import counted

SPELLING = SignalKind("odd spelling", Picture.TEXT)
LENGTH = SignalKind("text length", Picture.TEXT)
DIGITS = SignalKind("digits", Picture.TEXT)
CAPITALS = SignalKind("capitals", Picture.TEXT)

STRETCH = 8
UNSEEN_PAIRS = 0.1
"""Added to the count of every pair of bytes, so that none is impossible."""
_NOUNS = {LENGTH: "character", DIGITS: "digit", CAPITALS: "capital letter"}


def character_signals(batch: Batch, about: tuple[str, ...], corpus: Corpus) -> Signals:
    signals = Signals()
    counts = {LENGTH: corpus.lengths, DIGITS: _count(corpus, "0", "9"), CAPITALS: _count(corpus, "A", "Z")}
    usual = batch.sample[corpus.is_filled[batch.sample]]
    if not len(usual):
        return signals
    for kind, values in counts.items():
        signal, each_count = kind.of(*about), np.arange(values.max() + 1)
        high = signals.batch_details[signal] = float(np.quantile(values[usual], 0.95, method="higher"))
        surprises = surprise(np.sqrt(each_count).astype(np.float32), np.sqrt(values[usual]))
        signals.features[signal] = batch.own_by(values, np.log1p(each_count, dtype=np.float32))
        signals.views[signal] = batch.own_by(values, surprises * (each_count > high))

    oddness, places = _spelling(corpus, corpus.count_rows(batch.is_usual))
    signal, surprises = SPELLING.of(*about), surprise(oddness, oddness[corpus.codes[usual]])
    signals.features[signal] = batch.own_by(corpus.codes, oddness)
    signals.views[signal] = batch.own_by(corpus.codes, surprises) * corpus.is_filled[batch.earlier :]
    signals.details[signal] = batch.own_by(corpus.codes, places)
    return signals


def _count(corpus: Corpus, first: str, last: str) -> Codes:
    """Each row's characters in this range."""
    counts = np.zeros(len(corpus.shapes), np.int64)
    for where, piece in in_pieces(corpus.shapes):
        data, offsets = text_bytes(piece)
        places = np.flatnonzero((data >= ord(first)) & (data <= ord(last)))
        counts[where] = np.diff(np.searchsorted(places, offsets))
    return counts[corpus.codes]


def _spelling(corpus: Corpus, rows: Codes) -> tuple[Scores, Codes]:
    """For each shape, how much less likely than usual its letters are, and the byte where its oddest stretch starts.

    The chance of a letter after another is learned from the column itself, so this holds in any language.
    """
    seen = np.zeros(256 * 256)
    for where, piece in in_pieces(corpus.shapes):
        pairs, offsets = _pairs(piece)
        seen += np.bincount(pairs, np.repeat(rows[where], np.diff(offsets)), len(seen))
    # Less the pair that is being judged.
    others = (seen - 1).clip(min=0).reshape(256, 256) + UNSEEN_PAIRS
    costs = np.log(others.sum(axis=1, keepdims=True) / others).ravel()
    excess = (costs - np.average(costs, weights=seen)).astype(np.float32)

    oddness, places = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.int64)
    for where, piece in in_pieces(corpus.shapes):
        pairs, offsets = _pairs(piece)
        oddness[where] = np.add.reduceat(excess[pairs], offsets[:-1])
        stretches = np.convolve(excess[pairs], np.ones(STRETCH, np.float32))[STRETCH - 1 :]
        peaks = np.flatnonzero(stretches == np.repeat(np.maximum.reduceat(stretches, offsets[:-1]), np.diff(offsets)))
        places[where] = peaks[np.searchsorted(peaks, offsets[:-1])] - offsets[:-1]
    return oddness, places


def _pairs(texts: pa.StringArray) -> tuple[np.ndarray, np.ndarray]:
    """Each byte with the one before it, as one number, and where each text's start. A space ends each text."""
    data, offsets = text_bytes(pc.binary_join_element_wise(pc.ascii_lower(texts), " ", ""))
    return np.roll(data, 1).astype(np.uint16) << 8 | data, offsets


def explain_count(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    actual, high = round(float(np.expm1(facts.features[signal]))), facts.batch_details[signal]
    if actual > high:
        usual = f"at most {high:,.0f}" if high else "none"
        yield _told(facts, signal, f"has {counted(actual, _NOUNS[signal.kind])}, where 19 in 20 have {usual}")


def explain_spelling(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    if (text := text_of(facts, signal)) and facts.views.get(signal, 0) > 1:
        is_quoted = any(explain_template(facts, RARE_TEMPLATE.of(*signal.about))) and len(text) <= LONGEST_QUOTE
        words = words_around(text, int(facts.details[signal]))
        oddest = "" if is_quoted else f", above all in {quote(facts, signal, words)}"
        yield _told(facts, signal, f"is spelt unlike most others{oddest}")


def _told(facts: RowFacts, signal: Signal, finding: str) -> Reason:
    """That a line is the first of its kind says more than how it is spelt, and so comes first."""
    if rare := next(explain_template(facts, RARE_TEMPLATE.of(*signal.about)), None):
        return replace(rare, markup=f"{rare.markup}, and {finding}")
    return Reason(f"The {name_of(facts, signal)} {finding}", signal.about[:1])
