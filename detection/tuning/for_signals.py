"""The signals of tables and events."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReferenceTuning:
    sample_rows: int = 8_192
    """Reference rows that set the scales. More would steady them a little, and slow every small upload."""
    sample_cells: int = 2_000_000
    """A wide table gets fewer of them. More would steady the relations between its columns, and slow it."""
    routine_weight: float = 0.3
    """What is left of a routine row's oddness. Less would hide a rent payment that is odd in another way."""
    trusted_rows: int = 100
    """Against fewer reference rows nothing is very surprising, so a tiny first upload must not outrank later ones."""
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
    ridge: float = 0.001
    """Keeps a relation that is exact in the reference from making rounding errors look large."""
    whitening_ridge: float = 0.02
    """Keeps directions with hardly any variance from ruling the distance."""
    softening: float = 0.1
    """This share of the usual distance is added to a neighbour's, so that duplicates do not make all near them odd."""
    refined_rows: int = 8_192
    """In a large batch only so many of the oddest rows meet every draw of neighbours. More is slower."""
    refined_cells: int = 1_000_000
    """In a wide batch, fewer rows do."""
    rough_share: float = 1 / 6
    """The share of the draws that the other rows meet. Less is faster, and lets more odd rows slip past."""
    screened_rows: int = 100_000
    """In a larger batch, rows first meet a part of a draw. In a smaller one that would cost more than it saves."""
    screening_neighbours: int = 32
    """The size of that part. More clear more rows, and slow every one."""
    screening_quantile: float = 0.95
    """A row is cleared if it is then no odder than this share of the reference. More would clear odd ones too."""


@dataclass(frozen=True)
class EntityTuning:
    borrowed_rows: int = 2
    """An entity's hours are shrunk toward everyone's, as if it had this many more rows."""
    partner_categories: int = 3
    """Each entity is also paired with the first few categories. Every pair costs a sort of all rows."""
    novelty_cap: float = 4.0
    """Where entities hardly ever stray, one with a short history still cannot surprise much by straying."""
    cascade_seconds: int = 3_600
    """Rare events on one entity within so long count as together. Longer joins slow attacks, and chance ones."""
    company_weight: float = 0.35
    """How much other rare events around it raise an event. More overlooks a lone one."""
    kind_rarity_power: float = 0.3
    """How much it also counts that a kind is rare on all entities. More overlooks a common kind in a new place."""
    occasions_to_know: int = 3
    """With so many occasions on an entity, a kind that is new for it counts half."""


@dataclass(frozen=True)
class CategoryTuning:
    rarity_weight: float = 1.5
    """A lone category has no size to stand out by, so this lifts it above the largest of as many ordinary numbers."""
    contrast: float = 1.5
    """The rarest of equally common values is not odd: a rarity counts at most this for each e-fold below typical."""
    paired_columns: int = 24
    """The pairs among so many categories are tried on the sample. The cost grows with its square."""
    pairs_kept: int = 8
    """The most closely tied pairs become signals. More add false alarms."""


@dataclass(frozen=True)
class BaselineTuning:
    least_correlation: float = 0.25
    """A context is used when rows that share it correlate this much. Less would add baselines that are only noise."""
    most_baselines: int = 12
    """Each costs a grouped median of all rows."""
    most_contexts: int = 24
    """Entities and categories that are tried on the sample."""
    most_ratios: int = 3
    """Measures by which the amount is divided."""
    borrowed_rows: int = 4
    """Each context's spread is shrunk toward the overall one, as if it had this many more rows."""
    clipped_at: float = 3.0
    """An outlier widens its context's spread no more than a row this many overall spreads out."""
    low_amount_weight: float = 0.5
    """Less is at stake in an amount that is too low."""
