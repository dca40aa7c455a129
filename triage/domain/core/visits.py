"""The request in hand, for the few rules that depend on how someone came and not only on who they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from triage.models import ApiToken, Dataset, User


@dataclass
class Visit:
    address: str = ""
    path: str = ""
    user: User | None = None
    token: ApiToken | None = None
    asks_to_reveal: bool = False
    dataset: Dataset | None = None
    """The first that it asked for, whose masks a refusal is worded with."""
    readers: dict[int, Any] = field(default_factory=dict)
    """The `Reader` of each dataset that the answer shows, by its id."""

    def ask_for(self, dataset: Dataset) -> None:
        self.dataset = self.dataset or dataset


_current: ContextVar[Visit | None] = ContextVar("visit", default=None)


def current_visit() -> Visit:
    """An empty one in a job or a command."""
    return _current.get() or Visit()


@contextmanager
def visiting(visit: Visit) -> Iterator[None]:
    before = _current.set(visit)
    try:
        yield
    finally:
        _current.reset(before)
