"""Holds the numerical libraries to one thread each, where Triage spreads the work over threads itself."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


def single_threaded_libraries() -> AbstractContextManager[object]:
    return _controller(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _controller(modules_imported: int) -> ThreadpoolController:
    """Finding the libraries takes longer than ranking a small file, and only an import can add one."""
    return ThreadpoolController()
