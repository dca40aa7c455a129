from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detection.errors import InputError
from detection.tables.logs import entries
from detection.tables.suggestions import suggest_roles
from detection.tables.table import Column, ColumnType, Format

WRITTEN = date(2025, 2, 1)
TIME = datetime(2025, 1, 31, 9, 5, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        (
            "Jan 31 09:05:07 gate sshd[41]: Failed password for invalid user ann from 192.0.2.7 port 22 ssh2",
            {"host": "gate", "program": "sshd", "pid": 41, "user": "ann", "address": "192.0.2.7"},
        ),
        (
            "2025-01-31T10:05:07+01:00 gate sudo:  ann : TTY=pts/0 ; asked to run /usr/bin/top as someone else",
            {"host": "gate", "program": "sudo", "user": "ann", "path": "/usr/bin/top"},
        ),
        (
            '<35>1 2025-01-31T09:05:07Z gate su - ID4 [a b="c"] refused 2001:db8::1',
            {"level": "error", "program": "su", "message": "refused 2001:db8::1", "address": "2001:db8::1"},
        ),
        (
            '192.0.2.7 - ann [31/Jan/2025:04:05:07 -0500] "GET /a;b?c=d,e HTTP/1.1" 404 12 "-" "Fox (a; b, \\"c\\")"',
            {"address": "192.0.2.7", "user": "ann", "path": "/a;b", "query": "c=d,e", "status": "404", "bytes": 12},
        ),
        ('shop.test:80 192.0.2.7 - - [31/Jan/2025:09:05:07 +0000] "\\x16\\x03" 400 -', {"host": "shop.test:80"}),
        ("#Fields: date time c-ip sc-status\n2025-01-31 09:05:07 192.0.2.7 200", {"c_ip": "192.0.2.7"}),
        ('time=2025-01-31T09:05:07Z level=warn msg="a \\"b\\" c=d" took=1.5', {"msg": 'a "b" c=d', "took": 1.5}),
        ("Jan 31 09:05:07 gate kernel: DROP IN=eth0 OUT= SRC=192.0.2.7 LEN=40", {"SRC": "192.0.2.7", "LEN": 40}),
        (
            "Jan 31 09:05:07 gate CEF:0|Acme|Wall|1|x7|Worm stopped|9|src=192.0.2.7 cs1=a\\=b c cs1Label=rule",
            {"message": "Worm stopped", "level": 9, "src": "192.0.2.7", "rule": "a=b c"},
        ),
        (
            "Jan 31 09:05:07 gate CEF:0|Acme|Wall\\|X|1|x7|Read C:\\\\a\\|b|9|src=192.0.2.7",
            {"product": "Wall|X", "message": "Read C:\\a|b"},
        ),
        (
            "Jan 31 09:05:07 gate LEEF:1.0|Acme|Wall|1|Login failed|src=192.0.2.7\tusrName=Ann Lee\tsev=5",
            {"event": "Login failed", "src": "192.0.2.7", "usrName": "Ann Lee", "sev": 5},
        ),
        (
            "LEEF:2.0|Acme|Wall|1|Deny|^|src=192.0.2.7^devTime=Jan 31 2025 09:05:07^sev=5",
            {"time": None, "devTime": TIME, "src": "192.0.2.7", "sev": 5},
        ),
        ("Jan 31 09:05:07 gate LEEF:2.0|Acme|Wall|1|Deny|x5E|src=192.0.2.7^sev=5", {"src": "192.0.2.7", "sev": 5}),
        (
            '192.0.2.7 - Ann van Lee [31/Jan/2025:09:05:07 +0000] "GET / HTTP/1.1" 200 12',
            {"host": None, "address": "192.0.2.7", "user": "Ann van Lee", "bytes": 12},
        ),
        (
            '10.0.0.1 - - [31/Jan/2025:09:05:07 +0000] "GET / HTTP/1.1" 200 12 "-" "Fox" "2001:db8::7, unknown"',
            {"address": "10.0.0.1", "forwarded_client": "2001:db8::7"},
        ),
        (
            "h2 2025-01-31T09:05:07.000000Z app/a/1 192.0.2.7:4711 10.0.0.1:80 0.001 0.250 0.000 403 403 34 366 "
            '"GET https://shop.test:443/a?b=c HTTP/2.0" "Fox (a; b)" AES TLSv1.2 arn:a "Root=1-2"',
            {"address": "192.0.2.7", "status": "403", "bytes": 366, "path": "/a", "backend_seconds": 0.25},
        ),
        (
            '2025-01-31T09:05:07.000000Z lb 192.0.2.7:4711 - -1 -1 -1 503 0 0 9 "GET http://a:80/ HTTP/1.1" "Fox" - -',
            {"address": "192.0.2.7", "status": "503", "bytes": 9, "path": "/"},
        ),
        (
            "Jan 31 09:05:08 lb haproxy[7]: 192.0.2.7:4711 [31/Jan/2025:09:05:07.000] front back/one 1/0/2/3/6 401 "
            '275 - - ---- 1/1/1/1/0 0/0 {shop.test} "POST /login HTTP/1.1"',
            {"address": "192.0.2.7", "status": "401", "bytes": 275, "path": "/login", "milliseconds": 6},
        ),
        ("type=LOGIN msg=audit(1738314307.000:9): uid=0 msg='acct=\"ann\" res=failed'", {"res": "failed"}),
        ("25/01/31 09:05:07 INFO store.Blocks: Found it", {"level": "INFO", "program": "store.Blocks"}),
        ("2025-01-31 09:05:07,000 - WARN  [Peer[id=1]:Vote@7] - Timed out", {"program": "Vote"}),
        ("2025-01-31 09:05:07,000 - shop.db - ERROR - Lost it", {"program": "shop.db", "message": "Lost it"}),
        ("[Fri Jan 31 09:05:07 2025] [error] [client 192.0.2.7] No file", {"level": "error", "address": "192.0.2.7"}),
        ("\x1b[31mERROR\x1b[0m [main] 2025/01/31 09:05:07 Lost it", {"level": "ERROR", "message": "Lost it"}),
        ("250131 090507 14 INFO fs.Node: Stored", {"pid": 14, "message": "Stored"}),
        ("E0131 09:05:07.000000       1 pods.go:12] No pod", {"level": "E", "program": "pods.go"}),
        ("20250131-9:5:7:000|Steps|300|counted 12 steps", {"program": "Steps", "message": "counted 12 steps"}),
        ("01/31/2025 09:05:07 AM the service started", {"message": "the service started"}),
        ("I, [2025-01-31T09:05:07.000000 #41]  INFO -- : Paid, in full", {"pid": 41, "message": "Paid, in full"}),
        ("web-1  | 2025-01-31 09:05:07 WARN Slow today", {"source": "web-1", "level": "WARN"}),
        ("2025-01-31T09:05:07Z stdout F INFO Up again", {"stream": "stdout", "level": "INFO"}),
        ("2025-01-31T09:05:07Z 8 [Note] Ready for more", {"level": "Note"}),
        ("12: *Jan 31 09:05:07.000: %LINK-3-UPDOWN: Gi0/1, now down", {"message": "%LINK-3-UPDOWN: Gi0/1, now down"}),
        ("Jan 31 2025 09:05:07 wall : %ASA-6-302013: Built it", {"host": "wall", "program": "%ASA-6-302013"}),
        ("01/31-09:05:07.000000 A scan from 192.0.2.7:80", {"address": "192.0.2.7"}),
        ("Jan 31 09:05:07 mx smtp[4]: to=<ann@example.org>, status=sent", {"to": "ann@example.org"}),
        (
            "Jan 31 09:05:07 gate useradd[4]: new user: name=support, UID=0 by a script of some kind",
            {"user": "support"},
        ),
        ("Jan 31 09:05:07 gate mail: imap-login: Login: user=<ann> has come in from far away", {"user": "ann"}),
        (
            "Jan 31 09:05:07 gate ftp: écrit for user müller in /home/müller/отчёт。",
            {"user": "müller", "path": "/home/müller/отчёт"},
        ),
        ("Jan 31 09:05:07 gate sshd: Listening on 0.0.0.0 since 2024:10:15:09", {"address": None}),
        ("#fields\tts\tid.orig_h\tnote\n1738314307.0\t192.0.2.7\ta b", {"time": None, "ts": TIME, "note": "a b"}),
        ("srcaddr dstport start action\n192.0.2.7 22 1738314307 DROP", {"time": None, "start": TIME, "dstport": "22"}),
        ("09:05:07,120 [main] WARN a.b.Shop - Slow today", {"time": None, "clock": "09:05:07,120", "level": "WARN"}),
        ("[   12.500000] eth0: link is up", {"time": None, "program": "eth0", "message": "link is up"}),
        ("WARNING:shop.db:Slow", {"time": None, "level": "WARNING", "program": "shop.db", "message": "Slow"}),
        ("Connection from 192.0.2.7 closed", {"time": None, "address": "192.0.2.7"}),
    ],
    ids=count(),
)
def test_a_line_s_fields_become_columns(read, line, cells):
    row = read(f"{line}\n" * 3, written_by=WRITTEN).values.to_pylist()[2]
    assert {name: row.get(name) for name in ("time", *cells)} == {"time": TIME, **cells}


