"""The numbers in reasons about text are counted again from generated lines, whose kinds are known."""

import re
from random import Random

import numpy as np
import pandas as pd
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from detection.history.assessor import Assessor
from detection.history.sources import RowsInMemory
from detection.ranking import ranker
from detection.ranking.assessed_blocks import AssessedBlocks
from detection.ranking.assessment import assess
from detection.ranking.picks import Feedback, QueueState
from detection.signals.known_rows import RowSource
from detection.tables.roles import Roles
from tests.detection.records import AUTOMATIC, START, queue, typed
from tests.detection.signals.sentences import Sentences, same, same_time

LOG = Roles("time", ("address",), categories=("level",), texts=("message",))
KINDS = {
    "in": "Accepted password on port {}",
    "refused": "Failed password on port {}",
    "closed": "Connection closed after {} seconds",
    "tick": "Queue holds {} items",
    "disk": "Disk write error at sector {}",
    "long": "Unexpected REMOTE command <{}> was received while the service was being prepared for its next start",
}
DAYS = 50
sentence = Sentences()


def generated_log(seed):
    random, lines = Random(seed), []

    def add(kind, second, address=None, level="INFO"):
        address = address or f"10.0.0.{random.randrange(30)}"
        time = START + pd.Timedelta(seconds=second)
        lines.append((time, address, level, KINDS[kind].format(random.randrange(1000, 9999)), kind))

    def some_time():
        return random.randrange(DAYS * 86_400)

    for kind in random.choices(["in", "closed", "tick"], k=900):
        add(kind, some_time())
    guessed, spread, flooded, guesses = some_time(), some_time(), some_time(), random.randrange(20, 60)
    for n in range(guesses):
        add("refused", guessed + 3 * n, "192.0.2.9")
    add("in", guessed + 3 * guesses, "192.0.2.9")
    for n in range(random.randrange(30, 50)):
        add("refused", spread + 7 * n, f"198.51.100.{n % 12}")
    for n in range(random.randrange(60, 120)):
        add("tick", flooded + n, "10.0.0.7")
    for _ in range(random.randrange(1, 5)):
        add("disk", some_time(), level="ERROR")
    add("long", some_time(), "203.0.113.5")
    return pd.DataFrame(sorted(lines), columns=["time", "address", "level", "message", "kind"])


class Lines:
    """A month is judged against the lines up to its end."""

    def __init__(self, data, pick, date):
        self.row, self.run = data.loc[pick.key], data.loc[[pick.key, *pick.covers]]
        self.all, self.months = data, data["time"].dt.month
        self.judged = data[self.months <= self.row["time"].month]
        self.counted = data[data["time"].dt.normalize() <= pd.Timestamp(date, tz="UTC")] if date else data
        self.alike = self.counted[self.counted["kind"] == self.row["kind"]]

    def of(self, actor, among):
        """The actor must be the line's own."""
        prefix = actor.removesuffix("0/24")
        assert self.row["address"].startswith(prefix)
        return among[among["address"].str.startswith(prefix) if "/" in actor else among["address"] == actor]


@sentence('A message like ".*" (?:comes (for the first time|only once) in|is rare: N in) N lines')
def _rare(lines, once, count, total):
    assert once != "for the first time" or (lines.all["kind"] == lines.row["kind"]).sum() == 1
    same(f"{count or 1} to {total}", len(lines.alike), len(lines.counted))


@sentence('A message like ".*" is new: none in N earlier lines, and then N')
def _new(lines, earlier, count):
    first = lines.counted[: int(earlier.replace(",", ""))]
    assert lines.row["kind"] not in set(first["kind"])
    same(count, len(lines.alike))


@sentence("The message has N (character|digit|capital letter)s?, where 19 in 20 have (?:none|at most N)")
def _characters(lines, count, noun, most):
    pattern = {"character": ".", "digit": r"\d", "capital letter": "[A-Z]"}[noun]
    counts = lines.judged["message"].str.count(pattern)
    same(f"{count} to {most or 0}", counts[lines.row.name], counts.quantile(0.95, "higher"))


