"""The candidates of a series dataset: one for each episode."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Keys, Scores, among, chance
from detection.ranking.learning.series import composition, learned_lift
from detection.ranking.picks import Pick, Slot
from detection.ranking.selection.episodes import Episodes, number_episodes, unsettled
from detection.ranking.selection.pool import Pool, RankingContext
from detection.series.timeline import Places, seconds_of, series_numbers
from detection.series.views import VIEWS


class SeriesPool(Pool):
    """Arrays have one entry for each row that is open, taken or judged, unless they are by episode."""

    def __init__(self, context: RankingContext) -> None:
        assessment, feedback = context.assessment, context.feedback
        judged = assessment.positions(feedback.keys)
        involved = np.zeros(len(assessment.keys), bool)
        involved[np.concatenate([context.open, context.pending, judged])] = True
        self.assessment = about = assessment if involved.all() else assessment.take(assessment.keys[involved])
        opened, taken, judged = ((involved.cumsum() - 1)[part] for part in (context.open, context.pending, judged))
        # Counting from the day's number lets a queue of a few slots explore on some days.
        self._turn, self.confirmed = context.state.day + context.state.served, judged[feedback.confirmed]
        self._views = about.views.fillna(0)
        self._series = series_numbers(about.rows, about.roles)
        self._seconds = np.nan_to_num(seconds_of(about.rows[about.roles.time]))
        self._steps = self._detail("step")
        self._reaches = tuning.episodes.proximity_blocks * self._detail("block") * self._steps + 1e-9
        # Many measures add up to more than one does, on ordinary days too.
        strengths = self._views.to_numpy().sum(axis=1, dtype=np.float64) / np.sqrt(len(about.roles.numbers))
        self._unlearned = np.log(strengths + 1e-12)
        self.lift: Scores = np.zeros(len(strengths))
        if len(judged):
            compositions = composition(self._views, about.features.fillna(0))
            self.lift = learned_lift(self._unlearned, compositions, self._series, judged, feedback.confirmed)

        self._numbers = number_episodes(self._series, self._detail("from"), self._detail("to"))
        live = unsettled(
            opened, self._numbers, strengths, rejected=judged[~feedback.confirmed], closed=np.r_[taken, self.confirmed]
        )
        self._episodes = Episodes.of(live, self._numbers, self._unlearned)
        # Verdicts lift an episode as a whole. Row by row, they would draw its leading row away from the event itself.
        self.lift = self._episodes.as_leader(self.lift)
        self._leaders = self._episodes.leaders
        self._penalties = self._penalties_near(np.r_[taken, judged])
        self._is_new_kind = ~np.isin(self._kinds(self._leaders), self._kinds(judged))
        self.keys = about.keys[self._leaders]
        self.scores = chance((self._unlearned + self.lift)[self._leaders] - self._penalties)

    def row_scores(self) -> pd.Series:
        """Each row's own score by key, whatever its episode."""
        return pd.Series(chance(self._unlearned + self.lift), self.assessment.keys)

    def places_of(self, keys: Keys) -> Keys:
        return self._episodes.holding(among(self.assessment.keys, keys))

    def choose(self, count: int, floor: float | None, served: Keys) -> list[tuple[int, Pick]]:
        unlearned, lift = self._unlearned[self._leaders], self.lift[self._leaders]
        penalties = np.maximum(self._penalties, self._penalties_near(self._leaders[served]))
        penalties[served] = np.inf
        chosen = []
        for turn in range(min(count, len(self.keys) - len(served))):
            place, slot = int(np.argmax(unlearned + lift - penalties)), Slot.RANKED
            if (self._turn + len(served) + turn) % tuning.episodes.explore_every == 0:
                oddness = unlearned - penalties
                newest = int(np.argmax(np.where(self._is_new_kind, oddness, -np.inf)))
                if self._is_new_kind[newest] and oddness[newest] > oddness[place]:
                    place, slot = newest, Slot.EXPLORING
            score = float(chance(unlearned[place] + lift[place] - penalties[place]))
            if slot is Slot.RANKED and floor is not None and score < floor:
                continue
            chosen.append((place, replace(self.pick_at(place), score=score, slot=slot)))
            penalties = np.maximum(penalties, self._penalties_near(self._leaders[[place]]))
            penalties[place] = np.inf
        return chosen

    def pick_at(self, place: int) -> Pick:
        members = self._episodes.members(place)
        source = str(self.sources(members[:1])[0])
        start, end = self._span(members)
        covers = tuple(np.sort(self.assessment.keys[members[1:]]).tolist())
        return Pick(int(self.keys[place]), float(self.scores[place]), Slot.RANKED, source, (), covers, start, end)

    def sources(self, rows: Places) -> np.ndarray:
        """The kind of view, or the detector, that adds most to each row."""
        kinds = np.array([signal.kind.name for signal in self._views.columns] + ["none"])
        return kinds[np.column_stack([self._views.iloc[rows], np.zeros(len(rows))]).argmax(axis=1)]

    def _kinds(self, rows: Places) -> np.ndarray:
        """What sort of departure each row is: its source together with its oddest measure."""
        return np.char.add(self.sources(rows), self._detail("column 0")[rows].astype(str))

    def _span(self, members: Places) -> tuple[datetime | None, datetime | None]:
        """The episode's first and last reading, less the smear of wide views, but with all that its reason tells."""
        times = self.assessment.rows[self.assessment.roles.time].iloc[members]
        if pd.isna(times.iloc[0]):
            return None, None
        seconds, details = self._seconds[members], self.assessment.details
        blurs = details["blur"].to_numpy()[members] * self._steps[members]
        told = VIEWS[int(details["view 0"].iloc[members[0]])].width // 2 * self._steps[members[0]]
        first, last = min(seconds[0] - told, (seconds + blurs).min()), max(seconds[0] + told, (seconds - blurs).max())
        core = times[(seconds >= first) & (seconds <= last)]
        return core.min().to_pydatetime(), core.max().to_pydatetime()

    def _penalties_near(self, rows: Places) -> Scores:
        """By episode, what it loses for being near one of these rows in its series."""
        leaders, penalties = self._leaders, np.zeros(len(self._leaders))
        if len(rows) and len(leaders):
            # Episode numbers rise with the series and with time, so the nearest row is on one side or the other.
            rows = rows[np.argsort(self._numbers[rows])]
            after = np.searchsorted(self._numbers[rows], self._numbers[leaders])
            reach = self._reaches[leaders]
            for near in (rows.take(after, mode="clip"), rows.take(after - 1, mode="clip")):
                penalty = tuning.episodes.proximity_penalty * np.exp(
                    -np.abs(self._seconds[near] - self._seconds[leaders]) / reach
                )
                penalties = np.fmax(penalties, penalty * (self._series[near] == self._series[leaders]))
        return penalties

    def _detail(self, name: str) -> Scores:
        return self.assessment.details.reindex(columns=[name])[name].fillna(0).to_numpy(np.float64)
