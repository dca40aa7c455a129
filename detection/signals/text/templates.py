"""Templates: what is left of a line without its numbers, ids and names. They are found for all lines at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detection.arrays import Codes
from detection.signals.text.corpus import Corpus

Hashes = NDArray[np.uint64]

VARIANTS = 5
"""So many lines that differ in one word make that word a variable. Fewer would merge "started" with "stopped"."""
FEWEST_WORDS, VARIANTS_WHEN_SHORT = 3, 30
"""In a shorter line, such as /product/red-hat, one word is much of it. Fewer would merge the pages of a small site."""
_HARDWARE_ADDRESS = r"[0a-fA-F]{2}(?:[:-][0a-fA-F]{2}){5,}"
_NAMED_DAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:0+ )?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_MASKS = (
    (r"(?s)\n.*", ""),  # A stack trace
    (r"(\S\s+[^\s/][^/]*[\s(=]|\w\()/[^\s/)]+/[^\s):]*", r"\1/"),  # A file's path in a sentence, but not in "GET /a/b"
    (rf"\b(?:{_HARDWARE_ADDRESS}|{_NAMED_DAY})\b", "0"),
    (r"\b(?:0x[0a-fA-F]+|[0a-fA-F]*0[0a-fA-F]*|[a-fA-F]{8,})\b|0+", "0"),
    (r"\w*0[A-Za-z]+0[A-Za-z]+0\w*", "0"),  # A random id
    (r"-?0(?:[-.:,_]+(?:0|[a-f]{4}\b))*", "0"),
)
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Templates:
    of_row: Codes
    hashes: Hashes
    """Of each template. Equal in every batch that finds the same template."""
    skeletons: pa.StringArray
    """The distinct texts with their numbers masked. A template is one or more of them."""
    skeleton_of_row: Codes
    are_of_a_log: bool
    """Whether most lines are of templates that repeat. If not, people wrote them."""

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        coded = pc.dictionary_encode(masked(corpus.shapes))
        codes, hashes = pd.factorize(_generalised(coded.dictionary))
        skeleton_of_row = coded.indices.to_numpy()[corpus.codes].astype(np.int64)
        of_row = codes[skeleton_of_row]
        rows = np.bincount(of_row[corpus.is_filled])
        return cls(of_row, hashes, coded.dictionary, skeleton_of_row, bool(2 * rows[rows > 2].sum() > rows.sum()))


def masked(shapes: pa.StringArray) -> pa.StringArray:
    for pattern, replacement in _MASKS:
        shapes = pc.replace_substring_regex(shapes, pattern, replacement)
    return shapes


def _generalised(skeletons: pa.StringArray) -> Hashes:
    """A hash of each line's words, without those that vary among lines which are otherwise equal."""
    split = pc.split_pattern_regex(skeletons, r"[\s/&=]+")
    words = pc.dictionary_encode(split.values)
    starts, lengths = split.offsets.to_numpy()[:-1], pc.list_value_length(split).to_numpy()
    line = np.repeat(np.arange(len(skeletons)), lengths)
    place = (np.arange(len(line)) - starts[line]).astype(np.uint64)
    word_hashes = pd.util.hash_array(words.dictionary.to_numpy(zero_copy_only=False), categorize=False)
    terms = pd.util.hash_array(word_hashes[words.indices.to_numpy()] + place * _MIX)
    blanks = pd.util.hash_array(place)
    # The first word says what happened, and is never a variable. A path has an empty one before it.
    first = (split.values.take(starts).to_numpy(False) == "").astype(np.uint64)
    is_short = lengths < FEWEST_WORDS + first
    fewest_variants = np.where(is_short, VARIANTS_WHEN_SHORT, VARIANTS)[line]
    may_vary = place > (first * is_short)[line]

    for _ in range(2):  # The second pass finds lines with two variables.
        hashes = np.add.reduceat(terms, starts)
        is_first = ~pd.Series(hashes).duplicated().to_numpy()
        siblings, _ = pd.factorize(hashes[line] - terms + blanks)
        variants = np.bincount(siblings, is_first[line])[siblings]
        terms = np.where(may_vary & (variants >= fewest_variants), blanks, terms)
    return np.add.reduceat(terms, starts)


def as_detail(hashes: Hashes) -> NDArray[np.float32]:
    """Hashes as numbers from 1 that a float32 holds exactly."""
    return (hashes % np.uint64(2**24 - 1) + np.uint64(1)).astype(np.float32)
