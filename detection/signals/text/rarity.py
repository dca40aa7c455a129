"""Templates that are rare or new. Misses a harmful line that looks like many others."""

from collections.abc import Iterator

import numpy as np

from detection.reasons import Picture, Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.surprise import rarities
from detection.signals.text.corpus import Corpus
from detection.signals.text.templates import Templates
from detection.signals.text.wording import name_of, once_in, quote, text_of, up_to
from detection.wording import counted

RARE_TEMPLATE = SignalKind("rare template", Picture.TEXT, is_finding=True)
EARLIER_LINES = SignalKind("earlier lines")

TOLD_SHARE = 0.02
"""What more lines have is not called rare."""
TOLD_SURPRISE = 3.0
"""Nor is a template, where many others are as rare."""


def template_rarity(batch: Batch, about: tuple[str, ...], corpus: Corpus, templates: Templates) -> Signals:
    codes, signal, is_usual = templates.of_row, RARE_TEMPLATE.of(*about), batch.is_usual & corpus.is_filled
    counts = np.bincount(codes[is_usual], minlength=len(templates.hashes))
    before = np.bincount(codes[: batch.earlier][is_usual[: batch.earlier]], minlength=len(counts))
    is_first_seen = np.bincount(codes[: batch.earlier], minlength=len(counts)) == 0
    # A template that floods one upload is not rare in it, but it is still new.
    is_new = (before == 0) & before.any()
    rarity = np.where(is_new, np.maximum(rarities(counts), rarities(before)), rarities(counts))
    is_filled = corpus.is_filled[batch.earlier :]
    return Signals(
        features={signal: batch.own_by(codes, np.log(counts + 1)) * is_filled},
        views={signal: batch.own_by(codes, rarity) * is_filled},
        details={
            signal: batch.own_by(codes, np.bincount(codes)),
            EARLIER_LINES.of(*about): batch.own_by(codes, is_first_seen * batch.earlier),
        },
        batch_details={signal: float(len(codes))},
    )


def explain_template(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    text, alike, lines = text_of(facts, signal), facts.details[signal], facts.batch_details[signal]
    earlier = facts.details[EARLIER_LINES.of(*signal.about)]
    is_common = alike > max(TOLD_SHARE * lines, 1) and not earlier
    if not text or is_common or facts.views.get(signal, 0) < TOLD_SURPRISE:
        return
    if alike == 1:
        when = f"comes {once_in(facts, lines)} {counted(lines, 'line')}"
    elif earlier:
        when = f"is new: none in {counted(earlier, 'earlier line')}, and then {alike:,.0f}"
    else:
        when = f"is rare: {alike:,.0f} in {counted(lines, 'line')}"
    told = f"A {name_of(facts, signal)} like {quote(facts, signal, text)} {when}"
    yield Reason(told + up_to(facts, lines), signal.about[:1])
