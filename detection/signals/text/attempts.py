"""Which lines are attempts that were turned away, and which succeeded."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from detection.arrays import Codes, Mask
from detection.signals.batch import Batch
from detection.signals.text.corpus import Corpus
from detection.tables.cells import matches
from detection.tables.names import words

_ENTERING = r"(?:password|publickey|log[- ]?(?:in|on)|sign[- ]?in|auth(?:entication)?\b|credentials?)"
_REFUSING = r"(?:fail|invalid|incorrect|wrong|bad|unsuccessful|rejected|denied)"
SIGN_IN = rf"(?i){_ENTERING}|\b(?:invalid|illegal|unknown) user"
_REFUSALS = (
    rf"(?i){_REFUSING}\w*\W+(?:\w+\W+){{0,2}}{_ENTERING}",
    rf"(?i){_ENTERING}\W+(?:\S+\s+){{0,4}}{_REFUSING}",
    r"(?i)\b(?:invalid|illegal|unknown) user",
    r"(?i)\b(?:access|permission) denied|\bunauthori[sz]ed",
)
_ACCEPTED_TEXT = (
    rf"(?i)(?:accepted|succe)\w*\W+(?:\w+\W+){{0,2}}{_ENTERING}|{_ENTERING}\W+(?:\S+\s+){{0,4}}(?:succe|ok\b)"
    r"|\b(?:logged|signed) (?:in|on)\b"
)
_RESULT_WORDS = {"status", "result", "outcome", "res", "response", "action", "event", "act", "login", "errorcode"}
_REFUSED_VALUE = r"(?i)^(?:401|403|407)$|fail|denied|declined|unauthori[sz]ed|^(?:deny|invalid|rejected)$"
_MISSED_VALUE = r"^4\d\d$"
_ACCEPTED_VALUE = r"(?i)^[23]\d\d$|(?:^|[^n])succe|^(?:ok|accept(?:ed)?|allow(?:ed)?|approved|passed)$"


@dataclass(frozen=True)
class Attempts:
    """For the known rows."""

    refused: Mask
    """Turned away for who they were, as with a wrong password."""
    failed: Mask
    """Those, and requests for what is not there."""
    accepted: Mask
    is_sign_in: Mask
    by_status: Mask
    """Told by a column's value and not by the line's words."""
    wordings: Codes
    """How a refusal is put, or 0. A server may report one attempt in several lines, each in other words."""


def find_attempts(batch: Batch, corpora: list[Corpus]) -> Attempts:
    nothing = np.zeros(len(batch.known), bool)
    refused, missed, accepted, is_sign_in = (nothing.copy() for _ in range(4))
    for column in batch.roles.categories:
        named = {*words(column), "".join(words(column))}
        values, codes = pa.array(["", *batch.known[column].array.categories]), batch.codes(column)
        if named & _RESULT_WORDS:
            for found, pattern in ((refused, _REFUSED_VALUE), (missed, _MISSED_VALUE), (accepted, _ACCEPTED_VALUE)):
                found |= np.asarray(matches(values, pattern))[codes]
            is_sign_in |= np.asarray(matches(values, SIGN_IN))[codes]
    by_status = refused | missed | accepted
    wordings = np.zeros(len(batch.known), np.int64)
    for corpus in corpora:
        for wording, pattern in enumerate(_REFUSALS, 1):
            wordings[corpus.rows_matching(pattern) & ~by_status & (wordings == 0)] = wording
        accepted |= corpus.rows_matching(_ACCEPTED_TEXT) & ~by_status
        is_sign_in |= corpus.rows_matching(SIGN_IN)
    refused |= wordings > 0
    failed = refused | missed
    return Attempts(refused, failed, accepted & ~failed, is_sign_in, by_status, wordings)
