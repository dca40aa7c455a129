"""A column of text, with each distinct shape of text once. A log's million lines have a few thousand shapes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from detection.arrays import Codes, Mask
from detection.tables.cells import count, matches, sample, text_bytes
from detection.tables.spans import zeroed
from detection.tables.text_columns import URL

JUDGED_CHARACTERS = 2_000
"""The rest of a longer text counts only for its length."""
PIECE_BYTES = 2**19


@dataclass(frozen=True)
class Corpus:
    shapes: pa.StringArray
    """The distinct texts, with 0 for every digit. A place in a shape is the same place in its text."""
    codes: Codes
    """Each row's shape."""
    lengths: Codes
    """Each row's characters. A blank has none."""

    @classmethod
    def of(cls, texts: pa.ChunkedArray) -> Self:
        texts = texts.fill_null("")
        lengths = pc.utf8_length(texts).to_numpy()
        if lengths.max(initial=0) > JUDGED_CHARACTERS:
            texts = pc.utf8_slice_codeunits(texts, 0, JUDGED_CHARACTERS)
        shapes = pa.chunked_array([zeroed(chunk) for chunk in texts.cast(pa.string()).chunks], pa.string())
        coded = pc.dictionary_encode(shapes).combine_chunks()
        return cls(coded.dictionary, coded.indices.to_numpy().astype(np.int64), lengths)

    @cached_property
    def is_filled(self) -> Mask:
        return self.lengths > 0

    def rows_matching(self, pattern: str) -> Mask:
        return np.asarray(matches(self.shapes, pattern))[self.codes]

    def count_rows(self, among: Mask) -> Codes:
        """For each shape."""
        return np.bincount(self.codes[among & self.is_filled], minlength=len(self.shapes))


def cells_of(texts: pd.Series) -> pa.ChunkedArray:
    cells = pa.array(texts.astype("str"), pa.large_string())
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def parts_of(texts: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
    """A URL is judged by its path and by its query. Any other text has one part, without a name."""
    some = sample(texts)
    if 2 * count(matches(some, URL)) <= len(some) or not count(pc.match_substring(texts, "?")):
        return {"": texts}
    return {part: part_of(texts, part) for part in ("path", "query")}


def part_of(texts: pa.ChunkedArray, part: str) -> pa.ChunkedArray:
    return pc.replace_substring_regex(texts, {"path": r"(?s)\?.*", "query": r"^[^?]*\??"}[part], "") if part else texts


def in_pieces(shapes: pa.StringArray) -> Iterator[tuple[slice, pa.StringArray]]:
    """A piece at a time, since work on characters takes many times their size."""
    ends = text_bytes(shapes)[1][1:]
    cuts = [0, *(np.flatnonzero(np.diff(ends // PIECE_BYTES)) + 1).tolist(), len(shapes)]
    for start, stop in pairwise(cuts):
        yield slice(start, stop), shapes[start:stop]
