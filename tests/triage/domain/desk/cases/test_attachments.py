from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone

from triage.domain.desk.cases.attachments import attach, open_attachment
from triage.domain.desk.cases.lifecycle import open_case
from triage.domain.store.storage.tidying import delete_unnamed_files
from triage.domain.upkeep.backups.zip_files import back_up, restore
from triage.models import Attachment


@pytest.fixture
def attachment(dataset, analyst):
    return attach(analyst, open_case(analyst, dataset, title="Ring"), ContentFile(b"A receipt", "receipt.pdf"))


@pytest.mark.django_db(transaction=True)
def test_a_backup_brings_back_a_case_with_its_files(attachment, tmp_path):
    back_up(tmp_path / "backup.zip")
    call_command("flush", interactive=False)
    default_storage.delete(attachment.path)
    restore(tmp_path / "backup.zip")

    restored = Attachment.objects.get()
    with open_attachment(restored.user, restored) as file:
        assert (file.read(), restored.name, restored.case.title) == (b"A receipt", "receipt.pdf", "Ring")


def test_tidying_deletes_only_the_file_that_no_attachment_names(attachment, time_machine):
    stray = default_storage.save(attachment.path + "-stray", ContentFile(b"x"))
    time_machine.move_to(timezone.now() + timedelta(days=2))
    delete_unnamed_files()
    assert (default_storage.exists(attachment.path), default_storage.exists(stray)) == (True, False)
