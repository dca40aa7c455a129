"""Sets glibc's allocator for work on large arrays."""

import ctypes
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
"""As malloc.h numbers them."""
REUSED_BYTES = 2**25
"""Freed arrays of up to this size are used again, which is cheaper than fresh memory. It is glibc's highest."""
PARSER_ARENAS = 8


def tune_allocator() -> None:
    if platform.libc_ver()[0] != "glibc":
        return
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_THRESHOLD, REUSED_BYTES)
    mallopt(M_TRIM_THRESHOLD, 2 * REUSED_BYTES)
    # With an arena for each thread, what one frees is lost to the others: a sixth of a large ranking's memory.
    mallopt(M_ARENA_MAX, 1)
    # A parser's threads allocate for every line that a pattern matches, and would wait for each other in one arena.
    os.register_at_fork(after_in_child=lambda: mallopt(M_ARENA_MAX, PARSER_ARENAS))
