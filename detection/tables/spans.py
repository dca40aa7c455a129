"""Quick ways with many texts that differ mostly in their digits."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.tables.cells import text_bytes

_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)


def zeroed(texts: pa.StringArray) -> pa.StringArray:
    """With 0 for every digit. A blank comes back empty."""
    data, offsets = text_bytes(texts.fill_null(""))
    return pa.StringArray.from_buffers(
        len(texts), pa.py_buffer(offsets), pa.py_buffer(data.tobytes().translate(_ZEROS))
    )


def cut(texts: pa.StringArray, starts: NDArray[np.int32], lengths: NDArray[np.int32]) -> pa.StringArray:
    """So many bytes of each text from its own start, which Arrow cannot do in one call."""
    data, offsets = text_bytes(texts)
    bounds = np.column_stack([offsets[:-1] + starts, offsets[:-1] + starts + lengths]).astype(np.int32).ravel()
    pieces = pa.StringArray.from_buffers(
        max(len(bounds) - 1, 0), pa.py_buffer(np.r_[bounds, np.int32(0)]), pa.py_buffer(data)
    )
    return pieces.take(np.arange(0, len(pieces), 2))


class Extractor:
    """For patterns to which one digit is as good as another: they are run once for each shape of text."""

    def __init__(self, texts: pa.StringArray) -> None:
        self._texts, self._shapes = texts, pc.dictionary_encode(zeroed(texts))

    def groups(self, pattern: str) -> dict[str, pa.StringArray]:
        """Each named group, null where a text does not match."""
        found = pc.extract_regex_span(self._shapes.dictionary, pattern)
        codes = self._shapes.indices.to_numpy()
        is_found = pa.array(np.asarray(found.is_valid())[codes])
        groups = {}
        for name, spans in zip(found.type.names, found.flatten(), strict=True):
            starts, lengths = spans.fill_null([0, 0]).flatten().to_numpy().reshape(-1, 2).T
            groups[name] = pc.if_else(is_found, cut(self._texts, starts[codes], lengths[codes]), None)
        return groups
