"""Columns whose new rows are grossly unlike the earlier ones.

Real feeds differ from day to day by far more than chance explains, so no test of significance can tell what is worth
a notice. A column is judged against the range of its own earlier days, and only the marks of a broken feed count.
"""

import calendar
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from detection.evaluation.drift import Drift, Notice
from detection.sentences import cell
from detection.tables.names import words
from detection.tables.roles import Roles
from detection.wording import number

LEAST_ROWS = 20
"""Of new rows, and of an earlier day that is to count as one."""
LEAST_DOMINANT_ROWS = 30
"""An entity's burst on a quiet day is the ranking's business, and no drift."""
BLANK_RISE = 0.4
BLANK_DAYS = 14
"""A column that has been filled for so many days is relied on, whatever it was before. Fewer could hold no weekend."""
SIGN_RISE = 0.6
"""In the share of values that are zero, negative or positive. Lower also catches a day of refunds."""
UNIT_FACTOR = 4
"""How far the median must move, and the quartiles by half as much. Lower also catches a sale, or a quiet Sunday."""
DOMINANT_SHARE, NEW_CATEGORY_SHARE = 0.5, 0.25
UNFAMILIAR_SHARE, FAMILIAR_SHARE = 0.9, 0.8
RESTLESS_DAYS = 0.1
"""A column in which this share of the earlier days, and at least two, would have raised a notice raises none."""
DAYS_COMPARED = 35
SHOWN_VALUES = 3
_CALENDAR_WORDS = {"hour", "day", "weekday", "dayofweek", "dow", "weekend", "week", "month", "quarter", "year", "date"}
_CALENDAR_VALUES = {
    name.casefold() for name in (*calendar.day_name, *calendar.day_abbr, *calendar.month_name, *calendar.month_abbr)
}


@dataclass(frozen=True)
class Past:
    """One column's earlier values, whole and day by day."""

    values: pd.Series
    days: list[pd.Series]

    def highest(self, figure: Callable[[pd.Series], float]) -> float:
        return float(np.nanmax([figure(part) for part in (self.values, *self.days)]))

    def last(self, count: int) -> "Past":
        return self if len(self.days) <= count else Past(pd.concat(self.days[-count:]), self.days[-count:])


Check = Callable[[pd.Series, Past], Notice | None]


def column_drift(
    recent: pd.DataFrame,
    earlier: pd.DataFrame,
    deliveries: pd.Series,
    roles: Roles,
    set_aside: Mapping[str, Collection[int]] | None = None,
) -> list[Notice]:
    """At most one notice for each column.

    `deliveries` numbers the earlier rows by their upload, which stands for a day where there is no time column.
    `set_aside` are, by column, the deliveries in which it was wrong, and that must not become what is usual.
    """
    if len(recent) < LEAST_ROWS:
        return []
    days = earlier[roles.time].dt.date if roles.time else deliveries
    notices = []
    for name in roles.ranked_columns:
        kept = ~deliveries.isin((set_aside or {}).get(name, ()))
        if kept.sum() >= LEAST_ROWS:
            checks = _checks_for(name, earlier[name], roles)
            past = _past(earlier[name][kept], days[kept])
            found = (notice for check in checks if (notice := check(recent[name], past)) and _is_calm(check, past))
            if notice := next(found, None):
                notices.append(replace(notice, column=name, text=f'Column "{name}" {notice.text}.'))
    return notices


def stale_reference(recent: pd.DataFrame, normal: pd.DataFrame, roles: Roles) -> Notice | None:
    moved = column_drift(recent, normal, pd.Series(0, normal.index), roles)
    if not moved:
        return None
    named = ", ".join(f'"{notice.column}"' for notice in moved[:SHOWN_VALUES])
    text = f"The known-normal rows no longer resemble new ones in {named}. Mark a more recent period as normal."
    return replace(moved[0], kind=Drift.STALE_REFERENCE, text=text)


