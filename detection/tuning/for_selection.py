"""Filling a queue's slots from the scored rows of tables and events."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SearchTuning:
    rows_a_view: int = 800
    """Each view offers its best rows. More reach further from the rejected ones, and are slower."""
    depth: int = 16
    """It offers as many again from a stretch so much deeper, in case one burst fills its top."""
    fatigue: float = 0.5
    """How fast a view loses its turn as it is used. At 0 the loudest takes every slot; far above 1 all take turns."""
    twin_discount: float = 0.5
    """What is left of a row's claim once its twin is queued. Less hedges more, but hides a clump of outliers."""
    burst_discount: float = 0.1
    """The same, for a near copy from the same hour, or a row of the same burst."""
    copy_distance: float = 0.3
    """Rows within this share of the typical distance are near copies."""
    clear_lead: float = 2.0
    """Rows that lead all others by this much surprise come before any hedging, until there are verdicts."""
    loudest: float = 13.0
    """More surprise than this earns a view no more turns: it shows a long tail, and not a likelier incident."""
    noise_share: float = 0.7
    """Until there are verdicts, an offer counts for what it has beyond this share of what noise would reach."""
    least_say: float = 0.2
    """But for at least this share of itself."""
    remembered_verdicts: int = 1_000
    """Only the newest so many judged rows push others away. More is slower."""
    remembered_pending: int = 200
    """The same for rows that are queued or unsure."""


@dataclass(frozen=True)
class QueueTuning:
    searched_slots: int = 500
    """Each searched slot costs a pass over the candidates, so a longer queue goes on in the order of the scores."""
    choices_a_slot: int = 15
    """The learner diversifies its queue among so many rows for each slot."""
    most_choices: int = 1_500
    """And among so many in all. The cost grows with the square."""
    diversity: float = 1.5
    """Log odds lost by the twin of a hopeless pick. More learns faster, and finds less today."""
    alike_share: float = 0.1
    """The share of the choices that count as alike."""
    explore_every: int = 80
    """One slot in so many looks for a new kind of incident, however well the known kinds pay."""
    dry_below: float = 0.05
    """Where the learner's next row has less than this chance, exploring costs little."""
    explore_often: int = 3
    """It then takes one slot in so many."""


@dataclass(frozen=True)
class CandidateTuning:
    whole_up_to: int = 1_000_000
    """Eligible rows. A larger pool would take each re-ranking many seconds and gigabytes."""
    newest: int = 200_000
    """Rows that are seen for being new."""
    oddest: int = 100_000
    """Few, since the learner takes the pool for mostly ordinary."""
    related: int = 50_000
    """Rows that share an entity with a confirmed one. Few, for the same reason."""
    drawn: int = 150_000
    """Rows drawn afresh for each ranking."""
    proxies: int = 50_000
    """Rows that speak for the unseen ones in audits and counts. More make the count above a score more exact."""
