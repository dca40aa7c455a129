import os

import pytest

from triage.infrastructure.disk import whole_or_nothing


@pytest.mark.skipif(not hasattr(os, "O_TMPFILE"), reason="Only Linux has files without a name")
def test_a_process_that_is_killed_while_writing_would_leave_no_draft(tmp_path):
    with whole_or_nothing(tmp_path / "backup") as file:
        file.write(b"rows")
        assert list(tmp_path.iterdir()) == []
    assert (tmp_path / "backup").read_bytes() == b"rows"


def test_elsewhere_the_draft_gives_way_to_the_file(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    with whole_or_nothing(tmp_path / "backup") as file:
        file.write(b"rows")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("backup", b"rows")]
