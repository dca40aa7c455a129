"""The signals of tables and events."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReferenceTuning:
    routine_weight: float = 0.3
    """What is left of a routine row's oddness. Less would hide a rent payment that is odd in another way."""
    tail_quantiles: tuple[float, float] = (0.7, 0.95)
    """The tail of a view is drawn through these. Higher ones would follow it better, but lie among the outliers."""
    tail_bend: float = 4.0
    """Beyond them, surprise grows logarithmically after this much, so that no long tail drowns the others."""


@dataclass(frozen=True)
class GeometryTuning:
    logarithmic_from: float = 1.5
    """Spreads from the centre at which a value starts to count logarithmically, so that no skewed column rules."""
    flag_size: float = 1.5
    """A differing category counts as about two spreads of distance."""
    whitening_ridge: float = 0.02
    """Keeps directions with hardly any variance from ruling the distance."""


@dataclass(frozen=True)
class EntityTuning:
    borrowed_rows: int = 3
    """An entity's hours, spread and events are shrunk toward everyone's, as if it had this many more rows."""
    least_correlation: float = 0.25
    """A context is used when rows that share it correlate this much. Less would add baselines that are only noise."""
    low_amount_weight: float = 0.5
    """Less is at stake in an amount that is too low."""
    novelty_cap: float = 4.0
    """Where entities hardly ever stray, one with a short history still cannot surprise much by straying."""
    company_weight: float = 0.35
    """How much other rare events around it raise an event. More overlooks a lone one."""
    kind_rarity_power: float = 0.3
    """How much it also counts that a kind is rare on all entities. More overlooks a common kind in a new place."""


@dataclass(frozen=True)
class CategoryTuning:
    rarity_weight: float = 1.5
    """A lone category has no size to stand out by, so this lifts it above the largest of as many ordinary numbers."""
    contrast: float = 1.5
    """The rarest of equally common values is not odd: a rarity counts at most this for each e-fold below typical."""
