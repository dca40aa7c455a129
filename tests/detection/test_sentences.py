from hypothesis import given
from hypothesis import strategies as st

from detection.sentences import Form, Quote, Sentence, cell, figure, from_verdicts


@given(st.text(), st.text(), st.sampled_from(["", "\x7f", cell("other", "value")]))
def test_any_value_comes_out_of_an_f_string_and_of_storage_as_it_went_in(column, value, awkward):
    sentence = Sentence.parse(f"It has {cell(column, value + awkward, 7)} again")

    assert sentence.parts == ("It has ", Quote(value + awkward, Form.CELL, column, 7), " again")
    assert Sentence.parse(sentence.markup) == sentence


def test_a_card_is_masked_before_a_long_value_is_cut():
    text = Sentence.parse(cell("memo", "x" * 65 + " 4111 1111 1111 1111 and more words")).text

    assert text == f'"{"x" * 65} •••• 1111 and…"'


def test_words_about_a_hidden_verdict_are_left_out():
    sentence = Sentence.parse(f"{figure('amount', '12.50')} in all{from_verdicts(', 1 confirmed', [4])}")

    assert sentence.worded(lambda quote: quote.value, lambda row: row == 5) == "12.50 in all, 1 confirmed"
    assert sentence.worded(lambda quote: quote.value, lambda row: row == 4) == "12.50 in all"
