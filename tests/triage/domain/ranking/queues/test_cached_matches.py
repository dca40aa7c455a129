import pytest

from tests.support.feeds import payments
from triage.domain.ranking.queues import cached_matches, rulebook
from triage.domain.ranking.queues.named_lists import save_list
from triage.domain.ranking.queues.pool import gather_pool
from triage.domain.store.storage.rows import read_keys
from triage.models import Rule

ROWS = payments(200).assign(id=[f"P{number}" for number in range(200)], note="fine")


@pytest.fixture
def watch(lead, dataset, push, load_by, run_jobs, monkeypatch):
    monkeypatch.setattr("detection.history.assessor.SMALL_ROWS", 0)
    push(ROWS[:190])
    load_by("key", "id")

    def watch(column, operator, **fields):
        condition = {"column": column, "operator": operator, **fields}
        rulebook.add_rule(lead, Rule(dataset=dataset, kind="watchlist", stored_conditions=[condition]))
        run_jobs()

    return watch


def watched(dataset):
    return read_keys(dataset, gather_pool(dataset).hits.watched, ["id"]).values["id"].to_pylist()


def test_rules_read_only_the_new_rows_and_those_once(dataset, watch, push, monkeypatch):
    watch("id", "is", value="P3")
    watch("id", "is", value="P195")
    read = []
    monkeypatch.setattr(cached_matches, "read_keys", lambda *asked: read.append(len(asked[1])) or read_keys(*asked))

    push(ROWS[190:])

    assert watched(dataset) == ["P3", "P195"]
    assert read == [10]


def test_matches_follow_a_changed_cell_and_a_changed_list(lead, dataset, watch, push):
    save_list(lead, dataset, "Notes", ["stolen"])
    watch("note", "is_one_of", list_name="Notes")
    assert watched(dataset) == []

    push([{"id": "P7", "note": "stolen"}, {"id": "P8", "note": "lost"}])
    assert watched(dataset) == ["P7"]
    dataset.lists.update(entries=["lost"])
    assert watched(dataset) == ["P8"]
