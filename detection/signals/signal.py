"""A signal is one thing that is worked out about every row, such as the burst of its card within an hour."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from detection.arrays import Keys, Mask, Scores
from detection.reasons import Picture


@dataclass(frozen=True, order=True)
class SignalKind:
    """Its name is its identity, and is shown as the source of the alerts that it puts forward."""

    name: str
    picture: Picture | None = field(default=None, compare=False)
    is_vague: bool = field(default=False, compare=False)
    """It grows whatever the cause, as a distance does, so its reason yields to one that names a cause."""
    is_finding: bool = field(default=False, compare=False)
    """It says what is wrong, and not only what is odd, so its reason comes first."""
    is_collective: bool = field(default=False, compare=False)
    """Rows are odd together: those that share a value of the first column that the signal is about."""

    def of(self, *about: str) -> "Signal":
        return Signal(self, about)


@dataclass(frozen=True, order=True)
class Signal:
    """It means the same in every batch."""

    kind: SignalKind
    about: tuple[str, ...] = ()
    """Columns, and whatever else tells it from others of its kind."""

    @staticmethod
    def from_dict(fields: dict[str, Any]) -> "Signal":
        """The reverse of `dataclasses.asdict`."""
        picture = fields["kind"]["picture"]
        kind = SignalKind(**fields["kind"] | {"picture": picture and Picture(picture)})
        return kind.of(*fields["about"])


@dataclass
class Signals:
    """Arrays with one value for each row of a batch."""

    features: dict[Signal, Scores] = field(default_factory=dict)
    """What the learner reads."""
    views: dict[Signal, Scores] = field(default_factory=dict)
    """Ways of being odd, each as a `surprise`."""
    details: dict[Signal | str, np.ndarray] = field(default_factory=dict)
    """Numbers that reasons and episodes need, such as a row's expected value."""
    batch_details: dict[Signal, float] = field(default_factory=dict)
    """Details that the whole batch shares, such as an entity's typical number of rows."""
    notes: dict[str, str] = field(default_factory=dict)
    """Why a detector stepped aside, by its name."""
    routine: Mask | None = None
    """Rows that are known to be routine, such as rent. Of their views only findings count in full."""
    reference: pd.DataFrame | None = None
    """A sample of the rows that the batch was judged against."""

    def update(self, other: "Signals") -> None:
        for name in ("features", "views", "details", "batch_details", "notes"):
            getattr(self, name).update(getattr(other, name))
        if other.routine is not None:
            self.routine = other.routine if self.routine is None else self.routine | other.routine

    def fill(self, part: "Signals", positions: Keys, rows: int) -> None:
        """Take over the signals of some of so many rows. Rows that no part gives a signal get 0."""
        for name in ("features", "views", "details"):
            whole = getattr(self, name)
            for signal, values in getattr(part, name).items():
                if signal not in whole:
                    whole[signal] = np.zeros(rows, values.dtype)
                whole[signal][positions] = values
        self.notes.update(part.notes)

    def mapped(self, change: Callable[[np.ndarray], np.ndarray]) -> "Signals":
        """With every array changed in the same way."""
        return replace(
            self,
            features={signal: change(values) for signal, values in self.features.items()},
            views={signal: change(values) for signal, values in self.views.items()},
            details={name: change(values) for name, values in self.details.items()},
        )


VALUE = SignalKind("value", Picture.DISTRIBUTION)
"""A number of the data. It and `LEVEL` are read from the rows themselves, and never stored as signals."""
LEVEL = SignalKind("level", Picture.SHARES)
"""Whether a category has one given value."""
OUTSIDE = SignalKind("outside score", Picture.DISTRIBUTION)
"""The team's own score, of records and of series."""
RULE_HIT = SignalKind("rule hit")
"""Whether a row meets one of the team's rules. Rules change, so it is worked out at each ranking."""
TEXT_IDENTITY = SignalKind("text identity")
"""A detail: a number that is the same for texts which say the same, such as log lines of one template."""
RUN = SignalKind("run")
"""A detail: rows that share this number, unless it is 0, are one alert, as the lines of a scan are."""
SESSION = SignalKind("session")
"""A detail like `RUN`, which it overrides, and whose rows are one alert whatever their dates.

Also a detail of the batch, about the column that holds the sessions' steps: how many rows they were judged among.
"""
