"""The contract of a family of signals."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from detection.reasons import Reason
from detection.signals.batch import Batch
from detection.signals.facts import RowFacts
from detection.signals.signal import Signal, SignalKind, Signals

Explanation = Callable[[RowFacts, Signal], Iterable[Reason]]


@dataclass(frozen=True)
class Family:
    compute: Callable[[Batch], Signals]
    """Gives values for the batch's own rows, and empty `Signals` at once where the roles do not fit.

    A feature may be NaN where a row lacks it. A view is always finite.
    """
    explanations: Mapping[SignalKind, Explanation]
    """For each kind among its features and views. One may give no reason, where the row shows nothing."""
    has_features: bool = True
    """A family without any is not computed when chosen detectors replace the automatic views."""
