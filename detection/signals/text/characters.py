"""Text that is oddly spelt, long, or full of digits, capitals or symbols. Misses harm in plain words."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from detection import tuning
from detection.arrays import Codes, Scores
from detection.reasons import Picture, Reason
from detection.sentences import LONGEST_QUOTE
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.surprise import surprise
from detection.signals.text.corpus import Corpus, in_pieces
from detection.signals.text.ngrams import BUCKETS, Ngrams
from detection.signals.text.rarity import RARE_TEMPLATE, explain_template
from detection.signals.text.templates import Templates
from detection.signals.text.wording import name_of, quote, text_of, words_around
from detection.tables.cells import text_bytes
from detection.wording import counted

SPELLING = SignalKind("odd spelling", Picture.TEXT)
LENGTH = SignalKind("text length", Picture.TEXT)
DIGITS = SignalKind("digits", Picture.TEXT)
CAPITALS = SignalKind("capitals", Picture.TEXT)
SYMBOLS = SignalKind("symbols", Picture.TEXT)

NGRAM_LENGTH, STRETCH = 3, 8
_COUNTED = {DIGITS: b"0", CAPITALS: bytes(range(65, 91)), SYMBOLS: b"\"#$%&'()*+;<=>[\\]^`{|}~"}
_NOUNS = {LENGTH: "character", DIGITS: "digit", CAPITALS: "capital letter", SYMBOLS: "symbol"}


def character_signals(batch: Batch, about: tuple[str, ...], corpus: Corpus, templates: Templates) -> Signals:
    signals = Signals()
    counts = {LENGTH: corpus.lengths} | {
        kind: _count(corpus.shapes, members)[corpus.codes] for kind, members in _COUNTED.items()
    }
    usual = batch.sample[corpus.is_filled[batch.sample]]
    if not len(usual):
        return signals
    for kind, values in counts.items():
        signal = kind.of(*about)
        signals.features[signal] = np.log1p(batch.own(values))
        signals.norms[signal] = float(np.quantile(values[usual], 0.95, method="higher"))
        is_high = batch.own(values > signals.norms[signal])
        roots = np.sqrt(values)
        signals.views[signal] = surprise(batch.own(roots), roots[usual]) * is_high

    oddness, places = _spelling(corpus, corpus.count_rows(batch.is_usual))
    oddness, places = oddness[corpus.codes], places[corpus.codes]
    signal = SPELLING.of(*about)
    signals.features[signal] = batch.own(oddness)
    signals.views[signal] = surprise(batch.own(oddness), oddness[usual]) * batch.own(corpus.is_filled)
    signals.details[signal] = batch.own(places)
    if templates.are_of_a_log:
        signals.views = {signal: tuning.text.characters_in_logs * view for signal, view in signals.views.items()}
    return signals


def _count(shapes: pa.StringArray, members: bytes) -> Codes:
    is_member = np.zeros(256, bool)
    is_member[list(members)] = True
    counts = np.zeros(len(shapes), np.int64)
    for where, piece in in_pieces(shapes):
        data, offsets = text_bytes(piece)
        counts[where] = np.diff(np.r_[0, np.cumsum(is_member[data], dtype=np.int32)][offsets])
    return counts


def _spelling(corpus: Corpus, rows: Codes) -> tuple[Scores, Codes]:
    """For each shape, how rare its n-grams are on the whole, and the byte at which its oddest stretch starts."""
    seen = np.zeros(BUCKETS)
    for where, piece in in_pieces(corpus.shapes):
        ngrams = Ngrams.of(piece, NGRAM_LENGTH)
        seen += np.bincount(ngrams.buckets, ngrams.for_each(rows[where]), BUCKETS)
    rarity = np.maximum(np.log((rows.sum() + 1) / (seen + 1)), 0).astype(np.float32)
    rarity[0] = 0

    oddness, places = np.zeros(len(rows), np.float32), np.zeros(len(rows), np.int64)
    for where, piece in in_pieces(corpus.shapes):
        ngrams = Ngrams.of(piece, NGRAM_LENGTH)
        rarities, lengths = rarity[ngrams.buckets], np.diff(ngrams.offsets)
        oddness[where] = ngrams.sum_by_text(rarities) / np.maximum(lengths, tuning.text.short_text)
        stretches = np.convolve(rarities, np.ones(STRETCH, np.float32))[STRETCH - 1 :] * (ngrams.buckets > 0)
        is_peak = stretches == ngrams.for_each(np.maximum.reduceat(stretches, ngrams.offsets[:-1]))
        peaks = np.flatnonzero(is_peak)
        places[where] = peaks[np.searchsorted(peaks, ngrams.offsets[:-1])] - ngrams.offsets[:-1]
    return oddness, places


def explain_count(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    actual, high = round(float(np.expm1(facts.features[signal]))), facts.norms[signal]
    if actual > high:
        usual = f"at most {high:,.0f}" if high else "none"
        yield _told(facts, signal, f"has {counted(actual, _NOUNS[signal.kind])}, where 19 in 20 have {usual}")


def explain_spelling(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    if (text := text_of(facts, signal)) and facts.views[signal] > 1:
        is_quoted = any(explain_template(facts, RARE_TEMPLATE.of(*signal.about))) and len(text) <= LONGEST_QUOTE
        words = words_around(text, int(facts.details[signal]))
        oddest = "" if is_quoted else f", above all in {quote(facts, signal, words)}"
        yield _told(facts, signal, f"is spelt unlike most others{oddest}")


def _told(facts: RowFacts, signal: Signal, finding: str) -> Reason:
    """That a line is the first of its kind says more than how it is spelt, and so comes first."""
    if rare := next(explain_template(facts, RARE_TEMPLATE.of(*signal.about)), None):
        return replace(rare, markup=f"{rare.markup}, and {finding}")
    return Reason(f"The {name_of(facts, signal)} {finding}", signal.about[:1])