def _checks_for(name: str, earlier: pd.Series, roles: Roles) -> list[Check]:
    if name in (*roles.numbers, *roles.scores, roles.as_booked.amount):
        is_meant_to_move = _follows_the_calendar(name, earlier)
        return [_gone_blank] if is_meant_to_move else [_gone_blank, _rescaled, _out_of_range, _changed_sign]
    if name in roles.entities:
        return [_gone_blank, _dominated, _unfamiliar]
    if name in roles.categories and not _follows_the_calendar(name, earlier):
        return [_gone_blank, _dominated, _new_category, _unfamiliar]
    return [_gone_blank]


def _follows_the_calendar(name: str, values: pd.Series) -> bool:
    """Such as a weekday, or a count that only ever grows. A few days of rows cannot show that it is meant to move."""
    filled = values.dropna()
    is_named_so = not _CALENDAR_WORDS.isdisjoint(words(name))
    if isinstance(values.dtype, pd.CategoricalDtype):
        return is_named_so or {str(value).casefold() for value in filled.unique()} <= _CALENDAR_VALUES
    is_growing = filled.nunique() > 1 and filled.is_monotonic_increasing
    return is_growing or (is_named_so and (filled % 1 == 0).all())


def _past(values: pd.Series, days: pd.Series) -> Past:
    parts = [part for _, part in values.groupby(days) if len(part) >= LEAST_ROWS]
    return Past(values, parts[-DAYS_COMPARED:])


def _is_calm(check: Check, past: Past) -> bool:
    """Whether the check would seldom have raised a notice on the earlier days, each against those before it."""
    raised = sum(
        check(day, Past(pd.concat(past.days[:place]), past.days[:place])) is not None
        for place, day in enumerate(past.days)
        if place
    )
    return raised < max(2, RESTLESS_DAYS * len(past.days))


def _gone_blank(now: pd.Series, past: Past) -> Notice | None:
    lately = past.last(BLANK_DAYS)
    blank, usual = now.isna().mean(), lately.values.isna().mean()
    highest = lately.highest(lambda part: part.isna().mean())
    is_all_gone = blank == 1 and highest < 1 and usual**LEAST_ROWS < 0.001
    if blank < highest + BLANK_RISE and not is_all_gone:
        return None
    return _notice(f"has gone blank in {blank:.0%} of the new rows", [("Blank", f"{usual:.0%}", f"{blank:.0%}")])


def _rescaled(now: pd.Series, past: Past) -> Notice | None:
    sizes, usual = _sizes(now), _sizes(past.values)
    if min(len(sizes), len(usual)) < LEAST_ROWS:
        return None
    moves = np.quantile(sizes, [0.25, 0.5, 0.75]) - np.quantile(usual, [0.25, 0.5, 0.75])
    direction = np.sign(moves[1])
    furthest = past.highest(lambda part: direction * _sizes(part).median())
    # The median of few, widely spread values wanders by itself.
    chance = 4 * max(sizes.std(), usual.std()) * np.sqrt(1 / len(sizes) + 1 / len(usual))
    is_far = abs(moves[1]) >= max(np.log(UNIT_FACTOR), chance) and (direction * moves >= np.log(UNIT_FACTOR / 2)).all()
    if not is_far or direction * sizes.median() < furthest + np.log(2):
        return None
    times = f"about {float(f'{np.exp(abs(moves[1])):.2g}'):,g} times {'larger' if direction > 0 else 'smaller'}"
    return _notice(f"is {times} than before, as if its unit had changed", _quartiles(now, past.values))


def _changed_sign(now: pd.Series, past: Past) -> Notice | None:
    """As when an export writes zeros for what it lacks, or turns debits into credits."""
    if min(now.count(), past.values.count()) < LEAST_ROWS:
        return None
    signs = np.sign(now.dropna()).value_counts(normalize=True)
    sign, share = signs.idxmax(), signs.max()
    if share < past.highest(lambda part: (np.sign(part.dropna()) == sign).mean()) + SIGN_RISE:
        return None
    word = {-1: "negative", 0: "zero", 1: "positive"}[sign]
    return _notice(f"is {word} in {share:.0%} of the new rows", _quartiles(now, past.values))


