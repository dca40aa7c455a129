"""Quick ways with many texts that differ mostly in their digits."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.arrays import Mask, bands
from detection.tables.cells import text_bytes


def zeroed(texts: pa.StringArray) -> pa.StringArray:
    """With 0 for every digit. A blank comes back empty."""
    data, offsets = text_bytes(texts.fill_null(""))
    shapes = np.empty_like(data)
    for band in bands(len(data)):
        digits = data[band] - ord("0")  # Lower bytes wrap round to high numbers.
        np.subtract(data[band], digits * (digits < 10), out=shapes[band])
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(shapes))


def cut(
    texts: pa.StringArray, starts: NDArray[np.int32], lengths: NDArray[np.int32], is_null: Mask | None = None
) -> pa.StringArray:
    """So many bytes of each text from its own start, which Arrow cannot do in one call."""
    data, offsets = text_bytes(texts)
    # Every other piece is a wanted one. Those between them are what is left over.
    bounds = np.zeros(2 * len(texts) + 1, np.int32)
    bounds[:-1:2] = offsets[:-1] + starts
    bounds[1::2] = bounds[:-1:2] + lengths
    bounds[-1] = offsets[-1]
    pieces = pa.StringArray.from_buffers(2 * len(texts), pa.py_buffer(bounds), pa.py_buffer(data))
    return pieces.take(pa.array(np.arange(0, len(pieces), 2), mask=is_null))


class Extractor:
    """For patterns to which one digit is as good as another: they are run once for each shape of text."""

    def __init__(self, texts: pa.StringArray) -> None:
        self._texts, self._shapes = texts, pc.dictionary_encode(zeroed(texts))

    def groups(self, *patterns: str) -> dict[str, pa.StringArray]:
        """Each named group of the first pattern that matches, or null. All patterns name the same groups."""
        found = pc.coalesce(*(pc.extract_regex_span(self._shapes.dictionary, pattern) for pattern in patterns))
        codes = self._shapes.indices.to_numpy()
        is_null = np.asarray(found.is_null())[codes]
        groups, empty = {}, pa.array([""]).take(pa.array(np.zeros(len(codes), np.int8), mask=is_null))
        for name, spans in zip(found.type.names, found.flatten(), strict=True):
            starts, lengths = spans.values.fill_null(0).to_numpy().reshape(-1, 2).T * np.asarray(spans.is_valid())
            if lengths.any():
                groups[name] = cut(self._texts, starts.take(codes), lengths.take(codes), is_null)
            else:
                groups[name] = empty
        return groups
