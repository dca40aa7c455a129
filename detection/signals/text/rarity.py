"""Templates and words that are rare or new. Misses a harmful line that looks like many others."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detection import tuning
from detection.arrays import Codes
from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.surprise import rarities
from detection.signals.text.corpus import Corpus
from detection.signals.text.templates import Templates, masked
from detection.signals.text.wording import name_of, once_in, quote, text_of, up_to
from detection.wording import counted

RARE_TEMPLATE = SignalKind("rare template", Picture.TEXT, is_finding=True)
RARE_WORD = SignalKind("rare word", Picture.TEXT)
WORD_PLACE = SignalKind("word place")
EARLIER_LINES = SignalKind("earlier lines")

TOLD_SHARE = 0.02
"""What more lines have is not called rare."""
TOLD_SURPRISE = 3.0
"""Nor is a template, where many others are as rare."""
_BETWEEN_WORDS = r"[^\pL]+"


def template_rarity(batch: Batch, about: tuple[str, ...], corpus: Corpus, templates: Templates) -> Signals:
    codes, signal, is_usual = templates.of_row, RARE_TEMPLATE.of(*about), batch.is_usual & corpus.is_filled
    counts = np.bincount(codes[is_usual], minlength=len(templates.hashes))
    before = np.bincount(codes[: batch.earlier][is_usual[: batch.earlier]], minlength=len(counts))
    is_first_seen = np.bincount(codes[: batch.earlier], minlength=len(counts)) == 0
    # A template that floods one upload is not rare in it, but it is still new.
    is_new = (before == 0) & before.any()
    rarity = np.where(is_new, np.maximum(rarities(counts), rarities(before)), rarities(counts))
    return Signals(
        features={signal: batch.own(np.log(counts + 1)[codes] * corpus.is_filled)},
        views={signal: batch.own(tuning.text.template_weight * rarity[codes] * corpus.is_filled)},
        details={
            signal: batch.own(np.bincount(codes)[codes]),
            EARLIER_LINES.of(*about): batch.own(is_first_seen[codes] * batch.earlier),
        },
        norms={signal: float(len(codes))},
    )


def word_rarity(batch: Batch, about: tuple[str, ...], corpus: Corpus, templates: Templates) -> Signals:
    """Each line by its rarest word, which also finds a new name in an old template."""
    split = pc.split_pattern_regex(pc.utf8_lower(templates.skeletons), _BETWEEN_WORDS)
    words, starts = pc.dictionary_encode(split.values), split.offsets.to_numpy()
    codes, line = words.indices.to_numpy(), np.repeat(np.arange(len(split)), np.diff(starts))
    rows = np.bincount(templates.skeleton_of_row, minlength=len(split))
    lines_with = _lines_with_each_word(codes, line, rows)
    lines_with[pc.utf8_length(words.dictionary).to_numpy() < 3] = len(corpus.codes)

    fewest = np.minimum.reduceat(lines_with[codes] * 2**16 + np.arange(len(codes)) - starts[line], starts[:-1])
    lines, places = (part[templates.skeleton_of_row] for part in np.divmod(fewest, 2**16))
    # Where many lines have a word of their own, as people's messages do, that is no news.
    as_rare = np.cumsum(np.bincount(lines))[lines]
    signal = RARE_WORD.of(*about)
    return Signals(
        views={signal: batch.own(np.log(len(lines) / as_rare) * (lines <= TOLD_SHARE * len(lines)))},
        details={signal: batch.own(lines), WORD_PLACE.of(*about): batch.own(places)},
        norms={signal: float(len(lines))},
    )


def _lines_with_each_word(words: Codes, line: Codes, rows: Codes) -> Codes:
    pairs = np.unique(line * (words.max() + 1) + words)
    line, word = np.divmod(pairs, words.max() + 1)
    return np.bincount(word, rows[line]).astype(np.int64)


def explain_template(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    text, alike, lines = text_of(facts, signal), facts.details[signal], facts.norms[signal]
    earlier = facts.details[EARLIER_LINES.of(*signal.about)]
    if not text or facts.views[signal] < TOLD_SURPRISE or (alike > max(TOLD_SHARE * lines, 1) and not earlier):
        return
    if alike == 1:
        when = f"comes {once_in(facts, lines)} {counted(lines, 'line')}"
    elif earlier:
        when = f"is new: none in {counted(earlier, 'earlier line')}, and then {alike:,.0f}"
    else:
        when = f"is rare: {alike:,.0f} in {counted(lines, 'line')}"
    told = f"A {name_of(facts, signal)} like {quote(facts, signal, text)} {when}"
    yield Reason(told + up_to(facts, lines), signal.about[:1])


def explain_word(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    text, alike, lines = text_of(facts, signal), facts.details[signal], facts.norms[signal]
    yield from explain_template(facts, RARE_TEMPLATE.of(*signal.about))
    if not text or not facts.views[signal]:
        return
    skeleton = masked(Corpus.of(pa.chunked_array([[text]])).shapes)
    word = pc.split_pattern_regex(skeleton, _BETWEEN_WORDS)[0][int(facts.details[WORD_PLACE.of(*signal.about)])].as_py()
    when = once_in(facts, lines) if alike == 1 else f"as in only {alike:,.0f} of"
    told = f"The {name_of(facts, signal)} has the word {quote(facts, signal, word)}, {when} {counted(lines, 'line')}"
    yield Reason(told + up_to(facts, lines), signal.about[:1])
