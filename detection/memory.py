"""Between the steps of a large ranking, gives freed memory back to the system."""

import ctypes
import platform

import pyarrow as pa


def release_freed_memory() -> None:
    """Arrow and glibc each keep what they freed, often in gaps that are too small for the next step's arrays."""
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
