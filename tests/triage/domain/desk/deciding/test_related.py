import pandas as pd
import pytest

from triage.domain.core.errors import Conflict
from triage.domain.desk.cases.contents import add_related, keys_in
from triage.domain.desk.cases.lifecycle import open_case
from triage.domain.desk.deciding.flags import flag_rows
from triage.domain.desk.deciding.related import confirm_related, seem_to_belong, take_back_related
from triage.domain.desk.deciding.verdicts import record_verdict, undo_verdict
from triage.domain.desk.review.claims import claim, claim_next
from triage.domain.desk.review.versions import Version
from triage.domain.ranking.queues.today import progress_of
from triage.domain.ranking.scoring.feedback import gather_feedback


@pytest.fixture
def confirmed(ring, analyst):
    return record_verdict(analyst, ring.alert(1), "confirm")


def taught(ring):
    feedback = gather_feedback(ring.dataset)
    return sorted(feedback.keys[feedback.confirmed].tolist())


def test_unreviewed_rows_of_the_same_person_at_the_same_time_are_suggested(ring, confirmed, analyst):
    record_verdict(analyst, ring.alert(7), "reject")
    related = ring.api(analyst, "get", f"/alerts/{confirmed.pk}/related/").json()["results"]
    assert [(each["row"]["row"], each["shares"], each["suggested"]) for each in related] == [
        (2, ["user", "device", "shop"], True),
        (3, ["user"], True),
        (6, ["shop"], False),
        (5, ["user"], False),
    ]


@pytest.mark.parametrize(
    ("hours_away", "belong"), [([1, 48, 240], [True, True, True]), ([1, 48, 720], [True, False, False])]
)
def test_all_rows_of_a_new_card_belong_but_only_the_spree_of_a_long_standing_one(hours_away, belong):
    shares = pd.DataFrame({"card": [True] * 3, "shop": False})
    assert seem_to_belong(shares, pd.Series(hours_away) * 3600, ["card"]).tolist() == belong


def test_settled_rows_teach_and_leave_the_queue_but_use_no_slot_and_raise_no_precision(ring, confirmed, analyst):
    record_verdict(analyst, ring.alert(7), "reject")
    ring.alert(2)
    for _ in range(2):
        answer = ring.api(analyst, "post", f"/alerts/{confirmed.pk}/related/", {"keys": ring.keys(2, 3, 7, 10)}).json()
        assert (answer["done"], sorted(map(int, answer["skipped"]))) == (2, ring.keys(7, 10))

    report, progress = ring.api(analyst, "get", "report/").json(), progress_of(confirmed.queue)
    assert taught(ring) == ring.keys(1, 2, 3)
    assert (report["reviewed"], report["precision"]) == (2, 0.5)
    assert (progress.total, progress.done, progress.confirmed) == (2, 2, 1)


def test_one_undo_takes_it_all_back(ring, confirmed, analyst):
    confirm_related(analyst, confirmed, ring.keys(2, 3))
    assert ring.api(analyst, "delete", f"/alerts/{confirmed.pk}/related/").json() == {"reopened": 2}
    assert taught(ring) == ring.keys(1)
    confirm_related(analyst, confirmed, ring.keys(2, 3))
    undo_verdict(analyst, confirmed)
    assert taught(ring) == []


@pytest.mark.parametrize("undo", [take_back_related, undo_verdict])
def test_an_undo_takes_out_of_a_case_only_the_rows_that_came_in_as_settled(ring, confirmed, analyst, undo):
    case = open_case(analyst, ring.dataset, ring.keys(1, 2), title="Ring")
    confirm_related(analyst, confirmed, ring.keys(2, 3))
    add_related(analyst, case, [confirmed.pk], confirmed.dataset)
    assert sorted(keys_in(case)) == ring.keys(1, 2, 3)
    undo(analyst, confirmed)
    assert sorted(keys_in(case)) == ring.keys(1, 2)


def test_an_undo_leaves_a_case_that_a_colleague_built_by_hand(ring, confirmed, analyst, lead):
    confirm_related(analyst, confirmed, ring.keys(2, 3))
    case = open_case(lead, ring.dataset, ring.keys(1, 2, 3), title="Ring")
    take_back_related(analyst, confirmed)
    assert sorted(keys_in(case)) == ring.keys(1, 2, 3)


def test_related_rows_go_when_their_confirmation_is_corrected_or_a_correction_to_it_is_undone(ring, confirmed, analyst):
    confirm_related(analyst, confirmed, ring.keys(2, 3))
    record_verdict(analyst, confirmed, "confirm", note="Only a note")
    assert taught(ring) == ring.keys(1, 2, 3)
    record_verdict(analyst, confirmed, "reject")
    assert taught(ring) == []
    confirm_related(analyst, record_verdict(analyst, confirmed, "confirm"), ring.keys(2, 3))
    assert undo_verdict(analyst, confirmed).decision == "reject"
    assert taught(ring) == []


def test_a_related_row_that_came_up_next_gives_its_slot_back(ring, confirmed, analyst):
    claim(analyst, ring.alert(2))
    confirm_related(analyst, confirmed, ring.keys(2))
    assert taught(ring) == ring.keys(1, 2)
    assert list(ring.dataset.alerts.measured()) == [confirmed]
    assert progress_of(confirmed.queue).total == 1


def test_a_row_that_a_colleague_holds_is_left_to_them(ring, confirmed, analyst, lead):
    claim(lead, ring.alert(2))
    assert confirm_related(analyst, confirmed, ring.keys(2, 3)).changed == ring.keys(3)


def test_nothing_is_settled_or_taken_back_from_a_stale_page(ring, confirmed, analyst, lead):
    seen = Version.of(confirmed)
    confirm_related(analyst, confirmed, ring.keys(2, 3), seen)
    with pytest.raises(Conflict, match="changed since you looked"):
        take_back_related(lead, confirmed, seen=1)
    with pytest.raises(Conflict, match="changed since you looked"):
        undo_verdict(lead, confirmed, seen, related_seen=0)
    record_verdict(lead, confirmed, "reject")
    with pytest.raises(Conflict, match="not what you saw"):
        confirm_related(analyst, confirmed, ring.keys(5), seen)


def test_settled_rows_look_unreviewed_to_a_second_reviewer_but_keep_their_verdicts(ring, client, analyst, lead):
    ring.change(second_review_share=1)
    first = record_verdict(analyst, ring.alert(1), "confirm")
    claim_next(lead, ring.dataset)

    def rows_as_seen():
        table = client.get(ring.page("rows")).text.partition("<tbody>")[2].partition("</tbody>")[0]
        assert "mallory" in table
        return table, ring.api(lead, "get", "rows/search/").json()

    client.force_login(lead)
    before = rows_as_seen()
    assert confirm_related(analyst, first, ring.keys(2, 3)).done == 2
    assert rows_as_seen() == before
    assert flag_rows(lead, ring.dataset, ring.keys(2, 3)).done == 0


def test_a_served_alert_that_is_settled_gets_no_second_review_of_its_own(ring, confirmed, analyst, lead):
    ring.change(second_review_share=1)
    confirmed.dataset.refresh_from_db()
    claim(analyst, ring.alert(2))
    assert confirm_related(analyst, confirmed, ring.keys(2)).done == 1
    assert claim_next(lead, ring.dataset) is None
