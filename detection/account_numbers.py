"""Finds card numbers and IBANs in text, and masks them."""

import re
from collections.abc import Iterator

DOTS = "••••"
DIGITS_SHOWN = 4
ISSUER_DIGITS = 6
SHORTEST = 13

_CANDIDATE = re.compile(
    r"""
      (?P<digest> \b (?=\d*[a-f]) [0-9a-f]{24,} \b )
    | (?P<iban> (?: (?<![A-Za-z0-9]) | (?<=IBAN) ) [A-Za-z]{2} \d\d (?: [ \xa0-]? [A-Za-z0-9] ){11,30} )
    | (?<!\d) (?<!\d\.) (?: \d{13,19} | \d{4} (?: [ \xa0.-] \d{1,6} ){2,4} ) (?!\d)
    """,
    re.VERBOSE | re.ASCII,
)
_GROUP = re.compile(r"[A-Za-z0-9]+")
_GROUP_SIZES = re.compile(r"\d+|4,6,[45]|4,4,4,[1-4]|4,4,4,4,[1-3]")
"""How people write a card number: unbroken, or in the groups that are printed on the card."""
_ISSUED = re.compile(
    r"""
      4 \d{12} (?:\d{3}){0,2}                                       # Visa
    | (?: 5[1-5]\d\d | 222[1-9] | 22[3-9]\d | 2[3-6]\d\d | 27[01]\d | 2720 ) \d{12}  # Mastercard
    | 3[47] \d{13}                                                  # American Express
    | 3 (?: 0[0-59] | [689]\d ) \d{11} (?:\d\d)?                    # Diners Club
    | 35 (?: 2[89] | [3-8]\d ) \d{12,15}                            # JCB
    | (?: 6011 | 64[4-9]\d | 6[25]\d\d | 220[0-4] ) \d{12,15}       # Discover, UnionPay, Mir
    | (?: 5[06-8] | 6[37] ) \d{11,17}                               # Maestro, Bancontact, Dankort, Elo, Verve
    | (?: 60\d\d | 8[12]\d\d | 3841 ) \d{12,15}                     # RuPay, Hipercard
    | (?: 8600 | 9112 | 9682 | 9704 | 9792 | 9860 ) \d{12} (?:\d{3})?  # Uzcard, Belkart, mada, Napas, Troy, Humo
    | 1 \d{14}                                                      # UATP
    """,
    re.VERBOSE,
)


def mask_account_numbers(text: str) -> str:
    """Each card number and IBAN becomes four dots and its last four characters."""
    if len(text) < SHORTEST:
        return text
    parts, done = [], 0
    for start, end in find_account_numbers(text):
        parts += [text[done:start], f"{DOTS} {compact(text[start:end])[-DIGITS_SHOWN:]}"]
        done = end
    return "".join([*parts, text[done:]])


def without_middles(text: str) -> str:
    """As long as the text, with dots for all but the first six and last four characters of each card and IBAN."""
    characters = list(text)
    for start, end in find_account_numbers(text):
        places = [place for place in range(start, end) if text[place].isalnum()]
        for place in places[ISSUER_DIGITS:-DIGITS_SHOWN]:
            characters[place] = DOTS[0]
    return "".join(characters)


def find_account_numbers(text: str) -> Iterator[tuple[int, int]]:
    """Where each starts and ends. A card needs its check digit and an issuer's range, and an IBAN its check digits."""
    position = 0
    while match := _CANDIDATE.search(text, position):
        if match["digest"]:
            position = match.end()
        elif length := _valid_length(match[0], is_iban=bool(match["iban"])):
            position = match.start() + length
            yield match.start(), position
        else:
            position = match.start() + 1


def is_account_number(text: str) -> bool:
    return next(find_account_numbers(text), None) == (0, len(text))


def compact(number: str) -> str:
    return "".join(_GROUP.findall(number)).upper()


def _valid_length(candidate: str, *, is_iban: bool) -> int:
    """The candidate may run on into the next word or number, so each of its groups is tried as the last."""
    is_valid = _is_iban if is_iban else _is_card
    ends = reversed([group.end() for group in _GROUP.finditer(candidate, SHORTEST - 1)])
    return next((end for end in ends if is_valid(candidate[:end])), 0)


def _is_iban(text: str) -> bool:
    from stdnum import iban  # Slow to import, and few texts hold a candidate.

    return iban.is_valid(compact(text), check_country=False)


def _is_card(text: str) -> bool:
    from stdnum import luhn

    groups = _GROUP.findall(text)
    digits, sizes = "".join(groups), ",".join(str(len(group)) for group in groups)
    return bool(_GROUP_SIZES.fullmatch(sizes) and _ISSUED.fullmatch(digits)) and luhn.is_valid(digits)
