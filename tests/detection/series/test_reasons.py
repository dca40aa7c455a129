"""Every number in a series' reason is worked out again here, from the rows and the alert's span alone."""

import re
from datetime import datetime
from itertools import starmap

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from detection.samples.metrics import server_metrics
from detection.series.stretch import stretch
from detection.wording import duration
from tests.detection.readings import alerts, readings

FIGURE = r"-?\d[\d,]*(?:\.\d+)?"
FAULTS = ["spike", "step", "spike then step", "stuck", "noise", "gap", "blank", "wrong hour", "nothing"]


def faulty(seed, fault, shape):
    rng = np.random.default_rng(seed)
    at, season = int(rng.integers(5, 560)), 20 * np.sin(np.arange(600) * np.pi / 12) * (shape == "seasonal")
    shared = rng.normal(size=600)
    load = 100 + season + shared + 0.2 * rng.normal(size=600)
    load[at] += 15 * ("spike" in fault)
    load[at + 1 :] -= 4 * ("step" in fault)
    if fault in ("stuck", "blank"):
        load[at : at + 20] = load[at] if fault == "stuck" else np.nan
    load[at : at + 30] += 4 * rng.normal(size=30) * (fault == "noise")
    load[at : at + 5] = load[at + 12 : at + 17] if fault == "wrong hour" else load[at : at + 5]
    frame = readings(load=pd.Series(load).cumsum() if shape == "counter" else load)
    if shape == "related":
        frame.insert(1, "heat", 50 + shared)
    return frame.drop(range(at, at + 9 * (fault == "gap")))


