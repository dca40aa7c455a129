"""Why a reading is odd, in the data's own units."""

import math
from datetime import datetime

import pandas as pd

from detection.clock import DAY, HOUR
from detection.reasons import Reason
from detection.series.findings import Finding
from detection.series.seasons import Cycle
from detection.series.views import ViewKind
from detection.tables.roles import Roles
from detection.wording import counted, number

WORTH_TELLING = 0.1
"""A further measure is named if it has this share of the first one's strength, and is beyond its usual peak."""


def series_reasons(row: pd.Series, details: pd.Series, roles: Roles) -> list[Reason]:
    """The strongest finding first, then the other measures that are odd, then a record that the reading set."""
    findings = Finding.all_in(details)
    if not findings:
        name = roles.numbers[0]
        if pd.isna(row[roles.time]):
            return [Reason(f"{roles.time} is blank, so the row has no place in its series", (str(roles.time),))]
        return [Reason(f"{name} is {'blank' if pd.isna(row[name]) else number(row[name])}", (name,))]
    first, *others = findings
    others = [other for other in others if other.ratio > 1 and other.strength >= WORTH_TELLING * first.strength]
    reasons = [tell(finding, row, float(details["step"]), roles) for finding in (first, *others)]
    if first.view.kind is not ViewKind.SILENCE and math.isfinite(first.record):
        reasons.append(_record(first, row, roles.numbers[first.column]))
    return reasons


def tell(finding: Finding, row: pd.Series, step: float, roles: Roles) -> Reason:
    if finding.view.kind is ViewKind.SILENCE:
        return _silence(finding, str(roles.time))
    name, span = roles.numbers[finding.column], duration(finding.view.width * step)
    actual, expected = finding.actual, finding.expected
    match finding.view.kind:
        case ViewKind.STUCK:
            length = f"{counted(actual + 1, 'reading')} in a row ({duration((actual + 1) * step)})"
            return Reason(f"{name} stayed at {number(row[name])} for {length}", (name,))
        case ViewKind.BLANK:
            return Reason(f"{name} is blank for {counted(actual, 'reading')} in a row", (name,))
        case ViewKind.SHAPE:
            text = f"{name} took a shape over {span} that even its closest match in this series misses"
            usual = number(actual / finding.ratio)
            return Reason(f"{text} by {number(actual)} on average (usually up to {usual})", (name,))
        case ViewKind.NOISE:
            manner = "more erratic" if actual > expected else "steadier"
            text = f"{name} is {manner} than usual over {span}: it jumps about by {number(actual, expected)}"
            return Reason(f"{text} on average, against the usual {number(expected, actual)}", (name,))
    margin = finding.counted / finding.ratio
    low, expected, high = (max(expected + offset, finding.least) for offset in (-margin, 0, margin))
    seen = number(actual, expected)
    seen = f"is {seen}" if finding.view.width == 1 else f"averaged {seen} over {span}"
    basis = _basis(finding, row[roles.time], number(expected, actual))
    text = f"{name} {seen}, {'above' if actual > expected else 'below'} {basis}"
    return Reason(
        f"{text} (usual range {number(low, high)} to {number(high, low)})", (name,), actual, expected, low, high
    )


def _basis(finding: Finding, time: datetime, expected: str) -> str:
    if finding.view.kind is ViewKind.JUMP:
        return f"the {expected} that the readings just before pointed to"
    if finding.view.kind is ViewKind.RELATION:
        return f"the {expected} that the other measures imply"
    clock = f" at {time:%H:%M}" if time.hour or time.minute else ""
    when = {
        Cycle.NONE: "",
        Cycle.DAY: f" at {time:%H:%M}",
        Cycle.WORKING_WEEK: f" on {'weekends' if time.weekday() >= 5 else 'weekdays'}{clock}",
        Cycle.WEEK: f" on {time:%A}s{clock}",
        Cycle.MONTH: f" on day {time.day} of the month{clock}",
        Cycle.YEAR: f" at this time of year ({time:%B})",
    }[finding.cycle]
    return f"its {'recent' if finding.view.kind is ViewKind.SHIFT else 'usual'} {expected}{when}"


def _silence(finding: Finding, column: str) -> Reason:
    gap, usual = duration(abs(finding.actual)), f"one is due every {duration(finding.expected)}"
    if finding.actual < 0:
        return Reason(
            f"No reading has followed this one for {gap}, while the other series carried on; {usual}", (column,)
        )
    return Reason(f"No reading came for {gap} before this one; {usual}", (column,))


def _record(finding: Finding, row: pd.Series, name: str) -> Reason:
    value, record = row[name], finding.record
    side, extreme = ("above", "highest") if value > record else ("below", "lowest")
    return Reason(
        f"{name} reached {number(value, record)}, {side} its earlier {extreme} of {number(record, value)}", (name,)
    )


def duration(seconds: float) -> str:
    """In the largest unit that fits twice or exactly."""
    for unit, size in (("day", DAY), ("hour", HOUR), ("minute", 60)):
        if seconds >= 2 * size or seconds == size:
            return counted(round(seconds / size), unit)
    return counted(round(seconds), "second") if seconds >= 1 else f"{number(seconds)} seconds"
