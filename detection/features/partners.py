"""Who deals with whom: a device that many cards share, or a user in a new country."""

from itertools import combinations, product

import numpy as np

from detection.features.activity import grouped_order
from detection.features.kinds import Kind
from detection.features.scene import Codes, Scene
from detection.features.signals import Signals

PARTNER_CATEGORIES = 3
"""Each entity is also paired with the first few categories. Every pair costs a sort of all rows."""
NOVELTY_CAP = 4.0
"""Where entities hardly ever stray, one with a short history still cannot surprise much by straying."""


def partner_signals(scene: Scene) -> Signals:
    entities, signals = scene.roles.entities, Signals()
    pairs = [*combinations(entities, 2), *product(entities, scene.roles.categories[:PARTNER_CATEGORIES])]
    for first, second in pairs:
        one, other = scene.codes(first), scene.codes(second)
        together = _rows_together(one, other)
        signals.update(_habits(scene, first, second, one, together))
        if second in entities:
            signals.update(_habits(scene, second, first, other, together))
    return signals


def _rows_together(one: Codes, other: Codes) -> Codes:
    """How many rows have each row's pair of values, and 0 if one of them is blank."""
    pairs = (one * (other.max() + 1) + other) * ((one > 0) & (other > 0))
    order = grouped_order(pairs)
    sizes = np.diff(np.flatnonzero(np.diff(pairs[order], prepend=-1)), append=len(order))
    together = np.empty_like(order)
    together[order] = np.repeat(sizes, sizes)
    return together * (pairs > 0)


def _habits(scene: Scene, entity: str, partner: str, codes: Codes, together: Codes) -> Signals:
    is_paired = together > 0
    rows = np.bincount(codes, is_paired)
    partners = np.bincount(codes, is_paired / np.maximum(together, 1)).round()
    # The share of the entity's other rows that met a partner for the first time: how ready it is for a new one.
    loyalty = np.log(np.maximum(rows, 1) / np.maximum(partners, 1), dtype=np.float32)
    batch, name = codes[-scene.size :], Kind.NEW_PARTNER.of(entity, partner)
    novelty = np.maximum(loyalty[codes] - np.log(np.maximum(together, 1), dtype=np.float32), 0) * is_paired
    signals = Signals(
        features={name: scene.kept(novelty)},
        views={name: np.minimum(scene.view(novelty) + scene.kept(novelty), NOVELTY_CAP * scene.kept(novelty))},
        evidence={name: scene.kept(together), Kind.ACTIVITY.of(entity, partner): rows.astype(np.float32)[batch]},
    )
    if partner in scene.roles.entities:
        name, reach = Kind.SHARED.of(entity, partner), np.log(np.maximum(partners, 1), dtype=np.float32)
        signals.features[name] = reach[batch]
        signals.views[name] = scene.view(partners.astype(np.float32)[codes])
        signals.norms[name] = float(np.median(partners[partners > 0])) if partners.any() else 1.0
    return signals