@sentence('The message is spelt unlike most others(?:, above all in "(.*)")?')
def _spelling(lines, words):
    assert (words or "") in lines.row["message"]


@sentence('The message reports trouble, "(.*)", and is of a kind seen in N of N lines')
def _trouble(lines, word, count, total):
    assert word in lines.row["message"]
    same(f"{count} to {total}", len(lines.alike), len(lines.counted))


@sentence('level is "ERROR", and only N% of lines are as grave')
def _grave(lines, share):
    same(share, 100 * (lines.judged["level"] == "ERROR").mean())


@sentence('It comes from subnet "(.*)", (?:for the first time in|only once in|as in only N of) N rows')
def _network(lines, subnet, count, total):
    same(f"{count or 1} to {total}", len(lines.of(subnet, lines.counted)), len(lines.counted))


@sentence(r'N failed sign-ins from \w+ "([^"]*)" in TIME(?:, by N addresses)?, (?:such as ".*"|then this one.*)')
def _failures(lines, count, actor, time, addresses):
    failed = lines.of(actor, lines.judged).query("kind == 'refused'")
    same(f"{count} to {addresses or 1}", len(failed), failed["address"].nunique())
    same_time(time, np.ptp(failed["time"]))


@sentence(r'N lines like ".*" from address "(.*)" in TIME, against N others in TIME')
def _flood(lines, count, actor, time, others, span):
    alike = lines.judged[lines.judged["kind"] == lines.row["kind"]]
    same(f"{count} to {others}", len(lines.of(actor, lines.run)), len(alike) - len(lines.run))
    same_time(time, np.ptp(lines.run["time"]))
    same_time(span, np.ptp(lines.judged["time"]))


@sentence('Nothing in its values stands out.*: message is "(.*)"')
def _ordinary(lines, message):
    assert lines.row["message"] == message


def clauses(text):
    """A rare kind of line and its odd spelling are told in one sentence."""
    return re.sub(r", and (has \d|is spelt)", r"\nThe message \1", text).split("\n")


@settings(max_examples=4, phases=[Phase.generate])
@given(st.integers(0, 10_000))
def test_every_number_in_a_reason_about_text_is_true_and_is_dated_unless_it_is_of_now(seed):
    data = generated_log(seed)
    blocks = AssessedBlocks(
        list(Assessor(RowsInMemory(LOG, typed(data, LOG)), AUTOMATIC, np.empty(0, int)).assess_all())
    )
    source = RowSource.of_frames([typed(data, LOG)])
    told = {"eligible": blocks.keys, "slots": 15, "state": QueueState(), "source": source}
    checks = set()
    for pick in ranker.pick(blocks, Feedback.none(), AUTOMATIC, **told).picks:
        for reason in pick.reasons:
            if "message" in reason.columns or re.search("failed|subnet|grave", reason.text):
                for clause in clauses(reason.text):
                    text, date = re.fullmatch(r"(.*?)(?: up to (\d+ \w+ \d{4}))?", clause).groups()
                    checks.add(sentence.check(text, Lines(data, pick, date)))
    assert {_failures, _flood} < checks


def test_a_line_is_not_told_as_the_first_when_an_earlier_one_lies_beyond_the_history():
    data = generated_log(0)
    data.loc[[0, len(data) - 1], "message"] = "Kernel module was unloaded by somebody"
    recent = assess(typed(data, LOG)[-200:], typed(data, LOG)[100:-200], LOG, AUTOMATIC)
    source = RowSource.of_frames([typed(data, LOG)])

    [last] = queue(recent, 1, eligible=recent.keys[-1:], source=source)

    assert f"comes only once in {len(data) - 100:,} lines up to" in last.reasons[0].text
