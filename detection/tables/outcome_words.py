"""What a label's value certainly means. A value that could mean either is left for a person to say."""

import re
from collections.abc import Sequence
from enum import IntEnum

from detection.tables.cells import MISSING
from detection.tables.columns import FALSE_WORDS, TRUE_WORDS
from detection.tables.names import words

YES, NO = "1", "0"
INCIDENT_WORDS = {
    *("fraud", "fraudulent", "chargeback", "cbk", "anomaly", "anomalous", "outlier", "incident", "attack", "malicious"),
    *("intrusion", "abuse", "failure", "failed", "fault", "faulty", "defect", "defective", "spam", "laundering"),
    *("abnormal", "churn", "churned", "defaulted", "fraude", "betrug", "anomalie", "anomalia"),
}
FOREIGN_FRAUD = re.compile(r"fraude|frode|betrug|oszustw\w+|podvod|bedrägeri|svindel|мошен\w+|欺诈|詐欺|不正|사기")
FOREIGN_INCIDENT = re.compile(
    rf"{FOREIGN_FRAUD.pattern}|anomal[ií]|аномал|异常|異常|angriff|attaque|ataque|attacco|атак|攻击|攻撃"
    r"|ausfall|störung|defekt|défaillance|\b(panne|fall[ao]|falha|guasto|awaria)\b|故障"
)
"""These are stems, since many languages inflect a word or join it to the next."""
_CONFIRMING_WORDS = {"confirm", "confirmed", "true", "positive", "bad", "fail"}
_NORMAL_WORDS = {
    *("ok", "normal", "legit", "legitimate", "benign", "good", "genuine", "clean", "valid", "negative", "pass"),
    *("reject", "rejected", "inlier", "nominal", "ham", "cleared", "healthy", "harmless"),
}
_NORMAL_PHRASES = {"-", "none", "false positive", "false alarm", "true negative", "nonfraud", "notfraud"}
_UNKNOWN_PHRASES = {
    *MISSING,
    *("unknown", "unsure", "pending", "unlabeled", "unlabelled", "tbd", "tbc", "open", "undecided"),
    *("under review", "in review", "pending review", "under investigation", "investigating", "in progress"),
    *("unreviewed", "not reviewed", "inconclusive", "undetermined", "unresolved"),
}
_NEGATIONS = {"not", "no", "non", "kein", "keine", "nicht", "pas", "sin", "não", "geen", "не", "нет"}
_NAMES_THE_NORMAL = {*_NEGATIONS, *_NORMAL_WORDS, *_NORMAL_PHRASES, "false", "passed", "approved", "safe", "success"}


class Outcome(IntEnum):
    UNKNOWN = -1
    NORMAL = 0
    INCIDENT = 1


def spelling(value: object) -> str:
    """Equal for True, "yes", 1 and "1.0", so that a chosen value still matches when a later file spells it anew."""
    text = str(value).strip().casefold().removesuffix(".0")
    return YES if text in TRUE_WORDS else NO if text in FALSE_WORDS else text


def certain_meanings(spellings: Sequence[str], column: str) -> list[Outcome | None]:
    """What each of a column's distinct values means, or None where that is not certain."""
    meanings = {text: _meaning_of_words(text) for text in spellings}
    # Under "not_fraud" or "is_legit", a yes is no incident. Beside 2 or -1 alone, 1 is just one of two codes.
    is_reversed = not _NAMES_THE_NORMAL.isdisjoint(words(column))
    has_other_codes = any(text.lstrip("-").isdecimal() and text not in (YES, NO) for text in spellings)
    if not is_reversed:
        meanings[NO] = Outcome.NORMAL
        meanings[YES] = None if has_other_codes and NO not in spellings else Outcome.INCIDENT
    return [meanings[text] for text in spellings]


def _meaning_of_words(text: str) -> Outcome | None:
    said = re.findall(r"\w+", text.replace("_", " "))
    phrases = {text, " ".join(said)} if said else {text}
    if phrases & _NORMAL_PHRASES:
        return Outcome.NORMAL
    if phrases & _UNKNOWN_PHRASES:
        return Outcome.UNKNOWN
    if not said or "?" in text:
        return None
    first, *rest = said
    if first in _NEGATIONS:
        negated = set(rest) - {"a", "an"}
        return Outcome.NORMAL if negated and negated <= INCIDENT_WORDS else None
    if set(said) <= INCIDENT_WORDS | _CONFIRMING_WORDS:
        return Outcome.INCIDENT
    return Outcome.NORMAL if set(said) - {"confirmed"} <= _NORMAL_WORDS else None
