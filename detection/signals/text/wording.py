"""Quoting text in reasons."""

import re

import pandas as pd
import pyarrow as pa

from detection.account_numbers import mask_account_numbers
from detection.sentences import LONGEST_QUOTE, excerpt
from detection.signals.facts import RowFacts
from detection.signals.signal import Signal, SignalKind
from detection.signals.text.corpus import part_of

LAST_COUNTED = SignalKind("last counted").of()
"""A detail of the batch: the local time of the last row that the counts of text include, in seconds from 1970."""


def text_of(facts: RowFacts, signal: Signal) -> str:
    """The row's text that a signal is about: a column, or a part of one."""
    column, *part = signal.about
    return "" if facts.is_blank(column) else part_of(pa.chunked_array([[facts.cell(column)]]), "".join(part))[0].as_py()


def name_of(facts: RowFacts, signal: Signal) -> str:
    column, *part = signal.about
    name = facts.glossary.name(column)
    return f"{part[0]} of {name}" if part else name


def up_to(facts: RowFacts, counted_rows: float) -> str:
    """Dates a count, unless it is of all the rows that there are now."""
    if counted_rows == facts.background.known.count or LAST_COUNTED not in facts.batch_details:
        return ""
    return f" up to {facts.glossary.date(pd.Timestamp(facts.batch_details[LAST_COUNTED], unit='s'))}"


def once_in(facts: RowFacts, counted_rows: float) -> str:
    """Only a count of all the rows that there are can tell that something never came before."""
    return "for the first time in" if counted_rows == facts.background.known.count else "only once in"


def quote(facts: RowFacts, signal: Signal, piece: str) -> str:
    """A piece of the row's text that a signal is about. An alert marks what its reasons quote."""
    return excerpt(signal.about[0], piece.strip().partition("\n")[0], facts.key)


def words_around(text: str, byte: int) -> str:
    """The words at a place in a text. They are masked first, so that no cut lays a card number bare."""
    place, text = len(text.encode()[:byte].decode(errors="ignore")), mask_account_numbers(text)
    before = re.split(r"\s", text[max(place - LONGEST_QUOTE // 4, 0) : place])[-1]
    after = re.match(r".{0,8}\S*", text[place : place + LONGEST_QUOTE // 2])
    return before + (after[0] if after else "")
