"""Every family of signals for tables and events. To add one, write its file in `families` and list it here."""

from collections.abc import Iterator
from dataclasses import replace

from detection.plugins import installed
from detection.reasons import Reason
from detection.signals.facts import RowFacts
from detection.signals.families import (
    activity,
    baselines,
    cascades,
    categories,
    chosen,
    geometry,
    hours,
    intervals,
    ledger,
    partners,
    sessions,
    stoppages,
    text,
)
from detection.signals.family import Family
from detection.signals.signal import Signal

AUTOMATIC = (
    text.FAMILY,
    activity.FAMILY,
    partners.FAMILY,
    cascades.FAMILY,
    baselines.FAMILY,
    ledger.FAMILY,
    hours.FAMILY,
    intervals.FAMILY,
    stoppages.FAMILY,
    categories.FAMILY,
    geometry.FAMILY,
    *installed("triage.signal_families", Family),
    sessions.FAMILY,
)
"""Each applies by itself wherever the roles fit.

They run side by side, so the slowest come first, but for geometry: it has threads of its own to take up any slack.
"""
FAMILIES = (*AUTOMATIC, chosen.FAMILY)

_EXPLANATIONS = {kind: explanation for family in FAMILIES for kind, explanation in family.explanations.items()}


def explain_signal(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    """Nothing for a signal that the row's batch lacked."""
    if signal.kind in _EXPLANATIONS and facts.has(signal):
        for reason in _EXPLANATIONS[signal.kind](facts, signal):
            yield replace(reason, picture=reason.picture or signal.kind.picture)
