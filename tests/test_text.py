import pytest
from hypothesis import given
from hypothesis import strategies as st

from empbot.text import bare, normalise, plain_words


@given(st.text())
def test_normalised_text_is_one_stable_line_that_t5_can_spell(text):
    plain = normalise(text)
    assert plain.isascii() and plain.isprintable()
    assert not set(plain) & set("<>{}~^\\`")
    assert normalise(plain) == plain


@given(st.text())
def test_word_offsets_point_into_the_original_in_order(text):
    words = plain_words(text)
    assert all(0 <= word.start < word.end <= len(text) for word in words)
    assert [word.start for word in words] == sorted(word.start for word in words)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I’m “fine”", 'I\'m "fine"'),
        ("mañana\nsí", "manana si"),
        ("we won 🎉", "we won (party popper)"),
        ("👍🏽", "(thumbs up)"),
        ("love you <3", "love you (heart)"),
    ],
)
def test_normalise(text, expected):
    assert normalise(text) == expected


@pytest.mark.parametrize(
    "text", ["I’m sorry, don't go.", "i ' m  sorry , do n't go .", "I'M SORRY DON'T GO"]
)
def test_case_spacing_and_commas_leave_the_same_words(text):
    assert [word.text for word in plain_words(text)] == ["i'm", "sorry", "don't", "go"]


def test_bare_drops_sentence_ends():
    assert bare("Oh no! What happened?") == "oh no what happened"
