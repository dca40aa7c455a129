"""A ranking as a frame, which a notebook shows with its reasons' pictures."""

from collections.abc import Sequence
from html import escape
from typing import Self

import numpy as np
import pandas as pd

from detection.library.pictures import picture_of
from detection.ranking.picks import Pick
from detection.tables.roles import Roles
from detection.tables.table import Table

ROWS_SHOWN = 60
"""As many as pandas shows of a frame."""
_CELL = '<td style="text-align: left">{}</td>'


class RankedFrame(pd.DataFrame):
    """`rank`, `score` and `reasons`, best first. An episode adds its `start`, `end` and `kind`.

    Whatever is derived from it is a plain frame.
    """

    _metadata = ["roles", "picks", "_table"]
    roles: Roles
    """The roles that were used, given or inferred."""
    picks: tuple[Pick, ...]

    @classmethod
    def of(cls, picks: Sequence[Pick], index: pd.Index, table: Table, roles: Roles) -> Self:
        columns = {
            "rank": np.arange(1, len(picks) + 1),
            "score": np.array([pick.score for pick in picks], float),
            "reasons": pd.array(["; ".join(reason.text for reason in pick.reasons) for pick in picks], "str"),
        }
        if roles.series or any(pick.kind for pick in picks):
            columns["start"] = pd.to_datetime([pick.start for pick in picks], utc=True).tz_convert(roles.timezone)
            columns["end"] = pd.to_datetime([pick.end for pick in picks], utc=True).tz_convert(roles.timezone)
            columns["kind"] = pd.array([pick.kind and pick.kind.value for pick in picks], "str")
        ranking = cls(columns, index)
        ranking.roles, ranking.picks, ranking._table = roles, tuple(picks), table
        return ranking

    def _repr_html_(self) -> str:
        rows = self._table.frame(self.roles)
        names = [" ".join(map(str, filter(None, self.index.names))), *self.columns]
        lines = ["".join(f"<th>{_text(name)}</th>" for name in names)]
        for label, cells in self.head(ROWS_SHOWN).iterrows():
            shown = {name: _text(cell) for name, cell in cells.items()}
            shown["reasons"] = self._drawn(self.picks[cells["rank"] - 1], rows)
            lines.append(f"<th>{_text(label)}</th>" + "".join(map(_CELL.format, shown.values())))
        left_out = f"<p>The first {ROWS_SHOWN} of {len(self):,} rows.</p>" * (len(self) > ROWS_SHOWN)
        return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>{left_out}"

    def _drawn(self, pick: Pick, rows: pd.DataFrame) -> str:
        lines = (f"{picture_of(reason, pick.key, rows, self.roles)} {escape(reason.text)}" for reason in pick.reasons)
        return "<br>".join(lines)


def _text(cell: object) -> str:
    return f"{cell:.3f}" if isinstance(cell, float) else escape(str(cell))
