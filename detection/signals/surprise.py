"""The scale that all views share."""

import numpy as np

from detection import tuning
from detection.arrays import Codes, Scores, bands


def surprise(scores: Scores, reference: Scores) -> Scores:
    """About minus the log of the share of reference scores that are as high: 0 is ordinary, 4.6 is one in a hundred.

    The tail is drawn through two points in the bulk of the reference, and not counted. That keeps the order of rows
    beyond the reference, and lets far outliers stand out from near ones even when there are many of them.
    """
    (near_share, far_share), bend = tuning.reference.tail_quantiles, tuning.reference.tail_bend
    ordered = np.sort(reference)
    near = ordered[int(near_share * (len(ordered) - 1))]
    above = ordered[ordered > near + 1e-6 * abs(near)]
    # Where the bulk is all one score it shows no scale, and the step to the next score counts as 1 at most.
    next_score = above.min(initial=near + max(1, 1e-3 * abs(near)))
    far = max(ordered[int(far_share * (len(ordered) - 1))], next_score)
    near_height = np.log(len(ordered) / (ordered >= near).sum())
    far_height = np.log(len(ordered) / max((ordered >= far).sum(), 0.5))
    slope = np.float32((far_height - near_height) / (far - near))
    surprises = (scores - far).astype(np.float32, copy=False)
    for piece in (surprises[band] for band in bands(len(surprises))):
        below, beyond = np.minimum(piece * slope, 0), np.maximum(piece * slope, 0)
        heights = np.float32(far_height) + below + bend * np.log(1 + beyond / bend)
        # A last small term keeps the order of the rows that are too ordinary to have a height.
        piece[:] = np.maximum(heights, 0) + np.float32(0.01) / (1 - below)
    return surprises


def rarities(counts: Codes) -> Scores:
    """Between each value's own surprise and that of all values as rare: where many stand once, a new one is not odd."""
    ascending, rows, least_one = np.sort(counts), counts.sum() + 1, np.maximum(counts, 1)
    up_to = np.r_[0, np.cumsum(ascending)]
    as_rare = up_to[np.searchsorted(ascending, least_one, side="right")] + (counts == 0)
    rarities = np.sqrt(np.log(rows / as_rare) * np.log(rows / least_one))
    typical = ascending[np.searchsorted(up_to[1:], up_to[-1] / 2)]
    return np.minimum(rarities, tuning.categories.contrast * np.log(np.maximum(typical / np.maximum(counts, 0.5), 1)))
