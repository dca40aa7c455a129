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
    reward: float = 3
    """Each of a view's confirmed picks makes up for so many of its turns."""
    moment_discount: float = 0.7
    """What is left of a row's claim beside a queued one of the same entity and moment. Less spreads over more steps."""
    moment_seconds: float = 20
    """Over which that fades by e."""
    judged_burst_discount: float = 0.8
    """What is left after one verdict on a row's burst. It falls fast with more. Less lets one innocent row clear it."""
    news_lead: float = 1.0
    """New rows that are odder by this much than all that were judged get a slot, whatever the search's record."""
    coverage_rows: int = 2_000
    """Rows among which the farthest from all reviews is sought. More lean toward outliers, fewer toward chance."""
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
    diversity: float = 0.75
    """Log odds lost by the twin of a hopeless pick. More learns faster, and finds less today."""
    alike_share: float = 0.1
    """The share of the choices that count as alike."""
    sorted_round: int = 10
    """A first queue is put in the order of its scores so many slots at a time. More hedges less in a short one."""
    least_flood: int = 100
    """So many equal rows are one event, even where they have numbers."""


@dataclass(frozen=True)
class ExplorationTuning:
    half_life: float = 20
    """Picks after which a verdict counts half in a record. Fewer react sooner to a dry run, and to bad luck."""
    confirmations_to_trust: float = 3
    """With so many, the learner is expected to be right half of the time. More keeps searching after a first find."""
    learner_prior_picks: float = 3
    """What that expectation counts for, in picks."""
    views_prior: float = 0.15
    """The hit rate that the views are expected to have."""
    coverage_prior: float = 0.08
    """The same for going where no review has been. More finds ordinary-looking incidents sooner, and odd ones later."""
    prior_picks: float = 10
    """What those two count for, in picks."""
    best_search: float = 0.1
    """The search has used up its best rows, so it is never expected to do better than this."""
    greed: float = 3
    """The odds of a slot follow the ratio of the hit rates to this power. More explores less."""
    least_share: float = 1 / 64
    """Of the slots look for a new kind of incident, however well the known kinds pay."""
    most_share: float = 0.85
    """The learner keeps the rest, so that it can prove itself again."""
    good_bet: float = 0.1
    """The learner's picks below this score give way to rows of a sort never seen. More spends more on false news."""
    least_news_share: float = 0.2
    """Such rows may always have this share of the slots."""
    first_queue_share: float = 1 / 3
    """The least share while the first queue is being reviewed."""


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
    lookalikes: int = 100_000
    """Rows that a cheap model finds most like the confirmed ones."""
    telling_columns: int = 8
    """That model reads so many numbers and features. Each costs a pass over the pool."""
    drawn: int = 150_000
    """Rows drawn afresh for each ranking."""
    proxies: int = 50_000
    """Rows that speak for the unseen ones in audits and counts. More make the count above a score more exact."""
