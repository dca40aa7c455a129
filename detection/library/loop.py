"""`detection.ReviewLoop`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile, ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from detection.arrays import Keys
from detection.errors import InputError
from detection.history.assessor import Assessor
from detection.history.sources import RowsInMemory
from detection.history.top import falling, known_labels
from detection.library.ranking import check_count, ranking_settings
from detection.library.results import RankedFrame
from detection.library.rows import CallersRows, positions_in
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import Assessment
from detection.ranking.picks import Feedback, Origin, QueueState
from detection.ranking.ranker import pick
from detection.ranking.settings import RankingSettings
from detection.tables.roles import Roles
from detection.tables.table import Column, Table


@dataclass(frozen=True)
class _Delivery:
    last_key: int
    confirmed: tuple[int, ...]
    """What was known to be an incident when it came, and so is no part of what is usual."""


@dataclass(frozen=True)
class _Review:
    is_incident: bool | None = None
    turn: int = 0
    """Counts the calls of `tell`. It is 0 for a row that was only listed."""
    source: str = ""
    covers: tuple[int, ...] = ()


@dataclass
class _State:
    """With the rows, all that the next ranking depends on. Models and assessments are made again from it."""

    columns: tuple[Column, ...]
    roles: Roles
    settings: RankingSettings
    deliveries: list[_Delivery]
    reviews: dict[int, _Review]
    turns: int = 0


class ReviewLoop:
    """Ask for the `next` rows, `tell` it the verdicts, and `add` rows as they come. It takes `rank`'s keywords."""

    _table: Table
    _index: pd.Index
    _state: _State

    def __init__(
        self, frame: Any, labels: Any = None, score: Any = None, *, rank_by: str = "chance", seed: int = 0, **roles: Any
    ) -> None:
        rows = CallersRows.read(frame, labels, score, **roles)
        found, settings = rows.given.completed(rows.table), ranking_settings(seed, rank_by)
        settings.check_amount(found)
        self._start(rows.table, rows.index, _State(rows.table.columns, found, settings, [], {}))
        self._note_delivery()

    @property
    def roles(self) -> Roles:
        return self._state.roles

    @property
    def verdicts(self) -> pd.Series:
        """All that it was told, with NA for unsure."""
        told = self._told()
        index = self._index[np.array(list(told), np.int64) - 1]
        return pd.Series([review.is_incident for review in told.values()], index, "boolean", "verdict")

    def next(self, count: int = 20) -> RankedFrame:
        """The best rows that have no verdict. Until it is told or given something, it answers the same."""
        check_count(count, "count")
        state, told, table = self._state, self._told(), self._table
        closed = [key for own, review in told.items() for key in (own, *review.covers)]
        unsure = [key for key, review in told.items() if review.is_incident is None]
        selection = pick(
            AssessedBlocks(self._assessed()),
            self._feedback(),
            state.settings,
            eligible=np.setdiff1d(table.rows, closed),
            slots=count,
            state=QueueState(state.turns + 1, pending=unsure),
        )
        picks = list(falling(selection.picks))
        state.reviews |= {each.key: _Review(source=each.source, covers=each.covers) for each in picks}
        return RankedFrame.of(picks, self._index[[each.key - 1 for each in picks]], table, state.roles)

    def tell(self, verdicts: pd.Series | Mapping[Any, bool | None]) -> None:
        """True for an incident, false for none and NA for unsure, by index. A later verdict replaces an earlier one."""
        if not isinstance(verdicts, pd.Series | Mapping):
            raise InputError("These verdicts do not say which rows they are for. Give a Series or a dict, by index.")
        try:
            answers = pd.Series(verdicts).astype("boolean")
        except (TypeError, ValueError):
            raise InputError("A verdict is true, false, or NA for unsure. Give a Series or a dict of those.") from None
        keys = positions_in(self._index, answers.index, "verdicts") + 1
        state = self._state
        state.turns += 1
        for key, answer in zip(keys.tolist(), answers.to_numpy(object, na_value=None), strict=True):
            state.reviews[key] = replace(state.reviews.get(key, _Review()), is_incident=answer, turn=state.turns)

    def add(self, frame: Any, score: Any = None, lookups: Any = None) -> None:
        """More rows with the same columns, on a new part of the index. `score` is for one that is no column."""
        rows = CallersRows.read_more(frame, score, self._table.columns, self.roles, lookups)
        index = rows.index if isinstance(frame, pd.DataFrame) else rows.index + len(self._index)
        if len(shared := index.intersection(self._index)):
            raise InputError(f"The loop has row {shared.tolist()[0]!r} already. Give new rows an index of their own.")
        values = pa.concat_tables([self._table.values, rows.table.values], promote_options="permissive")
        keys = np.r_[self._table.rows, rows.table.rows + len(self._index)]
        self._table = _typed_table(values.select(self._table.names), keys, self._state)
        self._index = self._index.append(index)
        self._note_delivery()

    def save(self, path: Path | str) -> None:
        """As a ZIP of Parquet and JSON."""
        draft = Path(f"{path}.part")
        with ZipFile(draft, "w") as archive:
            with archive.open("rows.parquet", "w", force_zip64=True) as file:
                pq.write_table(self._table.values, file)
            ranked = pd.DataFrame({"is_read": np.isin(np.arange(len(self._index)) + 1, self._table.rows)}, self._index)
            archive.writestr("index.parquet", ranked.to_parquet())
            archive.writestr("state.json", TypeAdapter(_State).dump_json(self._state))
        draft.replace(path)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Goes on exactly where the saved loop stood. Nothing in the file is run."""
        try:
            with ZipFile(path) as archive:
                values = pq.read_table(archive.open("rows.parquet"))
                ranked = pd.read_parquet(archive.open("index.parquet"))
                state = TypeAdapter(_State).validate_json(archive.read("state.json"))
        except (BadZipFile, KeyError, ValueError):
            raise InputError(f'"{path}" is not a saved review loop, or is damaged.') from None
        loop = cls.__new__(cls)
        loop._start(_typed_table(values, np.flatnonzero(ranked["is_read"]) + 1, state), ranked.index, state)
        return loop

    def _start(self, table: Table, index: pd.Index, state: _State) -> None:
        self._table, self._index, self._state = table, index, state
        self._blocks: list[Assessment] = []
        self._deliveries_assessed = 0

    def _note_delivery(self) -> None:
        feedback = self._feedback()
        confirmed = tuple(feedback.keys[feedback.confirmed].tolist())
        self._state.deliveries.append(_Delivery(int(self._table.rows[-1]), confirmed))

    def _told(self) -> dict[int, _Review]:
        return {key: review for key, review in self._state.reviews.items() if review.turn}

    def _feedback(self) -> Feedback:
        decided = {key: review for key, review in self._told().items() if review.is_incident is not None}
        verdicts = Feedback.of(
            list(decided),
            [bool(review.is_incident) for review in decided.values()],
            Origin.VERDICT,
            times=[review.turn for review in decided.values()],
            picked_by=[review.source for review in decided.values()],
        )
        return Feedback.combine([known_labels(self._table, self.roles), verdicts])

    def _assessed(self) -> list[Assessment]:
        """Each delivery against those before it, as the application does. Few rows are all assessed afresh."""
        deliveries = self._state.deliveries
        if self._deliveries_assessed == len(deliveries):
            return self._blocks
        every_row = self._table.frame(self.roles)
        numbers = np.searchsorted([delivery.last_key for delivery in deliveries], every_row.index)
        blocks: list[Assessment] = []
        for number in reversed(range(self._deliveries_assessed, len(deliveries))):
            has_come = numbers <= number
            rows = RowsInMemory(self.roles, every_row[has_come], numbers[has_come])
            assessor = Assessor(rows, self._state.settings, np.array(deliveries[number].confirmed, np.int64))
            if assessor.is_small or not number:
                self._blocks = list(assessor.assess_all())
                break
            blocks[:0] = assessor.assess_arrivals(every_row[numbers == number])
        self._blocks += blocks
        self._deliveries_assessed = len(deliveries)
        return self._blocks


def _typed_table(values: pa.Table, keys: Keys, state: _State) -> Table:
    return Table(state.columns, values, values, keys)