def _out_of_range(now: pd.Series, past: Past) -> Notice | None:
    """A shift that is large beside the column's own spread, as from Celsius to Fahrenheit."""
    if min(now.count(), past.values.count()) < LEAST_ROWS:
        return None
    low, high = past.values.min(), past.values.max()
    margin = past.values.quantile(0.9) - past.values.quantile(0.1)
    is_above = now.quantile(0.25) > high and now.median() > past.values.quantile(0.9) + margin
    is_below = now.quantile(0.75) < low and now.median() < past.values.quantile(0.1) - margin
    if not (is_above or is_below):
        return None
    return _notice(f"now lies {'above' if is_above else 'below'} all its earlier values", _quartiles(now, past.values))


def _dominated(now: pd.Series, past: Past) -> Notice | None:
    counts = now.value_counts()
    if not counts.any() or counts.max() < max(DOMINANT_SHARE * len(now), min(LEAST_DOMINANT_ROWS, len(now))):
        return None
    value, share = counts.idxmax(), counts.max() / len(now)
    if share < past.highest(lambda part: (part == value).mean()) + DOMINANT_SHARE * 0.9:
        return None
    return _notice(f"is {cell(str(now.name), value)} in {share:.0%} of the new rows", _shares(now, past.values))


def _new_category(now: pd.Series, past: Past) -> Notice | None:
    counts = now[~now.isin(past.values.unique())].value_counts()
    if not counts.any() or counts.max() < max(NEW_CATEGORY_SHARE * len(now), LEAST_ROWS / 2):
        return None
    text = f"has a new value, {cell(str(now.name), counts.idxmax())}, in {counts.max() / len(now):.0%} of the new rows"
    return _notice(text, _shares(now, past.values))


def _unfamiliar(now: pd.Series, past: Past) -> Notice | None:
    """Values that used to come again and again have all been replaced, as when ids change their format."""
    filled, usual = now.dropna(), past.values.dropna()
    if min(len(filled), len(usual)) < LEAST_ROWS:
        return None
    new = 1 - filled.isin(usual.unique()).mean()
    first_half, second_half = usual.iloc[: len(usual) // 2], usual.iloc[len(usual) // 2 :]
    familiar = second_half.isin(first_half.unique()).mean()
    if new < UNFAMILIAR_SHARE or familiar < FAMILIAR_SHARE:
        return None
    figures = [("Not seen before", f"{1 - familiar:.0%}", f"{new:.0%}")]
    return _notice(f"has values that were not seen before in {new:.0%} of the new rows", figures)


def _sizes(values: pd.Series) -> pd.Series:
    """The logarithms of the magnitudes. No change of unit moves a zero."""
    return np.log(values[values.abs() > 0].abs())


def _quartiles(now: pd.Series, before: pd.Series) -> list[tuple[str, str, str]]:
    shares = {"Lower quartile": 0.25, "Median": 0.5, "Upper quartile": 0.75}
    return [(name, number(before.quantile(share)), number(now.quantile(share))) for name, share in shares.items()]


def _shares(now: pd.Series, before: pd.Series) -> list[tuple[str, str, str]]:
    """Of the values whose share moved most."""
    shares = pd.concat([part.astype(object).value_counts() / len(part) for part in (before, now)], axis=1).fillna(0)
    moved = shares.loc[(shares.iloc[:, 1] - shares.iloc[:, 0]).abs().nlargest(SHOWN_VALUES).index]
    return [
        (cell(str(now.name), value), f"{was:.0%}", f"{has_become:.0%}") for value, was, has_become in moved.itertuples()
    ]


def _notice(text: str, figures: Iterable[tuple[str, str, str]]) -> Notice:
    return Notice(Drift.COLUMN, text, figures=tuple(figures))
