"""Judging text, and the runs that log lines come in."""

from dataclasses import dataclass


@dataclass(frozen=True)
class RunTuning:
    pause_seconds: int = 600
    """A longer pause ends a run. More joins slow attempts, and also unrelated ones."""
    fewest_failures: int = 8
    """In a run of failures. Fewer is a person who forgot a password."""
    failures_before_success: int = 5
    failing_share: float = 0.7
    """Of an actor's attempts during a run. Less takes a busy, clumsy client for an attacker."""
    flood_lines: int = 20
    """Of one template within a pause of each other, to be a flood."""
    flood_ratio: float = 10.0
    """And this many times its usual number. Less takes every busy morning for a flood."""
    least_surprise: float = 5.0
    """Of a run, before its length is counted. It sets runs against the other ways of being odd."""


@dataclass(frozen=True)
class TextTuning:
    trouble_weight: float = 3.0
    """What the log of its repeats adds to a message of trouble. At 0 one error counts as much as a hundred."""
    penalty: float = 0.1
    """Of the text model. More trusts single words less."""
    rejected_weight: float = 6
    """Of a rejected text, beside an unreviewed one's 1. More gives up sooner on words that only came with a find."""
    most_share: float = 0.7
    """Of the learner's log odds, where there is nothing but text."""
    most_share_of_prose: float = 0.9
    """The same for what people wrote, of which counts of characters say little."""
    other_column: float = 0.3
    """What a column that is not text takes from that share, against a text's 1."""
