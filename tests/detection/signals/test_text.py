from dataclasses import replace
from random import Random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detection.history.top import rank_table
from detection.ranking.assessment import assess
from detection.ranking.picks import Feedback, Origin
from detection.ranking.settings import RankingSettings
from detection.ranking.sharing.coverage import COVERAGE
from detection.signals.signal import RUN
from detection.signals.text.actors import DOMAIN, SUBNET, widened
from detection.signals.text.characters import LENGTH
from detection.signals.text.corpus import Corpus
from detection.signals.text.templates import Templates
from detection.tables.reading import read_table
from detection.tables.roles import Roles
from detection.tables.suggestions import suggest_roles
from tests.detection.logs import SPAN, access_log, guesses, sign_ins, syslog, visits
from tests.detection.records import assessed, keys_of, queue, typed

CHAT = "see you at home later today lunch train late call me when done thanks love soon"
TEXT = Roles(texts=("text",))


@pytest.fixture
def top(tmp_path):
    """The best alerts of a file, each as its reasons in one text and the number of rows that it stands for."""

    def top(content, count=5):
        (tmp_path / "log").write_text(content)
        table = read_table(tmp_path / "log")
        picks = rank_table(table, suggest_roles(table.values).roles, RankingSettings(), count).picks
        return {"; ".join(reason.text for reason in pick.reasons): 1 + len(pick.covers) for pick in picks}

    return top


def rows_told(alerts, words):
    return [rows for text, rows in alerts.items() if words in text]


def templates_of(texts):
    return Templates.of(Corpus.of(pa.chunked_array([texts], pa.string()))).of_row.tolist()


def test_lines_that_differ_in_numbers_ids_names_and_paths_have_one_template():
    lines = [
        *(f"Invalid user {name} from 10.0.0.{n}" for n, name in enumerate(["al", "bo", "cy", "di", "ed", "flo"])),
        "job 3f2a9c1e-77aa-4bcd-9e01-0a1b2c3d4e5f read the file /var/a/b in 0.5 s",
        "job 00000000-abcd-4e4e-8888-123456789abc read the file /tmp/x/y/z.txt in 12 s\n\tat a.B",
        "service mail started",
        "service mail stopped",
    ]
    assert templates_of(lines) == [0] * 6 + [1, 1, 2, 3]


def test_a_short_path_needs_many_variants_to_have_a_variable():
    products = [f"/shop/{first}-{second}" for first in "ghijkl" for second in "ghijkl"]
    assert set(templates_of(products)) == {0}
    assert templates_of(products[:6]) == list(range(6))


def test_an_attempt_that_is_reported_twice_is_not_told_as_two(top):
    echoes = [(second, "Invalid user admin from 192.0.2.9") for second, _ in guesses(30)]
    success = 100_070, "Accepted password for root from 192.0.2.9 port 4 ssh2"
    alerts = top(syslog(*sign_ins(), *guesses(30), *echoes, success))
    assert sorted(rows_told(alerts, '30 failed sign-ins from address "192.0.2.9"')) == [1, 60]


def test_guessing_takes_one_slot_and_the_success_after_it_another(top):
    success = 100_200, "Accepted password for root from 192.0.2.9 port 4 ssh2"
    alerts = top(syslog(*sign_ins(), *guesses(90), success))

    told = '90 failed sign-ins from address "192.0.2.9" in 3 minutes'
    assert rows_told(alerts, f"{told}, then this one, which succeeded") == [1]
    assert rows_told(alerts, f"{told}, such as") == [90]


def test_a_success_follows_the_failures_of_its_own_second(top):
    burst = [(100_000, message) for _, message in guesses(12)]
    success = 100_000, "Accepted password for root from 192.0.2.9 port 4 ssh2"
    alerts = top(syslog(*sign_ins(), *burst, success))
    assert rows_told(alerts, '12 failed sign-ins from address "192.0.2.9" at the same moment, then this one') == [1]


@pytest.mark.filterwarnings("error")
def test_a_line_without_a_time_is_no_part_of_a_flood(top):
    ticks = syslog(*((60 * n, f"tick {n} done") for n in range(120)))
    assert not rows_told(top(ticks + "2025-02-30T01:00:00Z gate sshd[70]: tick 1 done\n"), "lines like")


def test_a_run_stays_one_alert_while_old_rows_leave_the_history(tmp_path):
    (tmp_path / "log").write_text(syslog(*sign_ins(), *guesses(90, start=SPAN)))
    table = read_table(tmp_path / "log")
    roles = suggest_roles(table.values).roles
    rows = table.frame(roles)

    def last_run(known):
        numbered = known.reset_index(drop=True)
        return assess(numbered[-45:], numbered[:-45], roles, RankingSettings()).detail(RUN.of())[-1]

    assert last_run(rows[:-45]) == last_run(rows[45:]) != 0


