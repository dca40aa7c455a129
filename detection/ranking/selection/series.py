"""The candidates of a series dataset: one for each episode."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from detection import tuning
from detection.arrays import Keys, Scores, among, chance
from detection.clock import exact_seconds
from detection.ranking.learning.series import composition, learned_lift
from detection.ranking.picks import Pick, Slot
from detection.ranking.selection.episode_parts import Part, Parts
from detection.ranking.selection.episodes import Episodes, join_episodes, number_episodes, unmuted, unsettled
from detection.ranking.selection.pool import Pool, RankingContext
from detection.ranking.selection.silences import in_maintenance
from detection.series.timeline import Places, series_numbers
from detection.series.views import SILENCE, VIEWS, ViewKind
from detection.signals.series.describe import view_signal

_PLAIN_VIEWS = [view_signal(view) for view in VIEWS if view.width == 1 and view.kind is not ViewKind.JUMP]


class SeriesPool(Pool):
    """Arrays have one entry for each row that is open, hidden, pending or judged, unless they are by episode."""

    def __init__(self, context: RankingContext) -> None:
        whole, state, self.settings = context.assessment, context.state, context.settings
        groups = context.open, whole.positions(state.hidden), context.pending, whole.positions(context.feedback.keys)
        is_involved = np.zeros(len(whole.keys), bool)
        is_involved[np.concatenate(groups)] = True
        opened, hidden, pending, judged = map((is_involved.cumsum() - 1).take, groups)
        self.confirmed, rejected = judged[context.feedback.confirmed], judged[~context.feedback.confirmed]
        self._involved = np.flatnonzero(is_involved)
        self.assessment = about = whole.take(whole.keys[is_involved])
        series, seconds = series_numbers(whole.rows, whole.roles), exact_seconds(whole.rows[whole.roles.time])
        self._parts = Parts(whole, series, seconds, whole.positions(state.watchlist))
        self._series, self._seconds = series[is_involved], np.nan_to_num(seconds[is_involved])
        # Counting from the day's number lets a queue of a few slots explore on some days.
        self._turn, steps = state.day + state.served, about.detail("step")
        self._reaches = tuning.episodes.proximity_blocks * about.detail("block") * steps + 1e-9
        self._numbers = number_episodes(self._series, about.detail("from"), about.detail("to"))

        self._views = self._without_known_gaps(about.views.fillna(0), np.r_[pending, judged], state.maintenance)
        # Many measures add up to more than one does, on ordinary days too.
        strengths = sum((view.to_numpy() for _, view in self._views.items()), np.zeros(len(self._views)))
        strengths /= np.sqrt(len(about.roles.numbers))
        self._unlearned = np.log(strengths + 1e-12)
        self.lift = self._learn(judged, context)

        if len(hidden):
            plain = self._views.reindex(columns=_PLAIN_VIEWS).sum(axis=1).to_numpy()
            opened = unmuted(opened, self._numbers, strengths, plain, hidden, among(about.keys, state.watchlist))
        span = np.fmax.reduce(seconds, initial=0) - np.fmin.reduce(seconds, initial=np.inf)
        joined = join_episodes(self._numbers, self._series, about.detail("onset"), steps, span)
        live = unsettled(opened, joined, strengths, rejected=rejected, closed=np.r_[pending, self.confirmed])
        self._episodes = Episodes.of(live, joined, self._unlearned)
        # Verdicts lift an episode as a whole. Row by row, they would draw its leading row away from the event itself.
        self.lift = self._episodes.as_leader(self.lift)
        self._leaders = self._episodes.leaders
        self._leader_series = self._series[self._leaders]
        self._penalties = self._penalties_near(np.r_[pending, judged])
        self._is_new_kind = ~np.isin(self._kinds(self._leaders), self._kinds(judged))
        self._parts_by_key: dict[int, list[Part]] = {}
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
        """It covers the rows of its span, and not those onto which wide views have smeared it."""
        members, key = self._episodes.members(place), int(self.keys[place])
        pick = Pick(key, float(self.scores[place]), Slot.RANKED, str(self.sources(members[:1])[0]))
        is_timed = self.assessment.rows[self.assessment.roles.time].iloc[members].notna().to_numpy()
        timed = members[is_timed]
        by_series = (timed[self._numbers[timed] == number] for number in pd.unique(self._numbers[timed]))
        self._parts_by_key[key] = parts = [self._parts.of(self._involved[rows]) for rows in by_series]
        covered = self.assessment.keys[members]
        if parts:
            covered = covered[np.isin(covered, np.concatenate([part.keys for part in parts]))]
            pick = replace(pick, start=min(part.start for part in parts), end=max(part.end for part in parts))
        return replace(pick, covers=tuple(np.sort(covered[covered != key]).tolist()))

    def parts_of(self, key: int) -> list[Part]:
        """Of a pick, its own series first. A row without a time has none."""
        return self._parts_by_key[key]

    def sources(self, rows: Places) -> np.ndarray:
        """The kind of view, or the detector, that adds most to each row."""
        kinds = np.array([signal.kind.name for signal in self._views.columns] + ["none"])
        return kinds[np.column_stack([self._views.iloc[rows], np.zeros(len(rows))]).argmax(axis=1)]

    def _kinds(self, rows: Places) -> np.ndarray:
        """What sort of departure each row is: its source together with its oddest measure."""
        return np.char.add(self.sources(rows), self.assessment.detail("column 0", rows).astype(str))

    def _learn(self, judged: Places, context: RankingContext) -> Scores:
        if not len(judged):
            return np.zeros(len(self._unlearned))
        # A hit on any row of an episode is a hit on the episode.
        hit_rows = (among(self.assessment.keys, keys) for keys in context.state.rule_hits.values())
        hits = [np.isin(self._numbers, self._numbers[rows]) for rows in hit_rows]
        compositions = composition(self._views, self.assessment.features.fillna(0), hits)
        lift = learned_lift(self._unlearned, compositions, self._series, judged, context.feedback.confirmed)
        return np.where(lift > 0, lift * chance(self._unlearned - np.log(tuning.episodes.lift_halved_at)), lift)

    def _without_known_gaps(self, views: pd.DataFrame, served: Places, maintenance: Sequence[str]) -> pd.DataFrame:
        """A gap is no news in a maintenance window, or if it was raised while it lasted, on the row before it."""
        about = self.assessment
        ends = np.setdiff1d(np.flatnonzero(about.detail("missed")), served)
        if not len(ends):
            return views
        gaps, times = about.detail("gap")[ends], about.rows[about.roles.time].iloc[ends]
        before = pd.MultiIndex.from_arrays([self._series[ends], (self._seconds[ends] - gaps).round(3)])
        is_known = before.isin(pd.MultiIndex.from_arrays([self._series[served], self._seconds[served].round(3)]))
        if maintenance:
            is_known |= in_maintenance(times, gaps, about.detail("step")[ends], maintenance)
        if view_signal(SILENCE) in views:
            views.iloc[ends[is_known], list(views).index(view_signal(SILENCE))] = 0
        return views

    def _penalties_near(self, rows: Places) -> Scores:
        """By episode, what it loses for being near one of these rows in its series."""
        penalties = np.zeros(len(self._leaders))
        places = np.flatnonzero(np.isin(self._leader_series, self._series[rows]))
        if len(places):
            # Episode numbers rise with the series and with time, so the nearest row is on one side or the other.
            leaders, rows = self._leaders[places], rows[np.argsort(self._numbers[rows])]
            after = np.searchsorted(self._numbers[rows], self._numbers[leaders])
            for near in (rows.take(after, mode="clip"), rows.take(after - 1, mode="clip")):
                apart = np.abs(self._seconds[near] - self._seconds[leaders]) / self._reaches[leaders]
                penalty = tuning.episodes.proximity_penalty * np.exp(-apart)
                penalties[places] = np.fmax(penalties[places], penalty * (self._series[near] == self._series[leaders]))
        return penalties
