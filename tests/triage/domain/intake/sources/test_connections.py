import pytest

from tests.support.sources import connect
from triage.domain.core.errors import Conflict
from triage.domain.intake.sources.access import Access
from triage.domain.intake.sources.connections import save_connection
from triage.models import Connection


def test_a_save_does_not_overwrite_one_that_came_while_the_connection_was_tested(admin, tmp_path):
    mine, theirs = connect(admin, "folder", tmp_path), Connection.objects.get()
    theirs.name = "Theirs"
    save_connection(admin, theirs, Access(str(tmp_path)))
    with pytest.raises(Conflict):
        save_connection(admin, mine, Access(str(tmp_path)))
    assert Connection.objects.get().name == "Theirs"
