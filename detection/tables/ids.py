"""Columns of digits that name things, and so must stay text."""

import pyarrow as pa
import pyarrow.compute as pc

from detection.tables.cells import count, matches, sample
from detection.tables.names import CODE_WORDS, last_word, names_an_entity, names_an_id, names_only_an_id

LARGEST_EXACT = 1e15
"""A float or a spreadsheet rounds whole numbers that are longer."""
TOO_LONG_SHARE = 0.2
"""With fewer of those, they are outliers among quantities."""
_IP_ADDRESS = r"^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)$"


def is_named_id(name: str, numbers: pa.ChunkedArray) -> bool:
    """Whole numbers under a name such as "order_no", or such as "device" or "status" unless they are flags.

    Under a name that can mean nothing else, any numbers: section 1.10 is not section 1.1.
    """
    if names_only_an_id(name):
        return True
    is_thing = names_an_entity(name) or last_word(name) in CODE_WORDS
    return (names_an_id(name) or (is_thing and (pc.max(numbers).as_py() or 0) > 1)) and _are_whole(numbers)


def spells_long_ids(cells: pa.ChunkedArray, numbers: pa.ChunkedArray) -> bool:
    """Digits that a number would round, or phone numbers."""
    if not _are_whole(sample(numbers)):
        return False
    some = sample(cells)
    if are_too_long(numbers):
        return not count(matches(some, "[.,eE]"))
    return count(matches(some, r"^\s*\+\d{8}")) == len(some)


def zero_padded(cells: pa.ChunkedArray, numbers: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells of a column of whole numbers that have a leading zero."""
    if not _are_whole(sample(numbers)):
        return cells[:0]
    from_zero = cells.filter(pc.starts_with(pc.ascii_ltrim(cells, " "), "0"))
    return from_zero.filter(matches(from_zero, r"^\s*0\d+\s*$"))


def are_too_long(numbers: pa.ChunkedArray) -> bool:
    some = sample(numbers).cast(pa.float64(), safe=False)
    too_long = count(pc.greater_equal(pc.abs(some), LARGEST_EXACT))
    return too_long > TOO_LONG_SHARE * len(some) and (too_long > 1 or len(some) <= 2)


def are_addresses(some: pa.ChunkedArray) -> bool:
    """192.168.100.200 would pass for a number with thousands points."""
    return some[0].as_py().count(".") == 3 and count(matches(some, _IP_ADDRESS)) == len(some)


def _are_whole(numbers: pa.ChunkedArray) -> bool:
    if pa.types.is_integer(numbers.type):
        return True
    return not count(pc.and_(pc.is_finite(numbers), pc.not_equal(pc.floor(numbers), numbers)))
