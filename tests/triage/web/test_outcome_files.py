from dataclasses import replace

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.pages import form_with


def test_a_second_file_is_not_read_with_the_first_ones_columns(ring, client, lead):
    ring.dataset.roles = replace(ring.dataset.roles, entities=("user",), row_id="device")
    ring.dataset.save()
    client.force_login(lead)
    page = client.get(ring.page("outcomes"))
    for text in (b"device,fraud\ndev-4,yes\n", b"device,chargeback\ndev-5,yes\ndev-6,no\n"):
        page = form_with(page, "file").send(client, file=SimpleUploadedFile("late.csv", text))
    assert form_with(page, "file").values["outcome_column"] == ["chargeback"]
    assert page.context["preview"].result
