"""The words for one measure's figures, and for the times that they are from."""

import pandas as pd

from detection.glossary import Glossary
from detection.series.excerpt import Excerpt
from detection.series.seasons import Cycle
from detection.series.usual import Nearby, UsualReading
from detection.wording import counted, duration

BRIEF = 2
"""An episode that owes its average to this many readings is a spike."""


class Phrases:
    def __init__(self, excerpt: Excerpt, span: range, column: str, glossary: Glossary, *, is_counter: bool) -> None:
        self._excerpt, self._span, self._column, self._glossary = excerpt, span, column, glossary
        self._is_counter = is_counter

    @property
    def name(self) -> str:
        name = self._glossary.name(self._column)
        per = duration(self._excerpt.step).removeprefix("1 ")
        return f"The increase of {name} per {per}" if self._is_counter else name

    @property
    def lasting(self) -> str:
        seconds, readings = self._excerpt.seconds_across(self._span), len(self._span)
        # Across a night's pause, two hours of readings would otherwise be told as sixteen.
        if seconds > 2 * readings * self._excerpt.step or readings == BRIEF:
            return f" over {counted(readings, 'reading')}"
        return f" for {duration(seconds)}" if seconds else ""

    def was(self, mean: float, beside: float | None = None) -> str:
        return f"{'averaged' if len(self._span) > 1 else 'was'} {self.figure(mean, beside)}{self.lasting}"

    def figure(self, value: float, beside: float | None = None) -> str:
        return self._glossary.value(self._column, float(value), beside)

    def range(self, usual: UsualReading, beside: float) -> str:
        return self._glossary.range(self._column, usual.low, usual.high, beside)

    def where(self, nearby: Nearby) -> str:
        length = duration(nearby.seconds(self._excerpt)).removeprefix("1 ")
        return f"in the {length} {'before' if nearby.is_before else 'after'}"


def same_time(cycle: Cycle, start: pd.Timestamp, rounds: int, readings: int) -> str:
    when = "at these hours " if readings > 1 else f"at {start:%H:%M} "
    if not (start.hour or start.minute or cycle is Cycle.DAY):
        when = ""
    return {
        Cycle.DAY: f"{when}on {rounds} other days",
        Cycle.WORKING_WEEK: f"{when}on {rounds} other {'weekend days' if start.day_of_week >= 5 else 'weekdays'}",
        Cycle.WEEK: f"{when}on {rounds} other {start:%A}s",
        Cycle.MONTH: f"{when}on day {start.day} of {rounds} other months",
        Cycle.YEAR: f"at this time of {start:%B} in {rounds} other years",
    }[cycle]
