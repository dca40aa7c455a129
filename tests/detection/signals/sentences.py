"""Reading a reason back: each pattern of sentence has a function that works its numbers out again."""

import re

import pandas as pd
import pytest

NUMBER = r"-?\d[\d,]*(?:\.\d+)?"
PARTS = {
    "N": f"({NUMBER})",
    "RANGE": f"({NUMBER}(?: to {NUMBER})?)",
    "COLUMN": r"(\w+(?: per \w+)?)",
    "LABEL": r'(\w+ "[^"]*")',
    "DATE": r"(\d+ \w+ \d{4})",
    "TIME": r"(\d+ (?:second|minute|hour|day)s?)",
    "ROWS": r"rows?",
}


class Sentences:
    def __init__(self):
        self._checks = {}

    def __call__(self, pattern):
        def register(check):
            self._checks[re.sub(r"\b[A-Z]+\b", lambda word: PARTS.get(word[0], word[0]), pattern)] = check
            return check

        return register

    def check(self, text, rows):
        """Returns the function that checked it."""
        print(text)
        for pattern, check in self._checks.items():
            if match := re.fullmatch(pattern, text):
                check(rows, *match.groups())
                return check
        return pytest.fail(f"No recomputation for: {text}")


def same(written, *truths):
    """To the last digit that is written."""
    texts = written.split(" to ")
    for text, truth in zip(texts * (len(truths) // len(texts)), truths, strict=True):
        assert abs(float(text.replace(",", "")) - truth) <= 0.5001 * 10.0 ** -len(text.partition(".")[2]), written


def same_time(written, span):
    count, unit = written.split()
    same(count, span / pd.Timedelta(1, unit))