class Recount:
    """Replaces each phrase that it can confirm, so that any number which is left over fails the test."""

    def __init__(self, frame, alert, reason, reach):
        self.reach, self.confirmed = reach, "none"
        self.frame, self.alert, self.text = frame.set_index("time"), alert, reason.text
        values = self.frame.get(reason.columns[0])
        if reason.picture == "rate":
            values = values.diff() / (values.index.diff() / pd.Timedelta(hours=1))
            values[values.index.diff() > pd.Timedelta(hours=8)] = np.nan
        self.values, self.columns = values, reason.columns
        first = frame["time"][[alert.key, *alert.covers]].min() if alert.kind == "gap" else alert.start
        self.start, self.stop = self.frame.index.searchsorted(first), self.frame.index.searchsorted(alert.end, "right")
        self.own = None if values is None else values.iloc[self.start : self.stop]

    def figure(self, pattern, recount):
        match = re.search(pattern.replace("#", f"({FIGURE})"), self.text)
        if match and all(starmap(is_rounded_from, zip(match.groups(), recount(), strict=True))):
            self.text = self.text.replace(match[0], "", 1)

    def nearby(self, values):
        side = re.search(r"in the [\w ,]+? (before|after)", self.whole)[1]
        times, count = self.frame.index, max(self.reach, 8 * (self.stop - self.start))
        low, high = (max(self.start - count, 0), self.start) if side == "before" else (self.stop, self.stop + count)
        length = times[high] - times[low] if side == "before" else times[:high][-1] - times[low - 1]
        self.confirmed = f"in the {duration(length.total_seconds()).removeprefix('1 ')} {side}"
        return values.iloc[low:high]

    def means(self, values, width):
        nearby = self.nearby(values)
        width = max(min(width, len(nearby) // 4), 1)
        return nearby.rolling(width, min_periods=(width + 1) // 2).mean().iloc[width - 1 :]

    def usual(self, values, part):
        if rounds := re.search(r"on (\d) other (day|weekday|weekend day|\w+day)s", self.whole):
            days = [day for day in (*range(-1, -35 * 7, -1), *range(1, 35 * 7)) if self.is_peer(part, day, rounds[2])]
            peers = [values.reindex(part.index + pd.Timedelta(days=day)) for day in days]
            figures = [peer.mean() for peer in peers if peer.notna().mean() >= 0.8][:7]
            clock = f"at {part.index[0]:%H:%M} "
            self.confirmed = f"{clock * (clock in self.whole)}on {len(figures)} other"
            return min(figures), max(figures)
        return range_of(self.means(values, len(part)))

    def is_peer(self, part, days, kind):
        start, moved = part.index[0], part.index[0] + pd.Timedelta(days=days)
        if abs(moved - start) <= part.index[-1] - start:
            return False
        if kind.startswith("week"):
            return (moved.day_of_week < 5) == (start.day_of_week < 5)
        return kind == "day" or days % 7 == 0

    def at_such_times(self):
        other, width = self.frame[self.columns[1]], len(self.own)
        distances = (self.means(other, width) - other[self.own.index].mean()).abs()
        return range_of(self.means(self.values, width)[distances.nsmallest(int(0.2 * len(distances))).index])

    def left_over(self):
        own, values, self.whole = self.own, self.values, self.text
        if own is None:
            hours = (self.frame.index[self.start] - self.alert.start) / pd.Timedelta(hours=1)
            self.figure("for # hours before this one: one is due every hour, and # ", lambda: (hours, hours - 1))
            return self.text
        moves, before = values.diff().abs(), values.iloc[: self.start]
        lasting = duration((own.index[-1] - own.index[0]).total_seconds())
        self.text = self.text.replace(f"for {lasting}", "").replace(f"row ({lasting})", "row")
        for verb, find in (("spiked", "idxmax"), ("dropped", "idxmin")):
            self.figure(
                rf"{verb} to # \(usually # to #",
                lambda find=find: (own[at := getattr(own, find)()], *self.usual(values, own[[at]])),
            )
        self.figure("over # readings", lambda: [len(own)])
        self.figure("from about #", lambda: [before.tail(max(len(own), 6)).median()])
        self.figure("(?:averaged|was|an average of) #", lambda: [own.mean()])
        self.figure("(?:averages were usually|usual averages of) # to #", lambda: self.usual(values, own))
        self.figure("a median of #", lambda: [self.nearby(values).median()])
        self.figure("ranged from # to #", lambda: (own.min(), own.max()))
        self.figure(r"just before \(#, #, #\)", lambda: before.tail(3))
        self.figure("stayed at # for # readings", lambda: (own.unique().item(), len(own)))
        self.figure("is blank for # readings", lambda: [own.isna().sum()])
        self.figure(
            r"moved by # a reading on average \(usually # to #",
            lambda: (moves[own.index[1:]].mean(), *range_of(self.means(moves, len(own) - 1))),
        )
        self.figure(
            r"from # to # in one reading \(it usually moved by up to #",
            lambda: (*values[: moves[own.index].idxmax()].tail(2), range_of(self.means(moves, 1))[1]),
        )
        self.figure(
            r"go with \w+ at # \(usually # to #",
            lambda: (self.frame[self.columns[1]][own.index].mean(), *self.at_such_times()),
        )
        return self.text.replace(self.confirmed, "")


def is_rounded_from(written, value):
    return abs(float(written.replace(",", "")) - value) <= 0.5001 * 10.0 ** -len(written.partition(".")[2])


def range_of(figures):
    low, high = figures.quantile(0.1, "lower"), figures.quantile(0.9, "higher")
    if high > low:
        figures = figures[figures.between(low - 3 * (high - low), high + 3 * (high - low))]
    return figures.quantile(0.025, "lower"), figures.quantile(0.975, "higher")


@settings(max_examples=40, phases=[Phase.generate])
@given(st.integers(0, 10_000), st.sampled_from(FAULTS), st.sampled_from(["flat", "seasonal", "counter", "related"]))
def test_every_number_is_that_of_the_rows_and_the_span_is_what_the_verdict_covers(seed, fault, shape):
    frame = faulty(seed, fault, shape)
    for alert in alerts(frame, 5):
        covered = frame["time"][[alert.key, *alert.covers]]
        assert covered.between(alert.start, alert.end).all()
        assert len(covered) >= frame["time"].between(alert.start, alert.end).sum() - 1
        for reason in alert.reasons:
            left = [Recount(frame, alert, reason, reach).left_over() for reach in (288, 4000)]
            assert not all(re.search(r"\d", text) for text in left), reason.text
            if reason.low is not None:
                assert not reason.low <= reason.actual <= reason.high
                shown = stretch(frame, "time", reason, covered.min(), covered.max())
                assert {value for _, value in shown.told} == {reason.actual}


@pytest.mark.parametrize("hour", [2, 6, 12, 18])
@pytest.mark.parametrize(("host", "kind", "told"), [("db-1", "stuck", "stayed at"), ("web-1", "spike", "spiked")])
def test_a_fault_is_told_as_what_it_is_at_any_time_of_day(hour, host, kind, told):
    rows = server_metrics(datetime(2024, 3, 1, hour, 40)).query("host == @host")

    (alert,) = alerts(readings("10min", rows["time"].iloc[0], cpu=rows["cpu_percent"]), 1)

    assert alert.kind == kind
    assert told in alert.reasons[0].text


def test_a_level_that_has_held_for_long_is_no_further_step():
    load = np.random.default_rng(1).normal(44, 1, 4000)
    load[3000:] -= 6

    late = [each for each in alerts(readings("5min", load=load), 12) if each.key > 3300]

    assert {each.kind for each in late if "a median" in each.reasons[0].text} == {None}