@pytest.mark.parametrize(
    "content",
    [
        "time,note\n" + "2025-01-31 09:05:07,INFO all is well here\n" * 9,
        "Report\n\ntime;size;note\n" + "2025-01-31 09:05:07;5;all is well\n" * 9,
        "2025-01-31 09:05:07,123,shop\n" * 9,
        "time\n" + "2025-01-31 09:05:07 UTC\n" * 9,
        "line,size\n" + "Jan 31 09:05:07 gate sshd[41]: Bye now,5\n" * 9,
        "09:05:07;5;all is well\n" * 9,
        "complaint\n" + "the parcel came far too late\n" * 9,
        "what the caller said,minutes on the line\n" + "the parcel came far too late,5\n" * 9,
    ],
    ids=count(),
)
def test_a_table_whose_rows_look_like_log_lines_is_still_a_table(read, content):
    assert read(content).layout.format is Format.DELIMITED


@pytest.mark.parametrize("block", [40, 2**20])
def test_a_stack_trace_stays_with_its_line_and_a_stray_line_is_kept(read, monkeypatch, block):
    monkeypatch.setattr(entries, "BLOCK_CHARACTERS", block)
    java = "Lost it\njava.io.IOException: no\n\tat a.B.c(B.java:1)\nCaused by: x.Y\n\t... 3 more"
    python = 'Again\nTraceback (most recent call last):\n  File "a.py", line 1\n    go()\nshop.Closed: no'
    start = "2025-01-31 09:05:07 ERROR "
    table = read(f"{start}{java}\n\n{start}{python}\n{start}Fine\n*** restarted ***\n{start}Done")
    assert table.values["message"].to_pylist() == [java, python, "Fine", "*** restarted ***", "Done"]
    assert table.values["time"].to_pylist() == [TIME] * 5
    assert "kept as text: 1 in all" in table.notices[1]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_log_s_own_list_of_fields_is_found_below_its_other_remarks(read, ending):
    table = read(ending.join(["#Version: 1.0", "#Fields: c-ip sc-status", "192.0.2.7 200"]))
    assert table.values.to_pylist() == [{"c_ip": "192.0.2.7", "sc_status": "200"}]


