"""Precision of alerts as they were served."""

from collections.abc import Iterable
from dataclasses import dataclass

from detection.evaluation.intervals import Estimate, proportion


@dataclass(frozen=True)
class Tally:
    """Served alerts by their latest verdict."""

    confirmed: int = 0
    rejected: int = 0
    unsure: int = 0
    unreviewed: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.confirmed + other.confirmed,
            self.rejected + other.rejected,
            self.unsure + other.unsure,
            self.unreviewed + other.unreviewed,
        )

    @property
    def reviewed(self) -> int:
        """Only a confirmation or a rejection says whether an alert was real."""
        return self.confirmed + self.rejected

    @property
    def served(self) -> int:
        return self.reviewed + self.unsure + self.unreviewed

    @property
    def precision(self) -> Estimate | None:
        return proportion(self.confirmed, self.reviewed)


def pooled(tallies: Iterable[Tally]) -> Tally:
    return sum(tallies, Tally())


def at_every_k(by_place: dict[int, Tally]) -> dict[int, Tally]:
    """For each k that was reached, each date's first k alerts pooled. Places count from 1 and leave audits out."""
    total, running = Tally(), {}
    for place in sorted(by_place):
        running[place] = total = total + by_place[place]
    return running
