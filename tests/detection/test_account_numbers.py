import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import luhn

from detection.account_numbers import mask_account_numbers


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("4111111111111111", "•••• 1111"),
        ("paid with 5555 5555 5555 4444 12 times", "paid with •••• 4444 12 times"),
        ("2024 4012-8888-8888-1881", "2024 •••• 1881"),
        ("3782 822463 10005 and 30569309025904", "•••• 0005 and •••• 5904"),
        ("card6011111111111117,3530111333300000.0", "card•••• 1117,•••• 0000.0"),
        ("Maestro 6771798021000008, Bancontact 6703444444444449", "Maestro •••• 0008, Bancontact •••• 4449"),
        ("Maestro 6799990100000000019, UATP 135410014004955", "Maestro •••• 0019, UATP •••• 4955"),
        ("Verve 5060990580000217499", "Verve •••• 7499"),
        ("to DE89 3704 0044 0532 0130 00 for rent", "to •••• 3000 for rent"),
        ("gb82west12345698765432 NO9386011117947", "•••• 5432 •••• 7947"),
    ],
)
def test_cards_and_ibans_are_masked_however_they_are_written(text, masked):
    assert mask_account_numbers(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "4111111111111112",  # Fails the check digit.
        "1234567812345670",  # No issuer's range.
        "490154203237518",  # A phone's IMEI.
        "0.4111111111111111",
        "41111111111111110000",
        "DE89370400440532013001",
        "ab4111111111111111cdef0123456789",
        "2024-03-01 10:00:00",
    ],
)
def test_other_long_numbers_are_left_as_they_are(text):
    assert mask_account_numbers(text) == text


@given(st.from_regex(r"(4[0-9]|5[1-5])[0-9]{13}", fullmatch=True), st.text("ab (),"), st.text("yz (),"))
def test_a_card_is_found_in_any_text_and_masking_again_changes_nothing(start, before, after):
    card = start + luhn.calc_check_digit(start)
    masked = mask_account_numbers(f"{before} {card}{after}")
    assert masked == mask_account_numbers(masked) == f"{before} •••• {card[-4:]}{after}"
