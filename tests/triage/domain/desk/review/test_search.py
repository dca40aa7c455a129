from unittest.mock import patch

from triage.domain.core.changes import record_change
from triage.domain.desk.review.search import Search, find_changes
from triage.domain.store.privacy.reader import Reader


def test_a_text_that_many_changes_repeat_is_worded_once(lead, dataset):
    for rows in [10] * 50 + [25]:
        record_change(dataset, lead, "Upload feed.json", after=f"{rows} rows")

    with patch.object(Reader, "setting", autospec=True, side_effect=Reader.setting) as setting:
        found = [change.after for change in find_changes(dataset, Search("25 ROWS"))]

    assert found == ["25 rows"]
    assert setting.call_count < 10


def test_what_a_mask_hides_in_a_change_is_not_found(lead, dataset):
    record_change(dataset, lead, "Upload 4485270000000005.csv")

    assert [find_changes(dataset, Search(text)).count() for text in ("0005.csv", "448527")] == [1, 0]
