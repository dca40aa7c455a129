import gzip

import pytest

from detection.errors import InputError
from detection.tables import limits
from tests.detection.files import workbook, zipped

FIRST, SECOND = "card,amount\n007,1.5\n", "Amount,Card\n2.5,8\n"


@pytest.mark.parametrize(
    "member",
    [FIRST, gzip.compress(FIRST.encode()), workbook(A=[["card", "amount"], ["007", 1.5]])],
    ids=["csv", "gzip", "workbook"],  # The bytes hold the time, and every test process must collect the same names.
)
def test_a_zip_of_one_file_is_read_as_that_file(read, member):
    content = zipped({"export/rows": member, "__MACOSX/._rows": "x", "export/.DS_Store": "x", "export/": ""})
    assert read(content).values.to_pylist() == [{"card": "007", "amount": 1.5}]


def test_files_with_the_same_columns_are_read_in_the_order_of_their_names(read):
    table = read(zipped({"part10.csv": SECOND, "part2.csv": FIRST}))
    assert table.values.to_pydict() == {"card": ["007", "8"], "amount": [1.5, 2.5]}
    assert table.rows.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({}), "is empty"),
        (zipped({"a.csv": FIRST, "b.csv": "card,size\n1,2\n"}), 'only one of "a.csv" and "b.csv" has "amount", "size"'),
        (zipped({"a.csv": FIRST, "b.pdf": "%PDF-1.7"}), '"b.pdf": The file is a PDF'),
        (zipped({"a.zip": zipped({"a.csv": FIRST})}), "an archive inside an archive"),
        (zipped({"[Content_Types].xml": "x", "word/document.xml": "x"}), "a document"),
        (zipped({f"{number}.csv": FIRST for number in range(1001)}), "limit of 1,000 files"),
        (zipped({"a.csv": FIRST})[:-30], "cut off"),
    ],
    ids=range(7),
)
def test_each_kind_of_bad_archive_has_its_own_message(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_what_an_archive_s_files_unpack_to_counts_together(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    member = gzip.compress(FIRST.encode() + b"8,2.5\n" * 1000)
    with pytest.raises(InputError, match="unpacks to more"):
        read(zipped({"a.gz": member, "b.gz": member}))
