import re
import tomllib

import pytest
from conftest import ROOT

from empbot import EmpbotError
from empbot.train.recipe import CriticRecipe, GeneratorRecipe, GuardRecipe, SafetyRecipe


def test_flags_override_the_file_and_paths_are_relative_to_it(tmp_path):
    path = tmp_path / "recipe.toml"
    path.write_text('epochs = 3\nseed = 1\ndialogues = "mine.jsonl"\n')
    recipe = GeneratorRecipe.read(path, {"seed": 7})
    assert (recipe.epochs, recipe.seed, recipe.dialogues) == (3, 7, tmp_path / "mine.jsonl")
    assert recipe.record()["dialogues"] == "mine.jsonl"


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("format_version = 2", ("best", 4, 5, 8)),
        ("format_version = 1", ("risk", 1, 5, 4)),
        ("", ("risk", 1, 5, 4)),
    ],
)
def test_a_recipe_has_the_critics_defaults_of_its_format(tmp_path, version, expected):
    (path := tmp_path / "recipe.toml").write_text(f"{version}\ncritic_every = 5")
    read = GeneratorRecipe.read(path, {})
    assert (
        read.critic_loss,
        read.critic_weight,
        read.critic_every,
        read.critic_samples,
    ) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("epoch = 2", "did you mean 'epochs'"),
        ("batch_size = 0", "bad setting batch_size"),
        ("critic_weight = nan", "bad setting critic_weight"),
        ("epochs =", "not valid TOML"),
        ("", "is empty"),
        ("format_version = 99", "upgrade"),
    ],
)
def test_a_bad_recipe_names_its_fault(tmp_path, text, cause):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(EmpbotError, match=cause):
        GeneratorRecipe.read(tmp_path / "recipe.toml", {})


@pytest.mark.parametrize("kind", [GeneratorRecipe, CriticRecipe, SafetyRecipe, GuardRecipe])
def test_the_manual_describes_every_setting(kind):
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("training.md", "safety.md"))
    assert [name for name in kind.model_fields if f"`{name}`" not in manual] == []


def test_shipped_recipes_run_anywhere_and_name_all_the_training_data():
    named = set()
    for path in ROOT.glob("training/**/*.toml"):
        text = path.read_text()
        assert "precision" not in tomllib.loads(text), path
        named |= {(path.parent / name).resolve() for name in re.findall(r'"(\S+\.jsonl)"', text)}
    assert {*ROOT.glob("training/*/data/*")} == {
        path for path in named if "data" in path.parts[-2:]
    }
