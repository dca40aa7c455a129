"""Scoring rows by verdicts, and sharing out a queue's slots."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LearnerTuning:
    common_label_verdicts: float = 100
    """A label that every row has needs so many verdicts to be half believed. More ignores a busy bad actor."""
    fading_days: float = 14
    """A verdict's weight on its entity falls by e over so long. More remembers a bad actor; less forgives a card."""
    half_life_days: float = 45
    """An old verdict is drawn less often. Shorter follows drift sooner, and forgets rare patterns."""
    least_vote: float = 0.02
    """Added to the trees' votes. Less leaves the linear model no say where the trees are unanimous."""
    features_a_split: float = 0.4
    """More finds a lone decisive column sooner; fewer spreads the trees' bets."""
    leaf_growth: float = 1.8
    """The largest leaves hold this many rows times the root of the confirmations. More blurs sharp edges."""
    largest_leaf: int = 12
    """And never more, so that a rare pattern among many confirmations is still learned."""
    tree_presumed_rows: int = 40
    """Unreviewed rows that each tree takes for ordinary. More would fence the confirmed rows in too closely."""
    linear_share: float = 0.2
    """Of the log odds. The trees have the rest."""
    linear_penalty: float = 4.0
    """How firmly each weight is held to its prior. Less fits the few first verdicts too closely."""
    linear_presumed_weight: float = 0.07
    """Of an unreviewed row, beside a verdict's 1."""


@dataclass(frozen=True)
class SearchTuning:
    derived_weight: float = 0.5
    """In the distance between two rows, what a derived feature counts beside a column of the data."""
    twin_discount: float = 0.5
    """What is left of a row's claim once its twin is queued. Less hedges more, but hides a clump of outliers."""
    burst_discount: float = 0.1
    """The same, for a near copy from the same hour, or a row of the same burst."""
    copy_distance: float = 0.3
    """Rows within this share of the typical distance are near copies."""
    clear_lead: float = 2.0
    """Rows that lead all others by this much surprise come before any hedging. Beside judged rows half will do."""
    reward: float = 3
    """Each of a view's confirmed picks makes up for so many of its turns."""
    moment_discount: float = 0.7
    """What is left beside a queued row of the same entity and moment. Less spreads over more steps of an attack."""
    moment_seconds: float = 20
    """Over which that fades by e."""
    judged_burst_discount: float = 0.8
    """What is left after one verdict on a row's burst. It falls fast with more. Less lets one innocent row clear it."""


@dataclass(frozen=True)
class ShareTuning:
    half_life: float = 20
    """Picks after which a verdict counts half in a record. Fewer react sooner to a dry run, and to bad luck."""
    finds_to_trust: float = 3
    """With so many, the learner is expected to be right half of the time. More keeps searching after a first find."""
    search_hit_rate: float = 0.15
    """What is expected of the views and of rare topics, and half of it of going where no review has been."""
    best_search: float = 0.1
    """A search uses up its best rows, so whatever its record, none is expected to do better than this."""
    greed: float = 3
    """A method's share follows its hit rate to this power. More explores less."""
    least_searching: float = 1 / 64
    """Of the slots look for a new kind of incident, however well the known kinds pay."""
    most_searching: float = 0.85
    """The scores keep the rest, so that they can prove themselves again."""
    unprecedented: float = 0.2
    """Of the slots can always go to new rows that are odder than any judged."""
