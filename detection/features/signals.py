"""What is worked out about a batch of rows, once, for the ranking to use."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from detection.arrays import Scores, in_pieces

NEAR_SHARE, FAR_SHARE = 0.7, 0.95
"""The quantiles through which the tail is drawn. Higher ones would follow it better, but lie among the outliers."""
BEND = 4.0
"""Beyond the farther one, surprise grows logarithmically after this much, so that no long tail drowns the others."""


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
    reference: pd.DataFrame | None = None
    """A sample of the rows that the batch was judged against."""

    def update(self, other: "Signals") -> None:
        for name in ("features", "views", "evidence", "norms", "notes"):
            getattr(self, name).update(getattr(other, name))


def surprise(scores: Scores, reference: Scores) -> Scores:
    """About minus the log of the share of reference scores that are as high: 0 is ordinary, 4.6 is one in a hundred.

    The tail is drawn through two points in the bulk of the reference, and not counted. That keeps the order of rows
    beyond the reference, and lets far outliers stand out from near ones even when there are many of them.
    """
    ordered = np.sort(reference)
    near = ordered[int(NEAR_SHARE * (len(ordered) - 1))]
    above = ordered[ordered > near + 1e-6 * abs(near)]
    # Where the bulk is all one score it shows no scale, and the step to the next score counts as 1 at most.
    far = max(ordered[int(FAR_SHARE * (len(ordered) - 1))], above.min(initial=near + max(1, 1e-3 * abs(near))))
    near_height = np.log(len(ordered) / (ordered >= near).sum())
    far_height = np.log(len(ordered) / max((ordered >= far).sum(), 0.5))
    slope = np.float32((far_height - near_height) / (far - near))
    surprises = (scores - far).astype(np.float32, copy=False)
    for piece in in_pieces(surprises):
        below, beyond = np.minimum(piece * slope, 0), np.maximum(piece * slope, 0)
        heights = np.float32(far_height) + below + BEND * np.log(1 + beyond / BEND)
        # A last small term keeps the order of the rows that are too ordinary to have a height.
        piece[:] = np.maximum(heights, 0) + np.float32(0.01) / (1 - below)
    return surprises
