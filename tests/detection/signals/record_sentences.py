"""Every sentence that a queue of records gives, with a check that works its numbers out again from the rows."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.detection.books import BOOKS
from tests.detection.signals.sentences import NUMBER, PARTS, Sentences, same, same_time

sentence = Sentences()


class Rows:
    def __init__(self, data, roles, key, confirmed, rejected):
        self.all, self.roles, self.row, self.others = data, roles, data.loc[key], data.drop(key)
        self.confirmed, self.rejected = data.loc[list(confirmed)], data.loc[list(rejected)]

    def having(self, label, among=None):
        """The label must be the row's own."""
        column, value = re.fullmatch(r'(\w+) "(.*)"', label).groups()
        assert self.row[column] == value
        among = self.all if among is None else among
        return among[among[column] == value]

    def earlier(self, rows):
        return rows[rows[self.roles.time] < self.row[self.roles.time]]

    def dated(self, rows, date):
        return rows[rows[self.roles.time].dt.normalize() == pd.Timestamp(date, tz="UTC")]


def values(rows, name):
    first, *per = name.split(" per ")
    return rows[first] / rows[per[0]] if per else rows[first]


def usual(rows, column, where):
    peers, time = rows.others, rows.roles.time
    if label := re.fullmatch(f" for {PARTS['LABEL']}", where):
        peers = rows.having(label[1], peers)
    elif where.startswith(" at this"):
        peers = peers[peers[time].dt.hour == rows.row[time].hour]
        peers = peers[peers[time].dt.day_of_week == rows.row[time].weekday()] if "week" in where else peers
    elif where:
        for name, low, high in re.findall(rf"(\w+) of ({NUMBER})(?: to ({NUMBER}))?", where) or pytest.fail(where):
            peers = peers[peers[name].between(float(low.replace(",", "")), float((high or low).replace(",", "")))]
    assert values(peers, column).count() > 5
    return np.quantile(values(peers, column).dropna(), [0.05, 0.5, 0.95], method="nearest")


@sentence("COLUMN is N, (?:(?:above|below) the usual|where it is usually) RANGE for rows that are otherwise like it")
def _among_neighbours(rows, column, actual, span):
    same(actual, rows.row[column])
    for end in span.split(" to "):
        same(end, min(rows.others[column].dropna(), key=lambda value: abs(value - float(end.replace(",", "")))))


@sentence("COLUMN is N, (above the usual|below the usual|where it is usually) RANGE(.*)")
def _outside(rows, column, actual, side, span, where):
    (low, _, high), own = usual(rows, column, where), values(rows.row, column)
    same(actual, own)
    same(span, low, high)
    assert own > high if side.startswith("above") else own < low if side.startswith("below") else own != low


@sentence(r"COLUMN is N, N times the typical N(.*) \(usually RANGE\)")
def _times(rows, column, actual, times, typical, where, span):
    if "otherwise like it" in where:
        return _among_neighbours(rows, column, actual, span)
    middle = usual(rows, column, where)[1]
    same(times, values(rows.row, column) / middle)
    same(typical, middle)
    return _outside(rows, column, actual, "above", span, where)


@sentence("COLUMN is N, N times the earlier highest for LABEL, N")
def _record(rows, column, actual, times, label, highest):
    truth = values(rows.earlier(rows.having(label)), column).max()
    same(f"{actual} to {highest} to {times}", values(rows.row, column), truth, values(rows.row, column) / truth)


@sentence("COLUMN is N, against RANGE in N other ROWS for LABEL")
def _few(rows, column, actual, span, count, label):
    theirs = values(rows.having(label, rows.others), column).dropna()
    same(f"{actual} to {count}", values(rows.row, column), len(theirs))
    same(span, theirs.min(), theirs.max())


