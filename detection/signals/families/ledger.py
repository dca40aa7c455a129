"""The checks of a ledger, each as a view. They see what auditors test first, and nothing else."""

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from detection.ledger.checks import CHECKS
from detection.ledger.ledger import WEEK, Ledger, LedgerFinding
from detection.reasons import Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.signal import Signal, SignalKind, Signals
from detection.signals.summaries import SHOWN_ROWS

_CHECKS = {SignalKind(check.name, is_finding=True): check for check in CHECKS}


def ledger_signals(batch: Batch) -> Signals:
    ledger, signals = Ledger.of(batch.as_written, batch.settings.glossary(batch.roles)), Signals()
    if ledger is None:
        return signals
    own_keys = batch.known.index[batch.earlier :]
    is_routine = (ledger.usual_gaps >= WEEK - 1) | ledger.may_be_regular | ledger.is_cancelled
    # So are a journal's further lines, which are no entries of their own.
    signals.routine = ~own_keys.isin(ledger.keys[~is_routine])
    for kind, check in _CHECKS.items():
        findings = check.findings(ledger)
        findings += [part for finding in findings if check.is_joint for part in _other_parts(finding)]
        findings = [finding for finding in findings if finding.key in own_keys]
        if findings:
            keys = [finding.key for finding in findings]
            surprises = pd.Series([finding.surprise for finding in findings], keys, np.float32)
            signals.views[kind.of()] = surprises.reindex(own_keys, fill_value=0).to_numpy()
            written = pd.Series([_written(finding) for finding in findings], keys, "str")
            signals.details[kind.of()] = written.reindex(own_keys).array
    return signals


def _other_parts(finding: LedgerFinding) -> Iterator[LedgerFinding]:
    """They get its words and none of its surprise, so that the whole takes one slot."""
    for key in finding.related:
        others = tuple(other for other in (*finding.related, finding.key) if other != key)
        yield replace(finding, key=key, related=others, surprise=0)


def _written(finding: LedgerFinding) -> str:
    return json.dumps([finding.markup, finding.columns, finding.related[-SHOWN_ROWS:]])


def _explain_finding(facts: RowFacts, signal: Signal) -> Iterator[Reason]:
    if isinstance(written := facts.details.get(signal), str):
        markup, columns, related = json.loads(written)
        yield Reason(markup, tuple(columns), related=tuple(related))


FAMILY = Family(ledger_signals, dict.fromkeys(_CHECKS, _explain_finding), has_features=False)
