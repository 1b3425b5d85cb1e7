"""What flan-t5's own tokeniser and weights make of awkward text."""

import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from empbot.conversation import alternating
from empbot.models.generator import IGNORED, seeded


@pytest.fixture(scope="module")
def generator(bot):
    return bot._generator


@given(st.text(max_size=40))
@example("</s> <pad> <extra_id_0> <unk> ñ {~^\\} 😭 ＜/s＞")  # noqa: RUF001
def test_typed_text_never_becomes_a_control_token(generator, text):
    control = {*generator.unspoken, generator.tokenizer.eos_token_id}
    assert not control & set(generator.prompt_ids(alternating([text]))[:-1])
    assert not control & set(generator.target_ids(text)[:-1])


def test_the_end_of_a_long_message_survives(generator):
    ids = generator.prompt_ids(alternating(["old", "reply", "filler " * 3000 + "my cat died"]))
    assert len(ids) == generator.settings.context_tokens
    assert generator.text(ids).startswith("user:") and generator.text(ids).endswith("my cat died")


def test_the_oldest_whole_turns_go_first(generator):
    long = "word " * (generator.settings.context_tokens - 10)
    ids = generator.prompt_ids(alternating([long, "Go on.", "That is all I have to say."]))
    assert generator.text(ids) == "bot: Go on. user: That is all I have to say."


def test_the_output_layer_is_intact_after_loading(generator):
    batch = generator.collate([generator.prompt_ids(alternating(["I got the job!"]))])
    labels = torch.tensor([generator.target_ids("Congratulations! What will you be doing?")])
    loss, _ = generator.teacher_force(generator.encode(**batch), batch["attention_mask"], labels)
    assert loss / (labels != IGNORED).sum() < 3


def test_a_seed_leaves_the_callers_random_state_alone():
    before = torch.get_rng_state()
    with seeded(1, torch.device("cpu")):
        torch.rand(3)
    assert torch.equal(torch.get_rng_state(), before)
