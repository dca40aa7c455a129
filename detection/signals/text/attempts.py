"""Which lines are attempts that were turned away, and which succeeded."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from detection.arrays import Codes, Keys, Mask
from detection.signals.batch import Batch
from detection.signals.text.corpus import Corpus
from detection.tables.cells import matches
from detection.tables.names import words

_ENTERING = r"(?:password|publickey|log[- ]?(?:in|on)|sign[- ]?in|auth(?:entication)?\b|credentials?)"
_REFUSING = r"(?:fail|invalid|incorrect|wrong|bad|unsuccessful|rejected|denied)"
SIGN_IN = rf"(?i){_ENTERING}|(?:logged|signed)[ _]?[io]n|\b(?:invalid|illegal|unknown) user"
_REFUSALS = (
    rf"(?i){_REFUSING}\w*\W+(?:\w+\W+){{0,2}}{_ENTERING}",
    rf"(?i){_ENTERING}\W+(?:\S+\s+){{0,4}}{_REFUSING}",
    r"(?i)(?:^|[:\[] ?|\bfor )(?:invalid|illegal|unknown) user",  # A goodbye may name the user so once more.
    r"(?i)\b(?:access|permission) denied|\bunauthori[sz]ed",
)
_ABOUT_CONNECTION = r"(?i)disconnect|connection (?:closed|reset)|\bpreauth\b|\bpam[ _]|break-in attempt"
_REPEATS = r"(?i)\brepeated (?P<times>\d{1,9}) times?\b"
_ACCEPTED_TEXT = (
    rf"(?i)(?:accepted|succe)\w*\W+(?:\w+\W+){{0,2}}{_ENTERING}|{_ENTERING}\W+(?:\S+\s+){{0,4}}(?:succe|ok\b)"
    r"|\b(?:logged|signed) (?:in|on)\b"
)
_RESULT_WORDS = {"status", "result", "outcome", "res", "response", "errorcode"}
_ACTION_WORDS = {"action", "act", "event", "operation", "activity", "login"}
_REFUSED_VALUE = r"(?i)^(?:401|403|407)$|fail|denied|declined|unauthori[sz]ed|^(?:deny|invalid|rejected)$"
_MISSED_VALUE = r"^4\d\d$"
_ACCEPTED_VALUE = (
    r"(?i)^[23]\d\d$|(?:^|[^n])succe|^(?:ok|accept(?:ed)?|allow(?:ed)?|approved|passed)$|(?:logged|signed)[ _]?[io]n"
)


@dataclass(frozen=True)
class Attempts:
    """For the known rows."""

    refused: Mask
    """Turned away for who they were, as with a wrong password."""
    failed: Mask
    """Those, and requests for what is not there."""
    accepted: Mask
    is_sign_in: Mask
    is_about_connection: Mask
    """Such as the line that says that a client has gone."""
    by_status: Mask
    """Told by a column's value and not by the line's words."""
    is_sign_in_by_status: Mask
    repeats: Codes
    """How many attempts a line stands for."""
    wordings: Codes
    """How a refusal is put, or 0. A server may report one attempt in several lines, each in other words."""

    def count_failures(self, rows: Keys, starts: Keys, ends: Keys) -> Codes:
        """In each of these slices of the rows. The commonest wording counts, and the others are taken for echoes."""
        counts = np.zeros(len(starts), np.int64)
        wordings, failures = self.wordings[rows], self.repeats[rows] * self.failed[rows]
        for wording in np.unique(wordings):
            so_far = np.cumsum(np.r_[0, failures * (wordings == wording)])
            counts = np.maximum(counts, so_far[ends] - so_far[starts])
        return counts


def find_attempts(batch: Batch, corpora: list[tuple[str, Corpus]]) -> Attempts:
    """Each corpus comes with its column."""
    nothing = np.zeros(len(batch.known), bool)
    refused, missed, accepted, is_sign_in, is_about_connection = (nothing.copy() for _ in range(5))
    for column in batch.roles.categories:
        named = {*words(column), "".join(words(column))}
        values, codes = pa.array(["", *batch.known[column].array.categories]), batch.codes(column)
        if named & (_RESULT_WORDS | _ACTION_WORDS):
            for found, pattern in ((refused, _REFUSED_VALUE), (missed, _MISSED_VALUE), (accepted, _ACCEPTED_VALUE)):
                found |= np.asarray(matches(values, pattern))[codes]
            is_sign_in |= np.asarray(matches(values, SIGN_IN))[codes]
    by_status, is_sign_in_by_status = refused | missed | accepted, is_sign_in.copy()
    wordings, repeats = np.zeros(len(nothing), np.int64), np.ones(len(nothing), np.int64)
    for column, corpus in corpora:
        for wording, pattern in enumerate(_REFUSALS, 1):
            wordings[corpus.rows_matching(pattern) & ~by_status & (wordings == 0)] = wording
        accepted |= corpus.rows_matching(_ACCEPTED_TEXT) & ~by_status
        is_sign_in |= corpus.rows_matching(SIGN_IN)
        is_about_connection |= corpus.rows_matching(_ABOUT_CONNECTION)
        if (is_repeat := corpus.rows_matching(_REPEATS)).any():
            repeats[is_repeat] = batch.known[column][is_repeat].str.extract(_REPEATS)["times"].fillna("1").astype(int)
    refused |= wordings > 0
    failed = refused | missed
    return Attempts(
        refused=refused,
        failed=failed,
        accepted=accepted & ~failed,
        is_sign_in=is_sign_in,
        is_about_connection=is_about_connection,
        by_status=by_status,
        is_sign_in_by_status=is_sign_in_by_status,
        repeats=repeats,
        wordings=wordings,
    )
