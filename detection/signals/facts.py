"""What a reason may draw on."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from detection import sentences
from detection.arrays import Keys, among
from detection.clock import Clock
from detection.currencies import with_amounts_in
from detection.glossary import Glossary
from detection.signals.comparisons import Comparisons
from detection.signals.known_rows import KnownRows, RowSource
from detection.signals.settings import SignalSettings
from detection.signals.signal import LEVEL, VALUE, Signal
from detection.signals.space import Space
from detection.tables.roles import Roles


@dataclass(frozen=True)
class Background:
    """What the reasons of all the alerts in one queue share."""

    glossary: Glossary
    reference: pd.DataFrame
    """A sample of ordinary rows."""
    known: KnownRows
    compare: Comparisons
    incidents: Keys
    """The rows that are known to be incidents."""

    @classmethod
    def of(
        cls,
        alerts: pd.DataFrame,
        reference: pd.DataFrame,
        source: RowSource,
        roles: Roles,
        settings: SignalSettings,
        incidents: Keys,
    ) -> "Background":
        clock = Clock.of(pd.concat([reference[roles.time], alerts[roles.time]])) if roles.time else None
        glossary = settings.glossary(roles, has_time_of_day=bool(clock and clock.has_time_of_day))
        compare = Comparisons(reference, Space.of(reference, roles), alerts, glossary, source.count)
        return cls(glossary, reference, KnownRows(source, roles, alerts, reference), compare, incidents)

    def within(self, currency: object, alerts: pd.DataFrame) -> "Background":
        """For alerts in this currency, whose reasons know of no amount in another."""
        glossary = self.glossary.within(currency)
        reference = with_amounts_in(currency, self.reference, glossary.roles)
        compare = Comparisons(reference, Space.of(reference, glossary.roles), alerts, glossary, self.known.count)
        return replace(self, glossary=glossary, reference=reference, compare=compare)


@dataclass(frozen=True)
class RowFacts:
    """One row's part of an assessment."""

    background: Background
    row: pd.DataFrame
    features: Mapping[Signal, float]
    views: Mapping[Signal, float]
    details: Mapping[Any, Any]
    batch_details: dict[Signal, float]
    _cells: dict[str, object] = field(default_factory=dict, init=False)

    @property
    def glossary(self) -> Glossary:
        return self.background.glossary

    @property
    def roles(self) -> Roles:
        return self.glossary.roles

    @property
    def compare(self) -> Comparisons:
        return self.background.compare

    @property
    def key(self) -> int:
        return int(self.row.index[0])

    @property
    def time(self) -> pd.Timestamp | None:
        return None if not self.roles.time or self.is_blank(self.roles.time) else self.cell(self.roles.time)

    def has(self, signal: Signal) -> bool:
        values = self.features.get(signal, np.nan), self.views.get(signal, np.nan)
        return signal.kind in (VALUE, LEVEL) or not all(map(math.isnan, values))

    def cell(self, column: str) -> object:
        if column not in self._cells:
            self._cells[column] = self.row[column].iloc[0]
        return self._cells[column]

    def is_blank(self, column: str) -> bool:
        return bool(pd.isna(self.cell(column)))

    def quoted(self, column: str) -> str:
        return sentences.cell(column, self.cell(column), self.key)

    def named(self, column: str) -> str:
        return self.glossary.label(column, self.cell(column), self.key)

    def sharing(self, column: str, *also: str) -> pd.DataFrame | None:
        """The rows with this row's value in the column, itself among them. See `KnownRows.sharing`."""
        rows = self.background.known.sharing(column, self.cell(column), also)
        return self.in_its_currency(rows) if rows is not None and self.key in rows.index.to_numpy() else None

    def in_its_currency(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With the amounts in any other currency blank."""
        return with_amounts_in(self.roles.currency and self.cell(self.roles.currency), rows, self.roles)

    def before(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Those that came earlier. Without a time, none did."""
        return rows[rows[self.roles.time] < self.time] if self.time else rows.iloc[:0]

    def incidents_among(self, rows: pd.DataFrame) -> list[int]:
        return rows.index[among(rows.index, self.background.incidents)].tolist()

    def among_all(self, count: int) -> str:
        """As in: 2 of all 3,061 invoices."""
        return f"{count:,} of all {self.glossary.rows(self.background.known.count)}"


def each_row(
    background: Background,
    rows: pd.DataFrame,
    tables: tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame],
    batch_details: list[dict[Signal, float]],
) -> Iterator[RowFacts]:
    """The tables are these rows' features, views and details."""
    features, views, details = (_as_dicts(table) for table in tables)
    rows, backgrounds = rows.copy(), [background] * len(rows)
    if column := background.glossary.roles.currency:
        codes = rows[column].array.codes
        within = {code: background.within(rows[column].array[codes == code][0], rows) for code in set(codes)}
        backgrounds = [within[code] for code in codes]
    for place in range(len(rows)):
        own = features[place], views[place], details[place]
        yield RowFacts(backgrounds[place], rows.iloc[place : place + 1], *own, batch_details[place])


def _as_dicts(table: pd.DataFrame) -> list[dict]:
    signals = list(table)
    return [dict(zip(signals, values, strict=True)) for values in table.to_numpy()]
