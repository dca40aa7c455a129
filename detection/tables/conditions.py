"""Conditions on rows, such as `amount is below 5`, as people write and read them. `matching` applies them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum


class Operator(StrEnum):
    IS = "is"
    IS_NOT = "is_not"
    IS_ONE_OF = "is_one_of"
    IS_NONE_OF = "is_none_of"
    IS_BELOW = "is_below"
    IS_AT_MOST = "is_at_most"
    IS_AT_LEAST = "is_at_least"
    IS_ABOVE = "is_above"
    IS_BETWEEN = "is_between"
    CONTAINS = "contains"
    DOES_NOT_CONTAIN = "does_not_contain"
    STARTS_WITH = "starts_with"
    ENDS_WITH = "ends_with"
    MATCHES_PATTERN = "matches_pattern"
    IS_IN_SUBNET = "is_in_subnet"
    IS_NOT_IN_SUBNET = "is_not_in_subnet"
    IS_DURING = "is_during"
    IS_NOT_DURING = "is_not_during"
    IS_BLANK = "is_blank"
    IS_NOT_BLANK = "is_not_blank"

    @property
    def words(self) -> str:
        return self.value.replace("_", " ")

    @property
    def takes_value(self) -> bool:
        return self not in (Operator.IS_BLANK, Operator.IS_NOT_BLANK)


_BETWEEN_COMMAS = {
    Operator.IS_ONE_OF,
    Operator.IS_NONE_OF,
    Operator.IS_BETWEEN,
    Operator.IS_IN_SUBNET,
    Operator.IS_NOT_IN_SUBNET,
    Operator.IS_DURING,
    Operator.IS_NOT_DURING,
}


class Subject(StrEnum):
    """What is tested: the cell itself, a part of its time, or a total over the time that leads up to the row."""

    VALUE = "value"
    HOUR = "hour"
    WEEKDAY = "weekday"
    COUNT = "count"
    SUM = "sum"
    DISTINCT = "distinct"

    @property
    def words(self) -> str:
        return _SUBJECT_WORDS[self]

    @property
    def has_window(self) -> bool:
        return self in (Subject.COUNT, Subject.SUM, Subject.DISTINCT)


_SUBJECT_WORDS = {
    Subject.VALUE: "the value of",
    Subject.HOUR: "the hour of",
    Subject.WEEKDAY: "the weekday of",
    Subject.COUNT: "the number of rows with the same",
    Subject.SUM: "the sum of",
    Subject.DISTINCT: "the number of different",
}


@dataclass(frozen=True)
class Condition:
    column: str
    operator: Operator
    value: str = ""
    """As typed. A test that takes several values has commas between them."""
    other_column: str = ""
    list_name: str = ""
    """Either stands in place of the value."""
    subject: Subject = Subject.VALUE
    per: str = ""
    """A total is over the rows that share this column's value."""
    within: str = ""
    """How far back a total reaches, such as `10 minutes`."""
    only_matching: bool = False
    """A total is over just the rows that meet the conditions without a total."""
    or_previous: bool = False
    """It is an alternative to the condition before it."""

    def __str__(self) -> str:
        return self.in_words(_as_typed)

    def in_words(self, write: "Writing") -> str:
        return f"{self._subject_words()} {self.operator.words} {self._operand_words(write)}".strip()

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.column, self.other_column, self.per) if name]

    @property
    def texts(self) -> list[str]:
        texts = self.value.split(",") if self.operator in _BETWEEN_COMMAS else [self.value]
        return [text.strip() for text in texts if text.strip()]

    def with_texts(self, change: Callable[[str, str], object]) -> "Condition":
        """With each of its values passed through `change(column, text)`, as to mask them."""
        if self.subject is not Subject.VALUE:
            return self
        texts = [str(change(self.column, text)) for text in self.texts]
        return self if texts == self.texts else replace(self, value=", ".join(texts))

    def _subject_words(self) -> str:
        if self.subject is Subject.VALUE:
            return self.column
        words = f"{self.subject.words} {self.column}"
        if self.per:
            words += f" and {self.per}" if self.subject is Subject.COUNT else f" for the same {self.per}"
        if self.subject.has_window:
            words += f" within {self.within}"
        if self.only_matching:
            words += ", of such rows,"
        return words

    def _operand_words(self, write: "Writing") -> str:
        if not self.operator.takes_value:
            return ""
        if self.list_name:
            return f'the list "{self.list_name}"'
        if self.other_column:
            return f"its {self.other_column}"
        texts = [write(self.column, text) if self.subject is Subject.VALUE else text for text in self.texts]
        return (" and " if self.operator is Operator.IS_BETWEEN else ", ").join(texts)


Writing = Callable[[str, str], str]
"""From a column and one of a condition's values to what stands for it in a sentence."""


def _as_typed(column: str, text: str) -> str:
    return text


def any_of_groups(conditions: Sequence[Condition]) -> list[list[Condition]]:
    """A row must meet at least one condition of every group."""
    groups: list[list[Condition]] = []
    for condition in conditions:
        if not (groups and condition.or_previous):
            groups.append([])
        groups[-1].append(condition)
    return groups


def in_words(conditions: Sequence[Condition], write: Writing = _as_typed) -> str:
    groups = any_of_groups(conditions)
    phrases = []
    for group in groups:
        phrase = " or ".join(condition.in_words(write) for condition in group)
        phrases.append(f"({phrase})" if len(group) > 1 and len(groups) > 1 else phrase)
    return " and ".join(phrases)
