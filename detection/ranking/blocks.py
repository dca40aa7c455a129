"""A batch too large to assess in one piece is cut into blocks, each of which has the earlier ones as its history."""

from itertools import pairwise

from detection.tables.roles import Roles

BLOCK_ROWS, BLOCK_CELLS, SERIES_BLOCK_CELLS = 1_000_000, 40_000_000, 20_000_000
"""Larger blocks give each entity a longer baseline, and take more memory."""


def split_into_blocks(rows: int, roles: Roles) -> list[slice]:
    """Blocks of equal size, as positions among the batch's rows in the order of events."""
    cells = SERIES_BLOCK_CELLS if roles.series else BLOCK_CELLS
    most = min(BLOCK_ROWS, cells // max(len(roles.ranked_columns), 1))
    count = max(-(-rows // most), 1)
    return [slice(start, stop) for start, stop in pairwise(rows * block // count for block in range(count + 1))]