@sentence(
    r"LABEL has N ROWS(?: with N different COLUMN values \(N is typical\))?(?: in TIME| on DATE| at the same moment)?"
    r"(?:, N in all|: N of RANGE, then N of RANGE)?(?: \(it has (no|\d+) (?:others|at other times)\))?"
    r"(?:, N of them already confirmed)?"
)
def _story(rows, label, count, partners, partner, typical, time, date, total, few, small, many, large, rest, found):
    whole, roles = rows.having(label), rows.roles
    told = whole
    if rest:
        apart = (whole[roles.time] - rows.row[roles.time]).abs()
        told = whole.loc[apart.sort_values().index[: int(count)]].sort_index().sort_values(roles.time, kind="stable")
        same(rest.replace("no", "0"), len(whole) - len(told))
    same(f"{count} to {found or 0}", len(told), len(told.index.intersection(rows.confirmed.index)))
    if partner:
        same(partners, told[partner].nunique())
        same(typical, rows.all.groupby(label.split()[0])[partner].nunique().loc[lambda each: each > 0].median())
    if time:
        same_time(time, np.ptp(told[roles.time]) + pd.Timedelta(days=int(roles is BOOKS)))
    if date:
        assert len(rows.dated(told, date)) == len(told)
    if total:
        same(total, told[roles.amount].sum())
    if few:
        first, then = np.split(told.sort_values(roles.time)[roles.amount].to_numpy(), [int(few)])
        same(small, first.min(), first.max())
        same(large, then.min(), then.max())
        same(many, len(then))


@sentence(r'LABEL is new for LABEL, whose N earlier ROWS had (?:"(.*)"|N other .+ values)')
def _new(rows, partner, entity, count, only, others):
    earlier = rows.earlier(rows.having(entity))
    theirs = earlier[partner.split()[0]].dropna()
    assert rows.having(partner, earlier).empty
    same(count, len(theirs))
    assert set(theirs) == {only} if only else theirs.nunique() == int(others)


@sentence("LABEL is in only N of the N ROWS of LABEL")
def _seldom(rows, partner, together, count, entity):
    theirs = rows.having(entity)
    same(f"{together} to {count}", len(rows.having(partner, theirs)), theirs[partner.split()[0]].count())


@sentence("A rare combination: LABEL comes with LABEL in only N of its N ROWS")
def _pair(rows, first, second, together, count):
    same(f"{together} to {count}", len(rows.having(second, rows.having(first))), len(rows.having(first)))


@sentence("A rare combination: (.*), as in (?:none|only N) of N other ROWS")
def _combination(rows, cells, count, total):
    alike = rows.others
    for cell in re.split(" with | and ", cells):
        if bound := re.fullmatch(rf"(\w+) of ({NUMBER}) or (more|less)", cell):
            column, own = bound[1], rows.row[bound[1]]
            same(bound[2], own)
            alike = alike[alike[column] >= own if bound[3] == "more" else alike[column] <= own]
        else:
            alike = rows.having(cell, alike)
    same(f"{count or 0} to {total}", len(alike), len(rows.others))


@sentence('COLUMN is (".*"|blank), (?:the only time that it appears in|as in only N of all) N ROWS')
def _rare(rows, column, value, count, total):
    same(f"{count or 1} to {total}", len(rows.having(f"{column} {value}")), len(rows.all))


@sentence("COLUMN is blank, as in only N% of ordinary rows")
def _blank(rows, column, share):
    assert pd.isna(rows.row[column])
    same(share, 100 * rows.all[column].drop(rows.confirmed.index).isna().mean())


@sentence(r'COLUMN is (".*"|blank), where rows that are otherwise like it mostly have "(.*)"')
def _other_label(rows, column, own, theirs):
    assert own.strip('"') == pd.Series(rows.row[column]).fillna("blank")[0] != theirs
    assert theirs in set(rows.others[column])


@sentence(r"It came at (\d\d:\d\d)\. On other days LABEL has N ROWS, and (?:none|only N) within 2 hours of that time")
def _odd_hour(rows, clock, label, count, near):
    own, times = rows.row["time"], rows.having(label)["time"]
    times = times[times.dt.date != own.date()]
    minutes = (times.dt.floor("min") - own.floor("min")).dt.seconds / 60
    assert clock == f"{own:%H:%M}"
    same(f"{count} to {near or 0}", len(times), ((minutes <= 120) | (minutes >= 1320)).sum())


@sentence(r"It came (?:at (\d\d):\d\d|on a (\w+)), .* that has under 1% of the rows")
def _quiet(rows, hour, weekday):
    pattern, told = ("%H", hour) if hour else ("%A", weekday)
    assert rows.row[rows.roles.time].strftime(pattern) == told
    assert (rows.all[rows.roles.time].dt.strftime(pattern) == told).mean() < 0.01