@pytest.mark.parametrize(("remark", "hour"), [("#Version: 1.0", 9), ("#Time Format: Local", 14)])
def test_a_w3c_log_s_times_are_utc_unless_it_says_otherwise(read, remark, hour):
    table = read(f"{remark}\n#Fields: date time c-ip\n2025-01-31 09:05:07 192.0.2.7\n", timezone="America/New_York")
    assert table.values["time"].to_pylist() == [TIME.replace(hour=hour)]


@pytest.mark.parametrize("block", [20, 2**20])
def test_a_later_list_of_fields_holds_for_the_lines_below_it(read, monkeypatch, block):
    monkeypatch.setattr(entries, "BLOCK_CHARACTERS", block)
    table = read("#Fields: c-ip sc-bytes\n192.0.2.7 10\n#Date: x\n#Fields: took c-ip sc-bytes\n5 192.0.2.8 20\n")
    assert table.values.to_pydict() == {"c_ip": ["192.0.2.7", "192.0.2.8"], "sc_bytes": [10, 20], "took": [None, 5]}


def test_a_firewall_s_ports_are_no_measures(read):
    lines = (f"src=192.0.2.{line % 9} srcport={40_000 + line * 7 % 99} dpt={22 + line % 2}\n" for line in range(200))
    roles = suggest_roles(read("".join(lines)).values).roles
    assert (roles.entities, roles.categories, roles.measures) == (("src",), ("dpt",), ())


def test_a_very_long_trace_goes_on_in_further_rows(read):
    table = read("2025-01-31 09:05:07 ERROR Too deep\n" + "\tat a.B.c(B.java:1)\n" * 10_000)
    assert sum(message.count("at a.B") for message in table.values["message"].to_pylist()) == 10_000


