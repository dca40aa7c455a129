import pytest

from detection.errors import InputError

PLAIN = "city,amount\n" + "Oslo,1.5\n" * 50


def cities(table):
    return table.values["city"].to_pylist()[50:]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("city", ["Köln", "Genève", "São João", "Fee £12", "5 €"])
def test_unicode_and_western_text_are_read_without_a_question(read, encoding, city):
    assert cities(read(f"{PLAIN}{city},2\n".encode(encoding))) == [city]


@pytest.mark.parametrize(
    ("encoding", "city"),
    [
        ("cp1251", "Омск"),
        ("cp1253", "Αθήνα"),
        ("cp1250", "Łódź"),
        ("cp1250", "Plzeň Třebíč"),
        ("cp1254", "Eskişehir"),
        ("cp932", "東京"),
    ],
)
def test_any_other_code_page_is_asked_about_and_can_be_named(read, encoding, city):
    content = (PLAIN + f"{city},2\n" * 5).encode(encoding)
    with pytest.raises(InputError, match=f"encoding is unclear: line 52.*{encoding}"):
        read(content)
    assert cities(read(content, encoding=encoding)) == [city] * 5


def test_the_whole_file_decides_its_encoding(read):
    start = PLAIN + "Oslo,1.5\n" * 60_000
    assert read(f"{start}Köln,2\n".encode("cp1252")).values["city"][-1].as_py() == "Köln"
    with pytest.raises(InputError, match="encoding is unclear"):
        read(f"{start}Омск,2\n".encode("cp1251"))


def test_one_bad_byte_never_garbles_the_rest(read):
    content = f"{PLAIN}Müller,2\n".encode() + b"caf\xe9,3\n"
    with pytest.raises(InputError, match='could hold "Müller"'):
        read(content)
    for table in (read(content, encoding="utf-8"), read(b"\xef\xbb\xbf" + content)):
        assert cities(table) == ["Müller", "caf\ufffd"]
        assert "1 in all, the first in line 53" in table.notices[0]


def test_a_nul_is_replaced(read):
    assert cities(read(f"{PLAIN}a\0b,2\n")) == ["a\ufffdb"]
