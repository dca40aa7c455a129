"""Bytes into text."""

import codecs
import math
from pathlib import Path

import charset_normalizer

from detection.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SAMPLE_BYTES = 16 * 2**20
"""The encoding is judged on this much of a file. More would cost time and memory on every large file."""


def encoding_of(path: Path, chosen: str | None) -> str:
    if chosen:
        try:
            "".encode(chosen)
        except LookupError:
            raise InputError(f'"{chosen}" is not an encoding. Use a name such as utf-8, cp1252 or cp932.') from None
        return codecs.lookup(chosen).name
    with path.open("rb") as file:
        raw = file.read(SAMPLE_BYTES)
    if len(raw) == SAMPLE_BYTES:
        raw = raw.rstrip(bytes(range(128, 256)))  # The sample must not end in half a character.
    # Left to judge how natural the text looks, the library takes some valid UTF-8 for Windows-1252, and refuses
    # tables full of symbols. With next to nothing to look at, it takes the first encoding that fits every byte.
    match = charset_normalizer.from_bytes(
        raw, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise not_text()
    return codecs.lookup(match.encoding).name


def not_text(encoding: str = "UTF-8, UTF-16 or Windows-1252") -> InputError:
    return InputError(
        f"The file is not text in {encoding}. Save it as CSV, XLSX, Parquet or JSON Lines, "
        'or name its encoding with --encoding (in the API, the field "encoding").'
    )
