"""The pool for tables and events."""

from dataclasses import replace

import numpy as np

from detection.arrays import Keys
from detection.ranking.picks import Pick, Reason, Slot
from detection.ranking.pool import Pool, Situation


class RecordPool(Pool):
    def __init__(self, situation: Situation) -> None:
        self._assessment = situation.assessment
        self.keys = self._assessment.keys[situation.open]
        oddness = self._assessment.views.max(axis=1).fillna(0).to_numpy(float)[situation.open]
        self.scores = oddness / (oddness + 10)

    def places_of(self, keys: Keys) -> Keys:
        return np.flatnonzero(np.isin(self.keys, keys))

    def choose(self, count: int, floor: float | None, served: Keys) -> list[tuple[int, Pick]]:
        order = np.argsort(-self.scores, kind="stable")
        order = order[~np.isin(order, served) & (self.scores[order] >= (floor or 0))]
        return [(int(place), self.pick_at(place)) for place in order[:count]]

    def pick_at(self, place: int) -> Pick:
        return Pick(int(self.keys[place]), float(self.scores[place]), Slot.RANKED, "zscore")

    def explained(self, picks: list[Pick]) -> list[Pick]:
        return [replace(pick, reasons=self._reasons(pick.key)) for pick in picks]

    def _reasons(self, key: int) -> tuple[Reason, ...]:
        norms = self._assessment.norms_at(int(self._assessment.positions([key])[0]))
        reasons = []
        for name in self._assessment.features.loc[key].abs().dropna().nlargest(3).index:
            actual = float(self._assessment.rows.at[key, name])
            if np.isfinite(actual):
                text = f"{name} is {actual:,.2f}; the usual is {norms[name]:,.2f}"
                reasons.append(Reason(text, (name,), actual, norms[name]))
        return tuple(reasons)
