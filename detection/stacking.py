"""Putting batches of rows end to end."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

SPARE_LABELS = 1_000


def stack(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Like `pandas.concat`, except that categories stay categories when the batches hold different ones."""
    filled = [frame for frame in frames if len(frame)] or [frames[-1]]
    if len(filled) == 1:
        return filled[0]
    labels = dict.fromkeys(name for frame in filled for name in frame.select_dtypes("category"))
    whole = pd.concat([frame.drop(columns=list(labels), errors="ignore") for frame in filled])
    for name in labels:
        parts = pa.chunked_array([_as_labels(frame, name) for frame in filled])
        whole[name] = as_categorical(parts, filled[0].dtypes.get(name))
    return whole


def as_categorical(labels: pa.ChunkedArray, likely: object = None) -> pd.Categorical:
    """Of dictionary-encoded texts. A new type makes a Python string of each label, so a `likely` one is tried first."""
    whole = labels.combine_chunks()
    codes, names = whole.indices.fill_null(-1).to_numpy(), pd.Index(whole.dictionary, "str")
    is_same = isinstance(likely, pd.CategoricalDtype) and likely.categories.equals(names)
    return pd.Categorical.from_codes(codes, dtype=likely if is_same else pd.CategoricalDtype(names), validate=False)


def _as_labels(frame: pd.DataFrame, name: str) -> pa.Array:
    """Arrow unites large sets of categories much faster than pandas does."""
    labels = pd.Categorical(frame[name] if name in frame else [None] * len(frame))
    codes = pa.array(labels.codes, pa.int32(), mask=labels.codes < 0)
    whole = pa.DictionaryArray.from_arrays(codes, pa.array(labels.categories.astype("str"), pa.large_string()))
    # A few rows taken from a large batch would bring all of its labels.
    has_many_unused = len(labels.categories) > len(labels) + SPARE_LABELS
    return whole.dictionary_decode().dictionary_encode() if has_many_unused else whole
