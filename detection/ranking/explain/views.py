"""The reasons that a row's ways of being odd give."""

import math
from collections.abc import Iterator
from itertools import islice

from detection.reasons import Reason
from detection.signals.facts import RowFacts
from detection.signals.families.partners import NEW_PARTNER, SHARED
from detection.signals.registry import explain_signal
from detection.signals.signal import Signal, SignalKind

WORTH_TELLING, SHARE_OF_THE_FIRST = 4.0, 0.4
"""A further view is told if it has this surprise, about one row in fifty, and this share of the strongest one's."""
WORTH_TRYING = 2.0
"""A view with less surprise than this, about one row in seven, is not told even as the only one."""
SELDOM_SHARED = 3.0
"""From this surprise, about one row in twenty, a newcomer is told where an entity typically has one partner."""
VAGUE_WEIGHT = 0.6
"""A distance grows whatever the cause, so a view that names one comes first unless it is much the weaker."""


def reasons_from_views(facts: RowFacts, source: str) -> Iterator[Reason]:
    """One view of each kind is told: a burst on a card is often one on its device too."""
    views = views_by_strength(facts)
    bar = max(WORTH_TELLING, SHARE_OF_THE_FIRST * max(views.values(), default=0))
    told: set[SignalKind] = set()
    for signal, surprise in views.items():
        is_wanted = (
            surprise >= (bar if told else WORTH_TRYING * VAGUE_WEIGHT)
            or signal.kind.name == source
            or signal.kind.is_finding
        )
        is_told = signal.kind in told or (signal.kind.is_vague and told)
        if is_wanted and not is_told:
            for reason in explain_signal(facts, signal):
                told.add(signal.kind)
                yield reason
    if not told & {SHARED, NEW_PARTNER}:
        yield from islice(_newcomers(facts, views), 1)


def _newcomers(facts: RowFacts, views: dict[Signal, float]) -> Iterator[Reason]:
    """A second user on a card adds little to the score, and is the first thing that an analyst wants to know."""
    for signal, surprise in views.items():
        if signal.kind == SHARED and surprise >= SELDOM_SHARED and facts.batch_details[signal] == 1:
            yield from explain_signal(facts, NEW_PARTNER.of(*signal.about))


def telling_weight(signal: Signal) -> float:
    return VAGUE_WEIGHT if signal.kind.is_vague else 1


def views_by_strength(facts: RowFacts) -> dict[Signal, float]:
    seen = {signal: value for signal, value in facts.views.items() if not math.isnan(value)}
    views = {signal: float(value) * telling_weight(signal) for signal, value in seen.items()}
    findings = [signal for signal in views if signal.kind.is_finding]
    found = {signal for signal in findings if views[signal] or isinstance(facts.details.get(signal), str)}
    order = sorted(views, key=lambda signal: (signal not in found, -views[signal], signal.kind.name, signal.about))
    return {signal: views[signal] for signal in order}