@sentence("Nothing in its values .*: COLUMN is N, (higher|lower) than in N of N other ROWS")
def _ordinary(rows, column, actual, side, count, total):
    own, others = rows.row[column], rows.others[column].dropna()
    beyond = others < own if side == "higher" else others > own
    same(f"{actual} to {count} to {total}", own, beyond.sum(), len(others))


@sentence("Like N confirmed alerts? with COLUMN blank")
def _like_in_a_blank(rows, count, column):
    assert pd.isna(rows.row[column])
    same(count, rows.confirmed[column].isna().sum())


@sentence("Like N confirmed alerts? with LABEL")
def _like(rows, count, label):
    same(count, len(rows.having(label, rows.confirmed)))


@sentence("COLUMN is N, and N confirmed alerts? had RANGE")
def _like_in_number(rows, column, actual, count, span):
    low, high = (float(end.replace(",", "")) for end in (span.split(" to ") * 2)[:2])
    same(f"{actual} to {count}", rows.row[column], rows.confirmed[column].between(low, high).sum())
    farthest = max(abs(end - rows.row[column]) for end in (low, high))
    assert not ((rows.rejected[column] - rows.row[column]).abs() < farthest - 0.01).any()


@sentence(r'(?:Possible d|D)uplicate.*?N to LABEL was already booked(?: as "(.*)")? on DATE, TIME before')
def _duplicate(rows, amount, payee, reference, date, time):
    twins = rows.dated(rows.having(payee, rows.others), date)
    twin = twins[twins["gross"] == rows.row["gross"]].iloc[0]
    same(amount, twin["gross"])
    same_time(time, rows.row["booked"] - twin["booked"])
    assert reference in (None, twin["doc"])


@sentence("Possible split: N ROWS for LABEL (?:on|from) DATE(?: to DATE)?, each (just )?under N and N in all")
def _split(rows, count, payee, first, last, just, limit, total):
    theirs, limit = rows.having(payee), float(limit.replace(",", ""))
    parts = theirs["gross"][
        theirs["booked"].between(pd.Timestamp(first, tz="UTC"), pd.Timestamp(last or first, tz="UTC"))
    ]
    parts = parts[parts < limit].nlargest(int(count))
    same(f"{count} to {total}", len(parts), parts.sum())
    assert parts.min() > 0.85 * limit or not just


@sentence(r"Round amount: exactly N, where LABEL has N ROWS that are not round \(up to DATE\)")
def _round(rows, amount, payee, count, date):
    same(f"{amount} to {count}", rows.row["gross"], (rows.having(payee)["gross"] % 50 != 0).sum())
    assert pd.Timestamp(date, tz="UTC") == rows.all["booked"].max()


@sentence(r"Posted at the weekend, on (\w+) DATE: \w+ have N of the N ROWS up to .*")
def _weekend(rows, day, date, count, total):
    assert (rows.row["booked"], rows.row["booked"].day_name()) == (pd.Timestamp(date, tz="UTC"), day)
    same(f"{count} to {total}", (rows.all["booked"].dt.day_name() == day).sum(), len(rows.all))


@sentence(r'The same person, "(.*)", is both COLUMN and COLUMN\. They are the same in N of the N ROWS up to .*')
def _same_person(rows, name, first, second, count, total):
    assert name.lower() == rows.row[first].lower() == rows.row[second].lower()
    same(f"{count} to {total}", (rows.all[first].str.lower() == rows.all[second].str.lower()).sum(), len(rows.all))


@sentence(r'Changed COLUMN: "(.*)" is new for LABEL, whose previous N ROWS had "(.*)"')
def _changed(rows, column, new, payee, count, old):
    theirs = rows.having(payee)[column]
    assert theirs.value_counts().to_dict() == {old: int(count), new: 1}


@sentence("New payee: the first row of LABEL is for N, where N is typical")
def _new_payee(rows, payee, amount, typical):
    assert rows.earlier(rows.having(payee)).empty
    same(f"{amount} to {typical}", rows.row["gross"], rows.all["gross"].quantile(0.5, "nearest"))


def recompute(data, roles, picks, confirmed=(), rejected=()):
    for pick in picks:
        for reason in pick.reasons:
            sentence.check(reason.text, Rows(data, roles, pick.key, confirmed, rejected))
