"""Small SVG pictures for notebooks, which need no plotting library and run no script."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
import pandas as pd

from detection.arrays import Scores
from detection.reasons import Picture, Reason
from detection.tables.roles import Roles

WIDTH, HEIGHT = 120, 24
BARS = 24
READINGS_AROUND = 100
PLAIN, MARKED = "#9aa5b1", "#d6336c"
CURVE_COLOURS = (MARKED, "#1c7ed6", PLAIN)


def picture_of(reason: Reason, key: int, rows: pd.DataFrame, roles: Roles) -> str:
    """The column that the reason is about, with this row marked in it."""
    column = next((name for name in reason.columns if name in rows and name not in roles.texts), None)
    if column is None or pd.isna(rows.at[key, column]):
        return _svg("")
    if reason.picture in (Picture.SERIES, Picture.RATE) and column in roles.numbers:
        return _svg(_readings(rows, column, key, roles))
    cells = rows[column].dropna()
    if column in roles.times:
        return _svg(_bars(np.bincount(cells.dt.hour, minlength=24), cells[key].hour))
    if pd.api.types.is_float_dtype(cells):
        bins = (_stretched(cells.to_numpy(), BARS - 1)).round().astype(int)
        return _svg(_bars(np.bincount(bins, minlength=BARS), bins[cells.index.get_loc(key)]))
    counts = cells.value_counts()
    place = min(counts.index.get_loc(cells[key]), BARS - 1)
    return _svg(_bars(np.r_[counts.iloc[:place], counts[cells[key]], counts.iloc[place + 1 : BARS]], place))


def curves(lines: Mapping[str, Sequence[int]], caption: str) -> str:
    """Rising counts, one line each, with a legend."""
    width, height, margin = 480, 240, 20
    longest = max(1, *map(len, lines.values()))
    highest = max(1, *(counts[-1] for counts in lines.values() if counts), 1)
    parts = [f'<path d="M0 0V{height}H{width}" fill="none" stroke="{PLAIN}"/>']
    for number, ((name, counts), colour) in enumerate(zip(lines.items(), CURVE_COLOURS, strict=False), 1):
        heights = np.r_[0, counts] / highest * height
        parts.append(_line(np.arange(len(heights)) / longest * width, height - heights, colour))
        parts.append(
            f'<text x="8" y="{number * margin}" fill="{colour}">{escape(name)}: {max(counts, default=0):,}</text>'
        )
    parts.append(f'<text y="{height + margin - 4}" fill="currentColor">{escape(caption)}</text>')
    return _svg("".join(parts), width, height + margin)


def _readings(rows: pd.DataFrame, column: str, key: int, roles: Roles) -> str:
    for entity in roles.entities:
        rows = rows[rows[entity].array.codes == rows[entity].array.codes[rows.index.get_loc(key)]]
    readings = rows.sort_values(roles.time)[column].dropna()
    start = max(readings.index.get_loc(key) - READINGS_AROUND, 0)
    readings = readings.iloc[start : start + 2 * READINGS_AROUND]
    across = np.linspace(2, WIDTH - 2, len(readings))
    down = HEIGHT - 2 - _stretched(readings.to_numpy(), HEIGHT - 4)
    place = readings.index.get_loc(key)
    return (
        _line(across, down, PLAIN) + f'<circle cx="{across[place]:.1f}" cy="{down[place]:.1f}" r="2" fill="{MARKED}"/>'
    )


def _bars(counts: np.ndarray, marked: int) -> str:
    # On a root scale a bar of one row still shows.
    heights = np.where(counts > 0, 3 + np.sqrt(counts / counts.max()) * (HEIGHT - 3), 0)
    step = WIDTH / len(counts)
    return "".join(
        f'<rect x="{place * step:.1f}" y="{HEIGHT - height:.1f}" width="{step - 1:.1f}" height="{height:.1f}" '
        f'fill="{MARKED if place == marked else PLAIN}"/>'
        for place, height in enumerate(heights)
    )


def _stretched(values: Scores, size: float) -> Scores:
    return (values - values.min()) / (np.ptp(values) or 1) * size


def _line(across: Scores, down: Scores, colour: str) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.5"/>'


def _svg(shapes: str, width: int = WIDTH, height: int = HEIGHT) -> str:
    return f'<svg width="{width}" height="{height}" style="vertical-align: middle">{shapes}</svg>'
