"""Reasons about a row's context. Each states a fact, so it holds whether a view or the learner points at it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from detection.features.baselines import Edge, raw_values
from detection.features.clock import Season
from detection.features.kinds import Kind, parse
from detection.ranking.picks import Reason
from detection.ranking.wording import counted, number, quoted, share, span


@dataclass(frozen=True)
class Facts:
    """One row's part of an assessment."""

    row: pd.DataFrame
    features: pd.Series
    evidence: pd.Series
    norms: dict[str, float]
    time: str | None

    def cell(self, column: str) -> object:
        return self.row[column].iloc[0]

    def named(self, column: str) -> str:
        return f"{column} {quoted(self.cell(column))}"

    def clock(self, pattern: str) -> str:
        moment = self.row[self.time].iloc[0]
        return "an unknown time" if pd.isna(moment) else moment.strftime(pattern)


def context_reason(name: str, facts: Facts) -> Reason | None:
    """None for a signal that has no sentence, or that the row's batch lacked."""
    kind, about = parse(name)
    is_missing = kind not in (Kind.LEVEL, Kind.STRANGER) and np.isnan(facts.features.get(name, np.nan))
    return _SENTENCES[kind](facts, name, *about) if kind in _SENTENCES and about and not is_missing else None


def _baseline(facts: Facts, name: str, context: str, *columns: str) -> Reason | None:
    actual = float(raw_values(facts.row, columns)[0])
    expected, low, high = (float(facts.evidence[edge.of(name)]) for edge in Edge)
    if not np.isfinite([actual, expected, low, high]).all():
        return None
    is_column = context in facts.row
    where = f" for {facts.named(context)}" if is_column else context
    times = actual / expected if expected > 0 and low >= 0 else 0
    side = "above" if actual > high else "below" if actual < low else "within"
    text = f"{' per '.join(columns)} is {number(actual, expected)}, "
    if actual > high and times >= 2:
        text += f"{times:,.{int(times < 10)}f} times the usual {number(expected)}{where} ({span(low, high)})"
    else:
        text += f"{side} the usual {span(low, high)}{where}"
    related = (context,) if is_column else (facts.time,) if context in set(Season) and facts.time else ()
    return Reason(text, (*columns, *related), actual, expected, low, high)


def _ratio(facts: Facts, name: str, *columns: str) -> Reason | None:
    return _baseline(facts, Kind.BASELINE.of("", *columns), "", *columns)


def _rare(facts: Facts, name: str, column: str) -> Reason:
    seen = facts.evidence[name]
    how_often = f"as in {share(seen)} of rows" if seen else "which was never seen before"
    return Reason(f"{column} is {quoted(facts.cell(column))}, {how_often}", (column,))


def _level(facts: Facts, name: str, column: str, level: str) -> Reason | None:
    return context_reason(Kind.RARE.of(column), facts)


def _pair(facts: Facts, name: str, first: str, second: str) -> Reason:
    text = f"{facts.named(first)} comes with {facts.named(second)} in {share(facts.evidence[name])} of its rows"
    return Reason(text, (first, second))


def _blank(facts: Facts, name: str, column: str) -> Reason | None:
    if not facts.features[name]:
        return None
    seen = facts.evidence[name]
    return Reason(f"{column} is blank, {f'as in {share(seen)} of rows' if seen else 'which it never was'}", (column,))


def _activity(facts: Facts, name: str, entity: str) -> Reason | None:
    rows = round(float(np.exp(facts.features[Kind.ACTIVITY.of(entity)])))
    if pd.isna(facts.cell(entity)):
        return None
    usual = facts.norms[Kind.ACTIVITY.of(entity)]
    text = f"{facts.named(entity)} has {counted(rows, 'row')} ({number(usual)} is typical)"
    return Reason(text, (entity,), rows, usual)


def _burst(facts: Facts, name: str, entity: str, window: str) -> Reason | None:
    near, expected = round(float(np.expm1(facts.features[name]))), float(facts.evidence.get(name, np.nan))
    if pd.isna(facts.cell(entity)):
        return None
    text = f"{facts.named(entity)} has {counted(near, 'other row')} within {window} of this one"
    if np.isnan(expected):
        return Reason(text, (entity,), near)
    usual = f"about {expected:,.0f}" if expected >= 0.5 else "none"
    return Reason(f"{text} (its usual pace gives {usual})", (entity,), near, round(expected, 1))


def _pause(facts: Facts, name: str, entity: str) -> Reason | None:
    return context_reason(Kind.BURST.of(entity, "a day"), facts)


def _shared(facts: Facts, name: str, entity: str, partner: str) -> Reason | None:
    partners, usual = round(float(np.exp(facts.features[name]))), facts.norms[name]
    if pd.isna(facts.cell(entity)):
        return None
    text = f"{facts.named(entity)} appears with {counted(partners, f'{partner} value')} ({number(usual)} is typical)"
    return Reason(text, (entity, partner), partners, usual)


def _new_partner(facts: Facts, name: str, entity: str, partner: str) -> Reason | None:
    together, rows = facts.evidence[name], facts.evidence[Kind.ACTIVITY.of(entity, partner)]
    if not together:
        return None
    if together == 1 and rows > 1:
        text = f"{facts.named(partner)} is new for {facts.named(entity)}, which has {counted(rows - 1, 'other row')}"
    else:
        text = f"{facts.named(partner)} is in {together:,.0f} of the {counted(rows, 'row')} of {facts.named(entity)}"
    return Reason(text, (partner, entity))


def _odd_hour(facts: Facts, name: str, entity: str) -> Reason | None:
    near, others = facts.evidence[name], facts.evidence[Kind.ACTIVITY.of(entity)]
    if pd.isna(facts.cell(entity)) or not others:
        return _clock(facts, name, "hour")
    text = f"It came at {facts.clock('%H:%M')}, and {facts.named(entity)} was active near that hour on {near:,.0f}"
    return Reason(f"{text} of {counted(others, 'other occasion')}", (str(facts.time), entity))


def _clock(facts: Facts, name: str, part: str) -> Reason:
    return Reason(f"It came {facts.clock('at %H:%M' if part == 'hour' else 'on a %A')}", (str(facts.time),))


_SENTENCES: dict[str, Callable[..., Reason | None]] = {
    Kind.BASELINE: _baseline,
    Kind.RATIO: _ratio,
    Kind.RARE: _rare,
    Kind.LEVEL: _level,
    Kind.PAIR: _pair,
    Kind.BLANK: _blank,
    Kind.STRANGER: _activity,
    Kind.ACTIVITY: _activity,
    Kind.BURST: _burst,
    Kind.PAUSE: _pause,
    Kind.SHARED: _shared,
    Kind.NEW_PARTNER: _new_partner,
    Kind.ODD_HOUR: _odd_hour,
    Kind.CLOCK: _clock,
}
