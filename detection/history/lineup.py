"""Assessed blocks lined up for the ranker, which knows each row by its place in the line, and never by its key."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from detection.arrays import Keys, Scores, among, last_of_each, places_among
from detection.history.assessor import keys_of
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import Assessment
from detection.ranking.picks import Feedback, Pick, QueueState, Selection
from detection.ranking.ranker import pick, row_scores
from detection.ranking.settings import RankingSettings
from detection.signals.known_rows import RowSource
from detection.tables.roles import Roles

_OUT_OF_LINE = 2**62
"""A row that is history has no place in the line. It stands before all that do, by this much less than its key."""


class Lineup:
    """The blocks come oldest first. Of a row that is in several, the last counts."""

    def __init__(self, blocks: Sequence[Assessment]) -> None:
        keys = np.concatenate([keys_of(block) for block in blocks])
        latest = last_of_each(keys)
        is_latest = np.zeros(len(keys), bool)
        is_latest[latest] = True

        self.roles = blocks[-1].roles
        self.keys: Keys = keys[latest]
        """Rising."""
        self._places = (is_latest.cumsum() - 1)[latest]
        self._keys_by_place = keys if is_latest.all() else keys[is_latest]
        numbered, start = [], 0
        block_ends = np.cumsum([len(block.rows) for block in blocks])
        for block, mask in zip(blocks, np.split(is_latest, block_ends[:-1]), strict=True):
            kept = block if mask.all() else block.take(block.keys[mask])
            numbered.append(_indexed(kept, pd.RangeIndex(start, start + len(kept.rows))))
            start += len(kept.rows)
        self.blocks, self._blocks = numbered, AssessedBlocks(numbered)

    def gather(self, values_of: Callable[[Assessment], np.ndarray]) -> np.ndarray:
        """One value for each of `keys`, from a function that gives one for each row of a block."""
        return self._blocks.gather(values_of)[self._places]

    def take(self, keys: ArrayLike) -> Assessment:
        """Those of these rows that are here, indexed by their keys."""
        taken = self._blocks.take(self._places_of(keys))
        return _indexed(taken, pd.Index(keys_of(taken)), np.argsort(keys_of(taken)))

    def pick(
        self,
        feedback: Feedback,
        settings: RankingSettings,
        *,
        eligible: Keys,
        slots: int,
        state: QueueState,
        source: RowSource | None = None,
    ) -> Selection:
        """As `ranker.pick`, by key. Reasons count the rows of `source`, and without one none are given."""
        state = replace(
            state,
            pending=self._places_of(state.pending),
            watchlist=self._places_of(state.watchlist),
            urgent=self._places_of(state.urgent),
            waiting=self._places_of(state.waiting),
            shortlist=self._places_of(state.shortlist),
            worded=self._places_of(state.worded),
            hidden=self._places_of(state.hidden),
            followed=self._places_of(state.followed),
            rule_hits={name: self._places_of(keys) for name, keys in state.rule_hits.items()},
        )
        chosen = pick(
            self._blocks,
            self._feedback_by_place(feedback),
            settings,
            eligible=self._places_of(eligible),
            slots=slots,
            state=state,
            explain=source is not None,
            source=source and self._source_by_place(source),
        )
        return replace(
            chosen,
            picks=tuple(map(self._keyed, chosen.picks)),
            pool_keys=self._keys_by_place[chosen.pool_keys],
            shortlist=self._keys_by_place[chosen.shortlist],
            urgent_scores=self._by_key(chosen.urgent_scores),
            followed_scores=self._by_key(chosen.followed_scores),
        )

    def row_scores(self, feedback: Feedback, settings: RankingSettings) -> Scores:
        """As `ranker.row_scores`, for each of `keys`."""
        return row_scores(self._blocks.whole, self._feedback_by_place(feedback), settings, self._places)

    def _feedback_by_place(self, feedback: Feedback) -> Feedback:
        feedback = feedback.at(among(feedback.keys, self.keys))
        places = self._places[np.searchsorted(self.keys, feedback.keys)]
        return replace(feedback, keys=places).at(np.argsort(places))

    def _source_by_place(self, source: RowSource) -> RowSource:
        def having(column: str, values: list[str], roles: Roles) -> pd.DataFrame:
            rows = source.having(column, values, roles)
            keys = rows.index.to_numpy(np.int64)
            found = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
            places = np.where(self.keys[found] == keys, self._places[found], keys - _OUT_OF_LINE)
            return rows.set_axis(pd.Index(places, name=rows.index.name)).sort_index()

        return replace(source, having=having)

    def _places_of(self, keys: ArrayLike) -> Keys:
        return np.sort(self._places[places_among(self.keys, keys)], kind="stable")

    def _by_key(self, scores: Mapping[int, float]) -> dict[int, float]:
        return {int(self._keys_by_place[place]): score for place, score in scores.items()}

    def _keyed(self, choice: Pick) -> Pick:
        def keys(places: Sequence[int]) -> list[int]:
            return [int(self._keys_by_place[place] if place >= 0 else place + _OUT_OF_LINE) for place in places]

        return replace(
            choice,
            key=keys([choice.key])[0],
            covers=tuple(sorted(keys(choice.covers))),
            reasons=tuple(replace(reason, related=tuple(keys(reason.related))) for reason in choice.reasons),
        )


def _indexed(block: Assessment, index: pd.Index, order: Keys | slice = slice(None)) -> Assessment:
    index = index.rename(block.rows.index.name)
    return block.map_tables(lambda table: table.set_axis(index).iloc[order])