def test_a_busy_client_that_fails_now_and_then_makes_no_run(top):
    verbs = ["Failed", "Accepted", "Accepted"] * 12
    busy = [(100_000 + 40 * n, f"{verb} password for robot from 192.0.2.9") for n, verb in enumerate(verbs)]
    assert not rows_told(top(syslog(*sign_ins(), *busy), 10), "failed sign-ins")


def test_a_line_that_comes_often_all_the_time_is_no_flood(top):
    assert not rows_told(top(syslog(*((10 * n, f"tick {n} done") for n in range(900)))), "lines like")


def test_a_few_mistyped_passwords_are_no_pattern(top):
    success = 100_010, "Accepted password for root from 192.0.2.9 port 4 ssh2"
    assert not rows_told(top(syslog(*sign_ins(), *guesses(3), success)), "failed sign-ins")


def test_a_line_never_seen_before_is_quoted(top):
    alerts = top(syslog(*sign_ins(), (5_000, "Server listening on a new port")), 2)
    assert rows_told(alerts, 'like "Server listening on a new port" comes for the first time in 501 lines')


def test_a_flood_takes_one_slot_led_by_its_actor(top):
    quiet = [(second, f"Connection closed by 10.0.0.{second % 15}") for second in range(0, SPAN, 9_001)]
    flood = [(50_000 + n, "Connection closed by 192.0.2.9") for n in range(121)]
    alerts = top(syslog(*sign_ins(), *quiet, *flood))
    assert rows_told(alerts, '121 lines like "Connection closed by 192.0.2.9" from address "192.0.2.9" in 2 min') == [
        121
    ]


def test_a_scan_and_attempts_from_a_subnet_take_one_slot_each(top):
    scan = [(9_000 + n, "192.0.2.9", f"GET /{'abcdefg'[n % 7]}{'hijklmnopq'[n % 10]}.php", 404) for n in range(70)]
    attempts = [(70_000 + 9 * n, f"198.51.100.{n % 20}", "POST /enter", 401) for n in range(40)]
    odd = 99_000, "10.0.0.3", "GET /find?q=1%27+or+1=1--", 200
    alerts = top(access_log(*visits(), *scan, *attempts, odd))

    assert rows_told(alerts, 'failed attempts from address "192.0.2.9"') == [70]
    assert rows_told(alerts, 'from subnet "198.51.100.0/24" in 6 minutes, by 20 addresses') == [40]
    assert rows_told(alerts, "q=1%27+or+1=1--")


def test_a_page_that_loads_is_no_success_after_refused_passwords(top):
    attempts = [(70_000 + n, "192.0.2.9", "POST /login", 401) for n in range(20)]
    assert not rows_told(top(access_log(*visits(), *attempts, (70_030, "192.0.2.9", "GET /", 200))), "succeeded")
    assert rows_told(top(access_log(*visits(), *attempts, (70_030, "192.0.2.9", "POST /login", 302))), "succeeded")


def test_a_template_that_floods_a_later_upload_is_still_new():
    rows = typed(pd.DataFrame({"text": ["door opened", "door closed"] * 200 + ["window broken"] * 60}), TEXT)
    [best] = queue(assess(rows[380:], rows[:380], TEXT, RankingSettings()), 1)
    assert "is new: none in 380 earlier lines, and then 60" in best.reasons[0].text


def test_a_grave_level_comes_before_a_mild_one_that_is_rarer():
    data = pd.DataFrame({"level": ["INFO"] * 500 + ["DEBUG"] + ["ERROR"] * 3})
    assert keys_of(queue(assessed(data), 1))[0] > 500


def test_a_node_called_null_is_nobody():
    frame = typed(pd.DataFrame({"node": ["a", "NULL", "-"]}), Roles(entities=("node",)))
    assert frame["node"].isna().tolist() == [False, True, True]


def test_addresses_widen_to_their_network_or_domain():
    networks = widened(pa.array(["192.0.2.9", "2001:db8::1", "::ffff:10.1.2.3", "host"]), SUBNET)
    assert networks.to_pylist() == ["192.0.2.0/24", "2001:db8::/64", "10.1.2.0/24", None]
    assert widened(pa.array(["a@Shop.test", "a"]), DOMAIN).to_pylist() == ["shop.test", None]


def test_a_rare_mail_domain_is_a_reason():
    data = pd.DataFrame({"mail": [f"p{n}@shop.test" for n in range(300)] + ["p@other.test"]})
    [best] = queue(assessed(data, Roles(entities=("mail",))), 1)
    assert 'domain "other.test", for the first time' in best.reasons[0].text


