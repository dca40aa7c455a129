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


def test_a_preview_names_the_values_that_it_asks_about_though_a_column_is_masked(ring, client, lead):
    ring.dataset.roles = replace(ring.dataset.roles, entities=("user",), row_id="device")
    ring.change(masked_columns=["user"])
    client.force_login(lead)
    file = SimpleUploadedFile("late.csv", b"device,fraud\ndev-4,yes\ndev-5,purple\ndev-6,no\n")
    page = form_with(client.get(ring.page("outcomes")), "file").send(client, file=file, outcome_column="fraud")
    assert '"purple"' in page.context["preview"].problem
