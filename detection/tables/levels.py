"""The levels of log lines and alerts, in order."""

SYSLOG_LEVELS = ("emergency", "alert", "critical", "error", "warning", "notice", "info", "debug")
"""By their number in a syslog priority."""

_BY_SEVERITY = (
    ("trace", "verbose", "finest", "finer", "fine", "debug", "dbg", "v", "d"),
    ("info", "inf", "information", "informational", "log", "config", "low", "i"),
    ("notice",),
    ("warning", "warn", "wrn", "medium", "w"),
    ("error", "err", "severe", "failure", "high", "e"),
    ("critical", "crit", "fatal", "ftl", "alert", "emergency", "emerg", "panic", "f"),
)
SEVERITIES = {name: severity for severity, names in enumerate(_BY_SEVERITY) for name in names}
WARNING = SEVERITIES["warning"]
LEVEL_PATTERN = f"(?i:{'|'.join(name for name in SEVERITIES if len(name) > 1)})"