def test_one_confirmed_message_finds_its_like():
    random, words = Random(0), CHAT.split()
    texts = [" ".join(random.choices(words, k=random.randrange(4, 12))) for _ in range(600)]
    texts += [f"{' '.join(random.choices(words, k=3))} claim voucher {random.choice(words)}" for _ in range(9)]
    feedback = Feedback(np.array([0, 1, 2, 600]), np.array([False, False, False, True]))

    picks = queue(assessed(pd.DataFrame({"text": texts}), TEXT), 10, feedback)

    assert sum(key > 600 for key in keys_of(picks)) >= 6
    assert '"voucher"' in next(pick for pick in picks if pick.key > 600).reasons[0].text


@settings(max_examples=25)
@given(st.lists(st.none() | st.text('ab É9/?=@\n"😀', max_size=12), min_size=1, max_size=60))
def test_any_text_is_ranked_with_reasons(texts):
    picks = queue(assessed(pd.DataFrame({"text": pd.array(texts, "str")}), TEXT), 3)
    assert picks
    assert all(pick.reasons and np.isfinite(pick.score) for pick in picks)


def test_a_message_that_repeats_an_alert_waits_behind_one_that_is_new(top):
    alerts = top(syslog(*sign_ins(200), (100_000, "Server listening on a new port")), count=2)
    assert rows_told(alerts, "Server listening") == [1]


def noisy_guesses(count, address, start):
    """With all that an SSH server writes about each."""
    for n in range(count):
        name, second = f"admin{chr(97 + n % 26)}", start + 4 * n
        yield second, f"Invalid user {name} from {address}"
        yield second, f"input_userauth_request: invalid user {name} [preauth]"
        yield second, "pam_unix(sshd:auth): check pass; user unknown"
        yield second, f"pam_unix(sshd:auth): authentication failure; logname= uid=0 tty=ssh ruser= rhost={address}"
        yield second + 2, f"Failed password for invalid user {name} from {address} port {40_000 + n} ssh2"
        yield second + 2, f"Disconnected from invalid user {name} {address} port {40_000 + n} [preauth]"


def test_each_actor_s_run_takes_one_slot_and_larger_runs_come_first(top):
    sizes = [200, 80, 26, 18, 12]
    runs = [line for n, size in enumerate(sizes) for line in noisy_guesses(size, f"192.0.{n}.9", 9_000 * (n + 1))]
    small = [*guesses(5, "203.0.113.5"), (100_010, "Disconnecting: Too many authentication failures [preauth]")]

    alerts = top(syslog(*sign_ins(40), *runs, *small), count=8)

    assert rows_told(alerts, "failed sign-ins") == [6 * size for size in sizes]
    assert rows_told(alerts, "Too many") in ([], [len(small)])


@pytest.mark.parametrize("repeat", ["message repeated 11 times: [ {}]", "last message repeated 11 times"])
def test_a_repeated_message_counts_as_often_as_it_says(top, repeat):
    [(second, failure)] = guesses(1)
    success = second + 30, "Accepted password for root from 192.0.2.9 port 4 ssh2"

    alerts = top(syslog(*sign_ins(), (second, failure), (second + 20, repeat.format(failure)), success))

    assert rows_told(alerts, '12 failed sign-ins from address "192.0.2.9" in 20 seconds, then this one') == [1]


def test_a_reboot_takes_one_slot(top):
    words = CHAT.split()
    boot = [(50_000 + n, f"{word} driver {' '.join(words[:n])} loaded") for n, word in enumerate(words)]

    assert rows_told(top(syslog(*sign_ins(), *boot)), "driver") == [len(boot)]


def test_after_a_dry_round_the_search_among_messages_goes_to_a_rare_topic():
    random, words = Random(0), CHAT.split()
    texts = [" ".join(random.choices(words, k=random.randint(5, 9))) for _ in range(400)]
    texts[200] = "hone mate trail loon tome dove"
    assessment = assessed(pd.DataFrame({"text": pd.array(texts, "str")}), TEXT)
    rejected = Feedback.of(np.arange(3), np.zeros(3, bool), Origin.VERDICT, np.ones(3), np.full(3, "text length"))

    picks = queue(replace(assessment, views=assessment.views[[LENGTH.of("text")]]), 4, rejected, explain=False)

    assert (200, COVERAGE) in [(pick.key, pick.source) for pick in picks]


def test_beside_a_chosen_detector_which_replaces_their_views_texts_still_give_learned_reasons():
    random, chosen = Random(0), RankingSettings(detectors={"zscore": {}})
    texts = [" ".join(random.choices(CHAT.split(), k=5)) for _ in range(300)]
    texts[:10] = [f"WIN {n}000 NOW xqzj " * 5 for n in range(10)]
    rows = pd.DataFrame({"text": pd.array(texts, "str"), "size": [random.random() for _ in texts]})
    assessment = assess(rows, None, replace(TEXT, measures=("size",)), chosen)

    picks = queue(assessment, 5, Feedback(np.arange(5), np.ones(5, bool)), chosen)

    assert all(pick.reasons for pick in picks)