@pytest.mark.parametrize(
    ("days", "written_by", "years"),
    [
        (["Dec 30", "Dec 31", "Jan  1", "Dec 31", "Jan  2"], date(2025, 3, 1), [2024, 2024, 2025, 2024, 2025]),
        (["Dec 30", "Dec 31"], date(2025, 1, 2), [2024, 2024]),
        (["Jan  2", "Jan  1", "Dec 31", "Dec 30"], date(2025, 1, 2), [2025, 2025, 2024, 2024]),
        (["Feb 28", "Feb 29"], date(2026, 5, 1), [2024, 2024]),
        (["Jan  5", "Aug  5", "Jan  5"], date(2025, 5, 1), [2024, 2024, 2025]),
    ],
)
def test_a_missing_year_is_worked_out_across_new_year(read, days, written_by, years):
    table = read("".join(f"{day} 09:05:07 gate cron: ran\n" for day in days), written_by=written_by)
    assert [time.year for time in table.values["time"].to_pylist()] == years


def test_a_date_that_could_have_its_day_or_month_first_is_asked_about(read):
    with pytest.raises(InputError, match="could be 4 May or April 5"):
        read("04/05/2024 09:05:07 INFO the service started\n" * 3)


def test_a_dataset_s_column_stays_when_no_line_has_it(read):
    assert "user" in read("Jan 31 09:05:07 gate cron: ran\n", known=(Column("user", ColumnType.TEXT),)).names


def test_a_pattern_describes_any_other_layout(read):
    pattern = r"(?P<till>\w+)>(>|!) (?P<time>\S+ \d+ [\d:]+) (?P<message>.*)"
    table = read("t1>> Jan 31 09:05:07 opened\n  slowly\nno idea\n", pattern=pattern, written_by=WRITTEN)
    assert table.values.to_pydict() == {
        "till": ["t1", None],
        "time": [TIME] * 2,
        "message": ["opened\n  slowly", "no idea"],
    }


def test_a_pattern_cannot_backtrack(read):
    assert len(read("aaa\n" + "a" * 5000 + "!\n", pattern=r"^(?P<word>(a+)+)$")) == 2


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        (r"(?P<a>a)\1", "cannot be used"),
        (r"(?P<a>a(?=b))", "cannot be used"),
        (r"(?P<a>a", "cannot be used"),
        (r"(a)", "Name each"),
        (r"(?P<a>zzz)", "fits none"),
        ("a" * 2001, "longer than the limit"),
    ],
    ids=range(6),
)
def test_a_bad_pattern_is_refused(read, pattern, message):
    with pytest.raises(InputError, match=message):
        read("abc\n", pattern=pattern)


def test_a_huge_line_is_refused(read):
    with pytest.raises(InputError, match="Line 3 is longer than the limit"):
        read("Jan 31 09:05:07 gate cron: ran\n" * 2 + "Jan 31 09:05:07 gate cron: " + "x" * 10**6)


WRITERS = [
    lambda time, message: f"{time:%b} {time.day:2} {time:%X} gate job[7]: {message}",
    lambda time, message: f"<14>1 {time.isoformat()} gate job 7 - - {message}",
    lambda time, message: f"{time:%Y-%m-%d %X},000 INFO [main] shop.Job: {message}",
    lambda time, message: f"[{time:%d/%b/%Y:%X %z}] INFO {message}",
    lambda time, message: 'time={} message="{}"'.format(time.isoformat(), message.replace('"', '\\"')),
]
MESSAGES = st.text('ab é,;|"\t', max_size=12).map("said <{}> again".format)


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.integers(0, 9_000_000), MESSAGES), min_size=1, max_size=8),
    st.sampled_from(WRITERS),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_log_reads_back_equal(read, lines, write, ending, encoding):
    rows = [{"time": TIME - timedelta(seconds=ago), "message": message} for ago, message in sorted(lines, reverse=True)]
    table = read(ending.join(write(**row) for row in rows).encode(encoding), written_by=WRITTEN)
    assert table.values.select(["time", "message"]).to_pylist() == rows


PIECES = [
    *' \n\n"[]=|:,\0-',
    "Jan 31 09:05:07 ",
    "2025-01-31 09:05:07",
    "Feb 30 25:61:00 ",
    "a=b ",
    "INFO ",
    "gate x: ",
]


@settings(max_examples=40)
@given(st.lists(st.sampled_from([*PIECES, "<999>1 ", "CEF:0|", "#Fields: ", "\tat "]), max_size=14))
def test_anything_like_a_log_is_either_read_or_refused_with_a_message(read, pieces):
    with suppress(InputError):
        table = read("".join(pieces))
        assert len(table.cells(table.rows)) == len(table) > 0
