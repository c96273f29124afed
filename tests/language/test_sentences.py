"""Sentences and clauses: where text is cut, and that nothing is lost."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphmem.language.sentences import clauses, sentences


@pytest.mark.parametrize(
    "marked",
    [
        "I live in Oslo |and I work at Birch.",
        "I left Oakley, |but Mia stayed; |she likes it: |it pays.",
        "The rent is $1,200 at 9:30 on https://example.org/a-b.",
        "I moved—|twice - |last year.",
        "Sandy bought a band saw.",
        "我住在北京，|她住在上海；|很好。",
        "أسكن في عمان، |وأعمل في دبي",
    ],
)
def test_where_a_sentence_is_cut_into_clauses(marked):
    assert clauses(marked.replace("|", "")) == marked.split("|")


@given(st.lists(st.sampled_from([*'aI.,;—-!?\n "。，', " and ", "Dr. "])).map("".join))
def test_the_pieces_give_back_the_text(text):
    for pieces in (sentences(text), sentences(text, 5), clauses(text)):
        assert "".join(pieces) == text
        assert all(pieces)


@pytest.mark.parametrize(
    "marked",
    [
        "I live in Oslo. |i work at birch! |Really?\n|Yes.",
        "Dr. Lee likes Ursula K. Le Guin, e.g. the novels, etc. and more.",
        "I take vitamin D. |My sister lives in the U.S. |She doesn't. |Ben does.",
        "1. Pack 2.5 kg.\n|2. Wait... then go.",
        '"Why?" she asked. |“Go.” |Then he left.',
        "我住在北京。|她呢？",
    ],
)
def test_where_text_is_cut_into_sentences(marked):
    assert sentences(marked.replace("|", "")) == marked.split("|")
