"""What is worked out about a batch of rows, once, for the ranking to use."""

from dataclasses import dataclass, field

import numpy as np

from detection.arrays import Scores


@dataclass
class Signals:
    """Named arrays with one value for each row of the batch. A name means the same thing in every batch."""

    features: dict[str, Scores] = field(default_factory=dict)
    """What the learner reads."""
    views: dict[str, Scores] = field(default_factory=dict)
    """Ways of being odd, each as a `surprise`."""
    evidence: dict[str, np.ndarray] = field(default_factory=dict)
    """What reasons and episodes need, such as a row's expected value."""
    norms: dict[str, float] = field(default_factory=dict)
    """Evidence that the whole batch shares, such as a column's quartiles."""
    notes: dict[str, str] = field(default_factory=dict)
    """Why a detector stepped aside, by its name."""

    def update(self, other: "Signals") -> None:
        for name, part in vars(other).items():
            getattr(self, name).update(part)


def surprise(scores: Scores, reference: Scores) -> Scores:
    """Minus the log of the share of reference scores that are as high: 0 is ordinary, 4.6 is one in a hundred.

    The top hundredth of the reference is too thin to count in, so there the share falls smoothly with the score.
    That keeps the order of rows beyond the reference, and lets a far outlier stand out from a near one.
    """
    levels, counts = np.unique(reference, return_counts=True)
    heights = np.log(len(reference) / np.cumsum(counts[::-1])[::-1])
    knee = min(int(np.searchsorted(heights, np.log(100))), max(len(levels) - 6, 0))
    excess = np.repeat(levels[knee + 1 :], counts[knee + 1 :]) - levels[knee]
    width = float(np.median(excess)) if len(excess) else 1.0
    steps = np.unique(np.searchsorted(heights[: knee + 1], np.linspace(0, heights[knee], 48)).clip(max=knee))
    body = np.interp(scores, levels[steps], heights[steps])
    return (body + 2 * np.log1p(np.maximum(scores - levels[knee], 0) / (2.4 * width))).astype(np.float32)
