"""Sessions that lack a step, have a rare one, take two in the wrong order, or are unlike their owner's others."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from detection.arrays import Codes
from detection.reasons import Picture, Reason
from detection.sentences import excerpt
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.family import Family
from detection.signals.sessions import oddities
from detection.signals.sessions.ids import find_session_ids
from detection.signals.sessions.oddities import LEAST_SURPRISE, Oddity
from detection.signals.sessions.steps import Steps
from detection.signals.signal import SESSION, Signal, SignalKind, Signals
from detection.signals.text.wording import up_to

MISSING = SignalKind("missing step", is_finding=True)
EXTRA = SignalKind("rare step", is_finding=True)
SWAPPED = SignalKind("steps out of order", is_finding=True)
FOREIGN = SignalKind("unlike its owner", is_finding=True)
FINDINGS = SignalKind("session's findings").of()
"""A detail: the markup of a session's reason."""

FEWEST_OF_AN_OWNER = 5
"""Sessions, for a typical owner to have habits."""
TOLD_ODDITIES = 2


def session_signals(batch: Batch) -> Signals:
    """Each line gets its session's values."""
    clock, signals = batch.clock, Signals()
    ids = find_session_ids(batch, clock) if clock and not batch.roles.is_ledger else None
    if not (clock and ids and (steps := Steps.of(batch, clock, ids))):
        return signals
    # Payments are judged one by one, whatever ties them together. An order's total on each of its lines is no payment.
    if batch.roles.amount and not steps.keep_one(batch.known[batch.roles.amount].fillna(0).to_numpy()):
        return signals

    found = {
        MISSING.of(steps.column): oddities.missing_steps(steps, clock.span),
        EXTRA.of(steps.column): oddities.extra_steps(steps),
        SWAPPED.of(steps.column): oddities.swapped_steps(steps),
    }
    glossary = batch.settings.glossary(batch.roles, has_time_of_day=clock.has_time_of_day)
    for column in _owner_columns(batch, steps):
        owners = batch.known[column].iloc[steps.rows[steps.starts]]
        found[FOREIGN.of(steps.column, column)] = oddities.foreign_steps(steps, owners, glossary)

    # A row of no session gets -1, and so the 0 that is appended to each session's values.
    session_of_row = np.full(len(batch.known), -1)
    session_of_row[steps.rows] = steps.sessions
    own = session_of_row[batch.earlier :]
    for signal, oddity in found.items():
        signals.features[signal] = signals.views[signal] = np.append(oddity.surprises, 0).astype(np.float32)[own]

    names = ids.names[ids.codes[steps.rows[steps.starts]] - 1]
    hashes = pd.util.hash_array(names.to_numpy(object), categorize=False)
    signals.details[SESSION.of()] = np.append(hashes.astype(float), 0)[own]
    signals.details[FINDINGS] = _findings(found.values(), ids.column, names, own)
    signals.batch_details[SESSION.of(steps.column)] = float(len(batch.known))
    # A line that is odd by itself says little about its session, which is what gets the verdict.
    signals.routine = own >= 0
    return signals


def _owner_columns(batch: Batch, steps: Steps) -> Iterator[str]:
    """The entities that stay the same through a session, and have many of them."""
    for column in batch.roles.entities:
        codes = batch.codes(column)
        owners = len(np.unique(codes[steps.rows[steps.starts]]))
        if steps.keep_one(codes) and 1 < owners <= steps.count / FEWEST_OF_AN_OWNER:
            yield column


def _findings(found: Iterable[Oddity], column: str, names: pd.Index, own: Codes) -> pd.Categorical:
    """For each row, what is oddest about its session. Blank where nothing is."""
    is_odd = np.any([oddity.surprises >= LEAST_SURPRISE for oddity in found], axis=0)
    sessions, sentences = np.intersect1d(np.flatnonzero(is_odd), own), []
    for session in sessions:
        strongest = sorted(found, key=lambda oddity: -oddity.surprises[session])[:TOLD_ODDITIES]
        told = [oddity.words(session) for oddity in strongest if oddity.surprises[session] >= LEAST_SURPRISE]
        sentences.append(f"Session {excerpt(column, names[session])} {'. It also '.join(told)}")
    return pd.Categorical.from_codes(pd.Index(sessions).get_indexer(own), pd.Index(sentences, "str"))


def explain_session(facts: RowFacts, _: Signal | None = None) -> Iterator[Reason]:
    """One reason tells of all that is odd about a row's session."""
    if isinstance(markup := facts.details.get(FINDINGS), str):
        [judged] = [signal for signal in facts.batch_details if signal.kind == SESSION]
        dated = up_to(facts, facts.batch_details[judged])
        picture = Picture.TEXT if judged.about[0] in facts.roles.texts else None
        yield Reason(f"{markup} (counted{dated})" if dated else markup, judged.about, picture=picture)


FAMILY = Family(session_signals, dict.fromkeys((MISSING, EXTRA, SWAPPED, FOREIGN), explain_session))
