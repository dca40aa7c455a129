"""Putting batches of rows end to end."""

from collections.abc import Sequence

import pandas as pd
from pandas.api.types import union_categoricals


def stack(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Like `pandas.concat`, except that categories stay categories when the batches hold different ones."""
    filled = [frame for frame in frames if len(frame)] or [frames[-1]]
    if len(filled) == 1:
        return filled[0]
    labels = dict.fromkeys(name for frame in filled for name in frame.select_dtypes("category"))
    whole = pd.concat([frame.drop(columns=list(labels), errors="ignore") for frame in filled])
    for name in labels:
        whole[name] = union_categoricals([_as_labels(frame, name) for frame in filled])
    return whole


def _as_labels(frame: pd.DataFrame, name: str) -> pd.Categorical:
    labels = pd.Categorical(frame[name] if name in frame else [None] * len(frame))
    return (
        labels
        if labels.categories.dtype == "str"
        else labels.set_categories(labels.categories.astype("str"), rename=True)
    )
