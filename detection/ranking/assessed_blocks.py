"""Assessed batches side by side, read as one without first being copied into one."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from detection.arrays import Codes, Keys, without_earlier_copies
from detection.clock import local_days
from detection.ranking.assessment import Assessment
from detection.signals.known_rows import RowSource


class AssessedBlocks:
    """The batches come oldest first. For a repeated key, the later one wins."""

    def __init__(self, batches: Sequence[Assessment]) -> None:
        self.batches, self.roles = batches, batches[-1].roles
        keys = np.concatenate([batch.keys for batch in batches])
        self._latest = without_earlier_copies(keys)
        self.keys: Keys = keys[self._latest]
        self.groups: dict[tuple[str | None, ...], Codes] = {}
        """For each of `keys`, by the settings that group them. Thinning works them out once."""

    def gather(self, values_of: Callable[[Assessment], np.ndarray]) -> np.ndarray:
        """One value for each of `keys`, from a function that gives one for each row of a batch."""
        return np.concatenate([values_of(batch) for batch in self.batches])[self._latest]

    def take(self, keys: Keys) -> Assessment:
        return Assessment.combine([batch.take(keys) for batch in self.batches])

    def as_source(self) -> RowSource:
        return RowSource.of_frames([batch.rows for batch in self.batches])

    @cached_property
    def days(self) -> Codes:
        """The local date of each of `keys`, where rows have a time."""
        return self.gather(lambda batch: local_days(batch.rows[self.roles.time]))

    @cached_property
    def whole(self) -> Assessment:
        return Assessment.combine(self.batches)
