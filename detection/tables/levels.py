"""The levels of log lines and alerts, in order."""

from collections.abc import Collection

from detection.tables.names import last_word

SYSLOG_LEVELS = ("emergency", "alert", "critical", "error", "warning", "notice", "info", "debug")
"""By their number in a syslog priority."""

_BY_SEVERITY = (
    ("trace", "verbose", "finest", "finer", "fine", "debug", "dbg", "v", "d"),
    ("info", "inf", "information", "informational", "log", "config", "system", "statement", "detail", "low", "i"),
    ("notice", "note"),
    ("warning", "warn", "wrn", "medium", "w"),
    ("error", "err", "severe", "failure", "high", "e"),
    ("critical", "crit", "fatal", "ftl", "alert", "emergency", "emerg", "panic", "f"),
)
SEVERITIES = {name: severity for severity, names in enumerate(_BY_SEVERITY) for name in names}
WARNING = SEVERITIES["warning"]
LEVEL_PATTERN = f"(?i:{'|'.join(name for name in SEVERITIES if len(name) > 1)})"
_LEVEL_NAMES = {"level", "lvl", "loglevel", "levelname", "severity", "priority"}


def severities(column: str, values: Collection[str]) -> list[int] | None:
    """Each value's place in the order, or None unless the column holds levels. "High" may also describe a shelf."""
    if len(values) > 2 * len(SEVERITIES):
        return None
    spelled = [value.lower() for value in values]
    known = [value for value in spelled if value in SEVERITIES]
    is_named = last_word(column) in _LEVEL_NAMES or "info" in known
    if not is_named or 2 * len(known) <= len(values):
        return None
    return [SEVERITIES.get(value, SEVERITIES["info"]) for value in spelled]
