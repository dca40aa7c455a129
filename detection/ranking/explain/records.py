"""Up to three reasons for a row of a table or of events, in the order of what drove its score."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from detection.ranking.candidates import Candidates
from detection.ranking.explain.learned import LearnedReasons
from detection.ranking.explain.views import reasons_from_views
from detection.ranking.picks import LEARNER, Pick, Slot
from detection.ranking.scoring import Scoring
from detection.ranking.settings import RankingSettings
from detection.reasons import Reason
from detection.signals.comparisons import MOST_REASONS
from detection.signals.facts import Background, RowFacts, each_row
from detection.signals.families.categories import explain_rarest
from detection.signals.families.outside import explain_score
from detection.signals.families.sessions import explain_session
from detection.signals.known_rows import RowSource
from detection.signals.signal import OUTSIDE


def explain_records(candidates: Candidates, picks: list[Pick], source: RowSource) -> list[Pick]:
    context, scoring = candidates.context, candidates.scoring
    assessment, settings = context.assessment, context.settings
    positions = assessment.locate([pick.key for pick in picks])
    rows, incidents = assessment.rows.iloc[positions], assessment.keys[context.confirmed]
    background = Background.of(rows, assessment.reference, source, assessment.roles, settings, incidents)
    tables = assessment.features.iloc[positions], assessment.views.iloc[positions], assessment.details.iloc[positions]
    all_facts = each_row(background, rows, tables, [assessment.batch_details_at(position) for position in positions])
    learned = LearnedReasons(candidates, scoring.learner, positions) if scoring.learner else None

    explained = []
    for place, (pick, facts) in enumerate(zip(picks, all_facts, strict=True)):
        reasons = reasons_from_views(facts, pick.source)
        if learned and pick.source == LEARNER:
            reasons = chain(learned.reasons(facts, place), reasons)
        reasons = chain(explain_session(facts), _high_outside_scores(facts, scoring, settings), reasons)
        explained.append(replace(pick, reasons=_distinct(reasons) or (_mildest(facts, pick),)))
    return explained


def _high_outside_scores(facts: RowFacts, scoring: Scoring, settings: RankingSettings) -> Iterator[Reason]:
    """Those that are believed, and that raised this row's odds."""
    if settings.outside_score_only and facts.roles.score:
        yield explain_score(facts, facts.roles.score)
    elif scoring.trust:
        for column, lead in zip(facts.roles.scores, scoring.trust.leads, strict=True):
            if 0 < lead / 2 < facts.details.get(OUTSIDE.of(column), 0):
                yield explain_score(facts, column)


def _mildest(facts: RowFacts, pick: Pick) -> Reason:
    """The same for an audit as for any other ordinary row, so that it does not give itself away."""
    if odd := next(chain(facts.compare.extremes(facts.row, 0), explain_rarest(facts)), None):
        return odd
    why = "" if pick.slot is Slot.WATCHLIST else ", so it is here for a routine look"
    plain = next(_plain_facts(facts), Reason("Its cells are blank"))
    return replace(plain, markup=f"Nothing in its values stands out{why}: {plain.markup}")


def _plain_facts(facts: RowFacts) -> Iterator[Reason]:
    roles = facts.roles
    for column in (*facts.compare.farthest_out(facts.row), *roles.numbers, *roles.scores):
        yield facts.compare.place_in_column(facts.row, column)
    for column in (*roles.texts, *roles.entities, *roles.categories):
        yield Reason(f"{facts.glossary.name(column)} is {facts.quoted(column)}", (column,))


def _distinct(reasons: Iterable[Reason]) -> tuple[Reason, ...]:
    """The first few that each add something."""
    told: list[Reason] = []
    for reason in reasons:
        if not any(_repeats(reason, earlier) for earlier in told):
            told.append(reason)
        if len(told) == MOST_REASONS:
            break
    return tuple(told)


def _repeats(reason: Reason, earlier: Reason) -> bool:
    """Whether it is about columns, a label, a number or a set of rows that were told already."""
    # After "changed bank account", that the account is rare adds nothing.
    is_bare_label = reason.actual is None and not reason.related
    if is_bare_label and earlier.actual is None and set(reason.columns[:1]).intersection(earlier.columns):
        return True
    is_same_subject = reason.columns[:1] == earlier.columns[:1]
    is_same_number = reason.actual is not None and reason.actual == earlier.actual
    is_same_rows = bool(reason.related) and reason.related == earlier.related
    is_same_columns = set(reason.columns) == set(earlier.columns)
    if is_same_subject:
        return is_same_columns or is_same_number or is_same_rows
    return is_same_columns and not (reason.related or earlier.related)
