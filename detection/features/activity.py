"""What each entity does over time: how much, how fast, and at what hours."""

import numpy as np

from detection.arrays import Keys, Scores
from detection.features.clock import DAY, HOUR, MINUTE, Clock
from detection.features.kinds import Kind
from detection.features.scene import Codes, Scene
from detection.features.signals import Signals

WINDOWS = {"a minute": MINUTE, "an hour": HOUR, "a day": DAY}
"""A burst is counted within so long before and after a row."""
PARTS_OF_A_DAY = 12
BORROWED_ROWS = 2
"""An entity's hours are shrunk toward everyone's, as if it had this many more rows."""


def activity_signals(scene: Scene, clock: Clock | None) -> Signals:
    signals = Signals()
    if clock:
        signals.features[Kind.CLOCK.of("hour")] = scene.kept(clock.hours)
        signals.features[Kind.CLOCK.of("weekday")] = scene.kept(clock.weekdays)
    by_time = np.argsort(clock.seconds, kind="stable") if clock and scene.roles.entities else None
    for entity in scene.roles.entities:
        codes = scene.codes(entity)
        rows = np.where(codes > 0, np.bincount(codes)[codes], 1)
        signals.features[Kind.ACTIVITY.of(entity)] = np.log(scene.kept(rows))
        signals.norms[Kind.ACTIVITY.of(entity)] = float(np.sort(rows[scene.sample])[len(scene.sample) // 2])
        if clock and by_time is not None:
            codes *= clock.is_timed
            order = by_time[grouped_order(codes[by_time])]
            signals.update(_bursts(scene, clock, entity, codes, order))
            if clock.span > 2 * DAY:
                signals.update(_odd_hours(scene, clock, entity, codes, order))
    return signals


def grouped_order(codes: Codes) -> Keys:
    """A stable argsort, several times faster for sorting each code and its place as one integer."""
    bits = len(codes).bit_length()
    packed = codes << bits | np.arange(len(codes))
    packed.sort()
    return packed & (2**bits - 1)


def _bursts(scene: Scene, clock: Clock, entity: str, codes: Codes, order: Keys) -> Signals:
    sorted_codes, places = codes[order], np.arange(len(order))
    # One line on which the entities follow each other, too far apart to share a window.
    line = sorted_codes * (clock.span + 2 * DAY) + clock.seconds[order]
    back = np.empty_like(order)
    back[order] = places
    batch, is_named = back[-scene.size :], sorted_codes > 0
    others = (np.bincount(codes) - 1).astype(np.float32)[codes]
    pause = np.diff(line, prepend=-DAY - clock.span).clip(max=min(clock.span, 7 * DAY))
    pause[~is_named | (np.diff(sorted_codes, prepend=-1) > 0)] = pause.max()
    signals = Signals(features={Kind.PAUSE.of(entity): np.log(pause[batch] + 1, dtype=np.float32)})
    for window, seconds in WINDOWS.items():
        firsts = np.searchsorted(line, line - seconds)
        near = ((np.cumsum(np.bincount(firsts, minlength=len(line))) - firsts - 1) * is_named).astype(np.float32)[back]
        name = Kind.BURST.of(entity, window)
        signals.features[name] = np.log(scene.kept(near) + 1)
        if clock.span > 4 * seconds:
            expected = (others - near + 1) * np.float32(2 * seconds / (clock.span - 2 * seconds))
            signals.views[name] = scene.view(_excess(near, expected))
            signals.evidence[name] = scene.kept(expected)
    return signals


def _excess(seen: Scores, expected: Scores) -> Scores:
    """How far a count is above a Poisson expectation, as about minus the log of its chance."""
    seen = np.maximum(seen, expected)
    return np.maximum(seen * np.log(seen / expected) - seen + expected, 0)


def _odd_hours(scene: Scene, clock: Clock, entity: str, codes: Codes, order: Keys) -> Signals:
    """An entity's rows within one part of one day are one occasion, so that a burst does not make its hour usual."""
    parts = clock.local // (DAY // PARTS_OF_A_DAY)
    cells = codes * PARTS_OF_A_DAY + parts % PARTS_OF_A_DAY
    usual = order[scene.is_usual[order]]
    occasions = usual[(np.diff(parts[usual], prepend=0) != 0) | (np.diff(codes[usual], prepend=-1) != 0)]
    counts = np.bincount(cells[occasions], minlength=(codes.max() + 1) * PARTS_OF_A_DAY).astype(np.float32)
    counts = counts.reshape(-1, PARTS_OF_A_DAY)
    near = counts + np.roll(counts, 1, axis=1) + np.roll(counts, -1, axis=1)
    everyone = (near.sum(axis=0) + 1) / (counts.sum() + 4)
    others = np.maximum(counts.sum(axis=1)[codes] - scene.is_usual, 0)
    at_this_hour = np.maximum(near.ravel()[cells] - scene.is_usual, 0)
    share = (at_this_hour + BORROWED_ROWS * everyone[cells % PARTS_OF_A_DAY]) / (others + BORROWED_ROWS)
    rarity, name = -np.log(share) * (codes > 0), Kind.ODD_HOUR.of(entity)
    return Signals(
        features={name: scene.kept(rarity)},
        views={name: scene.view(rarity)},
        evidence={name: scene.kept(at_this_hour), Kind.ACTIVITY.of(entity): scene.kept(others)},
    )
