"""The ways in which a session departs from the others. Each gives a surprise for every session, and words for one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from detection.arrays import Mask, Scores, codes_of
from detection.glossary import Glossary
from detection.signals.sessions.steps import MOST_TIMES, Steps
from detection.signals.surprise import surprise
from detection.wording import counted

EXPECTED_MARKS = 64
"""Only so many of the commonest can be missed."""
NEARLY_ALL = 0.99
LEAST_SURPRISE = 2.5
"""About one session in twelve. What is commoner than that is not told."""


@dataclass(frozen=True)
class Oddity:
    surprises: Scores
    words: Callable[[int], str]
    """What a session with at least `LEAST_SURPRISE` does, as in: lacks "Payment taken", ..."""


def extra_steps(steps: Steps) -> Oddity:
    """A step that few sessions take, or take as often."""
    holders = steps.holders[steps.marks]
    rarest = steps.highest(-holders)
    as_rare = np.searchsorted(np.sort(holders[rarest]), holders[rarest], side="right")
    # Where most sessions have a step of their own, one more is not odd.
    surprises = np.sqrt(np.log(steps.count / holders[rarest]) * np.log(steps.count / as_rare))

    def words(session: int) -> str:
        line = rarest[session]
        among = f"only {holders[line]:,} of {counted(steps.count, 'session')}"
        if steps.times[line] == 1:
            return f"has {steps.quoted(line)}, a step that is in {among}"
        taken = steps.taken(session, steps.steps[line])
        return f"has {steps.quoted(line)} {taken:,} times, a step that is {steps.times[line]} times or more in {among}"

    return Oddity(surprises, words)


def missing_steps(steps: Steps, log_seconds: int) -> Oddity:
    """A step that nearly always goes with one that the session took, and is overdue."""
    marks = np.argsort(-steps.holders, kind="stable")[: min(EXPECTED_MARKS, np.count_nonzero(steps.holders))]
    places = pd.Index(marks).get_indexer(steps.marks)
    lines = np.flatnonzero((places >= 0) & steps.is_counted)
    has = np.zeros((steps.count, len(marks)), bool)
    has[steps.sessions[lines], places[lines]] = True

    began = steps.seconds[steps.starts]
    waits = pd.Series(steps.seconds[lines] - began[steps.sessions[lines]]).groupby(places[lines]).quantile(NEARLY_ALL)
    lacks = ~has & ((log_seconds - began)[:, None] > waits.to_numpy()) & ~_began_earlier(steps)[:, None]
    with_it, without_it = (has.T.astype(np.float32) @ each.astype(np.float32) for each in (has, lacks))
    # By the mark that a session has, and then by the one that it lacks.
    rule_surprises = np.log((with_it + without_it + 1) / np.maximum(without_it, 1))

    surprises, rules = np.zeros(steps.count), np.zeros((steps.count, 2), np.int64)
    for given, missing in np.argwhere((rule_surprises >= LEAST_SURPRISE) & (without_it > 0)):
        is_worse = has[:, given] & lacks[:, missing] & (rule_surprises[given, missing] > surprises + 1e-6)
        surprises[is_worse], rules[is_worse] = rule_surprises[given, missing], (given, missing)
    examples = lines[np.unique(places[lines], return_index=True)[1]]

    def words(session: int) -> str:
        given, missing = rules[session]
        given_line, missing_line = examples[given], examples[missing]
        taken = steps.taken(session, steps.steps[missing_line])
        fault = (
            f"has {steps.quoted(missing_line)} only {_times(taken)}" if taken else f"lacks {steps.quoted(missing_line)}"
        )
        peers = f"{steps.holders[marks[given]]:,} sessions with {steps.quoted(given_line)}{_at_least(marks[given])}"
        return f"{fault}: {with_it[given, missing]:,.0f} of the {peers} have it{_at_least(marks[missing])}"

    return Oddity(surprises, words)


def _began_earlier(steps: Steps) -> Mask:
    """Sessions that are under way when the log begins: they come early, with a step that seldom opens one."""
    openers, began = steps.steps[steps.starts], steps.seconds[steps.starts]
    is_opening = np.bincount(openers)[openers] > steps.holders[openers * MOST_TIMES] / 10
    lengths = steps.seconds[steps.starts + steps.sizes - 1] - began
    return ~is_opening & (began <= np.quantile(lengths, NEARLY_ALL))


def swapped_steps(steps: Steps) -> Oddity:
    """Two steps that follow each other the wrong way round. Lines of one second have no order."""
    firsts = np.flatnonzero(steps.times == 1)
    is_pair = np.diff(steps.sessions[firsts]) == 0
    earlier, later = firsts[:-1][is_pair], firsts[1:][is_pair]
    base = steps.steps.max() + 1
    pairs = pd.Series(steps.steps[earlier] * base + steps.steps[later])
    counts = pairs.value_counts()
    this_way, other_way = np.ones((2, len(steps.rows)))
    this_way[earlier] = counts.reindex(pairs)
    other_way[earlier] = counts.reindex(steps.steps[later] * base + steps.steps[earlier], fill_value=0)
    by_line = np.zeros(len(steps.rows))
    by_line[earlier] = np.log1p(other_way / this_way)[earlier] * (steps.seconds[later] > steps.seconds[earlier])
    oddest = steps.highest(by_line)

    def words(session: int) -> str:
        line = oddest[session]
        following = later[np.searchsorted(earlier, line)]
        orders = f"{counted(this_way[line], 'session')}, against {other_way[line]:,.0f} the other way round"
        return f"has {steps.quoted(line)} just before {steps.quoted(following)}, an order that is in {orders}"

    return Oddity(by_line[oddest], words)


def foreign_steps(steps: Steps, owners: pd.Series, glossary: Glossary) -> Oddity:
    """Steps that are commoner in other people's sessions than in the owner's, as when an account is taken over."""
    owner_codes, is_first = codes_of(owners), steps.times == 1
    other_sessions = np.bincount(owner_codes)[owner_codes] - 1
    pairs = pd.factorize(owner_codes[steps.sessions] * (steps.steps.max() + 1) + steps.steps)[0]
    others_with_it = np.bincount(pairs, is_first)[pairs] - 1
    overall_share = (steps.holders[steps.steps * MOST_TIMES] - 0.5) / steps.count
    # One more session that is like everyone's keeps an owner with few from seeming to have habits.
    owners_share = (others_with_it + overall_share) / (other_sessions[steps.sessions] + 1)
    log_ratios = np.log(overall_share / owners_share) * is_first
    scores, oddest = np.add.reduceat(log_ratios, steps.starts), steps.highest(log_ratios)

    def words(session: int) -> str:
        line, owner = oddest[session], glossary.label(str(owners.name), owners.iloc[session])
        few = f"only {others_with_it[line]:,.0f}" if others_with_it[line] else "none"
        others = f"{counted(other_sessions[session], 'other session')} of {owner}"
        return f"is unlike the {others}, above all in {steps.quoted(line)}, a step that is in {few} of them"

    is_foreign = (log_ratios[oddest] > 1e-9) & (owner_codes > 0)
    return Oddity(surprise(scores, scores) * is_foreign, words)


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def _at_least(mark: int) -> str:
    return f" {_times(mark % MOST_TIMES + 1)} or more" if mark % MOST_TIMES else ""
