"""Scoring rows, before and after there are verdicts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class OddnessTuning:
    consensus: float = 0.5
    """What the mean of the views adds to the highest. More trusts agreement, and overlooks what one alone can see."""
    ceiling: float = 0.5
    """Oddness alone makes a row an even bet at best, so that scores mean about the same once there is a learner."""
    halfway: float = 11.0
    """The surprise at which half of the ceiling is reached."""
    steepness: float = 3.0
    """Until then the score grows by this power of the surprise."""


@dataclass(frozen=True)
class EncodingTuning:
    sample_rows: int = 2_000
    """Unreviewed rows that set the features' scales, and from which pseudo-negatives are drawn. More is slower."""
    clipped_at: float = 8.0
    """Spreads at which a feature is cut off, so that one wild value cannot carry a row."""
    quantile_share: float = 0.8
    """How far the learner reads a number by its rank. More tells apart the bulk of a skewed column, less its tail."""
    derived_weight: float = 0.5
    """In the distance between two rows, what a derived feature counts beside a column of the data."""
    verdict_share_scale: float = 4.0
    """A share has no spread to scale by. This makes one verdict on an entity count as two spreads."""
    common_label_shrinkage: float = 100
    """A label that every row has needs so many verdicts to be half believed. More ignores a busy bad actor."""
    suspect_from: float = 0.3
    """With more than this of a confirmed entity's feature, a row is no pseudo-negative. Less leaves too few."""
    fading_days: float = 14
    """A verdict's say on its entity falls by e over so long. More remembers a bad actor; less forgives a new card."""


@dataclass(frozen=True)
class LearnerTuning:
    remembered: int = 20_000
    """Of each outcome, only the newest so many are read. That bounds the cost of a long history."""
    half_life_days: float = 45
    """An old verdict is drawn less often. Shorter follows drift sooner, and forgets rare patterns."""
    least_freshness: float = 0.05
    """An old pattern is never quite lost."""
    linear_weight: float = 0.25
    """Beside the trees' 1. The linear model reaches beyond the confirmed rows, and orders those without a vote."""
    least_vote: float = 0.02
    """Keeps the log odds of unanimous trees finite."""
    shortlist_rows: int = 40_000
    """In a larger pool, a few trees and the linear model choose so many rows for the whole learner to score."""
    screening_trees: int = 4
    """More of them lose fewer rows from the shortlist, and are slower."""


@dataclass(frozen=True)
class TreeTuning:
    count: int = 128
    """Fewer leave the order of the best rows to chance; more only slow each re-ranking."""
    features_a_split: float = 0.4
    """More finds a lone decisive column sooner; fewer spreads the trees' bets."""
    most_examples: int = 600
    """Of each outcome, for each tree. More is slower."""
    leaf_growth: float = 1.8
    """The largest leaves hold this many rows times the root of the confirmations. More blurs sharp edges."""
    largest_leaf: int = 12
    """And never more, so that a rare pattern among many confirmations is still learned."""
    pseudo_negatives: int = 40
    """Fresh for each tree. More would fence the confirmed rows in so closely that their like fall outside."""
    pseudo_negative_weight: float = 0.5
    """Beside a verdict's 1."""
    principal_axes: int = 8
    """Trees cut along one feature at a time, so they also get so many main axes of the numbers."""
    residuals: int = 32
    """And the errors of so many numbers when predicted from the others. More dilute the plain columns."""


@dataclass(frozen=True)
class LinearTuning:
    penalty: float = 4.0
    """How firmly each weight is held to its prior. Less fits the few first verdicts too closely."""
    entity_prior: float = 1.0
    """The weight that a confirmed alert on the same entity is believed to have, until verdicts say otherwise."""
    most_examples: int = 4_000
    """Of each outcome. More is slower."""
    pseudo_negatives: int = 1_000
    """Many light ones show the shape of ordinary rows."""
    pseudo_negative_weight: float = 0.07
    """More would outweigh the verdicts."""


@dataclass(frozen=True)
class NeighbourTuning:
    most_examples: int = 300
    """Of each outcome. Every scored row is compared with each."""
    pseudo_negatives: int = 64
    """More draw the line closer around the confirmed rows."""
    halved_at: int = 50
    """Verdicts at which its say is halved: a nearest neighbour learns fastest from few, and trees from many."""
    softening: float = 0.05
    """A share of the usual distance that is added to both, so that an exact copy is not infinitely near."""


@dataclass(frozen=True)
class SeriesLearnerTuning:
    """Priors are standard deviations in log odds. More learns from fewer verdicts, and is more easily misled."""

    kind_prior: float = 1.5
    scale_prior: float = 2.0
    measure_prior: float = 1.5
    series_prior: float = 0.5
    base_rate_prior: float = 3.0
    half_life: int = 100
    """Verdicts after which one counts half, so that the ranking follows drift. A long history stretches it."""
