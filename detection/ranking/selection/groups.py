"""One alert for all of an entity's rows of one day, when a lead asks for that."""

import numpy as np
import pandas as pd

from detection.arrays import Keys, Scores, codes_of


class Groups:
    """Each group stands under its highest-scoring row. A row with a blank entity is a group of its own."""

    def __init__(self, labels: pd.Series, times: pd.Series | None, scores: Scores) -> None:
        codes = codes_of(labels)
        codes = np.where(codes > 0, codes, -1 - np.arange(len(codes)))
        dates = np.zeros(len(codes)) if times is None else times.dt.tz_localize(None).dt.normalize().to_numpy()
        self._leader_of = pd.Series(scores).groupby([codes, dates], dropna=False).transform("idxmax").to_numpy(np.int64)
        self.leaders: Keys = np.unique(self._leader_of)

    def places_of(self, rows: Keys) -> Keys:
        return np.searchsorted(self.leaders, np.unique(self._leader_of[rows]))

    def members(self, place: int) -> Keys:
        return np.flatnonzero(self._leader_of == self.leaders[place])
