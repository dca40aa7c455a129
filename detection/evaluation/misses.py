"""What the team misses: a count of the incidents that are known, and one upper bound for the rows that are not."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import pandas as pd

from detection.evaluation.intervals import Range, proportion

WIDEST_RECALL = 0.25
"""A share caught that is known less closely than this tells nobody what to do."""


@dataclass(frozen=True)
class Misses:
    """Some rows, by what is known of them now. An outcome overrules a verdict."""

    rows: int
    found: int
    wrongly_rejected: int
    known: int
    """Incidents that got no confirm or reject in the period. Some may have been found since."""
    found_later: int
    unknown: int
    """Rows with neither a verdict nor an outcome."""
    audits: int
    """Of rows that have no outcome, since only those speak for the unknown ones."""
    audit_finds: int
    followed: int = 0
    """Those of the unknown rows whose actor is followed. No audit reaches them, and any may be an incident."""

    @classmethod
    def among(cls, rows: pd.DataFrame, unknown: int, followed: int = 0) -> "Misses":
        """Each known row is an `incident` or not; was `reviewed` in the period, `confirmed` ever, an `audit`."""
        incidents = rows.iloc[np.flatnonzero(rows["incident"])]
        reviewed, confirmed = incidents["reviewed"], incidents["confirmed"]
        return cls(
            rows=len(rows) + unknown,
            found=int((reviewed & confirmed).sum()),
            wrongly_rejected=int((reviewed & ~confirmed).sum()),
            known=int((~reviewed).sum()),
            found_later=int((~reviewed & confirmed).sum()),
            unknown=unknown,
            audits=int(np.count_nonzero(rows["audit"])),
            audit_finds=int(incidents["audit"].sum()),
            followed=followed,
        )

    @property
    def is_bounded(self) -> bool:
        """Otherwise any of the unknown rows could be an incident."""
        return bool(self.audits) or not self.unknown

    @property
    def unseen_at_most(self) -> int:
        """Incidents among the unknown rows. Audits lean towards high scores, which only makes the bound safer."""
        rate = proportion(self.audit_finds, self.audits)
        return self.followed + math.ceil(rate.high * self._auditable) if rate else self.unknown

    @property
    def missed(self) -> Range:
        return Range(self.known, self.known + self.unseen_at_most)

    @property
    def missed_at_most(self) -> float | None:
        return self.missed.high if self.is_bounded else None

    @property
    def incidents(self) -> Range:
        known = self.found + self.wrongly_rejected + self.known
        return Range(known, known + self.unseen_at_most)

    @property
    def base_rate(self) -> Range | None:
        return self.incidents.scaled(1 / self.rows) if self.rows else None

    @property
    def recall(self) -> Range | None:
        """None until an incident is known."""
        total = self.incidents
        return Range(self.found / total.high, self.found / total.low) if total.low else None

    @property
    def is_recall_clear(self) -> bool:
        recall = self.recall
        return recall is not None and recall.high - recall.low <= WIDEST_RECALL * recall.high

    @property
    def usual_margin(self) -> int:
        """Half of what the bound adds to the incidents that the audits suggest, and at most 5% of the unknown rows."""
        doubt = self.unseen_at_most - self.followed - self._audit_rate * self._auditable
        return math.ceil(min(doubt, self._auditable / 10) / 2)

    @property
    def more_audits(self) -> int | None:
        return self.sample_size(self.usual_margin) if self.unknown else None

    @property
    def _auditable(self) -> int:
        return self.unknown - self.followed

    @property
    def _audit_rate(self) -> float:
        """Tempered by two audits that found nothing, so that one lucky find does not make every row an incident."""
        return self.audit_finds / (self.audits + 2)

    def sample_size(self, within: float) -> int:
        """The further audits that bring the bound within so many incidents of what they find, at the rate so far."""
        rate = self._audit_rate

        def is_enough(more: int) -> bool:
            share = proportion(rate * (self.audits + more), self.audits + more)
            return share is not None and (share.high - rate) * (self._auditable - more) <= within

        return bisect_left(range(self._auditable), True, key=is_enough)
