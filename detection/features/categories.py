"""Views of rare and never-seen categories, of pairs that do not go together, and of missing values."""

from itertools import combinations

import numpy as np

from detection.arrays import Scores
from detection.features.kinds import Kind
from detection.features.scene import Codes, Scene
from detection.features.signals import Signals

RARITY_WEIGHT = 1.5
"""A lone category has no size to stand out by, so this lifts it above the largest of as many ordinary numbers."""
CONTRAST = 1.5
"""The rarest of equally common values is not odd: a rarity counts at most this for each e-fold below the typical."""
PAIRED_COLUMNS, PAIRS_KEPT = 24, 8
"""The pairs among so many categories are tried on the sample, and those most closely tied are kept."""
MOST_PAIR_CELLS = 1_000_000


def category_signals(scene: Scene) -> Signals:
    signals = Signals()
    for name in scene.roles.categories:
        signals.update(_rarity(scene, name))
    for name in scene.roles.entities:
        signals.update(_stranger(scene, name))
    for name in (*scene.roles.entities, *scene.roles.numbers):
        signals.update(_blanks(scene, name))
    for first, second in _tied_pairs(scene):
        signals.update(_pair_rarity(scene, first, second))
    return signals


def _rarity(scene: Scene, column: str) -> Signals:
    codes, name = scene.codes(column), Kind.RARE.of(column)
    counts = scene.count_usual(codes)
    before = np.bincount(codes[: scene.earlier][scene.is_usual[: scene.earlier]], minlength=len(counts))
    # A value that floods one upload is not rare in it, but it is still new.
    is_new = (before == 0) & before.any()
    rarity = np.where(is_new, np.maximum(_rarities(counts), _rarities(before)), _rarities(counts))
    batch = codes[-scene.size :]
    return Signals(
        features={name: np.log((counts + 1) / counts.sum(), dtype=np.float32)[batch]},
        views={name: (RARITY_WEIGHT * rarity).astype(np.float32)[batch]},
        evidence={name: np.where(is_new, 0, counts / counts.sum()).astype(np.float32)[batch]},
    )


def _stranger(scene: Scene, entity: str) -> Signals:
    """An entity that is hardly ever seen, where most are regulars."""
    codes = scene.codes(entity)
    rarity = _rarities(np.bincount(codes)).astype(np.float32)
    rarity[0] = 0
    return Signals(views={Kind.STRANGER.of(entity): RARITY_WEIGHT * rarity[codes[-scene.size :]]})


def _rarities(counts: Codes) -> Scores:
    """Between each value's own surprise and that of all values as rare: where many stand once, a new one is no news."""
    ascending, rows, least_one = np.sort(counts), counts.sum() + 1, np.maximum(counts, 1)
    up_to = np.r_[0, np.cumsum(ascending)]
    as_rare = up_to[np.searchsorted(ascending, least_one, side="right")] + (counts == 0)
    rarities = np.sqrt(np.log(rows / as_rare) * np.log(rows / least_one))
    typical = ascending[np.searchsorted(up_to[1:], up_to[-1] / 2)]
    return np.minimum(rarities, CONTRAST * np.log(np.maximum(typical / np.maximum(counts, 0.5), 1)))


def _blanks(scene: Scene, column: str) -> Signals:
    is_blank, name = scene.known[column].isna().to_numpy(), Kind.BLANK.of(column)
    if not is_blank.any():
        return Signals()
    share = is_blank[scene.is_usual].mean()
    flag = scene.kept(is_blank)
    rarity = np.float32(-RARITY_WEIGHT * np.log(max(share, 1 / (scene.is_usual.sum() + 1))))
    return Signals(features={name: flag}, views={name: flag * rarity}, evidence={name: flag * np.float32(share)})


def _tied_pairs(scene: Scene) -> list[tuple[str, str]]:
    names = scene.roles.categories[:PAIRED_COLUMNS]
    codes = {name: np.unique(scene.codes(name)[scene.sample], return_inverse=True)[1] for name in names}
    ties = {}
    for first, second in combinations(names, 2):
        shape = codes[first].max() + 1, codes[second].max() + 1
        if min(shape) > 1 and shape[0] * shape[1] <= MOST_PAIR_CELLS:
            seen = np.bincount(codes[first] * shape[1] + codes[second], minlength=np.prod(shape)).reshape(shape)
            expected = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()
            # How many rows chance would have put in the cells that are nearly empty.
            ties[first, second] = round(float(expected[(expected >= 5) & (seen < expected / 5)].sum()), 6)
    return [pair for pair in sorted(ties, key=lambda pair: -ties[pair])[:PAIRS_KEPT] if ties[pair]]


def _pair_rarity(scene: Scene, first: str, second: str) -> Signals:
    one, other, name = scene.codes(first), scene.codes(second), Kind.PAIR.of(first, second)
    pairs = one * (other.max() + 1) + other
    if pairs.max() > MOST_PAIR_CELLS:
        pairs = np.unique(pairs, return_inverse=True)[1]
    seen, ones, others = (scene.count_usual(codes)[codes[-scene.size :]] for codes in (pairs, one, other))
    expected = ones * others / scene.is_usual.sum()
    shortfall = np.log(np.maximum(expected / np.maximum(seen, 0.5), 1), dtype=np.float32)
    return Signals(
        features={name: shortfall},
        views={name: 2 * shortfall},
        evidence={name: (np.maximum(seen, 1) / np.maximum(ones, 1)).astype(np.float32)},
    )
