"""Runs of a few bytes, hashed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.tables.cells import text_bytes

BUCKET_BITS = 18
BUCKETS = 2**BUCKET_BITS
_MIX = np.uint32(0x9E3779B1)


@dataclass(frozen=True)
class Ngrams:
    """One for each byte of each text, which has a space put before and after it. Letter case is passed over."""

    buckets: NDArray[np.uint32]
    """0 for those that would reach past their text's end."""
    offsets: NDArray[np.int32]
    """Where each text's start, and where the last one's end."""

    @classmethod
    def of(cls, texts: pa.StringArray, length: int) -> Self:
        data, offsets = text_bytes(pc.binary_join_element_wise(" ", pc.ascii_lower(texts), " ", ""))
        padded, hashes = np.r_[data, np.zeros(length, np.uint8)], np.full(len(data), length, np.uint32)
        for step in range(length):
            hashes = (hashes + padded[step : step + len(data)]) * _MIX
        buckets = np.maximum(hashes >> np.uint32(32 - BUCKET_BITS), np.uint32(1))
        for back in range(1, length):
            buckets[np.maximum(offsets[1:] - back, offsets[:-1])] = 0
        return cls(buckets, offsets)
