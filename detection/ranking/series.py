"""The candidates of a series dataset: one for each episode."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pandas as pd

from detection.arrays import Keys, Scores, among, chance
from detection.features.series.chosen import OUTSIDE
from detection.features.series.reasons import series_reasons
from detection.features.series.timeline import Places, seconds_of, series_numbers
from detection.features.series.views import VIEWS
from detection.ranking.episodes import Episodes, number_episodes, unsettled
from detection.ranking.picks import Pick, Reason, Slot
from detection.ranking.pool import Pool, Situation
from detection.ranking.series_learner import learned_lift, makeup
from detection.ranking.wording import counted, number

ECHO, ECHO_BLOCKS = 3.0, 3.5
"""Log odds taken off beside an alert of the same series, and the blocks over which that fades by e. An event's
run-up and aftermath are seldom a second incident; more also hides incidents that come close together."""
EXPLORE_EVERY = 6
"""One slot in this many may go to a kind of departure that has no verdict yet, if it is odder than the next in rank."""
NOTABLE_LIFT = 0.5
"""Verdicts are given as a reason when they add this much to the log odds."""


class SeriesPool(Pool):
    """Arrays have one entry for each row that is open, taken or judged, unless they are by episode."""

    def __init__(self, situation: Situation) -> None:
        assessment, feedback = situation.assessment, situation.feedback
        judged = assessment.positions(feedback.keys)
        involved = np.zeros(len(assessment.keys), bool)
        involved[np.concatenate([situation.open, situation.taken, judged])] = True
        self._about = about = assessment if involved.all() else assessment.take(assessment.keys[involved])
        opened, taken, judged = ((involved.cumsum() - 1)[part] for part in (situation.open, situation.taken, judged))
        # Counting from the day's number lets a queue of a few slots explore on some days.
        self._turn, self._confirmed = situation.day + situation.served, judged[feedback.confirmed]
        self._views = about.views.fillna(0)
        self._series = series_numbers(about.rows, about.roles)
        self._seconds = np.nan_to_num(seconds_of(about.rows[about.roles.time]))
        self._steps = self._evidence("step")
        self._reaches = ECHO_BLOCKS * self._evidence("block") * self._steps + 1e-9
        # Many measures add up to more than one does, on ordinary days too.
        strengths = self._views.to_numpy().sum(axis=1, dtype=np.float64) / np.sqrt(len(about.roles.numbers))
        self._unlearned = np.log(strengths + 1e-12)
        self._lift: Scores = np.zeros(len(strengths))
        if len(judged):
            makeups = makeup(self._views, about.features.fillna(0))
            self._lift = learned_lift(self._unlearned, makeups, self._series, judged, feedback.confirmed)

        self._numbers = number_episodes(self._series, self._evidence("from"), self._evidence("to"))
        live = unsettled(
            opened, self._numbers, strengths, rejected=judged[~feedback.confirmed], closed=np.r_[taken, self._confirmed]
        )
        self._episodes = Episodes.of(live, self._numbers, self._unlearned)
        # Verdicts lift an episode as a whole. Row by row, they would draw its leading row away from the event itself.
        self._lift = self._episodes.as_leader(self._lift)
        self._leaders = self._episodes.leaders
        self._echoes = self._echoes_of(np.r_[taken, judged])
        self._is_new_kind = ~np.isin(self._kinds(self._leaders), self._kinds(judged))
        self.keys = about.keys[self._leaders]
        self.scores = chance((self._unlearned + self._lift)[self._leaders] - self._echoes)

    def row_scores(self) -> pd.Series:
        """Each row's own score by key, whatever its episode."""
        return pd.Series(chance(self._unlearned + self._lift), self._about.keys)

    def places_of(self, keys: Keys) -> Keys:
        return self._episodes.holding(among(self._about.keys, keys))

    def choose(self, count: int, floor: float | None, served: Keys) -> list[tuple[int, Pick]]:
        unlearned, lift = self._unlearned[self._leaders], self._lift[self._leaders]
        echoes = np.maximum(self._echoes, self._echoes_of(self._leaders[served]))
        echoes[served] = np.inf
        chosen = []
        for turn in range(min(count, len(self.keys) - len(served))):
            place, slot = int(np.argmax(unlearned + lift - echoes)), Slot.RANKED
            if (self._turn + len(served) + turn) % EXPLORE_EVERY == 0:
                oddness = unlearned - echoes
                newest = int(np.argmax(np.where(self._is_new_kind, oddness, -np.inf)))
                if self._is_new_kind[newest] and oddness[newest] > oddness[place]:
                    place, slot = newest, Slot.EXPLORING
            score = float(chance(unlearned[place] + lift[place] - echoes[place]))
            if slot is Slot.RANKED and floor is not None and score < floor:
                continue
            chosen.append((place, replace(self.pick_at(place), score=score, slot=slot)))
            echoes = np.maximum(echoes, self._echoes_of(self._leaders[[place]]))
            echoes[place] = np.inf
        return chosen

    def pick_at(self, place: int) -> Pick:
        members = self._episodes.members(place)
        source = str(self._sources(members[:1])[0])
        start, end = self._span(members)
        covers = tuple(np.sort(self._about.keys[members[1:]]).tolist())
        return Pick(int(self.keys[place]), float(self.scores[place]), Slot.RANKED, source, (), covers, start, end)

    def explained(self, picks: list[Pick]) -> list[Pick]:
        rows = np.searchsorted(self._about.keys, [pick.key for pick in picks])
        return [replace(pick, reasons=self._reasons(row, pick)) for row, pick in zip(rows, picks, strict=True)]

    def _reasons(self, row: int, pick: Pick) -> tuple[Reason, ...]:
        about = self._about
        cells = about.rows.iloc[row]
        reasons = series_reasons(cells, about.evidence.iloc[row], about.roles)
        if pick.source == OUTSIDE and (name := about.roles.score) and pd.notna(cells[name]):
            reasons.insert(0, Reason(f"The outside score {name} is {number(cells[name])}", (name,), cells[name]))
        if self._lift[row] > NOTABLE_LIFT and pick.slot is not Slot.EXPLORING:
            alike = int((self._sources(self._confirmed) == pick.source).sum())
            if alike:
                reasons.insert(2, Reason(f"The same kind of departure as {counted(alike, 'confirmed alert')}"))
        return tuple(reasons[:3])

    def _sources(self, rows: Places) -> np.ndarray:
        """The kind of view, or the detector, that adds most to each row."""
        kinds = np.array([name.partition(":")[0] for name in self._views.columns] + ["none"])
        return kinds[np.column_stack([self._views.iloc[rows], np.zeros(len(rows))]).argmax(axis=1)]

    def _kinds(self, rows: Places) -> np.ndarray:
        """What sort of departure each row is: its source together with its oddest measure."""
        return np.char.add(self._sources(rows), self._evidence("column 0")[rows].astype(str))

    def _span(self, members: Places) -> tuple[datetime | None, datetime | None]:
        """The episode's first and last reading, less the smear of wide views, but with all that its reason tells."""
        times = self._about.rows[self._about.roles.time].iloc[members]
        if pd.isna(times.iloc[0]):
            return None, None
        seconds, evidence = self._seconds[members], self._about.evidence
        blurs = evidence["blur"].to_numpy()[members] * self._steps[members]
        told = VIEWS[int(evidence["view 0"].iloc[members[0]])].width // 2 * self._steps[members[0]]
        first, last = min(seconds[0] - told, (seconds + blurs).min()), max(seconds[0] + told, (seconds - blurs).max())
        core = times[(seconds >= first) & (seconds <= last)]
        return core.min().to_pydatetime(), core.max().to_pydatetime()

    def _echoes_of(self, rows: Places) -> Scores:
        """By episode, what it loses for being near one of these rows in its series."""
        leaders, echoes = self._leaders, np.zeros(len(self._leaders))
        if len(rows) and len(leaders):
            # Episode numbers rise with the series and with time, so the nearest row is on one side or the other.
            rows = rows[np.argsort(self._numbers[rows])]
            after = np.searchsorted(self._numbers[rows], self._numbers[leaders])
            reach = self._reaches[leaders]
            for near in (rows.take(after, mode="clip"), rows.take(after - 1, mode="clip")):
                echo = ECHO * np.exp(-np.abs(self._seconds[near] - self._seconds[leaders]) / reach)
                echoes = np.fmax(echoes, echo * (self._series[near] == self._series[leaders]))
        return echoes

    def _evidence(self, name: str) -> Scores:
        return self._about.evidence.reindex(columns=[name])[name].fillna(0).to_numpy(np.float64)
