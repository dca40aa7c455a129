import pytest

from detection.errors import InputError
from detection.evaluation.outcome_file import MAX_ROWS, OutcomeLayout, read_outcome_file
from detection.sentences import Sentence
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

    assert (said.outcomes().to_dict(), said.count_blank()) == ({"007": 1, "9007199254740993123": 0}, 2)


def test_a_bare_list_of_ids_can_be_all_incidents(read):
    assert read("ref\n1\n2\n", id_column="ref", all_incidents=True).outcomes().to_dict() == {"1": 1, "2": 1}


def test_the_datasets_label_and_its_incident_values_are_the_default(read):
    roles = Roles(row_id="payment_id", label="colour", incident_values=("red",))

    assert read("payment_id,Colour\n1,red\n2,blue\n", roles).outcomes().tolist() == [1, 0]


@pytest.mark.parametrize(
    ("cells", "layout", "expected"),
    [
        (["fraud", "legit", "under review", "not_fraud"], {}, [1, 0, -1, 0]),
        (["legit", "false_positive", "cleared", "tbd"], {}, [0, 0, 0, -1]),
        (["fraud", "confirmed fraud"], {}, [1, 1]),
        (["cleared", "cleared"], {}, [0, 0]),
        (["legit", "cleared"], {"incident_values": ["fraud"]}, [0, 0]),
        (["1", "0", "-1"], {"unknown_values": ["-1"], "outcome_column": "status"}, [1, 0, -1]),
        (["0"] * 400 + ["pending"], {"outcome_column": "status"}, [0] * 400 + [-1]),
    ],
    ids=range(7),
)
def test_each_word_is_read_for_what_it_says(read, cells, layout, expected):
    text = "payment_id,status\n" + "".join(f"{number},{cell}\n" for number, cell in enumerate(cells))

    assert read(text, **layout).outcomes().tolist() == expected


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
        ("payment_id,fraud\n1,1\n2,0\n3,-1\n", {}, '"-1"'),
        ("payment_id,fraud\n1,0.93\n2,0.02\n3,0\n", {}, '"0.93"'),
        ("payment_id,not_fraud\n1,TRUE\n2,FALSE\n", {}, "not_fraud"),
        ("payment_id,has_cbk\n1,TRUE\n2,FALSE\n", {"all_incidents": True}, '"FALSE"'),
        ("payment_id,fraud\n" + "1,1\n" * (MAX_ROWS + 1), {}, "limit of 100,000 rows"),
    ],
    ids=range(12),
)
def test_a_file_that_could_be_misread_is_refused(read, text, layout, message):
    with pytest.raises(InputError, match=message):
        read(text, **layout).outcomes()


def test_all_incidents_is_refused_whichever_column_denies_it(read):
    header = "payment_id,status,comment\n"
    with pytest.raises(InputError, match='"status" holds'):
        read(header + "1,won,late\n2,false_positive,a\n3,cleared,b\n", all_incidents=True).outcomes()

    assert len(read(header + "1,won,no\n2,lost,-\n", all_incidents=True).outcomes()) == 2


def test_an_id_in_a_refusal_is_marked_so_that_it_can_be_masked(read):
    with pytest.raises(InputError) as refusal:
        read("payment_id,fraud\nAda,1\nAda,0\n").outcomes()

    assert [quote.value for quote in Sentence.parse(refusal.value.markup).quotes] == ["Ada"]
