import pytest

from detection.errors import InputError
from detection.evaluation.outcome_file import MAX_ROWS, OutcomeLayout, read_outcome_file
from detection.tables.roles import Roles

ROLES = Roles(row_id="payment_id")


@pytest.fixture
def read(tmp_path):
    def run(text, roles=ROLES, **layout):
        (tmp_path / "outcomes").write_text(text)
        return read_outcome_file(tmp_path / "outcomes", roles, OutcomeLayout(**layout))

    return run


def test_ids_stay_as_written_and_blanks_are_counted(read):
    said = read("Payment ID;fraud;when\n007;yes;04/05/2024\n9007199254740993123;no;\n8;;\n;yes;\n007;yes;\n")

    assert (said.incident.to_dict(), said.blank) == ({"007": True, "9007199254740993123": False}, 2)


def test_a_bare_list_of_ids_can_be_all_incidents(read):
    assert read("ref\n1\n2\n", id_column="ref", all_incidents=True).incident.to_dict() == {"1": True, "2": True}


def test_the_datasets_label_and_its_incident_values_are_the_default(read):
    roles = Roles(row_id="payment_id", label="colour", incident_values=("red",))

    assert read("payment_id,Colour\n1,red\n2,blue\n", roles).incident.tolist() == [True, False]


@pytest.mark.parametrize(
    ("text", "layout", "message"),
    [
        ("payment_id,fraud\n1,1\n2,0\n1,0\n", {}, 'Rows 1 and 3 give id "1" opposite outcomes'),
        ("payment_id,amount\n1,20\n2,30\n", {}, "not clear which column"),
        ("payment_id\n1\n2\n", {"outcome_column": "payment_id"}, "not clear which column"),
        ("ref,fraud\n1,1\n", {}, 'no column "payment_id"'),
        ("payment_id,fraud\n1,\n2,\n", {}, "both an id and an outcome"),
        ("payment_id,fraud\n1,1\n", {"all_incidents": True, "outcome_column": "fraud"}, "Not both"),
        ("payment_id,fraud\n1,yes\n2,no\n", {"incident_values": ["yse"]}, "yse"),
        ("payment_id,fraud\n" + "1,1\n" * (MAX_ROWS + 1), {}, "limit of 100,000 rows"),
    ],
    ids=range(8),
)
def test_a_file_that_could_be_misread_is_refused(read, text, layout, message):
    with pytest.raises(InputError, match=message):
        read(text, **layout)
