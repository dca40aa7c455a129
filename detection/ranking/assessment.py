"""The first step of ranking: a batch of rows is described once, against the rows that came before it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa

from detection.arrays import Keys, Scores, among, places_among, without_earlier_copies
from detection.signals.records import describe_records
from detection.signals.series.describe import describe_series
from detection.signals.settings import SignalSettings
from detection.signals.signal import Signal, SignalKind, Signals
from detection.stacking import stack
from detection.tables.roles import Roles

HISTORY_ROWS = 200_000
"""Callers need pass only the newest rows. More would give quiet entities a baseline, and slow every upload."""

_TABLES = ("rows", "features", "views", "details")


@dataclass(frozen=True)
class Assessment:
    """Rows and their `Signals`, in event order. The four tables are indexed by key; what a batch lacked is NaN."""

    roles: Roles
    rows: pd.DataFrame
    features: pd.DataFrame
    views: pd.DataFrame
    details: pd.DataFrame
    batch_details: tuple[dict[Signal, float], ...]
    """One for each batch; the details column `batch` holds a row's place in it."""
    notes: dict[str, str]
    reference: pd.DataFrame
    """A sample of the rows that the newest batch was judged against."""

    @property
    def keys(self) -> Keys:
        return self.rows.index.to_numpy(np.int64)

    def positions(self, keys: Keys | Sequence[int]) -> Keys:
        """Where the keys stand, in rising order. Keys that were never assessed are left out."""
        if self.rows.index.is_monotonic_increasing:
            return places_among(self.keys, keys)
        found = self.locate(keys)
        return np.unique(found[found >= 0])

    def locate(self, keys: Keys | Sequence[int]) -> Keys:
        """Where each of these assessed rows stands."""
        index, keys = self.rows.index, np.asarray(keys, np.int64)
        return np.searchsorted(self.keys, keys) if index.is_monotonic_increasing else index.get_indexer(pd.Index(keys))

    def batch_details_at(self, position: int) -> dict[Signal, float]:
        return self.batch_details[int(self.details["batch"].iloc[position])]

    def detail(self, name: Signal | str, at: Keys | slice = slice(None)) -> Scores:
        """At these positions, and 0 for the rows whose batch lacked it."""
        if name not in self.details:
            return np.zeros(len(self.details))[at]
        values = self.details[name].to_numpy()[at].astype(np.float64)
        return values if np.isfinite(values).all() else np.nan_to_num(values)

    def detector_view(self, name: str) -> pd.Series:
        return self.views[SignalKind(name).of()]

    def take(self, keys: Keys) -> "Assessment":
        positions = self.positions(keys)
        return self if len(positions) == len(self.rows) else self._at(positions)

    def _at(self, positions: Keys | slice) -> "Assessment":
        return replace(self, **{name: getattr(self, name).iloc[positions] for name in _TABLES})

    @staticmethod
    def combine(parts: Sequence["Assessment"]) -> "Assessment":
        """One assessment from several, oldest first. For a repeated key, the later one wins."""
        parts = [part for part in parts if len(part.rows)] or parts[-1:]
        if len(parts) == 1:
            return parts[0]
        offsets = np.cumsum([0, *(len(part.batch_details) for part in parts)])
        details = [
            part.details.assign(batch=part.details["batch"] + np.int32(offset))
            for part, offset in zip(parts, offsets, strict=False)
        ]
        whole = Assessment(
            roles=parts[-1].roles,
            rows=stack([part.rows for part in parts]),
            features=stack([part.features for part in parts]),
            views=stack([part.views for part in parts]),
            details=stack(details),
            batch_details=tuple(batch_details for part in parts for batch_details in part.batch_details),
            notes=parts[-1].notes,
            reference=parts[-1].reference,
        )
        return whole._at(without_earlier_copies(whole.keys))

    def save(self, file: BinaryIO) -> None:
        tables = {name: getattr(self, name) for name in _TABLES}
        flat = pd.concat(tables.values(), axis=1, ignore_index=True).rename(columns=str)
        about = {
            "roles": asdict(self.roles),
            "columns": {name: list(table) for name, table in tables.items()},
            "batch_details": [list(batch_details.items()) for batch_details in self.batch_details],
            "notes": self.notes,
        }
        written = json.dumps(about, default=asdict)
        labels = self.reference.select_dtypes("category").items()
        reference = self.reference.assign(**{str(name): cells.cat.remove_unused_categories() for name, cells in labels})
        for frame in (flat, reference):
            table = _as_table(frame)
            table = table.replace_schema_metadata({**table.schema.metadata, "assessment": written})
            with pa.ipc.new_stream(file, table.schema) as stream:
                stream.write_table(table)

    @staticmethod
    def load(file: BinaryIO | pa.NativeFile) -> "Assessment":
        """From a memory-mapped file, a column is read only when it is used."""
        table, reference = (pa.ipc.open_stream(file).read_all() for _ in range(2))
        tables = {"reference": reference.to_pandas()}
        about = json.loads(table.schema.metadata[b"assessment"], object_hook=_as_signal)
        flat, start = table.to_pandas(split_blocks=True), 0
        for name, columns in about["columns"].items():
            tables[name] = flat.iloc[:, start : start + len(columns)].set_axis(columns, axis=1)
            start += len(columns)
        roles: dict[str, Any] = about["roles"]
        roles |= {name: tuple(value) for name, value in roles.items() if isinstance(value, list)}
        return Assessment(
            Roles(**roles), batch_details=tuple(map(dict, about["batch_details"])), notes=about["notes"], **tables
        )


def _as_table(frame: pd.DataFrame) -> pa.Table:
    """NaN stays a number. As a null it would cost a pass to write, and a copy to read."""
    arrays = [pa.array(cells, from_pandas=cells.dtype.kind != "f") for _, cells in frame.items()]
    return pa.table([*arrays, pa.array(frame.index)], schema=pa.Schema.from_pandas(frame, preserve_index=True))


def _as_signal(fields: dict[str, Any]) -> Signal | dict[str, Any]:
    return Signal.from_dict(fields) if set(fields) == {"kind", "about"} else fields


def assess(
    rows: pd.DataFrame,
    history: pd.DataFrame | None,
    roles: Roles,
    settings: SignalSettings,
    *,
    normal: pd.DataFrame | None = None,
    confirmed: Keys | None = None,
) -> Assessment:
    """Describe `rows` against the reference: `normal` if given, else the history and the rows, less `confirmed`."""
    history = rows.iloc[:0] if history is None else history[~among(history.index, rows.index)].iloc[-HISTORY_ROWS:]
    confirmed = np.empty(0, np.int64) if confirmed is None else confirmed
    describe = describe_series if roles.series else describe_records
    signals = describe(rows, history, roles, settings, normal, confirmed) if len(rows) else Signals()
    return Assessment(
        roles=roles,
        rows=rows,
        features=pd.DataFrame(signals.features, index=rows.index, dtype=np.float32, copy=False),
        views=pd.DataFrame(signals.views, index=rows.index, dtype=np.float32, copy=False),
        details=pd.DataFrame(signals.details | {"batch": np.zeros(len(rows), np.int32)}, rows.index, copy=False),
        batch_details=(signals.batch_details,),
        notes=signals.notes,
        reference=rows.iloc[:0] if signals.reference is None else signals.reference,
    )
