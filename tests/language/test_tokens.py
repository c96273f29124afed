"""Tokens and numbers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphmem.language.tokens import Tokenizer


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I won’t, and she CAN'T.", "i will not , and she can not ."),
        ("im sure it doesnt, let's see", "i am sure it does not , let us see"),
        ("Ana's C++ e-book cost 1,200.50", "ana 's c++ e - book cost 1,200.50"),
        ("the 3rd 10km", "the 3rd 10 km"),
        ("住在Oslo", "住 在 oslo"),
    ],
)
def test_text_is_cut_into_words_numbers_and_marks(text, words):
    assert [token.word for token in Tokenizer()(text)] == words.split()


def test_a_caller_names_what_stays_whole():
    tokens = Tokenizer(r"\w+ @ [\w.]+")("I'm ana@example.org")
    assert [token.word for token in tokens] == ["i", "am", "ana@example.org"]


@given(st.lists(st.sampled_from([*"İa1.'’_- ", "n't", "cannot", "'s"])).map("".join) | st.text())
def test_tokens_cover_all_but_the_spaces(text):
    tokens = Tokenizer()(text)
    assert "".join(token.text for token in tokens) == "".join(text.split())
    assert all(text[token.start : token.end] == token.text for token in tokens)
